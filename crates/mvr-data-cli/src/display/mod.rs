//! Each function here runs one command, and turns its report into text.

pub(crate) mod ask;
pub(crate) mod checks;
pub(crate) mod inspect;
pub(crate) mod results;
pub(crate) mod show;
pub(crate) mod written;
