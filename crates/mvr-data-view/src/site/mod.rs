//! What the pages are made from: the packages, their judgments and the runs.

mod collection;
mod data;
mod find;
mod judgments;
mod runs;

pub(crate) use collection::{Collection, Fetch};
pub(crate) use data::{Scores, Site};
pub(crate) use find::find_words;
pub(crate) use judgments::{Judgments, is_relevant};
pub(crate) use runs::Run;
