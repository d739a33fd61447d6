//! The commands that make a package of nothing, or of its parts.

use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{DatasetPackage, Error, Manifest, PackageKind, Report, Result, request};

use crate::command::{Command, Host};

request! {
    /// Make an empty package, whose manifest.json you can reuse.
    pub struct Init {
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub path: PathBuf,
        /// raw or embedded.
        pub kind: PackageKind,
        /// The collection's name.
        #[option(value_name = "NAME")]
        pub data_name: String,
        /// The collection's version.
        #[option(value_name = "V")]
        pub data_version: String = "1".into(),
        /// The number of values in each vector.
        #[option(value_name = "D")]
        pub dimension: Option<usize>,
        /// The type of each value. By default, float32.
        #[option(value_name = "T")]
        pub dtype: Option<DataType>,
        /// The name of the scoring to record. By default it is chamfer, which is MaxSim over dot products.
        #[option(value_name = "S")]
        pub scoring_scheme: Option<String>,
    }
}

impl Command for Init {
    const NAME: &str = "init";
    const EXAMPLES: &[&str] = &[
        "mvrdata init notes --kind raw --data-name notes",
        "mvrdata init toy --kind embedded --data-name toy \\",
        "    --dimension 128 --dtype float16",
    ];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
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
        Report::of(package.reader()?, &self.path, Vec::new())
    }
}

request! {
    /// Join the parts that parallel writers made into one package.
    ///
    /// Each writer makes its part with `DatasetPackage.create_part`.
    pub struct Commit {
        /// The package that the parts were written for.
        #[option(positional)]
        pub out: PathBuf,
        /// The name of every part.
        #[option(positional, value_name = "PART")]
        pub parts: Vec<String>,
        /// Verify the parts' vectors first. Unverified, a damaged part gives a package that fails its checksum.
        pub verify: bool = true,
    }
}

impl Command for Commit {
    const NAME: &str = "commit";
    const EXAMPLES: &[&str] = &["mvrdata commit msmarco $(seq 0 63)"];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        let package = if self.verify {
            DatasetPackage::commit_parts(&self.out, &self.parts)?
        } else {
            DatasetPackage::commit_parts_without_verifying(&self.out, &self.parts)?
        };
        package.finish()?;
        Report::of(package.reader()?, &self.out, Vec::new())
    }
}
