//! From a package to the files that other tools read.

mod beir;
mod judgments;
mod npy;
mod parquet;

use std::path::Path;
use std::str::FromStr;

use mvr_data::internal::{InFile, Staging, choose_split, disk, quoted};
use mvr_data::{DataReader, Error, Result};

use crate::Report;
use crate::output::refuse_inside;

/// What an export writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A folder with `corpus.jsonl`, `queries.jsonl` and `qrels/SPLIT.tsv`, from a Raw package.
    Beir,
    /// A folder with `ROLE.npy`, `ROLE_lengths.npy`, `ROLE_ids.txt` and `qrels.SPLIT.txt`, from an Embedded package.
    Npy,
    /// A folder with a Parquet file for each table. It loses nothing.
    Parquet,
    /// One TREC file of judgments.
    Qrels,
}

impl FromStr for ExportFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "beir" => Ok(Self::Beir),
            "npy" => Ok(Self::Npy),
            "parquet" => Ok(Self::Parquet),
            "qrels" => Ok(Self::Qrels),
            _ => Err(Error::invalid(format!("{} is no export format; use beir, npy, parquet or qrels", quoted(name)))),
        }
    }
}

/// Exports a package, with the judgments that it set aside. `split` keeps only that split's judgments.
///
/// The report's warnings say what the format cannot hold.
pub fn export(
    package: impl AsRef<Path>,
    out: impl AsRef<Path>,
    format: ExportFormat,
    split: Option<&str>,
) -> Result<Report> {
    let (reader, out, mut warnings) = (DataReader::open_complete(package)?, out.as_ref(), Vec::new());
    refuse_inside(&reader, out)?;
    let mut splits = reader.splits()?;
    if split.is_some() || format == ExportFormat::Qrels {
        let chosen = choose_split(&splits, split).in_file(reader.root_path())?.map(String::from);
        splits = chosen.into_iter().collect();
    }
    let staging = Staging::new(out)?;
    let path = staging.path();
    if format != ExportFormat::Qrels {
        disk::create_folder(path)?;
    }
    match format {
        ExportFormat::Beir => beir::write(&reader, path, &splits, &mut warnings),
        ExportFormat::Npy => npy::write(&reader, path, &splits, &mut warnings),
        ExportFormat::Parquet => parquet::write(&reader, path, &splits),
        ExportFormat::Qrels => {
            judgments::write_trec(&reader, path, splits.first().map_or("", String::as_str), &mut warnings)
        }
    }
    .in_file(reader.root_path())?;
    warnings.dedup();
    let report = Report::of(&reader, out, &warnings)?;
    staging.publish().map(|()| report)
}
