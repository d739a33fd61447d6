//! A table's tokens as files with a row for each vector.

use std::io::Write;
use std::path::Path;

use mvr_data::numbers::Dtype;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Note, Result, TableRole, Tokens};
use mvr_data_files::Notes;
use mvr_data_files::output::{ParquetFile, write_with};

use super::npy::write_header;
use crate::derive::visit_with_tokens;

/// Which of the columns of tokens a table's objects have.
struct Coverage {
    vectors: u64,
    by_all: [bool; 4],
    by_any: [bool; 4],
}

impl Coverage {
    fn of(reader: &DataReader, role: TableRole) -> Result<Self> {
        let mut coverage = Self { vectors: 0, by_all: [true; 4], by_any: [false; 4] };
        visit_with_tokens(reader, role, "listing", |_, matrix, tokens| {
            coverage.vectors += matrix.rows() as u64;
            for (column, length) in tokens.lengths().into_iter().enumerate() {
                coverage.by_all[column] &= length.is_some();
                coverage.by_any[column] |= length.is_some();
            }
            Ok(())
        })?;
        Ok(coverage)
    }

    /// An object's tokens in the columns that are written. A span or box of zeros stands for none.
    fn written(&self, mut tokens: Tokens, vectors: usize) -> Tokens {
        let [all_have_ids, all_have_texts, ..] = self.by_all;
        let [.., any_has_spans, any_has_boxes] = self.by_any;
        tokens.token_ids.take_if(|_| !all_have_ids);
        tokens.tokens.take_if(|_| !all_have_texts);
        if any_has_spans {
            tokens.spans.get_or_insert_with(|| vec![[0; 2]; vectors]);
        }
        if any_has_boxes {
            tokens.boxes.get_or_insert_with(|| vec![[0.0; 4]; vectors]);
        }
        tokens
    }
}

/// Writes `ROLE_tokens.parquet`, and if asked `ROLE_token_ids.npy`, for each table that has them.
pub(super) fn write(reader: &DataReader, folder: &Path, with_npy: bool, notes: &Notes) -> Result<()> {
    notes.extend(reader.token_warning()?);
    for role in TableRole::OBJECTS {
        if !reader.has_tokens(role)? {
            continue;
        }
        let coverage = Coverage::of(reader, role)?;
        for (column, name) in Tokens::COLUMNS[..2].iter().enumerate() {
            if coverage.by_any[column] && !coverage.by_all[column] {
                notes.add(
                    Note::TokensPartial,
                    format!("only some rows of {role} have a {}, so that column is left out", quoted(name)),
                );
            }
        }
        write_parquet(reader, role, &coverage, &folder.join(format!("{role}_tokens.parquet")))?;
        let [all_have_ids, ..] = coverage.by_all;
        if with_npy && all_have_ids {
            write_ids(reader, role, coverage.vectors, &folder.join(format!("{role}_token_ids.npy")))?;
        }
    }
    Ok(())
}

fn write_parquet(reader: &DataReader, role: TableRole, coverage: &Coverage, path: &Path) -> Result<()> {
    let mut file = None;
    visit_with_tokens(reader, role, "exporting", |_, matrix, tokens| {
        let tokens = coverage.written(tokens, matrix.rows());
        if tokens.is_empty() {
            return Ok(());
        }
        let batch = tokens.to_batch()?;
        match &mut file {
            Some(file) => file,
            None => file.insert(ParquetFile::create(path, batch.schema())?),
        }
        .write(&batch)
    })?;
    file.map_or(Ok(()), ParquetFile::close)
}

fn write_ids(reader: &DataReader, role: TableRole, vectors: u64, path: &Path) -> Result<()> {
    write_with(path, |file| {
        write_header(file, Dtype::I64, &[vectors])?;
        visit_with_tokens(reader, role, "exporting", |_, _, tokens| {
            Ok(file.write_all(bytemuck::cast_slice(&tokens.token_ids.unwrap_or_default()))?)
        })
    })
}
