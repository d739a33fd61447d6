//! What a package was made from, as its manifest records it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Manifest;
use crate::error::{Allow, Result};
pub use crate::names::EXTENSION_KEY;

/// The keys that tell how a package came about, and may differ between two packages with the same content.
pub const HISTORY_KEYS: [&str; 7] =
    ["derived_from", "lineage", "raw_unknown", "embedded_from", "top_10_kept", "encoded", "allowed"];

/// A package's sources, and how its vectors were made.
///
/// It has no time, host or path, so that the same work gives the same digest anywhere.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Provenance {
    /// The digests of the packages that this one was made from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub derived_from: Vec<String>,
    /// For a Raw package: what its first source was derived from or indexed from, then what the first of those
    /// was, and so on. Vectors that were updated in step still name the packages at the start.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lineage: Vec<Vec<String>>,
    /// If the sources are Embedded: the digests of the Raw packages behind them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub embedded_from: Vec<String>,
    /// Whether the vectors go back to Embedded packages that name no Raw one, so that no digest here is a Raw package's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub raw_unknown: bool,
    /// The model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// What else decides the vectors, such as the model's revision, lengths and prompts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<Map<String, Value>>,
    /// The library that ran the model, with its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// If the package holds only some of a collection: how each sample on the way to it was drawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sample: Vec<Value>,
    /// What was done to the model's vectors, in order. Rounding to a narrower dtype is not listed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub transforms: Vec<Value>,
    /// For each conversion on the way that changed the vectors: the `share` of its source's exact top 10 that it kept,
    /// and the number of `queries` that this was measured with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub top_10_kept: Vec<Value>,
    /// The scales of an int8 package of format version 1. [`Manifest::encoding`] gives them for any version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scales: Option<Map<String, Value>>,
    /// For each table, how many objects the model did not see whole, because a text was cut or a component ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoded: Option<Map<String, Value>>,
    /// The codes of the doubts that were allowed on the way to this package.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allowed: BTreeSet<String>,
}

impl Provenance {
    /// Reads a manifest's provenance. A user's manifest may hold anything, so a value of another type counts as absent.
    pub fn of(manifest: &Manifest) -> Self {
        let value = |key: &str| manifest.extensions()?.get(EXTENSION_KEY)?.get(key);
        let text = |key: &str| value(key)?.as_str().map(String::from);
        let texts = |key: &str| {
            value(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).map(String::from)
        };
        let object = |key: &str| value(key)?.as_object().cloned();
        let list = |key: &str| value(key).and_then(Value::as_array).cloned().unwrap_or_default();
        Self {
            derived_from: texts("derived_from").collect(),
            lineage: value("lineage").and_then(|lists| Deserialize::deserialize(lists).ok()).unwrap_or_default(),
            embedded_from: texts("embedded_from").collect(),
            raw_unknown: value("raw_unknown") == Some(&Value::Bool(true)),
            model: text("model"),
            settings: object("settings"),
            library: text("library"),
            sample: list("sample"),
            transforms: list("transforms"),
            top_10_kept: list("top_10_kept"),
            scales: object("scales"),
            encoded: object("encoded"),
            allowed: texts("allowed").collect(),
        }
    }

    /// Whether nothing is recorded.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the doubts that a job was allowed.
    pub fn allowing(mut self, allow: Allow) -> Self {
        self.allowed.extend(allow.iter().map(|doubt| doubt.to_string()));
        self
    }

    /// For an Embedded package: the Raw ones whose objects its vectors stand for.
    pub fn raw_sources(&self) -> &[String] {
        if self.embedded_from.is_empty() { &self.derived_from } else { &self.embedded_from }
    }

    /// Whether [`Self::raw_sources`] can tell the right Raw package from a wrong one.
    pub fn names_raw_sources(&self) -> bool {
        !self.raw_unknown && !self.raw_sources().is_empty()
    }

    /// Whether `digests` are the package's sources, or those from which it has come through its [`Self::lineage`].
    pub fn is_derived_from(&self, digests: &[String]) -> bool {
        let mut sources = self.derived_from.clone();
        for earlier in &self.lineage {
            if sources == digests || sources.is_empty() {
                break;
            }
            sources.splice(..1, earlier.iter().cloned());
        }
        sources == digests
    }

    /// A copy of `manifest` with this provenance in place of its own. The scales are part of its encoding, and stay.
    pub fn record_in(&self, manifest: &Manifest) -> Result<Manifest> {
        let recorded = Self { scales: Self::of(manifest).scales, ..self.clone() };
        let mut extensions = manifest.extensions().cloned().unwrap_or_default();
        extensions.insert(EXTENSION_KEY.into(), serde_json::json!(recorded));
        manifest.with_extensions(extensions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_of_updates_is_known_from_any_of_its_days() {
        let digests = |names: &str| Vec::from_iter(names.split(' ').map(String::from));
        let lineage = vec![digests("day1 change2"), digests("day0 change1")];
        let day3 = Provenance { derived_from: digests("day2 change3"), lineage, ..Provenance::default() };
        for sources in ["day2 change3", "day1 change2 change3", "day0 change1 change2 change3"] {
            assert!(day3.is_derived_from(&digests(sources)), "{sources}");
        }
        for sources in ["day2", "day0 change1 change3", "day0 change2 change1 change3"] {
            assert!(!day3.is_derived_from(&digests(sources)), "{sources}");
        }
    }

    #[test]
    fn floats_read_back_exactly() {
        let scales = (1..1000u16).map(|divisor| (divisor.to_string(), Value::from(f32::from(divisor).recip())));
        let provenance = Provenance { settings: Some(scales.collect()), ..Provenance::default() };
        let manifest = provenance.record_in(&Manifest::raw("toy").unwrap()).unwrap();
        assert!(Provenance::of(&Manifest::from_bytes(manifest.as_bytes()).unwrap()) == provenance);
    }
}
