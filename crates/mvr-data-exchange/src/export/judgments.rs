//! One split's judgments as text.

use std::io::Write;
use std::path::Path;

use mvr_data::internal::format::names;
use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::index::KeyIndex;
use mvr_data::internal::text::{counted, quoted};
use mvr_data::{DataReader, Error, JudgmentOptions, Result};

use crate::output::{trec_word, write_with};

/// A split's name as part of a file's.
pub(super) fn file_name(split: &str) -> Result<&str> {
    if split.contains('/') || split.starts_with('.') || split.len() > 200 || !names::is_sealable(split) {
        return Err(Error::invalid(format!("the split {} cannot name a file; export to parquet", quoted(split))));
    }
    Ok(split)
}

fn visit(
    reader: &DataReader,
    split: &str,
    warnings: &mut Vec<String>,
    mut visit: impl FnMut(Judgment<'_>) -> Result<()>,
) -> Result<()> {
    let mut has_source = false;
    reader.visit_judgments(|judgment| {
        has_source |=
            judgment.split_type == split && judgment.judgment_source != JudgmentOptions::default().judgment_source;
        if judgment.split_type == split { visit(judgment) } else { Ok(()) }
    })?;
    warnings.extend(has_source.then(|| "the format cannot hold judgment_source, which is left out".into()));
    Ok(())
}

pub(super) fn write_trec(reader: &DataReader, path: &Path, split: &str, warnings: &mut Vec<String>) -> Result<()> {
    write_with(path, |file| {
        visit(reader, split, warnings, |judgment| {
            let (query, object) =
                (trec_word("query", judgment.query_id, true)?, trec_word("object", judgment.object_id, false)?);
            let is_default = judgment.pool_id == JudgmentOptions::default().pool_id;
            let pool = if is_default { "0" } else { trec_word("pool", judgment.pool_id, false)? };
            Ok(writeln!(file, "{query} {pool} {object} {}", judgment.relevance)?)
        })
    })
}

pub(super) fn write_beir(reader: &DataReader, path: &Path, split: &str, warnings: &mut Vec<String>) -> Result<()> {
    let (mut lines, mut labels, mut pooled) = (KeyIndex::default(), Vec::<i16>::new(), 0u64);
    visit(reader, split, warnings, |judgment| {
        let (query, object) = (judgment.query_id, judgment.object_id);
        let breaks = |id: &&str| {
            id.contains(['\t', '\n', '\r']) || id.trim().is_empty() || (*id == query && id.starts_with('#'))
        };
        if let Some(id) = [query, object].into_iter().find(breaks) {
            return Err(Error::invalid(format!(
                "a line of BEIR's qrels cannot hold the ID {}; export to parquet",
                quoted(id)
            )));
        }
        pooled += u64::from(judgment.pool_id != JudgmentOptions::default().pool_id);
        match lines.insert(format!("{query}\t{object}").as_bytes())? {
            Some(earlier) => labels[earlier] = labels[earlier].max(judgment.relevance),
            None => labels.push(judgment.relevance),
        }
        Ok(())
    })?;
    if pooled > 0 {
        let judgments = counted(pooled, "judgment");
        warnings
            .push(format!("BEIR cannot hold the pools of {judgments}; a pair judged in several has its highest label"));
    }
    write_with(path, |file| {
        writeln!(file, "query-id\tcorpus-id\tscore")?;
        Ok(labels.iter().enumerate().try_for_each(|(row, label)| writeln!(file, "{}\t{label}", lines.text(row)))?)
    })
}
