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

/// How one format writes the parts of a cell.
struct Style {
    /// Makes text safe.
    escape: fn(&str) -> String,
    bold: fn(&str) -> String,
    /// Follows a significant value.
    star: &'static str,
    plus_or_minus: &'static str,
}

type Rows = Vec<Vec<String>>;

impl Style {
    fn header(&self, comparison: &Comparison, first: &[&str]) -> Vec<String> {
        first.iter().copied().chain(comparison.measures.iter().map(String::as_str)).map(self.escape).collect()
    }

    /// The table of each query's values, if there is one, and then that of the means.
    fn tables(&self, comparison: &Comparison) -> Vec<Rows> {
        let per_query = query_rows(comparison, self.escape, |value| format!("{value:.4}"));
        let per_query =
            (!per_query.is_empty()).then(|| [vec![self.header(comparison, &["query", "run"])], per_query].concat());
        per_query.into_iter().chain([self.means(comparison)]).collect()
    }

    fn means(&self, comparison: &Comparison) -> Rows {
        let rounded = |value: f64| format!("{value:.4}");
        let best_in =
            |column: usize| comparison.runs.iter().map(|(_, cells)| cells[column].value).fold(f64::MIN, f64::max);
        let mut rows = vec![self.header(comparison, &["run"])];
        for (name, cells) in &comparison.runs {
            let show = |(column, cell): (usize, &Cell)| {
                let mut text = rounded(cell.value);
                // Values that look equal are equally bold.
                if comparison.runs.len() > 1 && text == rounded(best_in(column)) {
                    text = (self.bold)(&text);
                }
                text.extend(cell.is_significant().then_some(self.star));
                text.extend(
                    cell.interval
                        .map(|interval| format!(" {} {}", self.plus_or_minus, rounded(interval.high - cell.value))),
                );
                text.extend((*name != comparison.baseline).then(|| format!(" ({}/{})", cell.wins, cell.losses)));
                text
            };
            rows.push([(self.escape)(name)].into_iter().chain(cells.iter().enumerate().map(show)).collect());
        }
        rows
    }
}

/// A row for each query and run, without a header.
fn query_rows(comparison: &Comparison, escape: fn(&str) -> String, number: fn(f64) -> String) -> Rows {
    let mut rows = Vec::new();
    for (query, by_run) in &comparison.per_query {
        for ((run, _), values) in comparison.runs.iter().zip(by_run) {
            let values = values.iter().map(|value| value.map(number).unwrap_or_default());
            rows.push([escape(query), escape(run)].into_iter().chain(values).collect());
        }
    }
    rows
}

fn text_lines(comparison: &Comparison) -> Vec<String> {
    let style =
        Style { escape: |text| printable(text).into_owned(), bold: str::to_owned, star: "*", plus_or_minus: "±" };
    let tables =
        style.tables(comparison).into_iter().flat_map(|rows| in_columns(&rows).into_iter().chain([String::new()]));
    tables.chain(comparison.legend()).collect()
}

/// A CSV file is one table, so the queries' values take the place of the means.
fn csv_lines(comparison: &Comparison) -> Vec<String> {
    if !comparison.per_query.is_empty() {
        let rows = query_rows(comparison, csv_cell, |value| format!("{value:?}")).into_iter().map(|row| row.join(","));
        return [format!("query,run,{}", comparison.measures.join(","))].into_iter().chain(rows).collect();
    }
    let interval: &[_] = if comparison.has_intervals() { &[" low", " high"] } else { &[] };
    let fields = [&[""], interval, &[" p", " p_holm", " wins", " losses"]].concat();
    let mut header = vec!["run".to_owned()];
    for measure in &comparison.measures {
        header.extend(fields.iter().map(|field| format!("{measure}{field}")));
    }
    let mut lines = vec![header.join(",")];
    for (name, cells) in &comparison.runs {
        let mut line = csv_cell(name);
        for Cell { value, interval: ends, p, p_holm, wins, losses, .. } in cells {
            let ends =
                ends.map_or_else(|| ",".repeat(interval.len()), |ends| format!(",{:?},{:?}", ends.low, ends.high));
            line += &format!(",{value:?}{ends},{p:?},{p_holm:?},{wins},{losses}");
        }
        lines.push(line);
    }
    lines
}

fn markdown_lines(comparison: &Comparison) -> Vec<String> {
    let style = Style { escape: markdown, bold: |text| format!("**{text}**"), star: "\\*", plus_or_minus: "±" };
    let mut lines = Vec::new();
    for rows in style.tables(comparison) {
        let header = lines.len();
        lines.extend(rows.iter().map(|row| format!("| {} |", row.join(" | "))));
        lines.insert(header + 1, format!("|{}", "---|".repeat(rows[0].len())));
        lines.push(String::new());
    }
    lines.extend(comparison.legend().map(|line| markdown(&line)));
    lines
}

fn latex_lines(comparison: &Comparison) -> Vec<String> {
    let style =
        Style { escape: latex, bold: |text| format!("\\textbf{{{text}}}"), star: "$^*$", plus_or_minus: "$\\pm$" };
    let mut lines = Vec::from(comparison.legend().map(|line| format!("% {}", latex(&line))));
    for rows in style.tables(comparison) {
        let line_of = |row: &Vec<String>| format!("{} \\\\", row.join(" & "));
        let start = format!("\\begin{{tabular}}{{{}}}", "l".repeat(rows[0].len()));
        lines.extend([start, "\\hline".into(), line_of(&rows[0]), "\\hline".into()]);
        lines.extend(rows[1..].iter().map(line_of));
        lines.extend(["\\hline".into(), "\\end{tabular}".into()]);
    }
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
