//! The export job: its options, and the steps that all formats share.

use std::path::Path;

use mvr_data::checksum::verify_listed;
use mvr_data::error::InFile;
use mvr_data::format::Codec;
use mvr_data::format::names::{MANIFEST, holds_data, holds_judgments};
use mvr_data::format::side_table::codebook::{codebook_file, exported_codebook_file};
use mvr_data::read::choose_split;
use mvr_data::storage::{Staging, writes};
use mvr_data::text::quoted;
use mvr_data::{Allow, Error, PackageSource, Result, TableRole, options};
use mvr_data_files::Notes;
use strum::EnumString;

use super::{beir, judgments, npy, parquet, tokens};
use crate::Report;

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

mvr_data::named_arguments!(ExportFormat);

fn unknown_format(name: &str) -> Error {
    Error::invalid(format!("unknown export format {}; use beir, npy, parquet or qrels", quoted(name)))
}

options! {
    /// What an export leaves out or keeps as it is.
    #[derive(Debug, Clone)]
    pub struct ExportOptions {
        /// Write only this split's judgments.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// Write a quantised package's codes in place of decoded vectors, with the manifest that decodes them.
        pub stored: bool,
        /// The doubts in spite of which the export is written.
        pub allow: Allow,
    }
}

/// Exports a package, with the judgments that it set aside. Quantised vectors are decoded, to float32.
///
/// The report's warnings say what the format cannot hold.
pub fn export(
    package: impl PackageSource,
    out: impl AsRef<Path>,
    format: ExportFormat,
    options: &ExportOptions,
) -> Result<Report> {
    let out = out.as_ref();
    let reader = package.to_reader()?.keeping_files_beside(out)?;
    let split = options.split.as_deref();
    let notes = Notes::new(options.allow);
    let writes_vectors = matches!(format, ExportFormat::Npy | ExportFormat::Parquet);
    if options.stored && !writes_vectors {
        return Err(Error::unused_option("stored", "only npy and parquet hold vectors"));
    }
    let codec_of = |role| if options.stored { Ok(Codec::default()) } else { reader.codec(role).cloned() };
    reader.files().refuse_inside(out)?;
    if format != ExportFormat::Qrels {
        reader.require_complete()?;
    }
    let staging = Staging::new(out)?;
    // An export has no checksum by which damage could show later.
    notes.extend(verify_listed(
        reader.files(),
        if format == ExportFormat::Qrels { holds_judgments } else { holds_data },
    )?);
    let mut splits = reader.splits()?;
    if split.is_some() || format == ExportFormat::Qrels {
        let chosen = choose_split(&splits, split).in_file(reader.root_path())?.map(String::from);
        splits = chosen.into_iter().collect();
    }
    let path = staging.path();
    if format != ExportFormat::Qrels {
        writes::create_folder(path)?;
    }
    let written = match format {
        ExportFormat::Beir => beir::write(&reader, path, &splits, &notes),
        ExportFormat::Npy => npy::write(&reader, path, &splits, codec_of, &notes),
        ExportFormat::Parquet => parquet::write(&reader, path, &splits, codec_of),
        ExportFormat::Qrels => judgments::write_trec(&reader, path, splits.first().map_or("", String::as_str), &notes),
    };
    written.in_file(reader.root_path())?;
    if options.stored {
        writes::write_file(&path.join(MANIFEST), reader.manifest().as_bytes())?;
        for role in TableRole::OBJECTS {
            if let Some(codebook) = reader.files().read_start(&codebook_file(role), u64::MAX)? {
                writes::write_file(&path.join(exported_codebook_file(role)), &codebook)?;
            }
        }
    }
    if writes_vectors {
        tokens::write(&reader, path, format == ExportFormat::Npy, &notes).in_file(reader.root_path())?;
    }
    // An export of judgments goes ahead without the objects, so the report leaves out a table that is lost.
    let countable: Vec<_> = TableRole::all().into_iter().filter(|&role| reader.known_row_count(role).is_ok()).collect();
    let report = Report::of_tables(&reader, &countable, out, notes.settle()?)?;
    staging.publish()?;
    Ok(report)
}
