//! What a command prints.

use std::path::Path;

use mvr_data::internal::text::{counted, printable};
use mvr_data::{Error, Result, TableRole};
use mvr_data_exchange::Report;

#[derive(Default)]
pub(crate) struct Outcome {
    /// For standard output.
    pub(crate) text: String,
    pub(crate) warnings: Vec<String>,
    /// Whether a package failed a check.
    pub(crate) failed: bool,
}

impl Outcome {
    /// Adds a line, in which whatever a terminal would act on is escaped.
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([&printable(line.as_ref()), "\n"]);
    }

    pub(crate) fn json(value: &impl serde::Serialize) -> Result<Self> {
        let text = serde_json::to_string_pretty(value).map_err(Error::external)?;
        // JSON may hold these raw, but a terminal acts on them.
        let escape = |c: char| match c != '\n' && printable(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8() {
            true => format!("\\u{:04x}", u32::from(c)),
            false => c.into(),
        };
        Ok(Self { text: text.chars().map(escape).chain(["\n".into()]).collect(), ..Self::default() })
    }

    pub(crate) fn wrote(&mut self, path: &Path, what: &str) {
        self.line(format!("wrote {}: {what}", path.display()));
    }
}

impl From<Report> for Outcome {
    fn from(report: Report) -> Self {
        let nouns = TableRole::all().into_iter().zip(["object", "query", "judgment"]);
        let mut counts: Vec<_> = nouns.map(|(role, noun)| counted(report.rows[&role], noun)).collect();
        counts.extend((report.set_aside > 0).then(|| format!("{} set aside", report.set_aside)));
        let mut outcome = Self { warnings: report.warnings, ..Self::default() };
        outcome.wrote(&report.path, &counts.join(", "));
        report.largest_error.into_iter().for_each(|error| outcome.line(format!("largest error {error:e}")));
        report.digest.into_iter().for_each(|digest| outcome.line(format!("package digest {digest}")));
        outcome
    }
}
