//! What the pages are made from: the packages, their judgments, the runs, and the viewer's own searches.

mod collection;
mod data;
mod find;
mod judgments;
mod questions;
mod recent;
mod run_scoring;
mod runs;
mod searches;
mod time_limit;

pub(crate) use collection::{Collection, Fetch};
pub(crate) use data::Site;
pub(crate) use find::{Field, Found, Pattern, is_written_without_spaces};
pub(crate) use judgments::{Judgments, is_relevant};
pub(crate) use questions::QueryVectors;
pub(crate) use run_scoring::{RunScoring, ScoreCheck};
pub(crate) use runs::Run;
pub(crate) use searches::{SearchRequest, Searched};
pub(crate) use time_limit::within;
