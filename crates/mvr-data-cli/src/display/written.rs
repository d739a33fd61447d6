//! What the commands that write files print.

use indicatif::HumanBytes;
use mvr_data::text::counted;
use mvr_data::{Report, Result, TableRole};
use mvr_data_exchange::commands::{Cache, Export};
use mvr_data_exchange::{Command, Converted, Embedded, Host, Imported};
use mvr_data_remote::Pushed;

use crate::outcome::Outcome;

/// The part of a report that only one command has.
pub(crate) trait Details: Sized {
    /// Adds to the usual lines, or replaces them.
    fn print(_report: &Report<Self>, _outcome: &mut Outcome) {}
}

impl Details for () {}

impl Details for Imported {
    fn print(report: &Report<Self>, outcome: &mut Outcome) {
        if let Some(preview) = &report.details.preview {
            outcome.text.clone_from(preview);
            outcome.line("dry run: nothing was written");
        }
    }
}

impl Details for Converted {
    fn print(report: &Report<Self>, outcome: &mut Outcome) {
        if let Some(error) = report.details.largest_error {
            outcome.line(format!("largest error {error:e}"));
        }
        let Converted { bytes_before, bytes_after, top_10_kept, .. } = report.details;
        outcome.line(sizes("bytes", bytes_before.map(|bytes| bytes.total), bytes_after.total));
        if bytes_after.vectors > 0 {
            outcome.line(sizes("bytes of vectors", bytes_before.map(|bytes| bytes.vectors), bytes_after.vectors));
        }
        if let Some(kept) = top_10_kept {
            outcome.line(format!("kept {:.3} of the exact top 10, for {}", kept.share, counted(kept.queries, "query")));
        }
    }
}

fn sizes(unit: &str, before: Option<u64>, after: u64) -> String {
    match before {
        Some(before) => {
            format!("{before} {unit} before, and {after} after ({:.1}%)", 100.0 * after as f64 / before as f64)
        }
        None => format!("{after} {unit} after"),
    }
}

impl Details for Embedded {
    fn print(report: &Report<Self>, outcome: &mut Outcome) {
        if let Some(reused) = report.details.reused {
            let all: usize = TableRole::OBJECTS.iter().filter_map(|role| report.rows.get(role)).sum();
            outcome.line(format!("encoded {}, and reused {reused}", all - reused));
        }
    }
}

impl Details for Pushed {
    fn print(report: &Report<Self>, outcome: &mut Outcome) {
        outcome.line(&report.details.address);
    }
}

pub(crate) fn written<C: Command<Report = Report<D>>, D: Details>(request: C, host: &Host<'_>) -> Result<Outcome> {
    let report = request.run(host)?;
    let nouns = TableRole::all().into_iter().zip(["object", "query", "judgment"]);
    let mut counts: Vec<_> = nouns.filter_map(|(role, noun)| Some(counted(*report.rows.get(&role)?, noun))).collect();
    if report.set_aside > 0 {
        counts.push(format!("{} set aside", report.set_aside));
    }
    let mut outcome = Outcome::default();
    outcome.wrote(&report.path, &counts.join(", "));
    if let Some(digest) = &report.digest {
        outcome.line(format!("package digest {digest}"));
    }
    D::print(&report, &mut outcome);
    Ok(Outcome { warnings: report.warnings, ..outcome })
}

pub(crate) fn export(request: Export, host: &Host<'_>) -> Result<Outcome> {
    let source = request.package.name();
    let report = request.run(host)?;
    let mut outcome = Outcome { warnings: report.warnings, ..Outcome::default() };
    outcome.wrote(&report.path, &format!("an export of {}", source.display()));
    Ok(outcome)
}

pub(crate) fn cache(request: Cache, host: &Host<'_>) -> Result<Outcome> {
    let is_cleared = request.clear;
    let usage = request.run(host)?;
    let folder = usage.path.display();
    let contents = format!("{}, {}", counted(usage.files, "file"), HumanBytes(usage.bytes));
    let mut outcome = Outcome::default();
    if is_cleared {
        outcome.line(format!("{folder}: removed {contents}"));
    } else {
        outcome.line(format!("{folder}: {contents} of at most {}", HumanBytes(usage.limit)));
    }
    Ok(outcome)
}
