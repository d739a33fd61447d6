//! What a package was derived from.

use std::path::Path;

use mvr_data::{Checksum, DataReader, Manifest, Result};
use serde_json::{Map, Value};

use crate::output::refuse_inside;

/// The key in a manifest's `extensions` that holds the provenance.
const EXTENSION_KEY: &str = "mvr-data";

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

pub(super) fn model_of(manifest: &Manifest) -> Option<&str> {
    manifest.extensions()?.get(EXTENSION_KEY)?.get("model")?.as_str()
}

/// Records the sources' digests and the model in a manifest.
///
/// It records no time, host or path, so that the same work gives the same digest anywhere.
pub(crate) fn with_provenance(manifest: &Manifest, sources: &[String], model: Option<&str>) -> Result<Manifest> {
    let mut provenance = Map::from_iter([("derived_from".into(), Value::from(sources))]);
    if let Some(model) = model {
        provenance.insert("model".into(), model.into());
    }
    let mut extensions = manifest.extensions().cloned().unwrap_or_default();
    extensions.insert(EXTENSION_KEY.into(), provenance.into());
    manifest.with_extensions(extensions)
}
