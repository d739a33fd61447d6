//! Embeds a whole package in this process.

use std::path::Path;

use mvr_data::{PackageSource, RawObject, Result, TableRole, progress};

use super::encoded::Encoded;
use super::job::{EmbedJob, Embedded};
use super::options::EmbedOptions;
use super::range::embed_range;
use crate::Report;

/// A second pass embeds what was damaged during the first. A disk that damages that too is not worth a third.
const MOST_PASSES: usize = 2;

/// Encodes a Raw package's objects and queries, and keeps its IDs and judgments.
///
/// If it fails, is cancelled or is killed, the same call goes on where it stopped. Saved work is verified, and only
/// what is damaged or missing is encoded again.
///
/// Before saved or reused vectors are taken, one object of each table is encoded again to compare.
///
/// ```
/// use mvr_data::{PackageSource, DatasetPackage, Manifest, Matrix, NewComponent};
/// use mvr_data_exchange::{EmbedOptions, embed};
///
/// let folder = tempfile::tempdir()?;
/// let raw = folder.path().join("raw");
/// let out = folder.path().join("embedded");
/// let package = DatasetPackage::create(&raw, Manifest::raw("notes")?, Default::default())?;
/// package.base_table().append_object("a", &[NewComponent::text("text", "low tide")])?;
/// package.finish()?;
///
/// embed(&raw, &out, &EmbedOptions::default(), |objects, _role, encoded| {
///     objects.iter().try_for_each(|object| {
///         let lengths: Vec<_> = object.text()?.split(' ').map(|word| word.len() as f32).collect();
///         encoded.push(Matrix::new(&lengths, 1)?)
///     })
/// })?;
/// assert_eq!(DatasetPackage::open(&out)?.base_table().vectors("a")?.as_slice::<f32>()?, [3.0, 4.0]);
/// # Ok::<(), mvr_data::Error>(())
/// ```
pub fn embed(
    raw: impl PackageSource,
    out: impl AsRef<Path>,
    options: &EmbedOptions,
    mut encode: impl FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>,
) -> Result<Report<Embedded>> {
    let mut job = EmbedJob::start(raw.to_reader()?, out.as_ref(), options, None)?;
    job.check_encoder(&mut encode)?;
    for _ in 0..MOST_PASSES {
        let ranges = job.ranges()?;
        progress::begin("embedding", "objects", Some(ranges.iter().map(|(_, rows)| rows.len() as u64).sum()));
        for (role, rows) in ranges {
            embed_range(job.source(), job.claim(), options, role, rows, &mut encode)?;
        }
        job.discard_damaged_parts()?;
        if job.is_complete()? {
            break;
        }
    }
    job.commit()
}
