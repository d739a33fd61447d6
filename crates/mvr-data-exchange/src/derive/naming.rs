//! What a derived package is called.

use mvr_data::{Manifest, Result, options};

options! {
    /// The keys of the manifest that are to differ from the source's.
    #[derive(Debug, Clone)]
    pub struct Naming {
        /// The collection's name. By default it stays.
        #[option(value_name = "NAME", heading = "Manifest")]
        pub data_name: Option<String>,
        /// The collection's version. By default it stays.
        #[option(value_name = "V", heading = "Manifest")]
        pub data_version: Option<String>,
        /// The collection's licence, such as CC-BY-4.0. By default the sources' licences are kept.
        #[option(value_name = "L", heading = "Manifest")]
        pub license: Option<String>,
    }
}

impl Naming {
    fn given(&self) -> impl Iterator<Item = (&str, &str)> {
        let keys = [("data_name", &self.data_name), ("data_version", &self.data_version), ("license", &self.license)];
        keys.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?)))
    }

    pub(super) fn is_given(&self) -> bool {
        self.given().next().is_some()
    }

    pub(super) fn apply(&self, manifest: Manifest) -> Result<Manifest> {
        self.given().try_fold(manifest, |manifest, (key, value)| manifest.with_key(key, value))
    }
}
