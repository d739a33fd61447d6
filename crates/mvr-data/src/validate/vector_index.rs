//! Whether an index of vectors can be read, and is true to the shards that it describes.

use crate::error::{Error, Result};
use crate::format::TableRole;
use crate::format::side_table::vector_index::{IndexFile, Segment, VECTOR_INDEX};
use crate::read::DataReader;

/// Checks the sizes in the index's files. With `detail`, it also makes the lists again from the stored centroids.
pub(super) fn check_vector_index(reader: &DataReader, detail: bool) -> Result<()> {
    let Some(index) = reader.vector_index()? else { return Ok(()) };
    let invalid = |file: IndexFile, fault: &str| -> Error {
        IndexFile::invalid(fault).in_file(reader.files().full_name(&file.path()))
    };
    if !index.segments.iter().all(has_sound_lists) {
        return Err(invalid(IndexFile::Lists, "has a list or a number that is out of range"));
    }
    // Lists that also describe shards which are gone cannot be made again.
    if !detail || !reader.contents().side_table(&VECTOR_INDEX)?.is_unchanged_in(TableRole::base().name()) {
        return Ok(());
    }
    let disagreeing = |file| invalid(file, "disagrees with the shards");
    let mut stored = index.segments.iter();
    let head = reader.visit_segments(&index.head.coarse, |segment| {
        if stored.next() == Some(&segment) { Ok(()) } else { Err(disagreeing(IndexFile::Lists)) }
    })?;
    if head == index.head { Ok(()) } else { Err(disagreeing(IndexFile::Centroids)) }
}

fn has_sound_lists(segment: &Segment) -> bool {
    segment.starts.is_sorted()
        && segment.objects.iter().max().is_none_or(|&last| usize::from(last) < segment.object_count())
        && segment.scales.iter().chain(&segment.context_steps).all(|value| value.is_finite())
}
