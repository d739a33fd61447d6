//! The doubts that the user has allowed, and the one place where any other stops a job.

use std::fmt;
use std::str::FromStr;

use strum::IntoEnumIterator;

use super::{Doubt, Error, Notice, Result};
use crate::text::quoted;

/// The doubts that do not stop a job. By default there are none.
///
/// ```
/// use mvr_data_format::{Allow, Doubt};
///
/// let allow = Allow::from_iter([Doubt::QueriesMissing]);
/// assert_eq!(Allow::parse(["queries-missing"])?, allow);
/// assert!(!allow.contains(Doubt::VectorsZero));
/// # Ok::<(), mvr_data_format::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Allow(u64);

impl Allow {
    /// The doubts with these codes. An unknown code is an error.
    pub fn parse(codes: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        codes.into_iter().map(|code| code.as_ref().trim().parse::<Doubt>()).collect()
    }

    /// A copy that allows `doubt` too.
    pub fn with(self, doubt: Doubt) -> Self {
        Self(self.0 | 1 << doubt as u32)
    }

    /// Whether `doubt` is allowed.
    pub fn contains(self, doubt: Doubt) -> bool {
        self.with(doubt) == self
    }

    /// The allowed doubts, in the order of their codes.
    pub fn iter(self) -> impl Iterator<Item = Doubt> {
        Doubt::iter().filter(move |&doubt| self.contains(doubt))
    }

    /// Allows every doubt. It is for a step of a larger job, which settles the doubts of all its steps together.
    pub const DEFERRED: Self = Self(u64::MAX);

    /// Fails with every doubt among `notices` that is not allowed. Otherwise it returns them, as the job's warnings.
    pub fn settle(self, notices: impl IntoIterator<Item = Notice>) -> Result<Vec<Notice>> {
        let stops_job = |notice: &Notice| notice.doubt().is_some_and(|doubt| !self.contains(doubt));
        let (doubts, warnings): (Vec<_>, Vec<_>) = notices.into_iter().partition(stops_job);
        if doubts.is_empty() { Ok(warnings) } else { Err(Error::of_doubts(doubts)) }
    }
}

impl FromIterator<Doubt> for Allow {
    fn from_iter<I: IntoIterator<Item = Doubt>>(doubts: I) -> Self {
        doubts.into_iter().fold(Self::default(), Self::with)
    }
}

impl FromStr for Doubt {
    type Err = Error;

    fn from_str(code: &str) -> Result<Self> {
        Self::iter().find(|doubt| <&str>::from(doubt) == code).ok_or_else(|| {
            let advice = "a doubt's message ends with its code, and docs/doubts.md lists them all";
            Error::invalid(format!("no doubt has the code {}; {advice}", quoted(code)))
        })
    }
}

impl fmt::Debug for Allow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl serde::Serialize for Allow {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(<&str>::from))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::{ErrorKind, Note};

    #[test]
    fn each_code_allows_only_its_own_doubt() {
        for doubt in Doubt::iter() {
            assert_eq!(Vec::from_iter(Allow::parse([doubt.to_string()]).unwrap().iter()), [doubt]);
        }
        for code in ["all", "", "slow-path"] {
            assert!(Allow::parse([code]).is_err(), "{code}");
        }
    }

    #[test]
    fn a_job_stops_for_all_its_doubts_at_once() {
        let notices = [
            Notice::new(Doubt::VectorsZero, "zeros").in_file("a\x1b.npy"),
            Notice::new(Note::SlowPath, "slow"),
            Notice::new(Doubt::TableEmpty, "empty"),
        ];
        let error = Allow::default().settle(notices.clone()).unwrap_err().within("row 7").in_file("other");
        assert_eq!(error.kind(), ErrorKind::Doubt);
        assert_eq!(
            error.to_string(),
            "a\\u{1b}.npy: zeros. To go on anyway, give --allow vectors-zero [vectors-zero]\n\
             empty. To go on anyway, give --allow table-empty [table-empty]"
        );

        let one = Allow::default().with(Doubt::VectorsZero);
        assert_eq!(one.settle(notices.clone()).unwrap_err().doubts(), &notices[2..]);
        assert_eq!(one.with(Doubt::TableEmpty).settle(notices.clone()).unwrap(), notices);
    }
}
