//! A comparison as text, CSV, Markdown or LaTeX. A run's name stays text in each.

use mvr_data::Error;
use mvr_data::text::{counted, in_columns, markdown, printable, quoted};
use strum::EnumString;

use super::{Cell, Comparison};

/// A corrected p-value below this is marked.
const SIGNIFICANT: f64 = 0.05;

/// How a [`Comparison`] is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_format)]
#[non_exhaustive]
pub enum TableFormat {
    /// Columns for a terminal.
    Text,
    /// A row for each run, with every number in full.
    Csv,
    /// A table as GitHub shows it.
    Markdown,
    /// A `tabular` that needs no package.
    Latex,
}

mvr_data::named_arguments!(TableFormat);

fn unknown_format(name: &str) -> Error {
    Error::invalid(format!("{} is no format of a table; use text, csv, markdown or latex", quoted(name)))
}

fn csv_cell(text: &str) -> String {
    let text = printable(text);
    // A spreadsheet would take it for a formula, even in quotes.
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    if text.contains([',', ';', '"']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

fn latex(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        match character {
            '\\' => escaped.push_str("\\textbackslash{}"),
            '~' => escaped.push_str("\\textasciitilde{}"),
            '^' => escaped.push_str("\\textasciicircum{}"),
            '<' => escaped.push_str("\\textless{}"),
            '>' => escaped.push_str("\\textgreater{}"),
            '|' => escaped.push_str("\\textbar{}"),
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // The end of the row before would take these as its argument.
            '[' | '*' if escaped.is_empty() => escaped.extend(['{', character, '}']),
            '-' if escaped.ends_with('-') => escaped.push_str("{}-"),
            _ => escaped.push(character),
        }
    }
    escaped
}

impl Cell {
    pub fn is_significant(&self) -> bool {
        self.p_holm < SIGNIFICANT
    }
}

impl Comparison {
    /// The table, which ends with a line end.
    pub fn to_table(&self, format: TableFormat) -> String {
        let lines = match format {
            TableFormat::Text => self.text_lines(),
            TableFormat::Csv => self.csv_lines(),
            TableFormat::Markdown => self.markdown_lines(),
            TableFormat::Latex => self.latex_lines(),
        };
        lines.join("\n") + "\n"
    }

    /// The header and a row for each run. `escape` makes text safe, and `mark` follows a significant value.
    fn rows(&self, escape: fn(&str) -> String, mark: &str) -> Vec<Vec<String>> {
        let header = ["run"].into_iter().chain(self.measures.iter().map(String::as_str)).map(escape);
        let mut rows = vec![header.collect()];
        for (name, cells) in &self.runs {
            let show = |cell: &Cell| {
                let Cell { value, wins, losses, .. } = cell;
                if *name == self.baseline {
                    return format!("{value:.4}");
                }
                format!("{value:.4}{} ({wins}/{losses})", if cell.is_significant() { mark } else { "" })
            };
            rows.push([escape(name)].into_iter().chain(cells.iter().map(show)).collect());
        }
        rows
    }

    pub fn legend(&self) -> [String; 2] {
        let queries = counted(self.queries, "query");
        [
            format!(
                "Means over {queries}. In brackets: the queries won and lost against {}.",
                printable(&self.baseline)
            ),
            format!("A star marks p below {SIGNIFICANT} in a paired t-test against it, after Holm's correction."),
        ]
    }

    fn text_lines(&self) -> Vec<String> {
        let mut lines = in_columns(&self.rows(|text| printable(text).into_owned(), "*"));
        lines.push(String::new());
        lines.extend(self.legend());
        lines
    }

    fn csv_lines(&self) -> Vec<String> {
        let mut header = vec!["run".to_owned()];
        for measure in &self.measures {
            header.extend(["", " p", " p_holm", " wins", " losses"].map(|field| format!("{measure}{field}")));
        }
        let mut lines = vec![header.join(",")];
        for (name, cells) in &self.runs {
            let mut line = csv_cell(name);
            for Cell { value, p, p_holm, wins, losses } in cells {
                line += &format!(",{value:?},{p:?},{p_holm:?},{wins},{losses}");
            }
            lines.push(line);
        }
        lines
    }

    fn markdown_lines(&self) -> Vec<String> {
        let mut lines: Vec<_> =
            self.rows(markdown, "\\*").iter().map(|row| format!("| {} |", row.join(" | "))).collect();
        lines.insert(1, format!("|{}", "---|".repeat(1 + self.measures.len())));
        lines.push(String::new());
        lines.extend(self.legend().map(|line| markdown(&line)));
        lines
    }

    fn latex_lines(&self) -> Vec<String> {
        let mut rows: Vec<_> = self.rows(latex, "$^*$").iter().map(|row| format!("{} \\\\", row.join(" & "))).collect();
        rows.insert(1, "\\hline".into());
        let mut lines = Vec::from(self.legend().map(|line| format!("% {}", latex(&line))));
        lines.push(format!("\\begin{{tabular}}{{{}}}", "l".repeat(1 + self.measures.len())));
        lines.push("\\hline".into());
        lines.extend(rows);
        lines.extend(["\\hline".into(), "\\end{tabular}".into()]);
        lines
    }
}
