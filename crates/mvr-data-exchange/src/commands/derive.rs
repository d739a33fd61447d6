//! The commands that make something else of a package.

use std::path::PathBuf;

use mvr_data::options::{Argument, Kind};
use mvr_data::{Report, Result, request};
use mvr_data_remote::Location;

use crate::command::{Command, Host};
use crate::derive::{
    ChangeVectors, ConvertOptions, Converted, MergeOptions, TransformOptions, convert, merge, transform_in_batches,
};
use crate::export::{ExportFormat, ExportOptions, export};

request! {
    /// Copy a package with smaller vectors, or take a sample of it.
    pub struct Convert {
        /// The package: a folder or an address. It is verified first.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// What is changed.
        pub options: ConvertOptions,
    }
}

impl Command for Convert {
    const NAME: &str = "convert";
    const EXAMPLES: &[&str] = &[
        "mvrdata convert scifact-colbert scifact-small --quantize residual",
        "mvrdata convert scifact-colbert scifact-half --dtype float16 --pool-factor 2",
        "mvrdata convert msmarco msmarco-small --split dev --queries 500 \\",
        "    --sample 100000 --pack-payloads",
    ];
    type Report = Report<Converted>;

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        convert(self.package, self.out, &self.options)
    }
}

request! {
    /// Join packages, or update one with added, changed and deleted objects.
    ///
    /// They must be all Raw or all Embedded. A repeated ID is an error, unless `replace` is given. The new package has
    /// the first one's name, version and compression, and shares its unchanged files.
    pub struct Merge {
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// The packages, in order: folders or addresses.
        #[option(positional, value_name = "PKG")]
        pub packages: Vec<Location>,
        /// How they are joined.
        pub options: MergeOptions,
    }
}

impl Command for Merge {
    const NAME: &str = "merge";
    const EXAMPLES: &[&str] = &[
        "mvrdata merge all-years year-2023 year-2024",
        "mvrdata merge v2 v1 changes --replace --drop-ids deleted.txt --data-version 2",
    ];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        merge(self.out, &self.packages, &self.options)
    }
}

/// A user's function that changes one object's vectors.
pub struct VectorFunction {
    /// The function's own name.
    pub name: String,
    /// Gives what pushes the objects' new vectors. It is told whether the function takes their IDs and tokens too.
    pub bind: Box<dyn FnOnce(bool) -> Box<ChangeVectors<'static>>>,
}

impl Argument for VectorFunction {
    const KIND: Kind = Kind::VectorFunction;
}

request! {
    /// Copy an Embedded package with a function applied to each object's vectors.
    ///
    /// The first result decides the dimension. An object keeps its tokens if it keeps their number and order.
    pub struct Transform {
        /// The package: a folder or an address. It is verified first.
        #[option(positional)]
        pub package: Location,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// Gets a NumPy array that it may change, decoded if the package is quantised. It returns a 2-D array or an
        /// Encoded.
        #[option(positional)]
        pub function: VectorFunction,
        /// What the manifest calls the function; by default its own name. Results of a function without a name merge
        /// with no others.
        pub name: Option<String>,
        /// Call `function(vectors, object_id, tokens)`. The tokens are a table as from `DataTable.tokens`, or None.
        pub with_context: bool,
        /// Which vectors are changed, and how they are stored.
        pub options: TransformOptions,
    }
}

impl Command for Transform {
    const NAME: &str = "transform";
    const LEFT_OUT: &[&str] = &["pack_payloads"];
    const PYTHON_POSITIONAL: &[&str] = &["roles"];
    type Report = Report;

    fn run(mut self, _: &Host<'_>) -> Result<Report> {
        self.options.name = self.name.filter(|name| !name.is_empty()).unwrap_or(self.function.name);
        transform_in_batches(self.package, &self.out, &self.options, &mut (self.function.bind)(self.with_context))
    }
}

request! {
    /// Write a package as BEIR, npy, Parquet or TREC qrels.
    ///
    /// It warns of what the format cannot hold.
    pub struct Export {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// The new folder, or for qrels the new file.
        #[option(positional)]
        pub out: PathBuf,
        /// beir, npy, parquet or qrels.
        #[option(value_name = "FORMAT")]
        pub to: ExportFormat,
        /// What is written.
        pub options: ExportOptions,
    }
}

impl Command for Export {
    const NAME: &str = "export";
    const EXAMPLES: &[&str] = &[
        "mvrdata export scifact-colbert arrays/ --to npy",
        "mvrdata export scifact-raw qrels.txt --to qrels --split test",
    ];
    const PYTHON_POSITIONAL: &[&str] = &["to", "split"];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        export(self.package, self.out, self.to, &self.options)
    }
}
