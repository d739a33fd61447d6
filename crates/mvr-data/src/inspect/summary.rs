//! What a package holds, in numbers.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Result;
use crate::format::rows::{VectorColumn, components, judgments};
use crate::format::{PackageKind, TableRole, VectorConfig};
use crate::progress;
use crate::read::DataReader;

const MOST_BINS: usize = 12;

/// The keys are those of `inspect --json`.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Summary {
    pub kind: PackageKind,
    pub data_name: String,
    pub data_version: String,
    pub vector: Option<VectorConfig>,
    pub digest: Option<String>,
    pub tables: BTreeMap<TableRole, TableSummary>,
    #[serde(skip_serializing_if = "is_zero")]
    pub set_aside_judgments: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// One table. The counts after `shards` are filled in only on request.
#[derive(Debug, Default, Serialize)]
#[allow(missing_docs)]
pub struct TableSummary {
    pub rows: usize,
    pub shards: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vectors: Option<Distribution>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub modalities: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<i16, u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub splits: BTreeMap<String, u64>,
}

/// How many vectors the objects have.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Distribution {
    pub total: u64,
    pub min: usize,
    pub median: usize,
    pub mean: f64,
    pub max: usize,
    pub histogram: Vec<Bin>,
}

/// The objects that have `from` to `to` vectors, both included.
#[derive(Debug, Serialize)]
#[allow(missing_docs)]
pub struct Bin {
    pub from: usize,
    pub to: usize,
    pub objects: u64,
}

/// Counts rows from the shards' headers and, with `stats`, reads them for more.
pub fn summarise(reader: &DataReader, stats: bool) -> Result<Summary> {
    let (manifest, mut tables) = (reader.manifest(), BTreeMap::new());
    for role in TableRole::all() {
        let (rows, shards) = (reader.row_count(role)?, reader.table_info(role).shards.len());
        let table = tables.entry(role).or_insert(TableSummary { rows, shards, ..Default::default() });
        if stats {
            count(reader, role, table)?;
        }
    }
    Ok(Summary {
        kind: manifest.package_kind(),
        data_name: manifest.data_name().into(),
        data_version: manifest.data_version().into(),
        vector: manifest.vector_config().cloned(),
        digest: reader.stored_digest()?,
        tables,
        set_aside_judgments: reader.scan_set_aside()?.map(|batch| Ok(batch?.num_rows())).sum::<Result<_>>()?,
    })
}

fn count(reader: &DataReader, role: TableRole, table: &mut TableSummary) -> Result<()> {
    progress::begin("counting", "rows", Some(table.rows as u64));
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
            let parts = rows.flat_map(|row| components(&batch, row));
            parts.for_each(|part| *table.modalities.entry(part.modality.into()).or_default() += 1);
        } else {
            let column = VectorColumn::of(&batch)?;
            rows.for_each(|row| *lengths.entry(column.matrix(row).rows()).or_default() += 1);
        }
        progress::advance(batch.num_rows() as u64)?;
    }
    table.vectors = distribution(&lengths);
    Ok(())
}

fn distribution(objects_by_length: &BTreeMap<usize, u64>) -> Option<Distribution> {
    let (min, max) = (*objects_by_length.keys().next()?, *objects_by_length.keys().next_back()?);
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
        Bin { from, to, objects: objects_by_length.range(from..=to).map(|(_, count)| count).sum() }
    };
    let histogram = (min..=max).step_by(width).map(bin).collect();
    Some(Distribution { total, min, median, mean: total as f64 / objects as f64, max, histogram })
}
