//! What a command prints.

use std::path::Path;

use mvr_data::internal::text::{counted, printable};
use mvr_data::{Error, Notice, Result, TableRole};
use mvr_data_exchange::Report;

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// For standard output.
    pub(crate) text: String,
    pub(crate) warnings: Vec<Notice>,
    /// Whether a package failed a check.
    pub(crate) failed: bool,
}

impl Outcome {
    /// Adds a line, with control characters escaped.
    pub(crate) fn line(&mut self, line: impl AsRef<str>) {
        self.text.push_str(&printable(line.as_ref()));
        self.text.push('\n');
    }

    pub(crate) fn json(value: &impl serde::Serialize) -> Result<Self> {
        let json = serde_json::to_string_pretty(value).map_err(Error::external)?;
        let mut text = String::new();
        for character in json.chars() {
            // JSON allows some control characters unescaped, but a terminal would act on them.
            if character == '\n' || is_printable(character) {
                text.push(character);
            } else {
                text.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
        }
        text.push('\n');
        Ok(Self { text, ..Self::default() })
    }

    pub(crate) fn wrote(&mut self, path: &Path, what: &str) {
        self.line(format!("wrote {}: {what}", path.display()));
    }
}

fn is_printable(character: char) -> bool {
    let mut buffer = [0; 4];
    let text: &str = character.encode_utf8(&mut buffer);
    printable(text) == text
}

impl From<Report> for Outcome {
    fn from(report: Report) -> Self {
        if let Some(preview) = report.preview {
            let mut outcome = Self { text: preview, warnings: report.warnings, ..Self::default() };
            outcome.line("dry run: nothing was written");
            return outcome;
        }
        let nouns = TableRole::all().into_iter().zip(["object", "query", "judgment"]);
        let mut counts: Vec<_> =
            nouns.filter_map(|(role, noun)| Some(counted(*report.rows.get(&role)?, noun))).collect();
        if report.set_aside > 0 {
            counts.push(format!("{} set aside", report.set_aside));
        }
        let mut outcome = Self { warnings: report.warnings, ..Self::default() };
        outcome.wrote(&report.path, &counts.join(", "));
        if let Some(error) = report.largest_error {
            outcome.line(format!("largest error {error:e}"));
        }
        if let Some(reused) = report.reused {
            let all: usize = TableRole::OBJECTS.iter().filter_map(|role| report.rows.get(role)).sum();
            outcome.line(format!("encoded {}, and reused {reused}", all - reused));
        }
        if let Some(digest) = report.digest {
            outcome.line(format!("package digest {digest}"));
        }
        if let Some(address) = report.address {
            outcome.line(address);
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_escapes_control_characters_only() {
        let mut outcome = Outcome::default();
        outcome.line("é\u{1b}[2J\n\u{202e}");
        assert_eq!(outcome.text, "é\\u{1b}[2J\\n\\u{202e}\n");
    }

    #[test]
    fn json_escapes_control_characters_and_still_parses() {
        let ids = ["é\u{1b}\u{9b}\u{202e}"];
        let text = Outcome::json(&ids).unwrap().text;
        assert_eq!(text, "[\n  \"é\\u001b\\u009b\\u202e\"\n]\n");
        assert_eq!(serde_json::from_str::<Vec<String>>(&text).unwrap(), ids);
    }
}
