//! A comparison as text, CSV, Markdown or LaTeX. A run's name stays text in each.

use mvr_data::Error;
use mvr_data::text::{in_columns, markdown, printable, quoted};
use mvr_data_search::{Cell, Comparison};
use strum::EnumString;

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
    Error::invalid(format!("unknown table format {}; use text, csv, markdown or latex", quoted(name)))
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

impl TableFormat {
    /// The comparison as a table in this format, which ends with a line end.
    pub fn write(self, comparison: &Comparison) -> String {
        let lines = match self {
            Self::Text => text_lines(comparison),
            Self::Csv => csv_lines(comparison),
            Self::Markdown => markdown_lines(comparison),
            Self::Latex => latex_lines(comparison),
        };
        lines.join("\n") + "\n"
    }
}

/// The header and a row for each run. `escape` makes text safe, and `mark` follows a significant value.
fn rows(comparison: &Comparison, escape: fn(&str) -> String, mark: &str) -> Vec<Vec<String>> {
    let header = ["run"].into_iter().chain(comparison.measures.iter().map(String::as_str)).map(escape);
    let mut rows = vec![header.collect()];
    for (name, cells) in &comparison.runs {
        let show = |cell: &Cell| {
            let Cell { value, wins, losses, .. } = cell;
            if *name == comparison.baseline {
                return format!("{value:.4}");
            }
            format!("{value:.4}{} ({wins}/{losses})", if cell.is_significant() { mark } else { "" })
        };
        rows.push([escape(name)].into_iter().chain(cells.iter().map(show)).collect());
    }
    rows
}

fn text_lines(comparison: &Comparison) -> Vec<String> {
    let mut lines = in_columns(&rows(comparison, |text| printable(text).into_owned(), "*"));
    lines.push(String::new());
    lines.extend(comparison.legend());
    lines
}

fn csv_lines(comparison: &Comparison) -> Vec<String> {
    let mut header = vec!["run".to_owned()];
    for measure in &comparison.measures {
        header.extend(["", " p", " p_holm", " wins", " losses"].map(|field| format!("{measure}{field}")));
    }
    let mut lines = vec![header.join(",")];
    for (name, cells) in &comparison.runs {
        let mut line = csv_cell(name);
        for Cell { value, p, p_holm, wins, losses, .. } in cells {
            line += &format!(",{value:?},{p:?},{p_holm:?},{wins},{losses}");
        }
        lines.push(line);
    }
    lines
}

fn markdown_lines(comparison: &Comparison) -> Vec<String> {
    let mut lines: Vec<_> =
        rows(comparison, markdown, "\\*").iter().map(|row| format!("| {} |", row.join(" | "))).collect();
    lines.insert(1, format!("|{}", "---|".repeat(1 + comparison.measures.len())));
    lines.push(String::new());
    lines.extend(comparison.legend().map(|line| markdown(&line)));
    lines
}

fn latex_lines(comparison: &Comparison) -> Vec<String> {
    let mut rows: Vec<_> =
        rows(comparison, latex, "$^*$").iter().map(|row| format!("{} \\\\", row.join(" & "))).collect();
    rows.insert(1, "\\hline".into());
    let mut lines = Vec::from(comparison.legend().map(|line| format!("% {}", latex(&line))));
    lines.push(format!("\\begin{{tabular}}{{{}}}", "l".repeat(1 + comparison.measures.len())));
    lines.push("\\hline".into());
    lines.extend(rows);
    lines.extend(["\\hline".into(), "\\end{tabular}".into()]);
    lines
}

#[cfg(test)]
mod tests {
    use mvr_data::Qrels;
    use mvr_data_search::{CompareOptions, RunBuilder, compare};

    use super::*;

    #[test]
    fn a_name_stays_text_in_each_format() {
        let qrels = Qrels::from([("q".into(), [("a".into(), 1)].into())]);
        let mut run = RunBuilder::default();
        run.add("q", "a", 1.0).unwrap();
        let run = run.finish().unwrap();
        let mut options = CompareOptions::default();
        options.measures = vec!["p@3".into()];
        let row_of = |name: &str, format: TableFormat| {
            let table = format.write(&compare(&qrels, &[(name, &run)], &options).unwrap());
            table.lines().find(|line| line.contains("0.3333")).unwrap().to_owned()
        };
        assert_eq!(row_of("a\u{1b}\nb", TableFormat::Text), r"a\u{1b}\nb  0.3333");
        assert!(row_of("=SUM(1,\"x\")", TableFormat::Csv).starts_with(r#""'=SUM(1,""x"")",0.3333"#));
        assert_eq!(row_of("<b>|[x](y)", TableFormat::Markdown), r"| \<b\>\|\[x\]\(y\) | 0.3333 |");
        assert_eq!(row_of(r"[a]_&%\x{}--", TableFormat::Latex), r"{[}a]\_\&\%\textbackslash{}x\{\}-{}- & 0.3333 \\");
    }
}
