//! The table of `compare`, and the queries on which a run gains or loses most.

use std::sync::Arc;

use askama::Template;
use mvr_data::text::quoted;
use mvr_data::{Error, Notice, Result};
use mvr_data_search::{Comparison, QueryValues};

use super::{Failure, Page, Section};
use crate::links::{Link, Order, QueryLink, RunsLink, Side};
use crate::site::Site;
use crate::widgets::{Card, Choice, Pager, shown_id};

const PAGE_SIZE: usize = 20;

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs {
    choices: Vec<Choice>,
    warnings: Vec<String>,
    body: Body,
}

enum Body {
    NoRuns,
    NoJudgments,
    /// No run has a query of this split.
    Unscorable,
    Scored(Arc<Comparison>, Box<SortedQueries>),
}

struct SortedQueries {
    choices: Vec<Choice>,
    run: String,
    /// The baseline's name, or `None` if there is only one run.
    baseline: Option<String>,
    measure: String,
    rows: Vec<QueryRow>,
    pager: Pager,
}

struct QueryRow {
    card: Card,
    value: f64,
    /// The baseline's value, or 0 if there is only one run.
    baseline_value: f64,
}

impl QueryRow {
    fn gain(&self) -> f64 {
        self.value - self.baseline_value
    }

    /// Where the bar starts and how long it is, in percent of a scale from −1 to 1.
    fn bar(&self) -> (f64, f64) {
        (50.0 + 50.0 * self.gain().min(0.0), 50.0 * self.gain().abs())
    }
}

pub(crate) fn runs(site: &Site, link: RunsLink) -> Result<Page, Failure> {
    let splits: Vec<_> = site.judgments.splits().map(|(name, _)| name).collect();
    let mut page = Runs {
        choices: Vec::new(),
        warnings: site.warnings.iter().map(Notice::to_string).collect(),
        body: Body::NoRuns,
    };
    match link.split.as_deref().or(splits.first().copied()) {
        _ if site.runs.all.is_empty() => {}
        None => page.body = Body::NoJudgments,
        Some(split) => {
            let in_split = |name: &str| RunsLink { split: Some(name.into()), ..RunsLink::default() }.href();
            page.choices.push(Choice::new("Split", splits.iter().copied(), split, in_split));
            page.score(site, &link, split)?;
        }
    }
    Page::new("Runs", Section::Runs, &page)
}

impl Runs {
    /// Scores the runs that have any of the split's queries, and warns of the others.
    fn score(&mut self, site: &Site, link: &RunsLink, split: &str) -> Result<()> {
        let qrels = site.judgments.of_split(split)?;
        let (scorable, others): (Vec<_>, Vec<_>) = site.runs.all.iter().partition(|run| run.has_any_of(qrels));
        for run in others {
            let name = quoted(&run.name);
            self.warnings.push(format!("{name} has no query that is judged in {}, so it is not scored", quoted(split)));
        }
        let Some(first_run) = scorable.first() else {
            self.body = Body::Unscorable;
            return Ok(());
        };
        let baseline = link.baseline.as_deref().unwrap_or(&first_run.name);
        let against =
            |name: &str| RunsLink { baseline: Some(name.into()), run: None, from: None, ..link.clone() }.address();
        self.choices.push(Choice::new("Baseline", scorable.iter().map(|run| run.name.as_str()), baseline, against));
        let scores = site.runs.scores(site.collection.main(), (split, qrels), baseline)?;
        self.warnings.extend(scores.warnings.iter().map(Notice::to_string));
        let queries = sorted_queries(site, link, split, &scores)?;
        self.body = Body::Scored(scores, Box::new(queries));
        Ok(())
    }
}

/// The position of the wanted name, or else the first.
fn position_of(names: &[&str], wanted: Option<&str>, noun: &str) -> Result<usize> {
    let Some(wanted) = wanted else { return Ok(0) };
    let position = names.iter().position(|name| *name == wanted);
    position.ok_or_else(|| Error::invalid(format!("unknown {noun} {}", quoted(wanted))))
}

fn sorted_queries(site: &Site, link: &RunsLink, split: &str, scores: &Comparison) -> Result<SortedQueries> {
    let Comparison { runs, measures, baseline, .. } = scores;
    let run_names: Vec<_> = runs.iter().map(|(name, _)| name.as_str()).collect();
    let measures: Vec<_> = measures.iter().map(String::as_str).collect();
    let has_baseline = runs.len() > 1;
    let others: Vec<_> = run_names.iter().copied().filter(|name| name != baseline || !has_baseline).collect();
    let run = others[position_of(&others, link.run.as_deref(), "run")?];
    let measure = position_of(&measures, link.measure.as_deref(), "measure")?;
    let order = link.order.unwrap_or(Order::Losses);

    let [own, other] = [position_of(&run_names, Some(run), "run")?, position_of(&run_names, Some(baseline), "run")?];
    let baseline_value = |values: &QueryValues| if has_baseline { values[other][measure] } else { Some(0.0) };
    let with_values =
        scores.per_query.iter().filter_map(|(id, values)| Some((id, values[own][measure]?, baseline_value(values)?)));
    let mut queries = Vec::from_iter(with_values);
    let sign = if order == Order::Losses { 1.0 } else { -1.0 };
    let sort_key = |(_, value, baseline_value): &(_, f64, f64)| sign * (value - baseline_value);
    queries.sort_by(|left, right| sort_key(left).total_cmp(&sort_key(right)));

    let pager =
        Pager::new(link.from, PAGE_SIZE, queries.len(), |from| RunsLink { from: Some(from), ..link.clone() }.href());
    let mut rows = Vec::new();
    for &(id, value, baseline_value) in &queries[pager.shown.clone()] {
        let in_split = QueryLink { split: Some(split.into()), ..QueryLink::to(id) };
        let card = Card::of(&site.collection, Side::Queries, id)?.leading_to(in_split.href());
        rows.push(QueryRow { card, value, baseline_value });
    }

    let start = RunsLink { from: None, ..link.clone() };
    let [losses, gains] = if has_baseline { ["Losses", "Gains"] } else { ["Worst", "Best"] };
    let in_order = |name: &str| Some(if name == losses { Order::Losses } else { Order::Gains });
    let choices = vec![
        Choice::new("Run", others, run, |name| RunsLink { run: Some(name.into()), ..start.clone() }.href()),
        Choice::new("Measure", measures.iter().copied(), measures[measure], |name| {
            RunsLink { measure: Some(name.into()), ..start.clone() }.href()
        }),
        Choice::new("Sort by", [losses, gains], if order == Order::Losses { losses } else { gains }, |name| {
            RunsLink { order: in_order(name), ..start.clone() }.href()
        }),
    ];
    let baseline = has_baseline.then(|| shown_id(baseline));
    Ok(SortedQueries { choices, run: shown_id(run), baseline, measure: measures[measure].into(), rows, pager })
}
