//! `mvrdata init`.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{DatasetPackage, Error, Manifest, PackageKind, Result};
use mvr_data_exchange::Report;

use crate::arguments::parse_dtype;
use crate::outcome::Outcome;

/// Make an empty package, whose manifest.json you can reuse
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mvrdata init notes --kind raw --data-name notes
  mvrdata init toy --kind embedded --data-name toy \\
    --dimension 128 --dtype float16")]
pub(super) struct Init {
    /// The new package's folder, which must not exist yet
    path: PathBuf,
    /// raw or embedded
    #[arg(long)]
    kind: PackageKind,
    /// The collection's name
    #[arg(long, value_name = "NAME")]
    data_name: String,
    /// The collection's version
    #[arg(long, value_name = "V", default_value = "1")]
    data_version: String,
    /// The number of values in each vector
    #[arg(long, value_name = "D")]
    dimension: Option<usize>,
    /// The type of each value [default: float32]
    #[arg(long, value_name = "T", value_parser = parse_dtype)]
    dtype: Option<DataType>,
    /// The name of the scoring to record [default: chamfer, which is MaxSim over dot products]
    #[arg(long, value_name = "S")]
    scoring_scheme: Option<String>,
}

impl Init {
    pub(super) fn run(self) -> Result<Outcome> {
        let manifest = match (self.kind, self.dimension, self.dtype, self.scoring_scheme) {
            (PackageKind::Raw, None, None, None) => Manifest::raw(&self.data_name),
            (PackageKind::Raw, ..) => {
                Err(Error::invalid("--dimension, --dtype and --scoring-scheme need --kind embedded"))
            }
            (PackageKind::Embedded, None, ..) => Err(Error::invalid("--kind embedded needs --dimension")),
            (PackageKind::Embedded, Some(dimension), dtype, scoring) => Manifest::embedded(
                &self.data_name,
                dimension,
                &dtype.unwrap_or(DataType::Float32),
                scoring.as_deref().unwrap_or("chamfer"),
            ),
        };
        let manifest = manifest?.with_data_version(&self.data_version)?;
        let package = DatasetPackage::create(&self.path, manifest, Default::default())?;
        package.finish()?;
        Ok(Report::of(package.reader()?, &self.path, Vec::new())?.into())
    }
}
