//! What a package holds, in numbers.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Bytes;
use crate::error::{Notice, Result};
use crate::format::rows::{VectorColumn, components, judgments};
use crate::format::{PackageKind, Provenance, TableEncoding, TableRole, VectorConfig, side_table};
use crate::progress;
use crate::read::{DataReader, PackageSource};

const MOST_BINS: usize = 12;

/// What a package holds. It serialises as `inspect --json` prints it.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Raw or Embedded.
    pub kind: PackageKind,
    /// The collection's name.
    pub data_name: String,
    /// The collection's version.
    pub data_version: String,
    /// The vectors' shape and type, in an Embedded package.
    pub vector: Option<VectorConfig>,
    /// How `base` and `query` store their vectors, if either is quantised.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub encodings: BTreeMap<TableRole, TableEncoding>,
    /// The digest that the package was sealed with. It is not verified.
    pub digest: Option<String>,
    /// What the package was made from, and with which model and settings.
    #[serde(skip_serializing_if = "Provenance::is_empty")]
    pub provenance: Provenance,
    /// The size of the files. It is unknown for a package on a server.
    pub bytes: Option<Bytes>,
    /// The three tables.
    pub tables: BTreeMap<TableRole, TableSummary>,
    /// The judgments that are kept apart from `ground_truth`.
    #[serde(skip_serializing_if = "is_zero")]
    pub set_aside_judgments: usize,
    /// The notes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Notice>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// One table. The counts after `tokens` are filled in only with `stats`.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TableSummary {
    /// The number of rows. It is unknown for `base` and `query` of a package on a server that has no index.
    pub rows: Option<usize>,
    /// The number of shards.
    pub shards: usize,
    /// Whether any object has tokens.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tokens: bool,
    /// How many vectors the Embedded objects have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<Distribution>,
    /// The number of Raw objects' components, by modality.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modalities: BTreeMap<String, u64>,
    /// The number of judgments, by label.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<i16, u64>,
    /// The number of judgments, by split.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub splits: BTreeMap<String, u64>,
}

/// How many vectors the objects have.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    /// The vectors of all objects.
    pub total: u64,
    /// The fewest in one object.
    pub min: usize,
    /// The lower median.
    pub median: usize,
    /// The mean.
    pub mean: f64,
    /// The most in one object.
    pub max: usize,
    /// Bins of equal width, from `min` to `max`.
    pub histogram: Vec<HistogramBin>,
}

/// The objects whose number of vectors lies in a range.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HistogramBin {
    /// The range's first number.
    pub from: usize,
    /// The range's last number.
    pub to: usize,
    /// The number of objects in the range.
    pub objects: u64,
}

/// Says what a package holds, and verifies nothing. Rows are counted from the shards' headers; `stats` reads them.
pub fn inspect(package: impl PackageSource, stats: bool) -> Result<Summary> {
    let reader = &package.to_reader()?;
    let manifest = reader.manifest();
    let table_of = |role| Ok((role, inspect_table(reader, role, stats)?));
    let tables = TableRole::all().into_iter().map(table_of).collect::<Result<_>>()?;
    // A package that cannot be decoded can still be inspected.
    let encoding_of = |role| Some((role, reader.contents().encoding(role).ok()??.clone()));
    let encodings =
        TableRole::OBJECTS.into_iter().filter(|_| manifest.is_quantized()).filter_map(encoding_of).collect();
    let warnings = side_table::ALL.iter().filter_map(|table| reader.stale_warning(table).transpose());
    Ok(Summary {
        kind: manifest.package_kind(),
        data_name: manifest.data_name().into(),
        data_version: manifest.data_version().into(),
        vector: manifest.vector_config().cloned(),
        encodings,
        digest: reader.stored_digest()?,
        provenance: Provenance::of(manifest),
        bytes: Bytes::of(reader)?,
        tables,
        set_aside_judgments: reader.set_aside_count()?,
        warnings: warnings.collect::<Result<_>>()?,
    })
}

/// One table's part of [`inspect`].
pub fn inspect_table(reader: &DataReader, role: TableRole, stats: bool) -> Result<TableSummary> {
    let mut table = TableSummary {
        rows: reader.known_row_count(role)?,
        shards: reader.table_info(role).shards.len(),
        tokens: reader.has_tokens(role)?,
        vectors: None,
        modalities: BTreeMap::new(),
        labels: BTreeMap::new(),
        splits: BTreeMap::new(),
    };
    if stats {
        add_stats(reader, role, &mut table)?;
    }
    Ok(table)
}

fn add_stats(reader: &DataReader, role: TableRole, table: &mut TableSummary) -> Result<()> {
    reader.begin_pass(role, "counting", "rows")?;
    let mut row_count = 0;
    let mut lengths = BTreeMap::new();
    for batch in reader.get_batched_scanner(role)? {
        let batch = batch?;
        let rows = 0..batch.num_rows();
        if role == TableRole::ground_truth() {
            for judgment in judgments(&batch) {
                *table.labels.entry(judgment.relevance).or_default() += 1;
                *table.splits.entry(judgment.split_type.into()).or_default() += 1;
            }
        } else if reader.manifest().package_kind() == PackageKind::Raw {
            for part in rows.flat_map(|row| components(&batch, row)) {
                *table.modalities.entry(part.modality.into()).or_default() += 1;
            }
        } else {
            let column = VectorColumn::of(&batch)?;
            for row in rows {
                *lengths.entry(column.matrix(row).rows()).or_default() += 1;
            }
        }
        row_count += batch.num_rows();
        progress::advance(batch.num_rows() as u64)?;
    }
    table.rows = Some(row_count);
    table.vectors = distribution(&lengths);
    Ok(())
}

/// Summarises how many objects have each number of vectors. `None` if there is no object.
pub fn distribution(objects_by_length: &BTreeMap<usize, u64>) -> Option<Distribution> {
    let min = *objects_by_length.keys().next()?;
    let max = *objects_by_length.keys().next_back()?;
    let objects: u64 = objects_by_length.values().sum();
    let total = objects_by_length.iter().map(|(&length, count)| length as u64 * count).sum();
    let mut seen = 0;
    let (&median, _) = objects_by_length.iter().find(|&(_, count)| {
        seen += count;
        seen * 2 >= objects
    })?;
    let width = (max - min + 1).div_ceil(MOST_BINS);
    let bin = |from: usize| {
        let to = max.min(from + width - 1);
        HistogramBin { from, to, objects: objects_by_length.range(from..=to).map(|(_, count)| count).sum() }
    };
    let histogram = (min..=max).step_by(width).map(bin).collect();
    Some(Distribution { total, min, median, mean: total as f64 / objects as f64, max, histogram })
}
