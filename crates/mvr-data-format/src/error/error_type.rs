//! The one error type, and its conversions.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_schema::ArrowError;

use super::code::RuleCode;
use super::notice::Notice;
use crate::spelling;
use crate::text::{printable, quoted};

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = Box<dyn std::error::Error + Send + Sync>;

/// What kind of thing went wrong. Front ends map this to exit codes, exceptions and statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or an input file is not acceptable.
    InvalidInput,
    /// The result would probably not be what the user meant. [`Error::doubts`] says why.
    Doubt,
    /// A value has a type that cannot be used here.
    WrongType,
    /// A package breaks a rule of the format.
    Damaged,
    /// A package lacks a file that it must have.
    Incomplete,
    /// A path does not exist.
    NotFound,
    /// The target exists, and is never replaced.
    AlreadyExists,
    /// No object has the ID asked for.
    UnknownId,
    /// Any other failure of the operating system.
    Io,
    /// The work was cancelled through its `Progress` handle.
    Cancelled,
    /// A bug in this library.
    Internal,
}

/// A kind, an optional rule code, a place and a message. It displays as one line that is safe in a terminal,
/// or as such a line for each of its doubts.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    code: Option<RuleCode>,
    path: Option<String>,
    line: Option<u64>,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    doubts: Vec<Notice>,
}

// An error does not change once it is made. Without these, a reader that remembers one could not cross `catch_unwind`.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

impl Error {
    /// An error of the given kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, code: None, path: None, line: None, message, source: None, doubts: Vec::new() }))
    }

    /// An error that carries a caller's own failure through the library. [`std::error::Error::source`] returns it.
    pub fn external(source: impl Into<Source>) -> Self {
        let source = source.into();
        let mut error = Self::invalid(&source);
        error.0.source = Some(source.into());
        error
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The rule of the format that was broken, if one was.
    pub fn code(&self) -> Option<RuleCode> {
        self.0.code
    }

    /// The doubts that have stopped the job, if the kind is [`ErrorKind::Doubt`].
    pub fn doubts(&self) -> &[Notice] {
        &self.0.doubts
    }

    /// The file or folder at fault, if known.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The line at fault, counted from 1, if the file is text and the line is known.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The cause alone, without the file, the line or the code. Unlike the error's display, it is not escaped.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The operating system's error number, if it reported the failure.
    pub fn raw_os_error(&self) -> Option<i32> {
        self.0.source.as_ref()?.downcast_ref::<io::Error>()?.raw_os_error()
    }

    /// An error of the kind [`ErrorKind::InvalidInput`].
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(super) fn of_doubts(doubts: Vec<Notice>) -> Self {
        let messages: Vec<_> = doubts.iter().map(|doubt| doubt.message.as_str()).collect();
        let mut error = Self::new(ErrorKind::Doubt, messages.join("; "));
        error.0.path = doubts.first().and_then(|doubt| doubt.path.clone());
        error.0.doubts = doubts;
        error
    }

    /// The error for an option that has no effect. `option` is its flag's name.
    pub fn unused_option(option: &str, reason: impl Display) -> Self {
        Self::invalid(format!("{} has no effect, so leave it out: {reason}", spelling::option(option)))
    }

    /// Fails with [`Self::unused_option`] for the first of `options` that is given. Each is a name, and whether it is.
    pub fn refuse_unused<'a>(options: impl IntoIterator<Item = (&'a str, bool)>, reason: &str) -> Result<(), Self> {
        let given = options.into_iter().find(|(_, is_given)| *is_given);
        given.map_or(Ok(()), |(name, _)| Err(Self::unused_option(name, reason)))
    }

    /// The error for an existing package that breaks a rule of the format.
    pub fn broken(code: RuleCode, message: impl Display) -> Self {
        use RuleCode::{ChecksumMissing, FileMissing, ManifestMissing, PayloadMissing};
        let absent = matches!(code, ManifestMissing | ChecksumMissing | FileMissing | PayloadMissing);
        let mut error = Self::new(if absent { ErrorKind::Incomplete } else { ErrorKind::Damaged }, message);
        error.0.code = Some(code);
        error
    }

    /// The error for input that would break a rule of the format if it were written.
    pub fn refused(code: RuleCode, message: impl Display) -> Self {
        Self::broken(code, message).with_kind(ErrorKind::InvalidInput)
    }

    /// Replaces the error's kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Replaces the error's message.
    pub fn with_message(mut self, message: &str) -> Self {
        self.0.message = message.into();
        self
    }

    /// A refusal for lack of permission, which Python raises as a `PermissionError`.
    pub fn denied(message: impl Display) -> Self {
        let mut error = Self::new(ErrorKind::Io, message);
        error.0.source = Some(Arc::new(io::Error::from_raw_os_error(libc::EACCES)));
        error
    }

    /// Applies `reword` to the path and the message, as when a download's folder is replaced by its address.
    pub fn reworded(mut self, reword: impl Fn(&str) -> String) -> Self {
        self.0.path = self.0.path.as_deref().map(&reword);
        self.0.message = reword(&self.0.message);
        self.0.doubts = self.0.doubts.drain(..).map(|doubt| doubt.reworded(&reword)).collect();
        self
    }

    /// Names the file, unless a more precise caller already has.
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        if self.0.kind != ErrorKind::Cancelled {
            self.0.path.get_or_insert_with(|| path.as_ref().display().to_string());
        }
        self
    }

    /// Names the file and the line, counted from 1, unless a more precise caller has named a file already.
    pub fn at_line(mut self, path: impl AsRef<Path>, line: u64) -> Self {
        if self.0.path.is_none() {
            self.0.line = Some(line);
        }
        self.in_file(path)
    }

    /// Puts a place within the file, such as an object or a column, before the message.
    pub fn within(mut self, place: impl Display) -> Self {
        if self.0.kind != ErrorKind::Cancelled {
            self.0.message = format!("{place}: {}", self.0.message);
        }
        self
    }

    /// Puts the object that has this ID before the message.
    pub fn in_object(self, id: &str) -> Self {
        self.within(format!("object {}", quoted(id)))
    }

    /// Puts advice after the message.
    pub fn followed_by(mut self, advice: impl Display) -> Self {
        self.0.message = format!("{}; {advice}", self.0.message);
        self
    }

    /// Converts the failure of a decoder or decompressor. Unless the operating system reported it, the data is at
    /// fault.
    pub fn from_decoder(error: io::Error) -> Self {
        let error = Self::from(error);
        if error.kind() == ErrorKind::Io && error.raw_os_error().is_none() {
            return error.with_kind(ErrorKind::InvalidInput);
        }
        error
    }

    /// A copy, for a fault that is reported more than once.
    pub fn duplicate(&self) -> Self {
        Self(self.0.clone())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.doubts.is_empty() {
            return f.write_str(&self.0.doubts.iter().map(Notice::refusal).collect::<Vec<_>>().join("\n"));
        }
        match (&self.0.path, self.0.line) {
            (Some(path), Some(line)) => write!(f, "{}, line {line}: ", printable(path))?,
            (Some(path), None) => write!(f, "{}: ", printable(path))?,
            (None, _) => {}
        }
        f.write_str(&printable(&self.0.message))?;
        if let Some(code) = self.0.code {
            write!(f, " [{code}]")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|error| {
            let kind = match error.kind() {
                io::ErrorKind::NotFound => ErrorKind::NotFound,
                io::ErrorKind::AlreadyExists => ErrorKind::AlreadyExists,
                // Such as a path with a NUL in it.
                io::ErrorKind::InvalidInput if error.raw_os_error().is_none() => ErrorKind::InvalidInput,
                _ => ErrorKind::Io,
            };
            Self::external(error).with_kind(kind)
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        match error {
            ArrowError::ExternalError(source) => source.downcast::<Self>().map_or_else(Self::external, |own| *own),
            ArrowError::IoError(_, source) => Self::from_decoder(source),
            other => Self::invalid(other),
        }
    }
}

impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        Self::ExternalError(Box::new(error))
    }
}

/// Adds the file to any error that converts to ours.
pub trait InFile<T> {
    /// Converts the error and names the file in it, as [`Error::in_file`] does.
    fn in_file(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| error.into().in_file(path))
    }
}

/// Turns an [`ErrorKind::UnknownId`] error into `None`.
pub fn if_present<T>(found: Result<T>) -> Result<Option<T>> {
    match found {
        Err(error) if error.kind() == ErrorKind::UnknownId => Ok(None),
        found => found.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EIO: i32 = 5;

    #[test]
    fn a_failed_read_is_an_io_error_with_or_without_a_number() {
        assert_eq!(Error::from(io::Error::from_raw_os_error(EIO)).raw_os_error(), Some(EIO));
        for kind in [io::ErrorKind::UnexpectedEof, io::ErrorKind::WriteZero, io::ErrorKind::TimedOut] {
            assert_eq!(Error::from(io::Error::from(kind)).kind(), ErrorKind::Io);
        }
    }

    #[test]
    fn a_decoder_blames_the_data_unless_the_system_failed() {
        assert_eq!(Error::from_decoder(io::ErrorKind::UnexpectedEof.into()).kind(), ErrorKind::InvalidInput);
        assert_eq!(Error::from_decoder(io::Error::from_raw_os_error(EIO)).kind(), ErrorKind::Io);
        let cancelled = Error::new(ErrorKind::Cancelled, "cancelled");
        assert_eq!(Error::from_decoder(cancelled.into()).kind(), ErrorKind::Cancelled);
    }
}
