//! What a command prints.

use std::io::Write;
use std::path::Path;

use mvr_data::text::printable;
use mvr_data::{Error, Notice, Result};

#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// For standard output.
    pub(crate) text: String,
    /// Lines for standard error, where standard output is for another program.
    pub(crate) remarks: Vec<String>,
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
        let mut outcome = Self::default();
        outcome.add_json(&serde_json::to_string_pretty(value).map_err(Error::external)?);
        Ok(outcome)
    }

    /// Adds a value as one line of JSON.
    pub(crate) fn json_line(&mut self, value: &impl serde::Serialize) -> Result<()> {
        serde_json::to_string(value).map(|json| self.add_json(&json)).map_err(Error::external)
    }

    fn add_json(&mut self, json: &str) {
        let text = &mut self.text;
        for character in json.chars() {
            // JSON allows some control characters unescaped, but a terminal would act on them.
            if character == '\n' || is_printable(character) {
                text.push(character);
            } else {
                text.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
        }
        text.push('\n');
    }

    /// Prints the warnings last, where a long output does not hide them. Returns whether anyone still reads the output.
    pub(crate) fn print(&self) -> Result<bool> {
        let mut stdout = std::io::stdout().lock();
        let printed = stdout.write_all(self.text.as_bytes()).and_then(|()| stdout.flush());
        self.remarks.iter().for_each(|remark| to_stderr(remark));
        self.warnings.iter().for_each(|warning| to_stderr(&format!("warning: {warning}")));
        match printed {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => Err(Error::from(error).in_file("standard output")),
        }
    }

    pub(crate) fn wrote(&mut self, path: &Path, what: &str) {
        self.line(format!("wrote {}: {what}", path.display()));
    }
}

pub(crate) fn to_stderr(line: &str) {
    // Unlike `eprintln!`, this does not panic if standard error is closed.
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn is_printable(character: char) -> bool {
    let mut buffer = [0; 4];
    let text: &str = character.encode_utf8(&mut buffer);
    printable(text) == text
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
