//! What differs between two packages' contents, however they are stored.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value};

use super::fingerprints::visit_fingerprints;
use crate::checksum::verify_listed;
use crate::error::{Notice, Result};
use crate::format::names::holds_data;
use crate::format::provenance::{EXTENSION_KEY, HISTORY_KEYS};
use crate::format::rows::Judgment;
use crate::format::{Manifest, TableRole};
use crate::index::KeyIndex;
use crate::read::{DataReader, PackageSource};

const MOST_EXAMPLES: usize = 5;

/// How a second package differs from a first. It serialises as `diff --json` prints it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Whether nothing differs.
    pub same: bool,
    /// The manifest's keys whose values differ.
    pub manifest: Vec<String>,
    /// The three tables. Judgments that are set aside count with `ground_truth`.
    pub tables: BTreeMap<TableRole, TableDifference>,
    /// The notes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
}

/// The rows of one table that differ. Objects are matched by ID, and judgments by query, object, split and pool.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct TableDifference {
    /// The rows that only the second package has.
    pub added: u64,
    /// The rows that only the first has.
    pub removed: u64,
    /// The rows that both have, with other content.
    pub changed: u64,
    /// The first few of each.
    pub examples: Examples,
}

/// IDs; or a judgment's query, object, split and pool, with spaces between them.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Examples {
    /// The first few added rows.
    pub added: Vec<String>,
    /// The first few removed rows.
    pub removed: Vec<String>,
    /// The first few changed rows.
    pub changed: Vec<String>,
}

fn record(count: &mut u64, examples: &mut Vec<String>, key: &[u8]) {
    *count += 1;
    if examples.len() < MOST_EXAMPLES {
        let fields = key.split(|&byte| byte == Judgment::KEY_SEPARATOR).map(String::from_utf8_lossy);
        examples.push(fields.collect::<Vec<_>>().join(" "));
    }
}

impl TableDifference {
    pub(super) fn total(&self) -> u64 {
        self.added + self.removed + self.changed
    }
}

/// Compares two packages' manifests, objects, vectors, tokens and judgments. Their data is verified first.
///
/// Compression, shards, packs, the order of rows, an index and the digests of sources make no difference.
pub fn diff(first: impl PackageSource, second: impl PackageSource) -> Result<Difference> {
    let first = first.to_reader()?;
    let second = second.to_reader()?;
    let mut warnings = Vec::new();
    for reader in [&first, &second] {
        reader.require_complete()?;
        warnings.extend(verify_listed(reader.files(), holds_data)?);
    }
    let mut manifest = differing_keys(first.manifest(), second.manifest());
    // Equal codes stand for other vectors under another codebook.
    let codebooks = |reader: &DataReader| TableRole::OBJECTS.map(|role| reader.codec(role).ok()?.codebook().cloned());
    if !manifest.iter().any(|key| key == "vector") && codebooks(&first) != codebooks(&second) {
        manifest.push("vector".into());
    }
    let mut tables = BTreeMap::new();
    for role in TableRole::all() {
        tables.insert(role, compare_table(&first, &second, role)?);
    }
    let same = manifest.is_empty() && tables.values().all(|table| table.total() == 0);
    Ok(Difference { same, manifest, tables, warnings })
}

pub(super) fn compare_table(first: &DataReader, second: &DataReader, role: TableRole) -> Result<TableDifference> {
    let dtype_of = |reader: &DataReader| reader.manifest().stored_shape(role).map(|shape| shape.dtype);
    let dtypes_differ = dtype_of(first) != dtype_of(second);
    let mut keys = KeyIndex::default();
    let mut fingerprints = Vec::new();
    visit_fingerprints(first, role, dtypes_differ, |key, fingerprint| {
        if keys.insert(key)?.is_none() {
            fingerprints.push(fingerprint);
        }
        Ok(())
    })?;

    let mut table = TableDifference::default();
    let mut is_in_second = vec![false; fingerprints.len()];
    visit_fingerprints(second, role, dtypes_differ, |key, fingerprint| {
        let Some(row) = keys.find(key) else {
            record(&mut table.added, &mut table.examples.added, key);
            return Ok(());
        };
        if fingerprints[row] != fingerprint {
            record(&mut table.changed, &mut table.examples.changed, key);
        }
        is_in_second[row] = true;
        Ok(())
    })?;
    for row in keys.numbers().filter(|&row| !is_in_second[row]) {
        record(&mut table.removed, &mut table.examples.removed, keys.key(row));
    }
    Ok(table)
}

fn differing_keys(first: &Manifest, second: &Manifest) -> Vec<String> {
    let first = without_history(first);
    let second = without_history(second);
    let keys: BTreeSet<_> = first.keys().chain(second.keys()).collect();
    keys.into_iter().filter(|&key| first.get(key) != second.get(key)).cloned().collect()
}

/// A manifest's keys, less those that only tell how the package came about, and whatever held only those.
fn without_history(manifest: &Manifest) -> Map<String, Value> {
    let mut keys = manifest.keys().clone();
    let Some(Value::Object(extensions)) = keys.get_mut("extensions") else { return keys };
    if let Some(Value::Object(provenance)) = extensions.get_mut(EXTENSION_KEY) {
        provenance.retain(|key, _| !HISTORY_KEYS.contains(&key.as_str()));
        if provenance.is_empty() {
            extensions.remove(EXTENSION_KEY);
        }
    }
    if extensions.is_empty() {
        keys.remove("extensions");
    }
    keys
}
