//! Scores runs one at a time, and tests each against the baseline.

use std::collections::{BTreeMap, BTreeSet};

use mvr_data::text::{counted, listed, quoted};
use mvr_data::{Allow, Doubt, Error, Notice, Qrels, Result, spelling};

use super::comparison::{Cell, Comparison, QueryValues};
use super::options::CompareOptions;
use super::significance;
use crate::eval::{DEFAULT_MEASURES, EvalOptions, Evaluation, Measure, evaluate, evaluate_exact};
use crate::run::Run;

/// Goes before `recall@K` to measure it against the exact run.
const EXACT_PREFIX: &str = "exact-";
/// Two rankings of equal merit may differ by this much, from the order in which their terms were added.
const TIE: f64 = 1e-12;

/// Scores named runs against judgments, and tests each against a baseline.
pub fn compare(qrels: &Qrels, runs: &[(&str, &Run)], options: &CompareOptions) -> Result<Comparison> {
    let mut comparer = Comparer::new(qrels, options)?;
    for (name, run) in runs {
        comparer.add(name, run)?;
    }
    comparer.finish()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Column {
    measure: Measure,
    is_against_exact: bool,
}

impl Column {
    fn parse(name: &str) -> Result<Self> {
        let Some(rest) = name.to_ascii_lowercase().strip_prefix(EXACT_PREFIX).map(String::from) else {
            return Ok(Self { measure: name.parse()?, is_against_exact: false });
        };
        match rest.parse::<Measure>() {
            Ok(measure) if measure.recall_depth().is_some() => Ok(Self { measure, is_against_exact: true }),
            _ => Err(Error::invalid(format!(
                "unknown measure {}; against an exact run, use exact-recall@K",
                quoted(name)
            ))),
        }
    }

    fn name(self) -> String {
        format!("{}{}", if self.is_against_exact { EXACT_PREFIX } else { "" }, self.measure)
    }

    fn all_of(options: &CompareOptions) -> Result<Vec<Self>> {
        let mut names: Vec<_> = options.measures.iter().map(String::as_str).collect();
        if names.is_empty() {
            names.extend(DEFAULT_MEASURES);
        }
        let mut columns = Vec::new();
        for name in names {
            let column = Self::parse(name)?;
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        match (columns.iter().find(|column| column.is_against_exact), &options.exact) {
            (Some(column), None) => {
                return Err(Error::invalid(format!("{} needs {}", column.name(), spelling::option("exact"))));
            }
            (None, Some(_)) => columns.push(Self::parse("exact-recall@10")?),
            _ => {}
        }
        Ok(columns)
    }
}

/// Takes runs one at a time, and keeps only each query's values.
pub struct Comparer<'a> {
    qrels: &'a Qrels,
    options: &'a CompareOptions,
    columns: Vec<Column>,
    /// The exact run's rows for the judged queries.
    exact: Option<Run>,
    /// Each run's name, and for each column its queries' values.
    runs: Vec<(String, Vec<Vec<f64>>)>,
    /// Each notice, with the runs that it is about.
    notices: BTreeMap<Notice, Vec<String>>,
    /// The queries that the collection lacks, and that no run so far has.
    unanswered: BTreeSet<String>,
}

impl<'a> Comparer<'a> {
    /// Checks the options.
    pub fn new(qrels: &'a Qrels, options: &'a CompareOptions) -> Result<Self> {
        let columns = Column::all_of(options)?;
        let of_judged = |exact: &Run| {
            let has_results =
                |query: &str| exact.ranking_or_empty(query).ids().any(|id| !options.exclude_self || id != query);
            exact.with_queries(|query| qrels.contains_key(query) && has_results(query))
        };
        let exact = options.exact.as_ref().map(of_judged);
        if exact.as_ref().is_some_and(|exact| exact.num_rows() == 0) {
            return Err(Error::invalid("the exact run has none of the judged queries"));
        }
        let unanswered = options.absent_queries.clone();
        Ok(Self { qrels, options, columns, exact, runs: Vec::new(), notices: BTreeMap::new(), unanswered })
    }

    fn eval_options(&self, is_against_exact: bool) -> EvalOptions {
        let columns = self.columns.iter().filter(|column| column.is_against_exact == is_against_exact);
        let measures = columns.map(|column| column.measure).collect();
        EvalOptions {
            measures,
            min_relevance: self.options.min_relevance,
            complete: true,
            exclude_self: self.options.exclude_self,
            allow: Allow::DEFERRED,
            absent_queries: self.options.absent_queries.clone(),
            is_in_comparison: true,
        }
    }

    /// Scores the next run.
    pub fn add(&mut self, name: &str, run: &Run) -> Result<()> {
        if self.runs.iter().any(|(earlier, _)| earlier == name) {
            return Err(Error::invalid(format!("the run {} is given twice", quoted(name))));
        }
        let judged = evaluate(self.qrels, run, &self.eval_options(false))?;
        let of_judged = || run.with_queries(|query| self.qrels.contains_key(query));
        let against_exact = self
            .exact
            .as_ref()
            .map(|exact| evaluate_exact(exact, &of_judged(), &self.eval_options(true)))
            .transpose()?;
        let values_of = |column: &Column| {
            let evaluation = against_exact.as_ref().filter(|_| column.is_against_exact).unwrap_or(&judged);
            evaluation.per_query.values().map(|values| values[&column.measure]).collect()
        };
        self.runs.push((name.into(), self.columns.iter().map(values_of).collect()));
        self.unanswered.retain(|query| judged.unanswered.contains(query));
        self.keep_notices(name, judged, against_exact);
        Ok(())
    }

    fn keep_notices(&mut self, name: &str, judged: Evaluation, against_exact: Option<Evaluation>) {
        let mut notices = judged.warnings;
        if let Some(Evaluation { per_query, warnings, .. }) = against_exact {
            notices.extend(warnings);
            let is_lacking =
                |query: &&String| !per_query.contains_key(*query) && !self.options.absent_queries.contains(*query);
            let lacking = self.qrels.keys().filter(is_lacking).count();
            if lacking > 0 {
                let evidence = format!(
                    "the exact run lacks {}, which recall against it would leave out",
                    counted(lacking, "judged query")
                );
                notices.push(Notice::new(Doubt::QueriesMissing, format!("{evidence}; search with all the queries")));
            }
        }
        for notice in notices {
            self.notices.entry(notice).or_default().push(name.into());
        }
    }

    /// A run's values in one column, for the queries that the means are over.
    fn counted_values(&self, values: &[Vec<f64>], column: usize) -> Vec<f64> {
        if self.columns[column].is_against_exact {
            return values[column].clone();
        }
        let by_query = self.qrels.keys().zip(&values[column]);
        by_query.filter(|(query, _)| !self.unanswered.contains(*query)).map(|(_, &value)| value).collect()
    }

    fn per_query(&self) -> BTreeMap<String, QueryValues> {
        let mut per_query = BTreeMap::new();
        // The values against the exact run are only of the queries that it has.
        let mut in_exact = 0..;
        for (position, query) in self.qrels.keys().enumerate() {
            let exact_position =
                self.exact.as_ref().and_then(|exact| exact.ranking(query)).and_then(|_| in_exact.next());
            let value_in = |(column, values): (&Column, &Vec<f64>)| {
                values.get(if column.is_against_exact { exact_position? } else { position }).copied()
            };
            if !self.unanswered.contains(query) {
                let of_run = |(_, values): &(_, Vec<_>)| self.columns.iter().zip(values).map(value_in).collect();
                per_query.insert(query.clone(), self.runs.iter().map(of_run).collect());
            }
        }
        per_query
    }

    /// Tests each run against the baseline.
    pub fn finish(self) -> Result<Comparison> {
        let names = || self.runs.iter().map(|(name, _)| name);
        let baseline = match &self.options.baseline {
            Some(wanted) => names().position(|name| name == wanted).ok_or_else(|| {
                Error::invalid(format!(
                    "the baseline {} is not among the runs, which are {}",
                    quoted(wanted),
                    listed(names())
                ))
            })?,
            None if self.runs.is_empty() => return Err(Error::invalid("no run is given")),
            None => 0,
        };
        let mut runs: Vec<_> = names().map(|name| (name.clone(), Vec::new())).collect();
        for column in 0..self.columns.len() {
            let values: Vec<_> = self.runs.iter().map(|(_, values)| self.counted_values(values, column)).collect();
            for ((_, cells), cell) in runs.iter_mut().zip(column_cells(&values, baseline, self.options.intervals)) {
                cells.push(cell);
            }
        }
        let notices = self.notices.iter().map(|(notice, names)| notice.clone().in_file(listed(names)));
        Ok(Comparison {
            queries: self.qrels.len() - self.unanswered.len(),
            baseline: runs[baseline].0.clone(),
            measures: self.columns.iter().map(|column| column.name()).collect(),
            runs,
            per_query: if self.options.per_query { self.per_query() } else { BTreeMap::new() },
            warnings: self.options.allow.settle(notices)?,
        })
    }
}

/// A cell for each run, given each run's values for the same queries.
fn column_cells(runs: &[Vec<f64>], baseline: usize, with_intervals: bool) -> Vec<Cell> {
    let mut cells = Vec::new();
    for values in runs {
        let gain = |(value, other): (&f64, &f64)| if (value - other).abs() <= TIE { 0.0 } else { value - other };
        let gains: Vec<_> = values.iter().zip(&runs[baseline]).map(gain).collect();
        cells.push(Cell {
            value: values.iter().sum::<f64>() / values.len() as f64,
            interval: significance::interval(values).filter(|_| with_intervals),
            p: significance::paired_t_test(&gains),
            p_holm: 1.0,
            wins: gains.iter().filter(|&&gain| gain > 0.0).count(),
            losses: gains.iter().filter(|&&gain| gain < 0.0).count(),
        });
    }
    let tested: Vec<_> = (0..cells.len()).filter(|&run| run != baseline).collect();
    let p_values: Vec<_> = tested.iter().map(|&run| cells[run].p).collect();
    for (run, corrected) in tested.into_iter().zip(significance::holm(&p_values)) {
        cells[run].p_holm = corrected;
    }
    cells
}
