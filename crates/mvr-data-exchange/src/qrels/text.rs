//! Which kind of text file holds the judgments.

use mvr_data::internal::text::counted;
use mvr_data::{Error, Result};

use super::columns::{Rows, is_header};
use super::dictionary;
use crate::source::cells::Dialect;
use crate::source::delimited::{Layout, width};
use crate::source::json;
use crate::source::lines::Lines;

pub(super) fn visit(lines: &mut Lines, rows: &mut Rows<'_>, warnings: &mut Vec<String>) -> Result<()> {
    let first = lines.first()?;
    if first.starts_with('{') && (first.len() == 1 || first[1..].trim_start().starts_with(['"', '}'])) {
        let names = json::fields(&first).unwrap_or_default().into_iter().map(|(name, _)| name).collect::<Vec<_>>();
        return match is_header(&names) || lines.sample()?.get(1).is_some_and(|(_, next)| next.starts_with('{')) {
            true => json::visit_lines(lines, &mut |place, fields| rows.take(place, fields)),
            false => dictionary::visit(lines, rows),
        };
    }
    let dialects = [&[Dialect::Tabs][..], &Dialect::CSV, &[Dialect::Blanks]].concat();
    let layout = match Layout::with_header(lines, &dialects, is_header, warnings)? {
        Some(layout) => Layout { comments: true, ..layout },
        None => by_position(lines)?,
    };
    layout.visit(lines, warnings, &mut |place, fields| rows.take(place, fields))
}

/// Tabs alone separate where an ID may hold a space; otherwise any run of blanks does, as in trec_eval.
fn dialect_of(sample: &[&str]) -> Dialect {
    let (first, words) = (sample[0], Dialect::Blanks.split(sample[0]));
    let cleanly_tabbed = |line: &&str| {
        let cells = Dialect::Tabs.split(line.trim_end());
        cells.len() == width(&Dialect::Tabs.split(first))
            && cells.iter().all(|cell| !cell.is_empty() && cell.trim() == cell)
    };
    let is_trec = words.len() == 4 && ["0", "Q0"].contains(&words[1].as_str());
    let is_csv = |dialect: &Dialect| sample.iter().all(|line| dialect.split(line).len() > 1);
    match first.contains('\t') {
        true if Dialect::is_quoted_tsv(sample.iter().copied()) => Dialect::Quoted(b'\t'),
        true if !is_trec && sample.iter().all(cleanly_tabbed) => Dialect::Tabs,
        false if words.len() == 1 || words[0].ends_with([',', ';']) => {
            Dialect::CSV.into_iter().find(is_csv).unwrap_or(Dialect::Blanks)
        }
        _ => Dialect::Blanks,
    }
}

fn by_position(lines: &mut Lines) -> Result<Layout> {
    let mut sample = lines.sample()?;
    sample.retain(|(_, line)| !line.starts_with('#'));
    let texts: Vec<_> = sample.iter().map(|(_, line)| line.as_str()).collect();
    let layout = |dialect, names: &[&str]| {
        Ok(Layout { dialect, columns: names.iter().map(|&name| name.into()).collect(), header_line: 0, comments: true })
    };
    const TREC: [&str; 4] = ["query_id", "iteration", "object_id", "relevance"];
    let Some((number, first)) = sample.first() else { return layout(Dialect::Blanks, &TREC) };
    let dialect = dialect_of(&texts);
    let cells = dialect.split(first);
    let cause = match width(&cells) {
        2 => return layout(dialect, &["query_id", "object_id"]),
        3 if cells[1] == "Q0" => return layout(dialect, &TREC[..3]),
        3 => return layout(dialect, &["query_id", "object_id", "relevance"]),
        4 => return layout(dialect, &TREC),
        6 => "has 6 columns, like a run".into(),
        other => format!("has {}", counted(other, "column")),
    };
    let forms = "judgments are `query object`, `query object label` or `query 0 object label`, or have a header";
    Err(Error::invalid(format!("{cause}; {forms}")).at_line(lines.path(), *number))
}
