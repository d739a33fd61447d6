//! The pages. Each is a function from its link to its HTML.

mod ask;
mod counts;
mod list;
mod matches;
mod object;
mod overview;
mod page;
mod places;
mod query;
mod results;
mod runs;
pub(crate) mod states;
#[cfg(test)]
mod tests;
mod why;

pub(crate) use ask::ask;
pub(crate) use list::list;
pub(crate) use object::object;
pub(crate) use overview::overview;
use page::Section;
pub(crate) use page::{Failure, Page};
pub(crate) use query::query;
pub(crate) use runs::runs;
pub(crate) use why::why;
