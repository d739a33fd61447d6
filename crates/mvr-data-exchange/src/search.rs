//! `search` as the command and Python run it: from files or tables, to a file or a table.

use std::path::PathBuf;

use mvr_data::{Allow, DataReader, Error, Matrix, Result, Table};
use mvr_data_search::{DeviceMaxSim, Search};
use mvr_data_search::{Found, SearchOptions};

use crate::runs::{Origin, RunInput, RunOptions, RunWriter};

/// The part of a search that one call does.
pub enum Scope<'a> {
    /// All of it.
    All,
    /// Only these shards of `base`.
    Shards(Vec<String>),
    /// Joining the results for shards that together are all of `base`.
    Merge(Box<dyn Iterator<Item = Result<Table>> + 'a>),
}

/// One search, from its inputs to its output file.
pub struct SearchJob<'a> {
    /// The Embedded package.
    pub package: DataReader,
    /// Queries to take in place of the package's own.
    pub queries: Option<&'a [Matrix<'a>]>,
    /// Becomes the options' `candidates`.
    pub candidates: Option<RunInput>,
    /// The roles of the candidates' columns.
    pub run_columns: Option<String>,
    /// What is searched for.
    pub options: SearchOptions,
    /// The name of the device to filter on.
    pub device: Option<&'a str>,
    /// Computes on any device but `cpu`.
    pub device_maxsim: DeviceMaxSim<'a>,
    /// The new run file, if one is wanted.
    pub output: Option<PathBuf>,
}

impl SearchJob<'_> {
    /// Searches, and publishes the output.
    pub fn run(mut self, scope: Scope<'_>) -> Result<Found> {
        // First, so that a bad path shows before a long search.
        let writer = self.output.map(|path| RunWriter::create(path, &self.package)).transpose()?;
        let mut notices = Vec::new();
        if let Some(candidates) = self.candidates {
            let options = RunOptions { columns: self.run_columns, allow: Allow::DEFERRED, ..RunOptions::default() };
            let (run, of_reading) = candidates.read_candidates(options)?;
            let unrelated = Origin::doubt_unless_related(&run, &self.package)?;
            notices.extend(of_reading.into_iter().chain(unrelated.map(|doubt| doubt.in_file("the run of candidates"))));
            self.options.candidates = Some(run);
        } else if self.run_columns.is_some() {
            return Err(Error::unused_option("run-columns", "no candidates are given"));
        }
        let has_origin = self.queries.is_none() && !matches!(scope, Scope::Shards(_));
        let mut search = Search::new(&self.package, self.queries, &self.options, notices)?;
        // Whoever only merges need not have the device.
        if let Some(device) = self.device
            && search.takes_device(device)
            && !matches!(scope, Scope::Merge(_))
        {
            search.open_device(device, self.device_maxsim)?;
        }
        if let Some(writer) = &writer {
            writer.check_queries(&search.query_ids())?;
        }
        // Taken before the search, whose files are verified against the digest that the package has now.
        let origin = if has_origin { Origin::of_search(&self.package, &self.options, search.metric())? } else { None };
        let mut found = match scope {
            Scope::All => search.scan_all()?,
            Scope::Shards(shards) => search.scan(&shards)?,
            Scope::Merge(partial_runs) => search.merge(partial_runs)?,
        };
        if let Some(origin) = origin {
            found.run = origin.record_in(found.run)?;
        }
        if let Some(writer) = writer {
            writer.write_or_rescue(&found.run)?;
        }
        Ok(found)
    }
}
