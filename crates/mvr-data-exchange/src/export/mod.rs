//! From a package to the files that other tools read.

mod beir;
mod judgments;
mod npy;
mod parquet;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::Path;

use mvr_data::internal::checksum::verify_listed;
use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::Coding;
use mvr_data::internal::format::names::{holds_data, holds_judgments};
use mvr_data::internal::judgments::choose_split;
use mvr_data::internal::spelling;
use mvr_data::internal::storage::{Staging, writes};
use mvr_data::internal::text::quoted;
use mvr_data::{Error, PackageSource, Result, TableRole};
use strum::EnumString;

use crate::Report;
use crate::output::refuse_inside;

/// What an export writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_format)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A folder with `corpus.jsonl`, `queries.jsonl` and `qrels/SPLIT.tsv`, from a Raw package.
    Beir,
    /// A folder with `ROLE.npy`, `ROLE_lengths.npy`, `ROLE_ids.txt` and `qrels.SPLIT.txt`, from an Embedded package.
    /// Tokens are in `ROLE_token_ids.npy` and `ROLE_tokens.parquet`.
    Npy,
    /// A folder with a Parquet file for each table, and `ROLE_tokens.parquet` for its tokens.
    Parquet,
    /// One TREC file of judgments.
    Qrels,
}

fn unknown_format(name: &str) -> Error {
    Error::invalid(format!("{} is no export format; use beir, npy, parquet or qrels", quoted(name)))
}

/// Exports a package, with the judgments that it set aside. `split` keeps only that split's judgments.
///
/// The report's warnings say what the format cannot hold.
pub fn export(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    format: ExportFormat,
    split: Option<&str>,
) -> Result<Report> {
    let reader = package.to_reader()?;
    let out = out.as_ref();
    let mut warnings = Vec::new();
    refuse_inside(&reader, out)?;
    if format != ExportFormat::Qrels {
        reader.require_complete()?;
    }
    let mut splits = reader.splits()?;
    if split.is_some() || format == ExportFormat::Qrels {
        let chosen = choose_split(&splits, split).in_file(reader.root_path())?.map(String::from);
        splits = chosen.into_iter().collect();
    }
    let staging = Staging::new(out)?;
    // An export has no checksum by which damage could show later.
    verify_listed(reader.files(), if format == ExportFormat::Qrels { holds_judgments } else { holds_data })?;
    let path = staging.path();
    if format != ExportFormat::Qrels {
        writes::create_folder(path)?;
    }
    let written = match format {
        ExportFormat::Beir => beir::write(&reader, path, &splits, &mut warnings),
        ExportFormat::Npy => npy::write(&reader, path, &splits, &mut warnings),
        ExportFormat::Parquet => parquet::write(&reader, path, &splits),
        ExportFormat::Qrels => {
            judgments::write_trec(&reader, path, splits.first().map_or("", String::as_str), &mut warnings)
        }
    };
    written.in_file(reader.root_path())?;
    if format != ExportFormat::Qrels && !matches!(reader.coding(TableRole::base()), Ok(Coding::Plain)) {
        let decode = spelling::option_with("dtype", "float32");
        warnings
            .push(format!("the vectors are quantised, and are written as stored; convert with {decode} decodes them"));
    }
    if matches!(format, ExportFormat::Npy | ExportFormat::Parquet) {
        tokens::write(&reader, path, format == ExportFormat::Npy, &mut warnings).in_file(reader.root_path())?;
    }
    warnings.dedup();
    // An export of judgments goes ahead without the objects, so the report leaves out a table that is lost.
    let countable: Vec<_> = TableRole::all().into_iter().filter(|&role| reader.known_row_count(role).is_ok()).collect();
    let report = Report::of_tables(&reader, &countable, out, &warnings)?;
    staging.publish()?;
    Ok(report)
}
