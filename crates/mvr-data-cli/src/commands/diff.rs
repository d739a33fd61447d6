//! `mvrdata diff`.

use mvr_data::text::{listed, quoted};
use mvr_data::{Error, ErrorKind, Result, diff};
use mvr_data_remote::Location;

use crate::outcome::Outcome;

/// List what differs between the contents of two packages
#[derive(clap::Args)]
#[command(after_help = "\
Compression, shard sizes and the order of rows make no difference.

Example:
  mvrdata diff scifact-v1 scifact-v2

Exit codes: 0 the same; 1 different; 2 one of them cannot be read, or is damaged.")]
pub(super) struct Diff {
    /// The earlier package: a folder or an address
    #[arg(value_name = "A")]
    first: Location,
    /// The later package
    #[arg(value_name = "B")]
    second: Location,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Damage usually exits with 1, which here would mean that the packages differ.
fn as_trouble(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Damaged | ErrorKind::Incomplete => error.with_kind(ErrorKind::InvalidInput),
        _ => error,
    }
}

impl Diff {
    pub(super) fn run(self) -> Result<Outcome> {
        let difference = diff(self.first, self.second).map_err(as_trouble)?;
        let failed = !difference.same;
        let warnings = difference.warnings.clone();
        if self.json {
            return Ok(Outcome { failed, warnings, ..Outcome::json(&difference)? });
        }
        let mut outcome = Outcome { failed, warnings, ..Outcome::default() };
        if difference.same {
            outcome.line("the contents are the same");
            return Ok(outcome);
        }
        if !difference.manifest.is_empty() {
            outcome.line(format!("{:<14}differs in {}", "manifest", listed(&difference.manifest)));
        }
        for (role, table) in &difference.tables {
            outcome
                .line(format!("{role:<14}{} added, {} removed, {} changed", table.added, table.removed, table.changed));
            for (how, count, examples) in [
                ("added", table.added, &table.examples.added),
                ("removed", table.removed, &table.examples.removed),
                ("changed", table.changed, &table.examples.changed),
            ] {
                if count > 0 {
                    let more = if count > examples.len() as u64 { ", …" } else { "" };
                    let examples: Vec<_> = examples.iter().map(|example| quoted(example)).collect();
                    outcome.line(format!("  {how:<12}{}{more}", examples.join(", ")));
                }
            }
        }
        Ok(outcome)
    }
}
