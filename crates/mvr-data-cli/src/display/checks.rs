//! What the commands that check packages print.

use mvr_data::text::{listed, quoted};
use mvr_data::{Error, ErrorKind, Result};
use mvr_data_exchange::commands::{Checksum, Diff, Validate};
use mvr_data_exchange::{Command, Host};

use crate::outcome::Outcome;

pub(crate) fn validate(request: Validate, host: &Host<'_>) -> Result<Outcome> {
    let (as_json, name) = (request.json, request.package.name());
    let report = request.run(host)?;
    let failed = !report.valid;
    if as_json {
        return Ok(Outcome { failed, ..Outcome::json(&report)? });
    }
    let mut outcome = Outcome { failed, ..Outcome::default() };
    for issue in &report.issues {
        outcome.line(issue.to_string());
    }
    outcome.line(format!("{}: {}", name.display(), if failed { "not valid" } else { "valid" }));
    Ok(outcome)
}

pub(crate) fn checksum(request: Checksum, host: &Host<'_>) -> Result<Outcome> {
    let (digest, warnings) = request.run(host)?;
    Ok(Outcome { text: digest + "\n", warnings, ..Outcome::default() })
}

/// Damage usually exits with 1, which here would mean that the packages differ.
fn as_trouble(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Damaged | ErrorKind::Incomplete => error.with_kind(ErrorKind::InvalidInput),
        _ => error,
    }
}

pub(crate) fn diff(request: Diff, host: &Host<'_>) -> Result<Outcome> {
    let as_json = request.json;
    let difference = request.run(host).map_err(as_trouble)?;
    let failed = !difference.same;
    let warnings = difference.warnings.clone();
    if as_json {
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
        outcome.line(format!("{role:<14}{} added, {} removed, {} changed", table.added, table.removed, table.changed));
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
