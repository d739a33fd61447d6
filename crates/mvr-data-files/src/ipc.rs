//! Arrow IPC files and streams. Arrow's readers allocate whatever a file declares, so each message is checked first.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_buffer::Buffer;
use arrow_ipc::Block;
use arrow_ipc::reader::StreamReader;
use mvr_data::error::guard_decoder;
use mvr_data::shard::ipc::{Footer, block_range, expanded_size, file_decoder, read_message};
use mvr_data::storage::FileHandle;
use mvr_data::{Error, Result};

type Batches = Box<dyn RecordBatchReader + Send>;

/// The batches of an IPC file or stream.
pub(crate) fn open(bytes: Buffer) -> Result<Batches> {
    let batches = if bytes.starts_with(b"ARROW1") { open_file(bytes) } else { open_stream(bytes) };
    // The checks are those of shards, but this file breaks no rule of a package.
    batches.map_err(|error| if error.code().is_some() { damaged(error.message()) } else { error })
}

fn damaged(cause: &str) -> Error {
    Error::invalid(format!("is an Arrow file that is cut short or damaged: {cause}"))
}

fn open_file(bytes: Buffer) -> Result<Batches> {
    let footer = Footer::read(&bytes)?;
    let checked = |block: Block| {
        let message = bytes.read_range(block_range(&block))?;
        match check_message(&message)? {
            Some(length) if length == message.len() => Ok((block, message)),
            _ => Err(damaged("a batch is not where the footer says")),
        }
    };
    let schema = Arc::new(footer.schema);
    let mut decoder = file_decoder(schema.clone());
    for block in footer.dictionaries {
        let (block, message) = checked(block)?;
        guard_decoder(|| Ok(decoder.read_dictionary(&block, &message)?))?;
    }
    let blocks = footer.batches.into_iter().map(checked).collect::<Result<Vec<_>>>()?;
    let decode = move |(block, message): (Block, Buffer)| -> Option<Result<RecordBatch, _>> {
        decoder.read_record_batch(&block, &message).transpose()
    };
    Ok(Box::new(RecordBatchIterator::new(blocks.into_iter().filter_map(decode), schema)))
}

fn open_stream(bytes: Buffer) -> Result<Batches> {
    let mut rest = bytes.clone();
    while !rest.is_empty()
        && let Some(length) = check_message(&rest)?
    {
        rest.advance(length);
    }
    guard_decoder(|| Ok(Box::new(StreamReader::try_new(std::io::Cursor::new(bytes), None)?) as Batches))
}

/// The length of the message that `bytes` start with, or `None` at the end of a stream.
fn check_message(bytes: &Buffer) -> Result<Option<usize>> {
    let Some((message, rest)) = read_message(bytes)? else { return Ok(None) };
    let body_length = usize::try_from(message.bodyLength()).ok().filter(|&length| length <= rest.len());
    let body_length = body_length.ok_or_else(|| damaged("a batch runs past the end"))?;
    let header_length = bytes.len() - rest.len();
    if let Some(batch) = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data()) {
        expanded_size(batch, &bytes.slice_with_length(header_length, body_length))?;
    }
    Ok(Some(header_length + body_length))
}
