//! One split's judgments as text.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

use mvr_data::format::names;
use mvr_data::format::rows::Judgment;
use mvr_data::index::KeyIndex;
use mvr_data::text::{counted, quoted};
use mvr_data::{DataReader, Error, JudgmentOptions, Note, Result};
use mvr_data_files::Notes;
use mvr_data_files::output::{trec_word, write_with};

/// Returns the split's name if it can be part of a file name.
pub(super) fn file_name(split: &str) -> Result<&str> {
    if split.contains('/') || split.starts_with('.') || split.len() > 200 || !names::is_sealable(split) {
        return Err(Error::invalid(format!("the split {} cannot name a file; export to parquet", quoted(split))));
    }
    Ok(split)
}

/// Calls `visit` with each judgment of `split`, with a note if any has a source, which text formats cannot hold.
fn visit_split(
    reader: &DataReader,
    split: &str,
    notes: &Notes,
    mut visit: impl FnMut(Judgment<'_>) -> Result<()>,
) -> Result<()> {
    let mut has_source = false;
    reader.visit_judgments(|judgment| {
        if judgment.split_type != split {
            return Ok(());
        }
        has_source |= judgment.judgment_source != JudgmentOptions::default().judgment_source;
        visit(judgment)
    })?;
    if has_source {
        notes.add(Note::ContentLeftOut, "the format cannot hold judgment_source, which is left out");
    }
    Ok(())
}

/// Writes lines of `query pool object label`, where the default pool is `0`.
pub(super) fn write_trec(reader: &DataReader, path: &Path, split: &str, notes: &Notes) -> Result<()> {
    write_with(path, |file| {
        visit_split(reader, split, notes, |judgment| {
            let query = trec_word("query", judgment.query_id, true)?;
            let object = trec_word("object", judgment.object_id, false)?;
            let is_default = judgment.pool_id == JudgmentOptions::default().pool_id;
            let pool = if is_default { "0" } else { trec_word("pool", judgment.pool_id, false)? };
            Ok(writeln!(file, "{query} {pool} {object} {}", judgment.relevance)?)
        })
    })
}

/// Quotes an ID as Python's `csv` module does, since BEIR reads its qrels with that. The ID has no tab or line end.
fn beir_cell(id: &str) -> Cow<'_, str> {
    if id.contains('"') { format!("\"{}\"", id.replace('"', "\"\"")).into() } else { id.into() }
}

/// Writes BEIR's tab-separated file, with one line for each pair of query and object.
pub(super) fn write_beir(reader: &DataReader, path: &Path, split: &str, notes: &Notes) -> Result<()> {
    let mut pairs = KeyIndex::default();
    let mut labels = Vec::<i16>::new();
    let mut pooled = 0u64;
    visit_split(reader, split, notes, |judgment| {
        let query = judgment.query_id;
        let object = judgment.object_id;
        let is_unwritable = |id: &&str| {
            id.contains(['\t', '\n', '\r']) || id.trim().is_empty() || (*id == query && id.starts_with('#'))
        };
        if let Some(id) = [query, object].into_iter().find(is_unwritable) {
            return Err(Error::invalid(format!(
                "a line of BEIR's qrels cannot hold the ID {}; export to parquet",
                quoted(id)
            )));
        }
        if judgment.pool_id != JudgmentOptions::default().pool_id {
            pooled += 1;
        }
        match pairs.insert(format!("{}\t{}", beir_cell(query), beir_cell(object)).as_bytes())? {
            Some(earlier) => labels[earlier] = labels[earlier].max(judgment.relevance),
            None => labels.push(judgment.relevance),
        }
        Ok(())
    })?;
    if pooled > 0 {
        let judgments = counted(pooled, "judgment");
        notes.add(
            Note::ContentLeftOut,
            format!("BEIR cannot hold the pools of {judgments}; a pair judged in several has its highest label"),
        );
    }
    write_with(path, |file| {
        writeln!(file, "query-id\tcorpus-id\tscore")?;
        for (row, label) in labels.iter().enumerate() {
            writeln!(file, "{}\t{label}", pairs.text(row))?;
        }
        Ok(())
    })
}
