//! What a command that wrote a package prints.

use mvr_data::text::counted;
use mvr_data::{Report, TableRole};
use mvr_data_exchange::{Converted, Embedded, Imported};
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

impl<D: Details> From<Report<D>> for Outcome {
    fn from(report: Report<D>) -> Self {
        let nouns = TableRole::all().into_iter().zip(["object", "query", "judgment"]);
        let mut counts: Vec<_> =
            nouns.filter_map(|(role, noun)| Some(counted(*report.rows.get(&role)?, noun))).collect();
        if report.set_aside > 0 {
            counts.push(format!("{} set aside", report.set_aside));
        }
        let mut outcome = Self::default();
        outcome.wrote(&report.path, &counts.join(", "));
        if let Some(digest) = &report.digest {
            outcome.line(format!("package digest {digest}"));
        }
        D::print(&report, &mut outcome);
        Self { warnings: report.warnings, ..outcome }
    }
}
