//! The result of a comparison.

use std::collections::BTreeMap;

use mvr_data::Notice;
use mvr_data::text::{counted, printable};
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

/// A corrected p-value below this is marked.
const SIGNIFICANT: f64 = 0.05;

/// One run under one measure. The baseline's own has p-values of 1, and no win or loss.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// The mean over the judged queries. One that the run lacks counts as finding nothing.
    pub value: f64,
    /// The mean's 95% confidence interval, if that was asked for and there are several queries.
    #[serde(flatten)]
    pub interval: Option<Interval>,
    /// The p-value of a two-sided paired t-test against the baseline.
    pub p: f64,
    /// The p-value after Holm's correction over the other runs.
    pub p_holm: f64,
    /// The queries for which the run is better than the baseline.
    pub wins: usize,
    /// The queries for which the run is worse than the baseline.
    pub losses: usize,
}

/// Where the mean over all such queries probably lies, by Student's t-distribution.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

/// One query's values: for each run, one for each measure. A query that the exact run lacks has no recall against it.
pub type QueryValues = Vec<Vec<Option<f64>>>;

impl Cell {
    /// True if the run differs significantly from the baseline.
    pub fn is_significant(&self) -> bool {
        self.p_holm < SIGNIFICANT
    }
}

/// Several runs under several measures. It serialises as `compare --json` prints it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// The number of queries that the means are over.
    pub queries: usize,
    /// The baseline's name.
    pub baseline: String,
    /// The names of the measures.
    pub measures: Vec<String>,
    /// Each run's name, and its cell for each measure.
    pub runs: Vec<(String, Vec<Cell>)>,
    /// The values of each query that the means are over, if those were asked for.
    pub per_query: BTreeMap<String, QueryValues>,
    /// The notes, and the doubts that were allowed.
    pub warnings: Vec<Notice>,
}

impl Comparison {
    /// Whether the means have intervals.
    pub fn has_intervals(&self) -> bool {
        self.runs.iter().flat_map(|(_, cells)| cells).any(|cell| cell.interval.is_some())
    }

    /// The two lines that explain the table.
    pub fn legend(&self) -> [String; 2] {
        let queries = counted(self.queries, "query");
        let intervals = if self.has_intervals() { ", with 95% confidence intervals" } else { "" };
        [
            format!(
                "Means over {queries}{intervals}. In brackets: the queries won and lost against {}.",
                printable(&self.baseline)
            ),
            format!("A star marks p below {SIGNIFICANT} in a paired t-test against it, after Holm's correction."),
        ]
    }
}

/// Serialises as a map, in this order.
struct InOrder<K, V>(Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for InOrder<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl Serialize for Comparison {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let runs = self.runs.iter().map(|(name, cells)| (name, InOrder(self.measures.iter().zip(cells).collect())));
        let optional = usize::from(!self.per_query.is_empty()) + usize::from(!self.warnings.is_empty());
        let mut fields = serializer.serialize_struct("Comparison", 3 + optional)?;
        fields.serialize_field("queries", &self.queries)?;
        fields.serialize_field("baseline", &self.baseline)?;
        fields.serialize_field("runs", &InOrder(runs.collect()))?;
        if !self.per_query.is_empty() {
            let named = |values: &[Option<f64>]| {
                InOrder(
                    self.measures
                        .iter()
                        .zip(values)
                        .filter_map(|(measure, value)| Some((measure, (*value)?)))
                        .collect(),
                )
            };
            let of_run = |run: usize| {
                InOrder(self.per_query.iter().map(|(query, values)| (query, named(&values[run]))).collect())
            };
            let by_run = self.runs.iter().enumerate().map(|(run, (name, _))| (name, of_run(run)));
            fields.serialize_field("per_query", &InOrder(by_run.collect()))?;
        }
        if !self.warnings.is_empty() {
            fields.serialize_field("warnings", &self.warnings)?;
        }
        fields.end()
    }
}
