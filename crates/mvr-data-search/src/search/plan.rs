//! Which queries a search takes, checked before any object is read.

use std::collections::{HashMap, HashSet};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::rows::{VectorColumn, object_ids};
use mvr_data::internal::numbers::Number;
use mvr_data::internal::text::{counted, listed, quoted};
use mvr_data::{DataReader, Error, Matrix, PackageKind, Result, Table, TableRole};

use super::candidates::Candidates;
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
    pub(super) dimension: usize,
    pub(super) candidates: Option<Candidates>,
    number: Number,
    queries: Vec<Query<'a>>,
    /// The vectors of each batch of the `query` table.
    columns: Vec<VectorColumn>,
    warnings: Vec<String>,
}

struct Query<'a> {
    id: String,
    vectors: QueryVectors<'a>,
}

enum QueryVectors<'a> {
    /// Passed by the caller.
    Given(Matrix<'a>),
    /// In the package's `query` table, at a row of one of the search's `columns`.
    Stored { column: usize, row: usize },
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
        let mut search = Self {
            package,
            options,
            metric,
            dimension: config.dimension,
            candidates: None,
            number: Number::of(&config.dtype)?,
            queries: Vec::new(),
            columns: Vec::new(),
            warnings: Vec::new(),
        };
        match given {
            Some(_) if options.split.is_some() || options.exclude_self => {
                return Err(Error::invalid("split and exclude_self need the package's own queries"));
            }
            Some(given) => {
                for (index, matrix) in given.iter().enumerate() {
                    search.queries.push(Query { id: index.to_string(), vectors: QueryVectors::Given(*matrix) });
                }
            }
            None => search.load_queries().in_file(package.root_path())?,
        }
        search.choose_queries()?;
        for query in &search.queries {
            search.check(query)?;
        }
        Ok(search)
    }

    fn load_queries(&mut self) -> Result<()> {
        for batch in self.package.get_batched_scanner(TableRole::query())? {
            let batch = batch?;
            let column = self.columns.len();
            let ids = object_ids(&batch).iter().flatten().enumerate();
            self.queries
                .extend(ids.map(|(row, id)| Query { id: id.into(), vectors: QueryVectors::Stored { column, row } }));
            self.columns.push(VectorColumn::of(&batch)?);
        }
        if self.queries.is_empty() {
            return Err(Error::invalid("holds no query to search with"));
        }
        Ok(())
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
            let judged = self.package.qrels(Some(split))?;
            self.queries.retain(|query| judged.contains_key(&query.id));
            if self.queries.is_empty() {
                let message = format!("holds none of the queries that are judged in split {}", quoted(split));
                return Err(Error::invalid(message).in_file(self.package.root_path()));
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

    fn matrix(&self, query: &Query<'a>) -> Matrix<'_> {
        match query.vectors {
            QueryVectors::Given(matrix) => matrix,
            QueryVectors::Stored { column, row } => self.columns[column].matrix(row),
        }
    }

    fn check(&self, query: &Query<'a>) -> Result<()> {
        let matrix = self.matrix(query);
        let fault = if matrix.rows() == 0 {
            "has no vector".into()
        } else if matrix.dimension() != self.dimension {
            format!("has dimension {}, and the package has {}", matrix.dimension(), self.dimension)
        } else if matrix.value_faults().first_not_finite.is_some() {
            "holds NaN or an infinity".into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("query {} {fault}", quoted(&query.id))))
    }

    /// Searches all of `base`.
    pub fn scan_all(&self) -> Result<Found> {
        self.scan(&self.package.checked_shards(TableRole::base())?)
    }

    /// Searches these shards of `base`.
    pub fn scan(&self, shards: &[String]) -> Result<Found> {
        let ids = self.query_ids();
        let top_ks = self.empty_top_ks();
        let matrices: Vec<_> = self.queries.iter().map(|query| self.matrix(query)).collect();
        let scan = Scan { search: self, shards, ids: &ids, queries: &matrices, top_ks: &top_ks };
        if fits_float32(self.number) {
            scan.run::<f32>()?;
        } else {
            scan.run::<f64>()?;
        }
        if let Some(candidates) = &self.candidates
            && shards == self.package.table_info(TableRole::base()).shards
        {
            candidates.check_all_found(&ids).in_file(self.package.root_path())?;
        }
        self.found(top_ks)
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
            candidates.check_all_found(&ids).in_file(self.package.root_path())?;
        }
        self.found(top_ks)
    }

    /// The IDs of the queries that are searched with.
    pub fn query_ids(&self) -> Vec<&str> {
        self.queries.iter().map(|query| &*query.id).collect()
    }

    fn empty_top_ks(&self) -> Vec<TopK> {
        self.queries.iter().map(|_| TopK::new(self.options.k)).collect()
    }

    fn found(&self, top_ks: Vec<TopK>) -> Result<Found> {
        Ok(Found {
            run: to_table(&self.query_ids(), top_ks)?,
            queries: self.queries.len(),
            warnings: self.warnings.clone(),
        })
    }
}
