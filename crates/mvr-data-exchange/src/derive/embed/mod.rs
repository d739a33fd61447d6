//! From Raw to Embedded, in steps that survive a failure.
//!
//! Finished work is saved as parts, each named after its rows, in a hidden folder beside the output.

mod counts;
mod encoded;
mod job;
mod local_model;
mod part;
mod probe;
mod range;
mod reuse;
mod saved;
mod settings;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod update_tests;

use std::path::Path;

use arrow_schema::DataType;
pub use counts::{Unseen, forecast_cut_texts};
pub use encoded::Encoded;
pub use job::{EmbedJob, Embedded, check_embed_paths};
use mvr_data::progress;
use mvr_data::{DataReader, PackageSource, RawObject, Result, TableRole, WriterOptions};
pub use range::embed_range;
use serde_json::{Map, Value};

use crate::Report;

/// A second pass embeds what was damaged during the first. A disk that damages that too is not worth a third.
const MOST_PASSES: usize = 2;

/// Gives one matrix for each object of a batch.
type Encoder<'e> = &'e mut dyn FnMut(&[RawObject], TableRole, &mut Encoded) -> Result<()>;

/// How a package is embedded.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EmbedOptions {
    /// The dtype to store; by default that of the reused package, or else the encoder's.
    pub dtype: Option<DataType>,
    /// The objects in one call of the encoder. 32 by default.
    pub batch_size: usize,
    /// The model's name, for the manifest. For the path of a folder, that records its name and a hash of its weights.
    pub model: Option<String>,
    /// What else decides the vectors, for the manifest. Saved or reused work must have the same.
    pub settings: Option<Map<String, Value>>,
    /// An earlier Raw package, and the Embedded one that was made from it. An object whose ID and content are the
    /// same there keeps its vectors and tokens, and is not encoded.
    pub reuse: Option<(DataReader, DataReader)>,
    /// Discard the work that an earlier call saved.
    pub restart: bool,
    /// Compression, shard size and the doubts that are allowed.
    pub writer: WriterOptions,
    pub loaded_model: Option<LoadedModel>,
}

/// A model that the command has loaded. Its encoder takes many batches in one call, so that it can sort them by
/// length, and its work is saved in the background.
#[derive(Debug, Clone)]
pub struct LoadedModel {
    /// The library that runs it, with its version.
    pub library: String,
    /// Whether the user left every setting to the model, as releases did that recorded none.
    pub has_default_settings: bool,
}

impl Default for EmbedOptions {
    fn default() -> Self {
        Self {
            dtype: None,
            batch_size: 32,
            model: None,
            settings: None,
            reuse: None,
            restart: false,
            writer: WriterOptions::default(),
            loaded_model: None,
        }
    }
}

impl EmbedOptions {
    /// The dtype to store, unless that is left to the encoder.
    fn stored_dtype(&self) -> Option<&DataType> {
        let reused = self.reuse.as_ref().and_then(|(_, embedded)| embedded.manifest().vector_config());
        self.dtype.as_ref().or(reused.map(|config| &config.dtype))
    }
}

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
