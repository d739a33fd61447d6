//! Which queries a search takes, checked before any object is read.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::error::InFile;
use mvr_data::text::{counted, listed, quoted};
use mvr_data::{DataReader, Doubt, Error, Matrix, Note, Notice, PackageKind, Result, TableRole, spelling};

use super::approximate::{ExpectedRecall, Promise};
use super::candidates::Candidates;
use super::only::Only;
use super::queries::{Query, doubt_unlike_queries};
use super::scan::{Filter, Scanner};
use super::top_k::{TopK, to_run};
use super::{Found, SearchOptions};
use crate::Metric;
use crate::filter::{Device, DeviceLibrary, what_has_no_bound};
use crate::maxsim::Real;
use crate::run::{Coverage, Run};

/// More would only exhaust the system.
const MOST_THREADS: usize = 4096;
/// The device that stands for this crate's own kernels.
const OWN_DEVICE: &str = "cpu";

/// Searches a package's objects with its own queries. Each file is verified as it is read.
pub fn search(package: &DataReader, options: &SearchOptions) -> Result<Found> {
    Search::new(package, None, options, Vec::new())?.scan_all()
}

/// Searches a package's objects with other queries, whose IDs are [`SearchOptions::query_ids`].
pub fn search_vectors(package: &DataReader, queries: &[Matrix<'_>], options: &SearchOptions) -> Result<Found> {
    Search::new(package, Some(queries), options, Vec::new())?.scan_all()
}

/// A search that can be run on some of the shards, and whose partial results can be merged.
pub struct Search<'a> {
    pub(super) scanner: Scanner<'a>,
    candidates: Option<Candidates>,
    /// `None` for an exact search.
    promise: Option<Promise>,
    options: &'a SearchOptions,
    queries: Vec<Query<'a>>,
    warnings: Vec<Notice>,
}

impl<'a> Search<'a> {
    /// Chooses and checks the queries: those `given`, or else the package's own.
    ///
    /// `notices` are what the caller has noticed so far. Every doubt is settled here, so none costs a finished search.
    pub fn new(
        package: &DataReader,
        given: Option<&[Matrix<'a>]>,
        options: &'a SearchOptions,
        mut notices: Vec<Notice>,
    ) -> Result<Self> {
        let (package, unverified) = match &options.candidates {
            Some(run) => package.verified_for(TableRole::base(), run.rankings().flat_map(|(_, found)| found.ids()))?,
            None => package.verified()?,
        };
        notices.extend(unverified);
        let mut query_source = package.clone();
        if let Some(other) = &options.queries_from {
            let (other, unverified) = other.verified()?;
            notices.extend(unverified.into_iter().chain(doubt_unlike_queries(&package, &other)));
            query_source = other;
        }
        if options.skip_unknown && options.candidates.is_none() && options.only.is_none() {
            return Err(Error::unused_option("skip-unknown", "no candidates are given"));
        }
        if options.candidates.is_some() {
            let given = [("recall", options.recall.is_some()), ("only", options.only.is_some())];
            Error::refuse_unused(given, "the candidates say which objects are scored")?;
        }
        package.require_kind(PackageKind::Embedded)?;
        if options.k == 0 {
            return Err(Error::invalid("k must be at least 1"));
        }
        if options.threads.is_some_and(|threads| !(1..=MOST_THREADS).contains(&threads)) {
            return Err(Error::invalid(format!("{} must be from 1 to {MOST_THREADS}", spelling::option("threads"))));
        }
        let metric = Metric::chosen_or_of(options.metric, &package)?;
        let needs_ids = options.split.is_some() || options.exclude_self;
        let queries = match given {
            Some(_) if options.queries_from.is_some() => {
                return Err(Error::invalid("queries are given both as a package and as arrays"));
            }
            Some(_) if needs_ids && options.query_ids.is_none() => {
                return Err(Error::invalid(
                    "split and exclude_self need queries that have IDs, and not a list of arrays",
                ));
            }
            Some(given) => Query::all_given(given, options.query_ids.as_deref())?,
            None => Query::all_in(&query_source)?,
        };
        let promise = options.recall.map(|target| Promise::new(&package, metric, options.k, target, &mut notices));
        let promise = promise.transpose()?.flatten();
        let only = options.only.as_deref().map(|ids| Only::new(ids, options.skip_unknown)).transpose()?;
        let scanner = Scanner { only, threads: options.threads, ..Scanner::new(package, metric)? };
        let mut search = Self { scanner, candidates: None, promise, options, queries, warnings: notices };
        search.choose_queries(&query_source)?;
        for query in &search.queries {
            query.check(search.scanner.space.dimension)?;
        }
        search.warnings = options.allow.settle(search.warnings)?;
        Ok(search)
    }

    /// True if the named device is to filter. If it cannot serve this search, the result gets a note.
    pub fn takes_device(&mut self, name: &str) -> bool {
        if name == OWN_DEVICE {
            return false;
        }
        let unserved = what_has_no_bound(&self.scanner.space)
            .or(self.candidates.as_ref().map(|_| "candidates".into()))
            .or(self.promise.map(|_| "an approximate search".into()));
        if let Some(what) = &unserved {
            let message = format!("the device {} is not used for {what}, so the search ran without it", quoted(name));
            self.warnings.push(Notice::new(Note::SlowPath, message));
        }
        unserved.is_none()
    }

    /// Filters on a device for which [`Self::takes_device`] holds.
    ///
    /// It is tried at once, so that one which cannot be used is refused before any object is read.
    pub fn open_device(&mut self, name: &'a str, library: &'a dyn DeviceLibrary) -> Result<()> {
        if let Some(cause) = library.check(name, self.scanner.space.dimension)? {
            let message = format!("the device {} is slower than it could be: {cause}", quoted(name));
            self.warnings.push(Notice::new(Note::SlowPath, message));
        }
        self.scanner.filter = Filter::Half(Device { name, library });
        Ok(())
    }

    /// How many pairs of a query and an object no filter has ruled out, in the scans so far.
    pub fn scored_pairs(&self) -> usize {
        self.scanner.scored_pairs.load(Relaxed)
    }

    /// Keeps the queries that are judged in the split and have candidates, where the options give either.
    fn choose_queries(&mut self, source: &DataReader) -> Result<()> {
        let candidates = self.options.candidates.as_ref();
        if let Some(candidates) = candidates {
            let known: HashSet<_> = self.queries.iter().map(|query| &*query.id).collect();
            let unknown: Vec<_> = candidates.rankings().map(|(id, _)| id).filter(|id| !known.contains(id)).collect();
            if unknown.len() == candidates.rankings().count() {
                let found = listed(unknown);
                return Err(Error::invalid(format!("the run of candidates has none of the queries; it has {found}")));
            }
            self.leave_out(&unknown, "in the run of candidates, but unknown here");
        }
        if let Some(split) = &self.options.split {
            let judged = source.qrels(Some(split))?;
            self.queries.retain(|query| judged.contains_key(&query.id));
            if self.queries.is_empty() {
                let message = format!("holds none of the queries that are judged in split {}", quoted(split));
                return Err(Error::invalid(message).in_file(source.root_path()));
            }
        }
        if let Some(candidates) = candidates {
            let without: Vec<_> =
                self.queries.extract_if(.., |query| candidates.ranking(&query.id).is_none()).collect();
            self.leave_out(&without.iter().map(|query| &*query.id).collect::<Vec<_>>(), "without candidates");
            self.candidates = Some(Candidates::new(self.queries.iter().map(|query| &*query.id), candidates)?);
        }
        Ok(())
    }

    /// Reports queries that the result will lack. The mean of the others may be higher than that of all.
    fn leave_out(&mut self, ids: &[&str], cause: &str) {
        if ids.is_empty() {
            return;
        }
        let queries = format!("{} {cause} ({})", counted(ids.len(), "query"), listed(ids));
        self.warnings.push(if self.options.skip_unknown {
            Notice::new(Note::QueriesLeftOut, format!("the result leaves out {queries}"))
        } else {
            let cure = format!(
                "{} takes only one split's queries, and {} leaves these out",
                spelling::option("split"),
                spelling::switch("skip-unknown")
            );
            Notice::new(Doubt::CandidatesMissing, format!("the result would lack {queries}; {cure}"))
        });
    }

    /// Searches all of `base`.
    pub fn scan_all(&self) -> Result<Found> {
        let package = &self.scanner.package;
        self.require_listed_objects()?;
        // Indexing has checked the shards, and a look at each again would cost more than a few candidates do.
        if self.promise.is_some() || (self.candidates.is_some() && package.is_indexed(TableRole::base())) {
            return self.scan(&package.table_info(TableRole::base()).shards);
        }
        self.scan(&package.checked_shards(TableRole::base())?)
    }

    fn require_listed_objects(&self) -> Result<()> {
        self.scanner.only.as_ref().map_or(Ok(()), |only| only.rows_in(&self.scanner.package).map(drop))
    }

    /// Searches these shards of `base`.
    pub fn scan(&self, shards: &[String]) -> Result<Found> {
        let run =
            if self.scanner.space.is_float32() { self.scan_in::<f32>(shards) } else { self.scan_in::<f64>(shards) };
        self.found(run?, shards == self.scanner.package.table_info(TableRole::base()).shards)
    }

    fn scan_in<T: Real>(&self, shards: &[String]) -> Result<Run> {
        let ids = self.query_ids();
        let matrices: Vec<_> = self.queries.iter().map(Query::matrix).collect();
        if let Some(candidates) = &self.candidates {
            return Run::of_results(&ids, self.scanner.rerank::<T>(shards, &ids, &matrices, candidates, self.options)?);
        }
        let top_ks = self.empty_top_ks();
        match self.promise {
            Some(promise) => self.scanner.scan_approximately::<T>(shards, &ids, &matrices, &top_ks, promise.effort)?,
            None => self.scanner.scan::<T>(shards, &ids, &matrices, &top_ks)?,
        }
        to_run(&ids, top_ks).in_file(self.scanner.package.root_path())
    }

    /// Joins the results for shards that together are all of `base`.
    pub fn merge(&self, runs: impl IntoIterator<Item = Result<Run>>) -> Result<Found> {
        self.scanner.package.checked_shards(TableRole::base())?;
        self.require_listed_objects()?;
        let ids = self.query_ids();
        let top_ks = self.empty_top_ks();
        let top_k_by_query: HashMap<_, _> = ids.iter().copied().zip(&top_ks).collect();
        for run in runs {
            for (query, ranking) in run?.rankings() {
                let Some(top_k) = top_k_by_query.get(query) else {
                    return Err(Error::invalid(format!("a partial result has another query, {}", quoted(query))));
                };
                top_k.offer(ranking.results());
            }
        }
        if let Some(candidates) = &self.candidates {
            self.scanner.package.visit_present_ids(TableRole::base(), &candidates.all_ids(), |id| {
                candidates.ids.find(id.as_bytes()).into_iter().for_each(|object| candidates.mark_found(object));
            })?;
        }
        self.found(to_run(&ids, top_ks).in_file(self.scanner.package.root_path())?, true)
    }

    /// The IDs of the queries that are searched with.
    pub fn query_ids(&self) -> Vec<&str> {
        self.queries.iter().map(|query| &*query.id).collect()
    }

    fn empty_top_ks(&self) -> Vec<TopK> {
        let top_k = |query: &Query<'_>| TopK::new(self.options.k, self.options.exclude_self.then_some(&query.id));
        self.queries.iter().map(top_k).collect()
    }

    /// What the search expects to find, or `None` if it is exact.
    pub fn expected_recall(&self) -> Option<ExpectedRecall> {
        self.promise.map(|promise| promise.recall)
    }

    /// The metric that is used.
    pub fn metric(&self) -> Metric {
        self.scanner.space.metric
    }

    /// The result of the scans. `is_whole` says whether every object has been seen.
    fn found(&self, mut run: Run, is_whole: bool) -> Result<Found> {
        let mut warnings = self.warnings.clone();
        if let Some(candidates) = self.candidates.as_ref().filter(|_| is_whole) {
            warnings.extend(self.check_candidates(candidates).in_file(self.scanner.package.root_path())?);
        }
        if let Some(only) = self.scanner.only.as_ref().filter(|_| is_whole) {
            warnings.extend(only.note_on_absent());
        }
        let is_short = is_whole && run.num_rows() < self.options.k.saturating_mul(self.queries.len());
        run.coverage = match (self.promise.is_some(), self.scanner.only.is_some()) {
            _ if self.candidates.is_some() => Some(Coverage::Reranked),
            (true, true) => Some(Coverage::ApproximateRestricted),
            (true, false) => Some(Coverage::Approximate),
            (false, true) => Some(Coverage::Restricted),
            (false, false) => is_short.then_some(Coverage::All),
        };
        Ok(Found { run, queries: self.queries.len(), recall: self.expected_recall(), warnings })
    }

    /// Refuses or reports the candidates that the result lacks.
    fn check_candidates(&self, candidates: &Candidates) -> Result<Vec<Notice>> {
        let ids = self.query_ids();
        let found_counts = candidates.count_found(&ids, self.options.exclude_self);
        let mut warnings = Vec::new();
        if let Some(absent) = candidates.describe_absent(&ids) {
            if found_counts.iter().all(|&count| count == 0) {
                return Err(Error::invalid(format!("lacks {absent}, and has none of the run's")));
            }
            if !self.options.skip_unknown {
                let option = spelling::switch("skip-unknown");
                return Err(Error::invalid(format!("lacks {absent}; {option} leaves them out")));
            }
            let message = format!("the package lacks {absent}, which the result leaves out");
            warnings.push(Notice::new(Note::CandidatesLeftOut, message));
        }
        let k = self.options.k;
        let cut_counts = found_counts.iter().filter(|&&count| count > k);
        if let Some(most) = cut_counts.clone().max() {
            let queries = counted(cut_counts.count(), "query");
            let keep_all = spelling::either(format!("-k {most}"), format!("k={most}"));
            let message =
                format!("only the best {k} candidates are kept for {queries} with more; {keep_all} keeps all");
            warnings.push(Notice::new(Note::CandidatesLeftOut, message));
        }
        Ok(warnings)
    }
}
