//! A scanner behind Arrow's C Stream interface.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;

use super::BatchReader;
use crate::error::{ErrorKind, Result, catch_bugs};

impl BatchReader {
    /// The pass as an Arrow C stream. A panic, or a NUL in a message, would abort the host, so neither leaves it.
    pub fn into_c_stream(self) -> FFI_ArrowArrayStream {
        self.into_c_stream_with(Self::next_batch)
    }

    /// The pass as an Arrow C stream that takes each batch through `next_batch`.
    pub fn into_c_stream_with(
        mut self,
        next_batch: fn(&mut Self) -> Result<Option<RecordBatch>>,
    ) -> FFI_ArrowArrayStream {
        let schema = self.schema();
        let next = move || -> Option<Result<RecordBatch, ArrowError>> {
            let batch = catch_bugs(|| next_batch(&mut self)).map_err(|error| match error.kind() {
                // The variant decides the error number that the consumer sees.
                ErrorKind::Io | ErrorKind::NotFound | ErrorKind::Incomplete => {
                    ArrowError::IoError(error.to_string(), error.into())
                }
                _ => error.into(),
            });
            batch.transpose()
        };
        FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(std::iter::from_fn(next), schema)))
    }
}
