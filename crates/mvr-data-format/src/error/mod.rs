//! The one error type, and the notes and doubts that jobs raise.

mod allow;
mod code;
mod error_type;
mod notice;
mod notice_codes;
mod panics;

pub use allow::Allow;
pub use code::{RuleCode, Severity};
pub use error_type::{Error, ErrorKind, InFile, Result, if_present};
pub use notice::Notice;
pub use notice_codes::{Doubt, Note, NoticeCode};
pub use panics::{catch_bugs, guard_decoder, record_panics};
