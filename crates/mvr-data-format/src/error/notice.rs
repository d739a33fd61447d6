//! Notes and doubts, with their messages.

use std::fmt::{self, Display};
use std::path::Path;

use super::{Doubt, NoticeCode};
use crate::spelling;
use crate::text::printable;

/// A note or a doubt, with its code and place. It displays as one line that is safe in a terminal.
///
/// A report's `warnings` are its job's notes and allowed doubts. Any other doubt makes the job fail, and is among the
/// error's [`doubts`](crate::Error::doubts).
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[non_exhaustive]
pub struct Notice {
    /// What was noticed.
    pub code: NoticeCode,
    /// The file, folder or run that the notice is about, if any.
    pub path: Option<String>,
    /// The evidence, and what to do about it. Unlike the notice's display, it is not escaped.
    pub message: String,
}

impl Notice {
    /// The notice's code, if it is a doubt.
    pub fn doubt(&self) -> Option<Doubt> {
        match self.code {
            NoticeCode::Doubt(doubt) => Some(doubt),
            NoticeCode::Note(_) => None,
        }
    }

    /// A notice that is about no particular file.
    pub fn new(code: impl Into<NoticeCode>, message: impl Display) -> Self {
        Self { code: code.into(), path: None, message: message.to_string() }
    }

    /// Names the place, unless a more precise caller already has.
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.path.get_or_insert_with(|| path.as_ref().display().to_string());
        self
    }

    /// Applies `reword` to the path and the message, as when a download's folder is replaced by its address.
    pub fn reworded(self, reword: impl Fn(&str) -> String) -> Self {
        Self { code: self.code, path: self.path.as_deref().map(&reword), message: reword(&self.message) }
    }

    /// The line that says why the job has stopped, and how to go on.
    pub fn refusal(&self) -> String {
        let code = self.code.to_string();
        let allow = spelling::either(format!("--allow {code}"), format!("allow=[\"{code}\"]"));
        Self { message: format!("{}. To go on anyway, give {allow}", self.message), ..self.clone() }.to_string()
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.path {
            write!(f, "{}: ", printable(path))?;
        }
        write!(f, "{} [{}]", printable(&self.message), self.code)
    }
}
