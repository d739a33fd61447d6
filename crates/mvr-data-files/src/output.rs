//! Writers of text and Parquet files.

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use mvr_data::storage::writes;
use mvr_data::storage::writes::NewFile;
use mvr_data::text::quoted;
use mvr_data::{Error, Result};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};

/// A new file, with a buffer.
pub type TextFile = BufWriter<NewFile>;

/// Writes a new file through a buffer.
pub fn write_with(path: &Path, write: impl FnOnce(&mut TextFile) -> Result<()>) -> Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, NewFile::create(path)?);
    write(&mut file)?;
    NewFile::close_buffered(file)
}

/// Creates a new file, and any folders that lead to it.
pub fn create_with_parents(path: &Path) -> Result<NewFile> {
    if let Some(parent) = path.parent() {
        writes::create_folder(parent)?;
    }
    NewFile::create(path)
}

/// Returns `id` if it can be a column of a TREC file, which has no quoting. `noun` is what a refusal calls it.
pub fn trec_word<'a>(noun: &str, id: &'a str, starts_line: bool) -> Result<&'a str> {
    let cause = if id.is_empty() {
        "is empty"
    } else if !id.bytes().all(|byte| byte.is_ascii_graphic())
        && id.contains(|c: char| c.is_whitespace() || c.is_control())
    {
        "holds white space or a control character"
    } else if starts_line && id.starts_with(['#', '\u{feff}']) {
        "starts like a comment"
    } else {
        return Ok(id);
    };
    Err(Error::invalid(format!("{noun} {} {cause}, which a TREC file cannot hold; use Parquet", quoted(id))))
}

/// A new Parquet file, compressed with Snappy.
pub struct ParquetFile(ArrowWriter<NewFile>);

fn unwritable(error: ParquetError) -> Error {
    match error {
        ParquetError::External(source) => match source.downcast::<std::io::Error>() {
            Ok(io) => Error::from(*io),
            Err(other) => Error::external(other),
        },
        other => Error::invalid(other),
    }
}

impl ParquetFile {
    /// A row group is held in memory until it is this large.
    const GROUP_BYTES: usize = 32 << 20;

    /// Creates the file, which must not exist.
    pub fn create(path: &Path, schema: SchemaRef) -> Result<Self> {
        Self::create_with_varied(path, schema, &[])
    }

    /// Creates the file. The `varied` columns are in no order and hardly repeat a value, so they get neither a
    /// dictionary nor statistics, which saves time.
    pub fn create_with_varied(path: &Path, schema: SchemaRef, varied: &[&str]) -> Result<Self> {
        // Arrow's own copy of the schema's metadata is encoded, so other readers would not see it.
        let sorted = BTreeMap::from_iter(schema.metadata().iter());
        let metadata = sorted.into_iter().map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let plainly = |builder: WriterPropertiesBuilder, &name: &&str| {
            let builder = builder.set_column_dictionary_enabled(name.into(), false);
            builder.set_column_statistics_enabled(name.into(), EnabledStatistics::None)
        };
        let properties = varied
            .iter()
            .fold(WriterProperties::builder(), plainly)
            .set_compression(parquet::basic::Compression::SNAPPY)
            .set_key_value_metadata(Some(metadata.collect()))
            .build();
        ArrowWriter::try_new(NewFile::create(path)?, schema, Some(properties)).map(Self).map_err(unwritable)
    }

    /// Appends a batch.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.0.write(batch).map_err(unwritable)?;
        if self.0.memory_size() >= Self::GROUP_BYTES {
            self.0.flush().map_err(unwritable)?;
        }
        Ok(())
    }

    /// Writes the footer, and closes the file.
    pub fn close(mut self) -> Result<()> {
        // Not `into_inner`, which turns a failed write into text and loses its error number.
        self.0.finish().map_err(unwritable)?;
        self.0.inner_mut().close()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trec_word_must_read_back_as_one_column() {
        for id in ["", "two words", "tab\there", "nul\0", "#1"] {
            assert!(trec_word("query", id, true).is_err(), "{id:?}");
        }
        assert_eq!(trec_word("object", "#1", false).unwrap(), "#1");
    }
}
