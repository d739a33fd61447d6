//! The first token of a connection, which shows whether there are credentials and whether they work.

use std::sync::Arc;

use mvr_data::text::quoted;
use mvr_data::{Result, progress};
use object_store::CredentialProvider;

use super::connector::{own_failure, without_signature};
use crate::net::{Failure, block_on, is_transient, retrying_briefly};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenSource {
    /// A login or a key that the user has set up.
    SetUp,
    /// The metadata service, which only this cloud's own machines have.
    PerhapsTheMachine,
}

/// What credentials have given, or why they have failed. `None` if there are none.
pub(super) type Signed<T> = Option<Result<T, Failure>>;

/// Asks for a token, and again after a failure that may pass.
pub(super) fn first_token<T>(
    provider: &dyn CredentialProvider<Credential = T>,
    source: TokenSource,
    how_to_log_in: &str,
) -> Result<Signed<Arc<T>>> {
    let to_failure =
        |error| own_failure(&error).unwrap_or_else(|| Failure::NoLogin(quoted(&without_signature(&error))));
    let found = retrying_briefly(|| match block_on(async { provider.get_credential().await.map_err(to_failure) }) {
        Err(failure) if source == TokenSource::PerhapsTheMachine && shows_no_identity(&failure) => Ok(None),
        found => found.map(Some),
    });
    progress::check_cancelled()?;
    let unusable = |cause| Failure::NoLogin(format!("no token could be had: {cause}; try later, or {how_to_log_in}"));
    Ok(found.map_err(unusable).transpose())
}

/// Whether there is no metadata service, or one of another cloud, or one that has no identity for this machine.
fn shows_no_identity(failure: &Failure) -> bool {
    match failure {
        Failure::Refused(refusal) => refusal.status.is_client_error() && !is_transient(failure),
        other => !matches!(other, Failure::Interrupted(_)),
    }
}
