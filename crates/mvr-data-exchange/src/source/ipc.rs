//! Looks through an Arrow file or stream before Arrow's readers do, since they allocate whatever it declares.

use mvr_data::internal::expanded_size;
use mvr_data::{Error, Result};

fn damaged() -> Error {
    Error::invalid("is an Arrow file that is cut short or damaged")
}

pub(super) fn check_sizes(bytes: &[u8]) -> Result<()> {
    if !bytes.starts_with(b"ARROW1") {
        let mut rest = bytes;
        while let Some(length) = check_message(rest)? {
            rest = &rest[length..];
        }
        return Ok(());
    }
    let (rest, tail) = bytes.split_last_chunk().ok_or_else(damaged)?;
    let length = arrow_ipc::reader::read_footer_length(*tail).ok();
    let footer = length.and_then(|length| arrow_ipc::root_as_footer(&rest[rest.len().checked_sub(length)?..]).ok());
    let footer = footer.ok_or_else(damaged)?;
    for block in footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten() {
        let from = usize::try_from(block.offset()).ok().and_then(|offset| bytes.get(offset..));
        let declared = block.bodyLength().checked_add(block.metaDataLength().into());
        let length = check_message(from.ok_or_else(damaged)?)?.map(|length| length as i64);
        if length.is_none() || length != declared {
            return Err(damaged());
        }
    }
    Ok(())
}

/// The length of the message that `bytes` start with, or `None` at the end of a stream.
fn check_message(bytes: &[u8]) -> Result<Option<usize>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let (length, rest) = bytes.strip_prefix(&[0xff; 4]).unwrap_or(bytes).split_first_chunk().ok_or_else(damaged)?;
    let (header, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or_else(damaged)?;
    if header.is_empty() {
        return Ok(None);
    }
    let message = arrow_ipc::root_as_message(header).map_err(|_| damaged())?;
    let body = usize::try_from(message.bodyLength()).ok().and_then(|length| rest.get(..length)).ok_or_else(damaged)?;
    let batch = message.header_as_record_batch().or_else(|| message.header_as_dictionary_batch()?.data());
    batch.map(|batch| expanded_size(batch, body)).transpose().map_err(|error| Error::invalid(error.message()))?;
    Ok(Some(bytes.len() - rest.len() + body.len()))
}
