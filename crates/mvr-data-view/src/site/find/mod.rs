//! Finding objects by their words. There is no index of words, so the objects are read in order.

mod fields;
mod folding;
mod pattern;
mod scan;

pub(crate) use fields::Field;
pub(crate) use folding::is_written_without_spaces;
pub(crate) use pattern::Pattern;
pub(crate) use scan::{Finder, Found};
