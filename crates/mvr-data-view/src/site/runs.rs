//! Runs, and one query's ranking in them.

use std::collections::HashMap;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, Notice, Qrels, Result, Table};
use mvr_data_exchange::RunOptions;
use mvr_data_exchange::commands::names_of_runs;
use mvr_data_search::{EvalOptions, evaluate};
use mvr_data_search::{ranked_table, to_ranked_table};

use super::Labels;
use crate::ViewOptions;

/// The measure that heads each ranking.
const HEADLINE_MEASURE: &str = "ndcg@10";

pub(crate) struct Run {
    pub(crate) name: String,
    /// Ranked, with each query's rows together.
    pub(super) table: Table,
    /// Slices of the table.
    by_query: HashMap<String, Table>,
}

impl Run {
    pub(super) fn read_all(
        options: &ViewOptions,
        package: &DataReader,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Self>> {
        if options.run_columns.is_some() && options.runs.is_empty() {
            return Err(Error::unused_option("run-columns", "no run is given"));
        }
        let mut run_options = RunOptions::default();
        run_options.columns = options.run_columns.clone();
        run_options.split = options.split.clone();
        let mut runs = Vec::new();
        for (name, input) in names_of_runs(options.runs.clone(), None)?.0 {
            let (table, of_run) = input.read_named(&name, &run_options, Some(package))?;
            notices.extend(of_run);
            let ranked = to_ranked_table(&table).map_err(|error| error.within(quoted(&name)))?;
            runs.push(Self::new(name, ranked));
        }
        Ok(runs)
    }

    fn new(name: String, table: Table) -> Self {
        let mut by_query = HashMap::new();
        for batch in &table.batches {
            let queries: Vec<_> = batch["query_id"].as_string::<i32>().iter().flatten().collect();
            let mut first_row = 0;
            for rows in queries.chunk_by(|left, right| left == right) {
                let no_rows = || Table { schema: table.schema.clone(), batches: Vec::new() };
                let of_query = by_query.entry(rows[0].to_owned()).or_insert_with(no_rows);
                of_query.batches.push(batch.slice(first_row, rows.len()));
                first_row += rows.len();
            }
        }
        Self { name, table, by_query }
    }

    pub(crate) fn has(&self, query_id: &str) -> bool {
        self.by_query.contains_key(query_id)
    }

    pub(crate) fn has_any_of(&self, qrels: &Qrels) -> bool {
        qrels.keys().any(|query_id| self.has(query_id))
    }

    /// It is empty if the run lacks the query.
    pub(crate) fn ranking(&self, query_id: &str) -> Ranking {
        self.by_query.get(query_id).map(Ranking::of).unwrap_or_default()
    }
}

/// One query's results, best first: each one's score and ID.
#[derive(Default)]
pub(crate) struct Ranking(pub(crate) Vec<(f64, String)>);

impl Ranking {
    /// `run` is ranked, and has one query.
    pub(super) fn of(run: &Table) -> Self {
        let mut results = Vec::new();
        for batch in &run.batches {
            let scores = batch["score"].as_primitive::<Float64Type>().values().iter().copied();
            let ids = batch["object_id"].as_string::<i32>().iter().flatten().map(String::from);
            results.extend(scores.zip(ids));
        }
        Self(results)
    }

    /// Each object's rank, from 1.
    pub(crate) fn ranks(&self) -> HashMap<&str, usize> {
        self.0.iter().map(|(_, id)| id.as_str()).zip(1..).collect()
    }

    /// The name and value of the measure that heads the ranking, which must not be empty.
    pub(crate) fn headline(&self, labels: &Labels) -> Result<(&'static str, f64)> {
        let results = self.0.iter().map(|(score, id)| (*score, id.as_str())).collect();
        let run = ranked_table(&[("query", results)])?;
        let measure = HEADLINE_MEASURE.parse()?;
        let mut options = EvalOptions::default();
        options.measures = vec![measure];
        let evaluation = evaluate(&Qrels::from([("query".into(), labels.clone())]), &run, &options)?;
        Ok((HEADLINE_MEASURE, evaluation.measures[&measure]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_whose_rows_span_batches_keeps_them_all_in_order() {
        let results = [("a", vec![(3.0, "x"), (2.0, "y"), (1.0, "z")]), ("b", vec![(5.0, "y")])];
        let mut table = ranked_table(&results).unwrap();
        table.batches = vec![table.batches[0].slice(0, 2), table.batches[0].slice(2, 2)];
        let run = Run::new("toy".into(), table);
        assert_eq!(run.ranking("a").ranks(), HashMap::from([("x", 1), ("y", 2), ("z", 3)]));
        assert_eq!(run.ranking("b").0, [(5.0, "y".into())]);
        assert!(run.ranking("c").0.is_empty());
    }
}
