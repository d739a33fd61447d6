//! Whether stored tokens are current, and fit their vectors.

use super::Findings;
use crate::error::{Result, RuleCode};
use crate::format::TableRole;
use crate::format::token_files::DESCRIPTION;
use crate::read::DataReader;

/// For a package in which nothing else is wrong. Any other fault would show here a second time.
pub(super) fn check_tokens(reader: &DataReader, findings: &mut Findings) -> Result<()> {
    if let Some(message) = reader.describe_stale_tokens()? {
        findings.set_path(DESCRIPTION);
        findings.add(RuleCode::TokensStale, || message);
    }
    for role in TableRole::OBJECTS {
        for shard in reader.checked_shards(role)? {
            if reader.token_file_of(&shard)?.is_some() {
                findings.recover(reader.files(), reader.check_tokens_of(role, &shard))?;
            }
        }
    }
    Ok(())
}
