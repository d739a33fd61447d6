//! What every import takes, and the manifest that follows from it.

use std::path::{Path, PathBuf};

use mvr_data::{Error, LoadManifest, Manifest, PackageKind, Provenance, Result, WriterOptions, options, spelling};
use mvr_data_files::{Notes, ReadOptions};

use crate::QrelsOptions;

options! {
    /// What every import takes.
    #[derive(Debug, Clone)]
    pub struct ImportOptions {
        /// Write nothing, and give a preview: how each file is read, and its first records as they would be stored.
        pub dry_run: bool,
        /// The columns and labels of the files of judgments.
        pub qrels: QrelsOptions,
        /// Reduce query IDs to their number, in queries and judgments: 051 and MB051 become 51.
        pub topic_numbers: bool,
        /// How files are read, where their bytes do not say it.
        pub read: ReadOptions,
        /// Fail on an empty object, a negative label or any judgment of an unknown ID. Otherwise such judgments are set
        /// aside, and still count.
        pub strict: bool,
        /// The collection's name. By default, the name of `out`.
        #[option(value_name = "NAME", heading = "Manifest")]
        pub data_name: Option<String>,
        /// The collection's version. By default, 1.
        #[option(value_name = "V", heading = "Manifest")]
        pub data_version: Option<String>,
        /// What the collection is.
        #[option(value_name = "D", heading = "Manifest")]
        pub description: Option<String>,
        /// The collection's licence, such as CC-BY-4.0.
        #[option(value_name = "L", heading = "Manifest")]
        pub license: Option<String>,
        /// Where the collection came from.
        #[option(value_name = "S", heading = "Manifest")]
        pub source: Option<String>,
        /// Copy this manifest.json, byte for byte, instead of generating one.
        #[option(value_name = "FILE", heading = "Manifest")]
        pub manifest: Option<PathBuf>,
        /// How the new package is stored.
        pub writer: WriterOptions,
    }
}

fn name_of(out: &Path) -> String {
    out.file_name().unwrap_or(out.as_os_str()).to_string_lossy().into_owned()
}

impl ImportOptions {
    pub(super) fn data_name(&self, out: &Path) -> String {
        self.data_name.clone().unwrap_or_else(|| name_of(out))
    }

    pub(super) fn notes(&self) -> Notes {
        Notes::new(self.writer.allow).with_preview(self.dry_run)
    }

    /// The manifest's keys that are set here, with their values.
    fn given_keys(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let keys = [
            ("data_name", &self.data_name),
            ("data_version", &self.data_version),
            ("description", &self.description),
            ("license", &self.license),
            ("source", &self.source),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)))
    }

    /// A generated manifest, with the keys that are set here and with `provenance`.
    pub(super) fn described(&self, manifest: Manifest, provenance: Provenance) -> Result<Manifest> {
        let manifest = self.given_keys().try_fold(manifest, |manifest, (key, value)| manifest.with_key(key, value))?;
        let provenance = provenance.allowing(self.writer.allow);
        if provenance.is_empty() { Ok(manifest) } else { provenance.record_in(&manifest) }
    }

    /// The user's manifest, if there is one. It is never rewritten, so nothing may contradict it.
    pub(super) fn given_manifest(&self, kind: PackageKind) -> Result<Option<Manifest>> {
        let Some(path) = &self.manifest else { return Ok(None) };
        let manifest = Manifest::from_file(path)?;
        if manifest.package_kind() != kind {
            return Err(Error::invalid(format!("its kind must be {kind} for this import")).in_file(path));
        }
        for (key, value) in self.given_keys() {
            if manifest.key(key).is_none_or(|own| own != value) {
                let option = spelling::option(&key.replace('_', "-"));
                let message = format!("has another {key} than {option}, and is never rewritten; edit it instead");
                return Err(Error::invalid(message).in_file(path));
            }
        }
        Ok(Some(manifest))
    }
}
