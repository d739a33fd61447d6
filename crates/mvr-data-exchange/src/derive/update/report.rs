//! What a job reports that makes a package from an earlier one.

use std::path::Path;

use mvr_data::format::side_table::vector_index::VECTOR_INDEX;
use mvr_data::{Compression, DataReader, DatasetPackage, Note, Notice, Report, Result, WriterOptions, spelling};
use mvr_data_files::Notes;

use super::sizes::compression_of;
use crate::publish::publish;

/// A note if no shard of the `earlier` package can be kept only because the new one is not compressed.
pub(in crate::derive) fn note_on_compression(earlier: &DataReader, writer: WriterOptions) -> Result<Option<Notice>> {
    let compression = compression_of(earlier)?;
    let option = spelling::option_with("compression", &compression.to_string());
    let message = format!(
        "the earlier package is compressed and the new one is not, so all of it is written anew; {option} keeps the shards that do not change"
    );
    let is_decompressed = compression != Compression::None && writer.compression == Compression::None;
    Ok(is_decompressed.then(|| Notice::new(Note::SlowPath, message)))
}

/// Publishes the package, and says what has become of the earlier one's index of vectors.
pub(in crate::derive) fn publish_update(
    package: &DatasetPackage,
    earlier: &DataReader,
    out: &Path,
    notes: &Notes,
) -> Result<Report> {
    let mut report = publish(package, out, notes)?;
    // The package is published, so a failure to look at it is no failure of the job.
    report.warnings.extend(note_on_vector_index(earlier, package.reader()?).unwrap_or_default());
    Ok(report)
}

/// A note if a published package's index of vectors serves less of it than that of the `earlier` one did.
fn note_on_vector_index(earlier: &DataReader, new: &DataReader) -> Result<Option<Notice>> {
    let [before, after] = [earlier, new].map(|package| package.contents().side_table(&VECTOR_INDEX));
    let (before, after) = (before?, after?);
    let outcome = match after.is_present() {
        _ if !before.is_present() || after.is_current() => return Ok(None),
        true => "serves only the shards that were kept, and the others are searched exactly",
        false => "is left behind, since none of its shards was kept",
    };
    let cure = format!("{} builds it again", spelling::command("index --vectors"));
    Ok(Some(Notice::new(Note::SlowPath, format!("the index of vectors {outcome}; {cure}"))))
}
