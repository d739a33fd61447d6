//! What a package was derived from.

use std::path::Path;

use itertools::Itertools;
use mvr_data::checksum::verify_whole;
use mvr_data::{
    DataReader, DatasetPackage, Doubt, Manifest, Notice, PackageKind, Provenance, Result, TableRole, WriterOptions,
};
use serde_json::Value;

/// A package to derive another from, with its digest.
pub(super) struct Verified {
    pub(super) reader: DataReader,
    pub(super) digest: String,
    /// A note if it has no checksum to be verified against.
    pub(super) note: Option<Notice>,
}

impl Verified {
    /// Verifies the source, since damage would otherwise be sealed under a new checksum.
    pub(super) fn new(reader: DataReader, out: &Path) -> Result<Self> {
        reader.require_complete()?;
        reader.files().refuse_inside(out)?;
        // A taken name is refused before the long work.
        mvr_data::storage::Staging::new(out)?;
        let (digest, note) = verify_whole(reader.files())?;
        // Values in an unknown encoding may depend on anything that a copy would change.
        reader.codec(TableRole::base())?;
        Ok(Self { reader, digest, note })
    }
}

/// Starts a package that records its provenance, and the doubts that `options` allows.
///
/// All-zero vectors that a source has were the choice of whoever wrote it, so each job looks for new ones itself.
pub(super) fn create_derived(
    out: &Path,
    manifest: &Manifest,
    provenance: Provenance,
    options: WriterOptions,
) -> Result<DatasetPackage> {
    let manifest = provenance.allowing(options.allow).record_in(manifest)?;
    DatasetPackage::create(out, manifest, options.allowing(Doubt::VectorsZero))
}

/// The provenance of a package whose objects are taken from `sources`, with what they agree on about their vectors.
pub(super) fn inherited_provenance(sources: &[Verified]) -> Result<Provenance> {
    let all: Vec<_> = sources.iter().map(|source| Provenance::of(source.reader.manifest())).collect();
    let mut joint = Provenance::default();
    joint.derived_from = sources.iter().map(|source| source.digest.clone()).collect();
    let are_embedded = sources.iter().all(|source| source.reader.manifest().package_kind() == PackageKind::Embedded);
    if are_embedded && all.iter().any(|provenance| !provenance.raw_sources().is_empty()) {
        let of_source = |(position, (source, provenance))| whole_raw_sources(source, provenance, position == 0);
        joint.embedded_from = sources.iter().zip(&all).enumerate().flat_map(of_source).collect();
    }
    if let Some((first, own)) = sources.first().zip(all.first()).filter(|_| !are_embedded) {
        joint.lineage.extend(first.reader.digest_before_index()?.map(|digest| vec![digest]));
        joint.lineage.extend(Some(own.derived_from.clone()).filter(|sources| !sources.is_empty()));
        joint.lineage.extend_from_slice(&own.lineage);
    }
    joint.raw_unknown = are_embedded && !all.iter().any(Provenance::names_raw_sources);
    joint.model = shared(&all, |provenance| &provenance.model);
    joint.settings = shared(&all, |provenance| &provenance.settings);
    joint.library = shared(&all, |provenance| &provenance.library);
    joint.encoded = shared(&all, |provenance| &provenance.encoded);
    joint.allowed = all.iter().flat_map(|provenance| provenance.allowed.clone()).collect();
    joint.sample = shared_or_all(&all, |provenance| &provenance.sample);
    joint.top_10_kept =
        all.iter().map(|provenance| &provenance.top_10_kept).all_equal_value().cloned().unwrap_or_default();
    joint.transforms = shared_or_all(&all, |provenance| &provenance.transforms);
    Ok(joint)
}

/// The Raw packages that a source of a merge stands for. Which package's object wins depends on who has it, so a
/// later source that has only some of theirs stands only for itself. So does any source that does not name them.
fn whole_raw_sources(source: &Verified, provenance: &Provenance, is_first: bool) -> Vec<String> {
    let may_be_sampled_after_embedding = !provenance.sample.is_empty() && !provenance.embedded_from.is_empty();
    if (may_be_sampled_after_embedding && !is_first) || provenance.raw_sources().is_empty() {
        return vec![source.digest.clone()];
    }
    provenance.raw_sources().to_vec()
}

fn shared<T: Clone + PartialEq>(all: &[Provenance], field: fn(&Provenance) -> &Option<T>) -> Option<T> {
    all.iter().map(field).all_equal_value().ok()?.clone()
}

/// What is true of some sources must not be forgotten because it is not of all.
fn shared_or_all(all: &[Provenance], field: fn(&Provenance) -> &Vec<Value>) -> Vec<Value> {
    all.iter().map(field).dedup().flatten().cloned().collect()
}
