//! What a package was derived from.

use std::path::Path;

use mvr_data::{Checksum, DataReader, PackageKind, Provenance, Result};

use crate::output::refuse_inside;

/// A package to derive another from, with its digest.
pub(super) struct Verified {
    pub(super) reader: DataReader,
    pub(super) digest: String,
}

impl Verified {
    /// Verifies the source, since damage would otherwise be sealed under a new checksum.
    pub(super) fn new(reader: DataReader, out: &Path) -> Result<Self> {
        reader.require_complete()?;
        refuse_inside(&reader, out)?;
        // A taken name is refused before the long work.
        mvr_data::internal::storage::Staging::new(out)?;
        // Files from a server are checked as they are read, so verifying first would fetch each twice.
        let digest = match reader.stored_digest()? {
            Some(digest) if reader.files().is_remote() => digest,
            _ => Checksum::verify(&reader)?,
        };
        Ok(Self { reader, digest })
    }
}

/// The provenance of a package whose objects are taken from `sources`, with what they agree on about their vectors.
pub(super) fn inherited_provenance(sources: &[Verified]) -> Provenance {
    let all: Vec<_> = sources.iter().map(|source| Provenance::of(source.reader.manifest())).collect();
    let mut joint = Provenance::default();
    joint.derived_from = sources.iter().map(|source| source.digest.clone()).collect();
    if sources.iter().all(|source| source.reader.manifest().package_kind() == PackageKind::Embedded) {
        joint.embedded_from = all.iter().flat_map(Provenance::raw_sources).cloned().collect();
    }
    joint.model = shared(&all, |provenance| &provenance.model);
    joint.settings = shared(&all, |provenance| &provenance.settings);
    joint.library = shared(&all, |provenance| &provenance.library);
    joint
}

fn shared<T: Clone + PartialEq>(all: &[Provenance], field: fn(&Provenance) -> &Option<T>) -> Option<T> {
    let first = field(all.first()?);
    if all.iter().all(|other| field(other) == first) { first.clone() } else { None }
}
