//! Which kind of table a file of objects is.

use std::path::Path;

use mvr_data::internal::text::{listed, quoted};
use mvr_data::{Error, Result};

use super::columns::{Columns, Wanted};
use super::objects::ObjectSink;
use crate::report::Tally;
use crate::source::cells::Dialect;
use crate::source::delimited::{Layout, numbered, width};
use crate::source::lines::Lines;
use crate::source::paths::extension;
use crate::source::record::{Field, Place, Value, Visit};
use crate::source::{Source, json, names, trec};

pub(super) fn read(
    path: &Path,
    columns: &mut Columns<'_>,
    sink: &mut ObjectSink,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let wanted = columns.wanted;
    let visit = &mut |place: Place, fields: &[Field<'_>]| columns.take(path, place, fields, sink);
    let mut lines = match Source::open(path)? {
        Source::Text(lines) => lines,
        Source::Columnar(mut table) => return table.visit_rows(visit),
        other => return Err(other.unfit(path, "JSON Lines, TSV, CSV, TREC, Parquet or Arrow")),
    };
    let first = lines.first()?;
    match extension(path).as_str() {
        _ if first.is_empty() => Ok(()),
        "jsonl" | "ndjson" | "json" => json::visit_lines(&mut lines, visit),
        "csv" => read_delimited(&mut lines, true, wanted, warnings, visit),
        _ if first.starts_with("{\"") => json::visit_lines(&mut lines, visit),
        "tsv" => read_delimited(&mut lines, false, wanted, warnings, visit),
        _ if first.starts_with('{') && !first.contains('\t') => json::visit_lines(&mut lines, visit),
        _ if trec::begins(&first) => trec::visit_records(&mut lines, visit),
        _ => read_delimited(&mut lines, false, wanted, warnings, visit),
    }
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn is_position(name: &str) -> bool {
    name.trim().parse::<u64>().is_ok()
}

fn flagged(wanted: Wanted<'_>) -> impl Iterator<Item = &String> {
    wanted.files.id_column.iter().chain(&wanted.files.text_columns)
}

fn is_header(cells: &[String], wanted: Wanted<'_>) -> bool {
    let has = |usual| cells.iter().any(|cell| names::is_usual(usual, cell));
    let is_flagged =
        |cell: &String| flagged(wanted).any(|name| !is_position(name) && names::named(name, &[cell]).is_some());
    // A passage cut at its commas may hold a usual name too.
    cells.first().is_some_and(|first| !is_position(first))
        && cells.iter().all(|cell| !cell.contains('\t'))
        && (cells.iter().any(is_flagged)
            || has(names::ids(wanted.role))
            || (has(names::texts(wanted.role)) && !has_digit(&cells[0])))
}

fn read_delimited(
    lines: &mut Lines,
    is_csv: bool,
    wanted: Wanted<'_>,
    warnings: &mut Vec<String>,
    visit: Visit<'_>,
) -> Result<()> {
    let dialects = [&[Dialect::Tabs][usize::from(is_csv)..], &Dialect::CSV].concat();
    let layout = match Layout::with_header(lines, &dialects, |cells| is_header(cells, wanted), warnings)? {
        Some(layout) => layout,
        None => by_position(lines, is_csv, wanted, warnings)?,
    };
    let mut quoted_as_csv = Tally::default();
    layout.visit(lines, warnings, &mut |place, fields| {
        for (_, value) in fields.iter().filter(|_| layout.dialect == Dialect::Tabs) {
            if let Value::Text(text) = value
                && let Some(inside) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))
                && inside.contains("\"\"")
                && !inside.replace("\"\"", "").contains('"')
            {
                quoted_as_csv.add(&place.to_string());
            }
        }
        visit(place, fields)
    })?;
    let advice = "in TSV a quote is text, so if these are CSV quoting, name the file .csv";
    let path = lines.path().display();
    warnings
        .extend(quoted_as_csv.describe("cell").map(|cells| format!("{path} has doubled quotes in {cells}; {advice}")));
    Ok(())
}

fn by_position(lines: &mut Lines, is_csv: bool, wanted: Wanted<'_>, warnings: &mut Vec<String>) -> Result<Layout> {
    let sample = lines.sample()?;
    let (number, first) = &sample[0];
    let widest = || Dialect::CSV.into_iter().rev().max_by_key(|dialect| dialect.split(first).len());
    let is_quoted = Dialect::is_quoted_tsv(sample.iter().map(|(_, line)| line.as_str()));
    let tabs = if is_quoted { Dialect::Quoted(b'\t') } else { Dialect::Tabs };
    let dialect = widest().filter(|_| is_csv).unwrap_or(tabs);
    let cells = dialect.split(first);
    let filled = sample.iter().map(|(_, line)| width(&dialect.split(line))).max().unwrap_or(0);
    let count = cells.len().min(filled.max(2));
    let layout = |columns: Vec<String>| Ok(Layout { dialect, columns, header_line: 0, comments: false });
    let (id_flag, text_flag) = (wanted.flag("id"), wanted.flag("text"));
    let refuse = |cause: &str| {
        let advice = format!("name the columns with {id_flag} and {text_flag}, or without a header number them from 1");
        Err(Error::invalid(format!("{cause}; {advice}. The first row is {}", listed(&cells)))
            .at_line(lines.path(), *number))
    };
    if let Some(name) = flagged(wanted).find(|name| !is_position(name)) {
        return refuse(&format!("no header has a column {}", quoted(name)));
    }
    if flagged(wanted).next().is_some() {
        let mut columns = numbered(count);
        for (column, name) in columns.iter_mut().zip(["id", "text"]) {
            let is_given =
                if name == "id" { wanted.files.id_column.is_some() } else { !wanted.files.text_columns.is_empty() };
            if !is_given && count > 1 && !flagged(wanted).any(|flag| flag == column) {
                *column = name.into();
            }
        }
        return layout(columns);
    }
    let next_has_digit =
        sample.get(1).is_some_and(|(_, line)| dialect.split(line).first().is_some_and(|id| has_digit(id)));
    let has_words = |column: usize| {
        let mut cells = sample.iter().filter_map(|(_, line)| dialect.split(line).into_iter().nth(column));
        cells.any(|cell| cell.split_whitespace().count() > 2)
    };
    let names: &[&str] = match count {
        _ if is_csv => return refuse("no usual column name is in the header"),
        0 | 1 => return refuse("has no tab between an ID and a text, and is no JSON Lines, TREC or usual header"),
        _ if next_has_digit && !has_digit(&cells[0]) && cells[1].split_whitespace().count() < 2 => {
            return refuse("seems to be a title, or a header with unusual names");
        }
        2 if has_words(0) && !has_words(1) => return refuse("seems to have the texts before the IDs"),
        2 => &["id", "text"],
        3 => {
            warnings.push(format!(
                "{}: three columns without a header are read as ID, text and title",
                lines.path().display()
            ));
            &["id", "text", "title"]
        }
        4 if cells[1].starts_with("http") => &["id", "url", "title", "text"],
        _ => return refuse("has several columns and no usual header"),
    };
    layout(names.iter().map(|&name| name.into()).collect())
}
