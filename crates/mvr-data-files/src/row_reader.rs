//! Cuts the lines of a text table into rows, under the quoting that the user gave or that the cells show.

use memchr::memchr;
use mvr_data::{Doubt, Notice, Result, spelling};

use crate::Quoting;
use crate::cells::{Cell, CsvReader, Dialect};
use crate::lines::Lines;
use crate::quoting::{QuoteEvidence, Verdict};

/// How far past a file's first quote the lines are looked at, to choose its quoting.
const LINES_AHEAD: usize = 10_000;
const BYTES_AHEAD: usize = 4 << 20;

pub(crate) const MIXED_LINE_ENDS: &str =
    "some lines end with a carriage return alone and others with a line feed; save the file with one kind of line end";

/// Reads the rows of one file.
pub(crate) struct RowReader {
    dialect: Dialect,
    /// Absent if the dialect has no quoting to choose.
    quotes: Option<Quotes>,
}

struct Quotes {
    separator: u8,
    given: Option<Quoting>,
    /// `None` until the first quote is met.
    chosen: Option<Quoting>,
    /// What a part of the file has shown: the lines that follow its first quote, or a row with backslashes.
    early_verdict: Option<Verdict>,
    /// The evidence of the rows that were read. It is dropped once it cannot change anything.
    evidence: Option<QuoteEvidence>,
    csv: CsvReader,
}

impl RowReader {
    pub(crate) fn new(dialect: Dialect, columns: usize, lines: &Lines) -> Self {
        let quotes = dialect.separator().map(|separator| {
            let given = lines.quoting();
            let chosen = match (given, dialect) {
                // The option is for all of a job's files, so a CSV file that plainly has quoting keeps it.
                (Some(Quoting::None), _) if separator != b'\t' => None,
                (None, Dialect::Quoted(_)) => Some(Quoting::Csv),
                _ => given,
            };
            let evidence = chosen.is_none().then(|| QuoteEvidence::new(separator, columns));
            let csv = CsvReader::new(separator, given.unwrap_or(Quoting::Csv));
            Quotes { separator, given, chosen, early_verdict: None, evidence, csv }
        });
        Self { dialect, quotes }
    }

    /// The cells of the row that starts on the current line.
    pub(crate) fn row<'a>(&mut self, lines: &'a mut Lines) -> Result<Vec<Cell<'a>>> {
        let Some(quotes) = &mut self.quotes else {
            // Taken as a blank, it would join two rows.
            if memchr(b'\r', lines.line.as_bytes()).is_some() {
                return Err(lines.error(MIXED_LINE_ENDS));
            }
            return Ok(self.dialect.split(&lines.line));
        };
        let has_quote = memchr(b'"', lines.line.as_bytes()).is_some();
        if has_quote && quotes.chosen.is_none() {
            quotes.choose(lines)?;
        }
        let is_quoted = has_quote && quotes.chosen != Some(Quoting::None);
        let quoted_cells = if is_quoted { Some(quotes.csv.row(lines)?) } else { None };
        if let Some(evidence) = &mut quotes.evidence {
            let raw = if is_quoted { quotes.csv.last_row() } else { &lines.line };
            raw.lines().for_each(|line| evidence.add_line(line));
        }
        let is_plain_csv = is_quoted && quotes.given.is_none() && quotes.early_verdict.is_none();
        if is_plain_csv && quotes.csv.last_row().contains("\\\"") {
            quotes.look_for_escapes();
        }
        Ok(quoted_cells.unwrap_or_else(|| Dialect::split_plain(&lines.line, quotes.separator)))
    }

    /// A doubt if the quoting was a guess, or if later rows contradict it. `is_at_end` says that all rows were read.
    pub(crate) fn finish(self, is_at_end: bool) -> Option<Notice> {
        let Quotes { given: None, chosen, early_verdict, evidence, .. } = self.quotes? else { return None };
        let last_verdict = evidence.filter(|_| is_at_end).map(|mut evidence| {
            evidence.end();
            evidence.verdict()
        });
        let (other, sign) = match last_verdict.or(early_verdict)? {
            Verdict::Either(other, sign) => (other, sign),
            Verdict::Only(quoting) if quoting == chosen? => return None,
            Verdict::Only(_) => (Quoting::Csv, "quotes as CSV writes them in some rows, and not in others"),
        };
        let (name, writer) = if other == Quoting::Csv { ("csv", "pandas or Excel") } else { ("backslash", "Spark") };
        let as_text = if chosen == Some(Quoting::Csv) && other == Quoting::Backslash { "csv" } else { "none" };
        let [other, as_text] = [name, as_text].map(|quoting| spelling::option_with("quoting", quoting));
        let advice = format!("give {other} if a program such as {writer} added them, or {as_text} if they are text");
        Some(Notice::new(Doubt::QuotingUnclear, format!("has {sign}; {advice}")))
    }
}

impl Quotes {
    /// Checks the last row of a CSV file for escaped quotes in a cell without quotes around it, which is valid CSV too.
    fn look_for_escapes(&mut self) {
        let mut evidence = QuoteEvidence::new(self.separator, 0);
        self.csv.last_row().lines().for_each(|line| evidence.add_line(line));
        if let verdict @ Verdict::Either(Quoting::Backslash, _) = evidence.verdict() {
            self.early_verdict = Some(verdict);
        }
    }

    /// Chooses the quoting at the file's first quote. Where the cells fit two, quotes are text.
    fn choose(&mut self, lines: &mut Lines) -> Result<()> {
        let Some(mut evidence) = self.evidence.clone() else { return Ok(()) };
        evidence.add_line(&lines.line);
        if lines.look_ahead(LINES_AHEAD, BYTES_AHEAD, |line| evidence.add_line(line))? {
            evidence.end();
        }
        let verdict = evidence.verdict();
        self.chosen = Some(if let Verdict::Only(quoting) = verdict { quoting } else { Quoting::None });
        self.early_verdict = Some(verdict);
        if evidence.has_bare_quote {
            self.evidence = None;
        }
        Ok(())
    }
}
