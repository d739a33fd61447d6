//! Which queries a search takes, checked before any object is read.

use std::collections::{HashMap, HashSet};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::Coding;
use mvr_data::internal::numbers::Number;
use mvr_data::internal::spelling;
use mvr_data::internal::text::{counted, listed, quoted};
use mvr_data::{DataReader, Error, Matrix, PackageKind, Provenance, Result, Table, TableRole};

use super::candidates::Candidates;
use super::queries::Query;
use super::scan::Scan;
use super::top_k::{TopK, to_table};
use super::{Found, SearchOptions};
use crate::Metric;
use crate::maxsim::fits_float32;
use crate::run::rankings;

/// A search that can be run on some of the shards, and whose partial results can be merged.
pub struct Search<'a> {
    pub(super) package: &'a DataReader,
    pub(super) options: &'a SearchOptions,
    pub(super) metric: Metric,
    /// That of the objects.
    pub(super) coding: Coding,
    /// That of the decoded vectors.
    pub(super) dimension: usize,
    pub(super) candidates: Option<Candidates>,
    number: Number,
    queries: Vec<Query<'a>>,
    warnings: Vec<String>,
}

impl<'a> Search<'a> {
    /// Chooses and checks the queries: those `given`, or else the package's own.
    pub fn new(package: &'a DataReader, given: Option<&[Matrix<'a>]>, options: &'a SearchOptions) -> Result<Self> {
        package.require_kind(PackageKind::Embedded)?;
        let config = package.manifest().vector_config().ok_or_else(|| Error::invalid("holds no vectors"))?;
        if options.k == 0 {
            return Err(Error::invalid("k must be at least 1"));
        }
        let metric = Metric::chosen_or_of(options.metric, package)?;
        let queries = match given {
            Some(_) if options.split.is_some() || options.exclude_self || options.queries_from.is_some() => {
                return Err(Error::invalid("split and exclude_self need a package's queries, and not arrays"));
            }
            Some(given) => Query::all_given(given),
            None => Query::all_in(options.queries_from.as_ref().unwrap_or(package))?,
        };
        let coding = package.coding(TableRole::base())?;
        let mut search = Self {
            package,
            options,
            metric,
            coding,
            dimension: coding.dimension(config.dimension),
            candidates: None,
            number: if coding == Coding::Plain { Number::of(&config.dtype)? } else { Number::F32 },
            queries,
            warnings: Vec::from_iter(
                options.queries_from.as_ref().and_then(|other| warn_of_unlike_queries(package, other)),
            ),
        };
        search.choose_queries()?;
        for query in &search.queries {
            query.check(search.dimension)?;
        }
        Ok(search)
    }

    /// Keeps the queries that are judged in the split and have candidates, where the options give either.
    fn choose_queries(&mut self) -> Result<()> {
        let candidates = match &self.options.candidates {
            Some(run) => Some(rankings(run, "the run of candidates")?),
            None => None,
        };
        if let Some(candidates) = &candidates {
            let known: HashSet<_> = self.queries.iter().map(|query| &query.id).collect();
            let unknown: Vec<_> = candidates.keys().filter(|id| !known.contains(id)).collect();
            if unknown.len() == candidates.len() {
                let found = listed(unknown);
                return Err(Error::invalid(format!("the run of candidates has none of the queries; it has {found}")));
            }
            self.warn(&unknown, "in the run of candidates, but unknown here, left out");
        }
        if let Some(split) = &self.options.split {
            let source = self.options.queries_from.as_ref().unwrap_or(self.package);
            let judged = source.qrels(Some(split))?;
            self.queries.retain(|query| judged.contains_key(&query.id));
            if self.queries.is_empty() {
                let message = format!("holds none of the queries that are judged in split {}", quoted(split));
                return Err(Error::invalid(message).in_file(source.root_path()));
            }
        }
        if let Some(candidates) = candidates {
            let without: Vec<_> = self.queries.extract_if(.., |query| !candidates.contains_key(&query.id)).collect();
            self.warn(&without.iter().map(|query| &query.id).collect::<Vec<_>>(), "without candidates, left out");
            self.candidates = Some(Candidates::new(self.queries.iter().map(|query| &*query.id), candidates));
        }
        Ok(())
    }

    fn warn(&mut self, ids: &[&String], what: &str) {
        if !ids.is_empty() {
            self.warnings.push(format!("{} {what}: {}", counted(ids.len(), "query"), listed(ids)));
        }
    }

    /// Searches all of `base`.
    pub fn scan_all(&self) -> Result<Found> {
        self.scan(&self.package.checked_shards(TableRole::base())?)
    }

    /// Searches these shards of `base`.
    pub fn scan(&self, shards: &[String]) -> Result<Found> {
        let ids = self.query_ids();
        let top_ks = self.empty_top_ks();
        let matrices: Vec<_> = self.queries.iter().map(Query::matrix).collect();
        let scan = Scan { search: self, shards, ids: &ids, queries: &matrices, top_ks: &top_ks };
        if fits_float32(self.number) {
            scan.run::<f32>()?;
        } else {
            scan.run::<f64>()?;
        }
        self.found(top_ks, shards == self.package.table_info(TableRole::base()).shards)
    }

    /// Joins the results for shards that together are all of `base`.
    pub fn merge(&self, runs: impl IntoIterator<Item = Result<Table>>) -> Result<Found> {
        self.package.checked_shards(TableRole::base())?;
        let ids = self.query_ids();
        let top_ks = self.empty_top_ks();
        let top_k_by_query: HashMap<_, _> = ids.iter().copied().zip(&top_ks).collect();
        for run in runs {
            for (query, hits) in rankings(&run?, "a partial result")? {
                let Some(top_k) = top_k_by_query.get(&*query) else {
                    return Err(Error::invalid(format!("a partial result has another query, {}", quoted(&query))));
                };
                top_k.offer(hits.iter().map(|hit| (hit.score, &*hit.object_id)));
            }
        }
        if let Some(candidates) = &self.candidates {
            self.package.visit_ids(TableRole::base(), |id| {
                candidates.mark_found(id);
                Ok(())
            })?;
        }
        self.found(top_ks, true)
    }

    /// The IDs of the queries that are searched with.
    pub fn query_ids(&self) -> Vec<&str> {
        self.queries.iter().map(|query| &*query.id).collect()
    }

    fn empty_top_ks(&self) -> Vec<TopK> {
        self.queries.iter().map(|_| TopK::new(self.options.k)).collect()
    }

    /// The metric that is used.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// `is_whole` says whether every object has been seen.
    fn found(&self, top_ks: Vec<TopK>, is_whole: bool) -> Result<Found> {
        let mut warnings = self.warnings.clone();
        if let Some(candidates) = self.candidates.as_ref().filter(|_| is_whole) {
            warnings.extend(self.check_candidates(candidates).in_file(self.package.root_path())?);
        }
        Ok(Found { run: to_table(&self.query_ids(), top_ks)?, queries: self.queries.len(), warnings })
    }

    /// Refuses or reports the candidates that the result lacks.
    fn check_candidates(&self, candidates: &Candidates) -> Result<Vec<String>> {
        let ids = self.query_ids();
        let found_counts = candidates.count_found(&ids, self.options.exclude_self);
        let mut warnings = Vec::new();
        if let Some(absent) = candidates.describe_absent(&ids) {
            if found_counts.iter().all(|&count| count == 0) {
                return Err(Error::invalid(format!("lacks {absent}, and has none of the run's")));
            }
            if !self.options.skip_unknown {
                return Err(Error::invalid(format!(
                    "lacks {absent}; {} leaves them out",
                    spelling::switch("skip-unknown")
                )));
            }
            warnings.push(format!("the package lacks {absent}, which the result leaves out"));
        }
        let k = self.options.k;
        let cut_counts = found_counts.iter().filter(|&&count| count > k);
        if let Some(most) = cut_counts.clone().max() {
            let queries = counted(cut_counts.count(), "query");
            let keep_all = spelling::either(format!("-k {most}"), format!("k={most}"));
            warnings
                .push(format!("only the best {k} candidates are kept for {queries} with more; {keep_all} keeps all"));
        }
        Ok(warnings)
    }
}

/// Warns if another package's queries are not in the space of the objects, as far as the manifests say.
fn warn_of_unlike_queries(objects: &DataReader, queries: &DataReader) -> Option<String> {
    let of_objects = Provenance::of(objects.manifest());
    let of_queries = Provenance::of(queries.manifest());
    if let (Some(object_model), Some(query_model)) = (&of_objects.model, &of_queries.model)
        && object_model != query_model
    {
        return Some(format!(
            "the queries come from the model {}, and the objects from {}",
            quoted(query_model),
            quoted(object_model)
        ));
    }
    let functions_on_queries = |provenance: Provenance| {
        let mut steps = provenance.transforms;
        steps.retain(|step| step["roles"].as_array().is_some_and(|roles| roles.contains(&"query".into())));
        steps
    };
    (functions_on_queries(of_objects) != functions_on_queries(of_queries)).then(|| {
        "a function has changed the queries of only one of the packages, so they may not fit the objects".into()
    })
}
