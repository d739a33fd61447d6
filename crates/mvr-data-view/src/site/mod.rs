//! What the pages are made from: the packages, their judgments and the runs.

mod collection;
mod data;
mod find;
mod judgments;
mod runs;
mod scores;

pub(crate) use collection::{Collection, Fetch};
pub(crate) use data::Site;
pub(crate) use find::find_words;
pub(crate) use judgments::{Judgments, is_relevant};
pub(crate) use runs::{Ranking, Run};
pub(crate) use scores::Scores;
