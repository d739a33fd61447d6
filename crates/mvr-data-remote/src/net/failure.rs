//! Why a request failed, and what to tell the user.

use std::sync::Arc;

use http::StatusCode;
use mvr_data::{Error, ErrorKind};

use super::refusal::{Refusal, explain_refusal};

/// Why a request failed. No text in it holds a URL or a header, since those may hold a secret.
#[derive(Debug, Clone, strum::Display)]
pub(crate) enum Failure {
    /// No connection to this host has ever been made.
    #[strum(to_string = "cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    /// The connection broke, or the reply makes no sense.
    #[strum(to_string = "the transfer failed: {0}")]
    Interrupted(String),
    /// Nothing moved for this many seconds.
    #[strum(to_string = "the transfer stalled for {0} s")]
    Stalled(f32),
    #[strum(to_string = "the server answered {0}")]
    Refused(Box<Refusal>),
    /// Credentials are set up, but give no key or token. This has the cause.
    #[strum(to_string = "{0}")]
    NoLogin(String),
    /// A failure that a retry would not fix.
    #[strum(to_string = "{0}")]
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
        let is_busy = self.refusal().is_some_and(Refusal::is_busy);
        (self.has_status(StatusCode::CONFLICT) && !is_busy) || self.has_status(StatusCode::PRECONDITION_FAILED)
    }

    /// Whether credentials were refused, were lacking, or could not be had.
    pub(crate) fn is_denial(&self) -> bool {
        matches!(self, Self::NoLogin(_)) || self.refusal().is_some_and(Refusal::is_denial)
    }

    /// Whether the server has said in so many words that it lacks this one file.
    pub(super) fn names_absent_file(&self) -> bool {
        let code = self.refusal().and_then(|refusal| refusal.code.as_deref());
        matches!(code, Some("EntryNotFound" | "NoSuchKey" | "BlobNotFound"))
    }

    /// Whether the server has the repository or bucket, but not this file.
    pub(crate) fn is_absent_file(&self) -> bool {
        self.has_status(StatusCode::NOT_FOUND) && self.refusal().and_then(Refusal::missing_place).is_none()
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
            Self::NoLogin(cause) => Error::denied(format!("needs credentials, and {cause}")),
            Self::Other(error) => error.duplicate(),
        };
        error.in_file(name)
    }
}

impl std::error::Error for Failure {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_displays_its_details() {
        let unreachable = Failure::Unreachable { host: "here".into(), cause: "no route".into() };
        assert_eq!(unreachable.to_string(), "cannot reach here: no route");
        assert_eq!(Failure::Stalled(1.5).to_string(), "the transfer stalled for 1.5 s");
        assert_eq!(Failure::of_status(StatusCode::GONE).to_string(), "the server answered 410 Gone");
        assert_eq!(Failure::from(Error::invalid("too large")).to_string(), "too large");
    }
}
