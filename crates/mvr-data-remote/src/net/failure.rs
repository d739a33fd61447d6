//! Why a request failed, and what to tell the user.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use mvr_data::{Error, ErrorKind};

use super::refusal::{Refusal, explain_refusal};

/// Why a request failed. No text in it holds a URL or a header, since those may hold a secret.
#[derive(Debug, Clone)]
pub(crate) enum Failure {
    /// No connection to this host has ever been made.
    Unreachable {
        host: String,
        cause: String,
    },
    /// The connection broke, or the reply makes no sense.
    Interrupted(String),
    /// Nothing moved for this long.
    Stalled(Duration),
    Refused(Box<Refusal>),
    /// A failure that a retry would not fix.
    Other(Arc<Error>),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(Arc::new(error))
    }
}

impl Failure {
    pub(crate) fn of_status(status: StatusCode) -> Self {
        Self::Refused(Box::new(Refusal { status, ..Refusal::default() }))
    }

    pub(crate) fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    pub(crate) fn has_status(&self, status: StatusCode) -> bool {
        self.refusal().is_some_and(|refusal| refusal.status == status)
    }

    /// Whether a write was refused because someone else had written first.
    pub(crate) fn is_conflict(&self) -> bool {
        self.has_status(StatusCode::CONFLICT) || self.has_status(StatusCode::PRECONDITION_FAILED)
    }

    /// Whether the server has the repository or bucket, but not this file.
    pub(crate) fn is_absent_file(&self) -> bool {
        self.has_status(StatusCode::NOT_FOUND) && self.refusal().and_then(Refusal::missing_place).is_none()
    }

    /// The error for a failure that concerns no file.
    pub(crate) fn into_error(self) -> Error {
        match self {
            Self::Other(error) => error.duplicate(),
            other => Error::new(ErrorKind::Io, other),
        }
    }

    /// The error for the file or package that is called `name`.
    pub(crate) fn explain(self, name: &str, advice_if_denied: &str) -> Error {
        let network_error = |advice: &str| Error::new(ErrorKind::Io, format!("{self}; {advice}"));
        let error = match &self {
            Self::Unreachable { .. } => network_error(
                "check the address, the network and any proxy. Without a network, only an address that ends in \
                 #sha256=DIGEST opens, from the cache",
            ),
            Self::Interrupted(_) => network_error("that happened again and again, so try later"),
            Self::Stalled(_) => network_error("try later, or raise MVR_DATA_TIMEOUT_SECONDS"),
            Self::Refused(refusal) => explain_refusal(refusal, advice_if_denied),
            Self::Other(error) => error.duplicate(),
        };
        error.in_file(name)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable { host, cause } => write!(f, "cannot reach {host}: {cause}"),
            Self::Interrupted(cause) => write!(f, "the transfer failed: {cause}"),
            Self::Stalled(wait) => write!(f, "the transfer stalled for {} s", wait.as_secs_f32()),
            Self::Refused(refusal) => write!(f, "the server answered {refusal}"),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Failure {}
