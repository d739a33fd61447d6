//! The `search` command.

use std::path::PathBuf;

use mvr_data::numbers::Dtype;
use mvr_data::options::{Argument, Kind};
use mvr_data::{Allow, DataReader, Doubt, Error, Matrix, Notice, PackageSource, Result, request};
use mvr_data_files::{Notes, ReadOptions, Reading};
use mvr_data_remote::Location;
use mvr_data_search::{Found, Run, SearchOptions};

use crate::command::{Command, Host, needs_python};
use crate::derive::read_object_ids;
use crate::runs::{Origin, RunInput, RunOptions, RunOutput, check_objects};

/// The part of a search that one call does.
pub enum Scope<'a> {
    /// All of it.
    All,
    /// Only these shards of `base`.
    Shards(Vec<String>),
    /// Joining the results for shards that together are all of `base`.
    Merge(Box<dyn Iterator<Item = Result<Run>> + 'a>),
}

/// Queries to take in place of a package's own.
pub enum Queries {
    /// Another package's queries.
    Package(Location),
    /// Queries in memory.
    Vectors {
        /// Each query's values as little-endian bytes, with their dtype and dimension.
        values: Vec<(Vec<u8>, Dtype, usize)>,
        /// Each query's ID. By default they are `0`, `1` and so on.
        ids: Option<Vec<String>>,
    },
}

impl Argument for Queries {
    const KIND: Kind = Kind::Queries;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::Package(Location::Named(path)))
    }
}

/// Some of a package's objects.
pub enum Ids {
    /// A file that lists their IDs.
    File(PathBuf),
    /// Their IDs.
    Given(Vec<String>),
}

impl Ids {
    /// The IDs, and what reading them has noticed. Its doubts are not settled yet.
    pub fn read(self, package: &DataReader, reading: &Reading) -> Result<(Vec<String>, Vec<Notice>)> {
        let notes = Notes::new(Allow::DEFERRED);
        let ids = match self {
            Self::File(path) => read_object_ids(package, &path, reading, &notes)?,
            Self::Given(ids) => ids,
        };
        Ok((ids, notes.into_notices()))
    }
}

impl Argument for Ids {
    const KIND: Kind = Kind::Ids;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(Self::File(path))
    }
}

request! {
    /// Find each query's top k by MaxSim: exactly, or at a recall that you name.
    ///
    /// The run has a query_id, an object_id, a rank from 1 and a score for each result.
    pub struct Search {
        /// The Embedded package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// Write the run to this new file: Parquet if it ends in .parquet, else TREC text, gzipped if it ends in .gz.
        /// With -, TREC text goes to standard output.
        #[option(short = 'o', value_name = "RUN", required_flag)]
        pub output: Option<PathBuf>,
        /// Search with another package's queries, such as float queries for quantised objects.
        #[option(
            value_name = "PKG",
            python_help = "Another package whose queries are taken; {query_id: 2-D array}; or a list of arrays, whose \
                           IDs are 0, 1 and so on."
        )]
        pub queries: Option<Queries>,
        /// Find only the objects whose IDs this file lists.
        #[option(value_name = "FILE", python_help = "Find only these objects: their IDs, or a file that lists them.")]
        pub only: Option<Ids>,
        /// Rerank: score only the objects that this run lists for each query.
        #[option(value_name = "RUN")]
        pub candidates: Option<RunInput>,
        /// What each column of `candidates` is, in order: query, object, rank, score, distance, or - to skip it.
        #[option(value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub run_columns: Option<String>,
        /// How the file of `candidates` or `only` is read, where its bytes do not say it.
        pub read: ReadOptions,
        /// Where to do most of the work: cpu, which is the default, or a GPU such as cuda or cuda:1, through PyTorch.
        /// The result is the same.
        #[option(value_name = "D", kind = Kind::Device)]
        pub device: Option<String>,
        /// What is searched for.
        pub options: SearchOptions,
    }
}

impl Command for Search {
    const NAME: &str = "search";
    const EXAMPLES: &[&str] = &[
        "mvrdata search scifact-colbert -o exact.trec -k 1000",
        "mvrdata search scifact-colbert -o fast.trec -k 10 --recall 0.99",
        "mvrdata search scifact-colbert -o - -k 3 --only recent-ids.txt",
        "mvrdata search scifact-bits -o bits.trec --queries scifact-colbert",
        "mvrdata search scifact-colbert -o rescored.parquet --candidates bm25.trec",
    ];
    const PYTHON_POSITIONAL: &[&str] = &["k", "queries"];
    type Report = Found;

    fn run(self, host: &Host<'_>) -> Result<Found> {
        self.run_in(Scope::All, host)
    }
}

impl Search {
    /// Whether the run goes to standard output, so that nothing else may.
    pub fn prints_run(&self) -> bool {
        self.output.as_deref().is_some_and(RunOutput::is_standard_output)
    }

    /// Does all of the search or a share of it, and publishes the output.
    pub fn run_in(mut self, scope: Scope<'_>, host: &Host<'_>) -> Result<Found> {
        let package = self.package.to_reader()?;
        let mut vectors = None;
        match &self.queries {
            Some(Queries::Package(other)) => self.options.queries_from = Some(other.to_reader()?),
            Some(Queries::Vectors { values, ids }) => {
                self.options.query_ids = ids.clone();
                let matrices =
                    values.iter().map(|(bytes, dtype, dimension)| Matrix::from_parts(bytes, *dtype, *dimension));
                vectors = Some(Vec::from_iter(matrices));
            }
            None => {}
        }
        // First, so that a bad path shows before a long search.
        let writer = self.output.map(|path| RunOutput::create(&path, &package)).transpose()?;
        let mut notices = Vec::new();
        let reading = Reading::new(&self.read);
        if let Some(candidates) = self.candidates {
            let options = RunOptions {
                columns: self.run_columns,
                allow: Allow::DEFERRED,
                reading: reading.clone(),
                ..RunOptions::default()
            };
            let (run, of_reading) = candidates.read_candidates(options)?;
            let unrelated = Origin::doubt_unless_related(&run, &package)?;
            notices.extend(of_reading.into_iter().chain(unrelated.map(|doubt| doubt.in_file("the run of candidates"))));
            // Otherwise the search itself stops at an unknown object.
            if self.options.skip_unknown && !matches!(scope, Scope::Shards(_)) {
                let of_objects = check_objects(&run, &package)?;
                notices.extend(of_objects.into_iter().filter(|notice| notice.doubt() == Some(Doubt::IdsMisspelled)));
            }
            self.options.candidates = Some(run);
        } else if self.run_columns.is_some() {
            return Err(Error::unused_option("run-columns", "no candidates are given"));
        }
        if let Some(only) = self.only {
            let (ids, of_reading) = only.read(&package, &reading)?;
            notices.extend(of_reading);
            self.options.only = Some(ids);
        }
        reading.refuse_if_unused()?;
        let has_origin = vectors.is_none() && !matches!(scope, Scope::Shards(_));
        let mut search = mvr_data_search::Search::new(&package, vectors.as_deref(), &self.options, notices)?;
        // Whoever only merges need not have the device.
        if let Some(device) = &self.device
            && search.takes_device(device)
            && !matches!(scope, Scope::Merge(_))
        {
            let library = host.device_library.ok_or_else(|| needs_python("--device runs PyTorch", "torch"))?;
            search.open_device(device, library)?;
        }
        if let Some(writer) = &writer {
            writer.check_queries(&search.query_ids())?;
        }
        // Taken before the search, whose files are verified against the digest that the package has now.
        let origin = if has_origin { Origin::of_search(&package, &self.options, search.metric())? } else { None };
        let mut found = match scope {
            Scope::All => search.scan_all()?,
            Scope::Shards(shards) => search.scan(&shards)?,
            Scope::Merge(partial_runs) => search.merge(partial_runs)?,
        };
        if let Some(origin) = origin {
            origin.record_in(&mut found);
        }
        if let Some(writer) = writer {
            writer.write(&found.run)?;
        }
        Ok(found)
    }
}
