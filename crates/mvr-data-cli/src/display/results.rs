//! What the commands that search and score print.

use mvr_data::Result;
use mvr_data::text::{counted, in_columns, printable};
use mvr_data_exchange::commands::{Compare, Eval, Explain, Explanation, Search};
use mvr_data_exchange::{Command, Host, TableFormat};
use mvr_data_search::Evaluation;

use crate::outcome::Outcome;

pub(crate) fn search(request: Search, host: &Host<'_>) -> Result<Outcome> {
    let output = request.output.clone().unwrap_or_default();
    let prints_run = request.prints_run();
    let found = request.run(host)?;
    let mut outcome = Outcome { warnings: found.warnings, ..Outcome::default() };
    if prints_run {
        outcome.remarks.extend(found.recall.map(|recall| recall.to_string()));
        return Ok(outcome);
    }
    let results = counted(found.run.num_rows(), "result");
    outcome.wrote(&output, &format!("{results} for {}", counted(found.queries, "query")));
    if let Some(recall) = found.recall {
        outcome.line(recall.to_string());
    }
    Ok(outcome)
}

/// A vector's position, and its token if that is stored.
fn label(position: usize, token: Option<&str>) -> String {
    format!("{position:>4} {}", printable(token.unwrap_or_default()))
}

pub(crate) fn explain(request: Explain, host: &Host<'_>) -> Result<Outcome> {
    let Explanation { matches, warnings } = request.run(host)?;
    let mut rows = vec![["query vector", "object vector", "similarity"].map(String::from).into()];
    for found in &matches {
        let query = label(found.query_vector, found.query_token.as_deref());
        let object = label(found.object_vector, found.object_token.as_deref());
        rows.push(vec![query, object, format!("{:>10.4}", found.similarity)]);
    }
    let score: f64 = matches.iter().map(|found| found.similarity).sum();
    rows.push(vec!["score".into(), String::new(), format!("{score:>10.4}")]);

    let mut outcome = Outcome { warnings, ..Outcome::default() };
    in_columns(&rows).iter().for_each(|line| outcome.line(line));
    Ok(outcome)
}

pub(crate) fn eval(request: Eval, host: &Host<'_>) -> Result<Outcome> {
    let (as_json, per_query) = (request.json, request.per_query);
    let evaluation = request.run(host)?;
    let outcome = if as_json { Outcome::json(&evaluation)? } else { trec_eval_table(&evaluation, per_query) };
    Ok(Outcome { warnings: evaluation.warnings, ..outcome })
}

/// Measure, query and value, as trec_eval lays them out.
fn trec_eval_table(evaluation: &Evaluation, per_query: bool) -> Outcome {
    let mut text = String::new();
    if per_query {
        for (query, values) in &evaluation.per_query {
            for (measure, value) in values {
                text += &format!("{measure:<12}\t{}\t{value:.6}\n", printable(query));
            }
        }
    }
    text += &format!("{:<12}\tall\t{}\n", "queries", evaluation.queries);
    for (measure, value) in &evaluation.measures {
        text += &format!("{measure:<12}\tall\t{value:.6}\n");
    }
    Outcome { text, ..Outcome::default() }
}

pub(crate) fn compare(mut request: Compare, host: &Host<'_>) -> Result<Outcome> {
    if !request.json {
        request.format.get_or_insert(TableFormat::Text);
    }
    let (comparison, table) = request.run(host)?;
    let text = table.map_or_else(|| Outcome::json(&comparison).map(|json| json.text), Ok)?;
    Ok(Outcome { text, warnings: comparison.warnings, ..Outcome::default() })
}
