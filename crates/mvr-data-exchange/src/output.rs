//! Files that are written outside a package.

use std::io::{BufWriter, Write};
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use mvr_data::internal::storage::writes::NewFile;
use mvr_data::internal::text::quoted;
use mvr_data::{DataReader, Error, Result};
use parquet::arrow::ArrowWriter;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

pub(crate) type TextFile = BufWriter<NewFile>;

/// Writes a new file through a buffer.
pub(crate) fn write_with(path: &Path, write: impl FnOnce(&mut TextFile) -> Result<()>) -> Result<()> {
    let mut file = BufWriter::with_capacity(1 << 20, NewFile::create(path)?);
    write(&mut file)?;
    Ok(file.flush()?)
}

/// Anything added to a package breaks its checksum.
pub(crate) fn refuse_inside(source: &DataReader, out: &Path) -> Result<()> {
    let absolute = std::path::absolute(out)?;
    let existing = absolute.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    if existing.is_some_and(|folder| folder.starts_with(source.root_path())) {
        return Err(
            Error::invalid("is inside the package, whose checksum it would break; write it elsewhere").in_file(out)
        );
    }
    Ok(())
}

/// An ID as a column of a TREC file, which has no quoting.
pub(crate) fn trec_word<'a>(noun: &str, id: &'a str, starts_line: bool) -> Result<&'a str> {
    let cause = match id {
        "" => "is empty",
        _ if id.contains(|c: char| c.is_whitespace() || c.is_control()) => "holds white space or a control character",
        _ if starts_line && id.starts_with(['#', '\u{feff}']) => "starts like a comment",
        _ => return Ok(id),
    };
    Err(Error::invalid(format!("{noun} {} {cause}, which a TREC file cannot hold; use Parquet", quoted(id))))
}

pub(crate) struct ParquetFile(ArrowWriter<NewFile>);

fn unwritable(error: ParquetError) -> Error {
    match error {
        ParquetError::External(source) => {
            source.downcast::<std::io::Error>().map_or_else(Error::external, |io| (*io).into())
        }
        other => Error::invalid(other),
    }
}

impl ParquetFile {
    /// A row group is held in memory until it is this large.
    const GROUP_BYTES: usize = 32 << 20;

    pub(crate) fn create(path: &Path, schema: SchemaRef) -> Result<Self> {
        let properties = WriterProperties::builder().set_compression(parquet::basic::Compression::SNAPPY).build();
        ArrowWriter::try_new(NewFile::create(path)?, schema, Some(properties)).map(Self).map_err(unwritable)
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.0.write(batch).map_err(unwritable)?;
        if self.0.memory_size() >= Self::GROUP_BYTES { self.0.flush().map_err(unwritable) } else { Ok(()) }
    }

    pub(crate) fn close(self) -> Result<()> {
        self.0.close().map(drop).map_err(unwritable)
    }
}
