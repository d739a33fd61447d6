//! One query: each run's ranking side by side, and its judged objects.

use std::cmp::Reverse;
use std::collections::HashMap;

use askama::Template;
use mvr_data::{ErrorKind, Labels, Qrels, Result};
use mvr_data_search::{EvalOptions, Ranking, RunBuilder, evaluate};

use super::results::{Entry, OwnSearch};
use super::{Failure, Page, Section};
use crate::links::{Link, QueryLink, ResultsLink, Side, Subject, WhyLink};
use crate::site::{Run, Searched, Site, is_relevant};
use crate::widgets::{Choice, Content, Label, Pager, count_of, decimal, shown_id, value_in_file};

const PAGE_SIZE: usize = 10;
/// The measure that heads each ranking.
const HEADLINE_MEASURE: &str = "ndcg@10";
/// The most missed objects that a column shows. The table of judged objects has the rest.
const MOST_MISSED: usize = 5;

#[derive(Template)]
#[template(path = "query.html")]
struct Query<'a> {
    id: String,
    warning: Option<String>,
    /// The query's content, or `None` if only runs or judgments know the query.
    content: Option<Content>,
    splits: Choice,
    /// The search that is made if no run is given.
    search: Option<&'a OwnSearch>,
    columns: Vec<Column>,
    results_pager: Pager,
    judged: Vec<Judged>,
    judged_summary: String,
    judged_pager: Pager,
}

/// What a column is made from.
struct Ranked<'a> {
    name: String,
    ranking: Ranking<'a>,
    /// `None` for the viewer's own search.
    run: Option<&'a Run>,
}

/// One run's results.
struct Column {
    name: String,
    /// The value of [`HEADLINE_MEASURE`].
    headline: Option<f64>,
    /// The run's total number of results for the query.
    depth: usize,
    results: Vec<Entry>,
    /// Relevant objects that are not on this page or an earlier one.
    missed: Vec<Entry>,
    missed_count: usize,
}

/// A row of the table of judged objects.
struct Judged {
    entry: Entry,
    /// The object's rank in each run.
    ranks: Vec<Option<usize>>,
}

/// What all of a page's entries share.
struct Context<'a> {
    site: &'a Site,
    link: &'a ResultsLink,
    labels: &'a Labels,
    /// The judged objects, highest label first.
    by_label: Vec<(&'a str, i16)>,
}

pub(crate) fn query(site: &Site, link: QueryLink) -> Result<Page, Failure> {
    let content = match Content::of(&site.collection, Side::Queries, &link.id) {
        Err(error) if error.kind() == ErrorKind::UnknownId && is_mentioned(site, &link.id) => None,
        content => Some(content?),
    };
    let no_labels = Labels::default();
    let (split, labels) = site.judgments.labels(&link.id, link.split.as_deref()).unwrap_or(("", &no_labels));
    let mut by_label: Vec<_> = labels.iter().collect();
    by_label.sort_by_key(|&(_, label)| Reverse(label));
    let QueryLink { id, metric, exact, .. } = link.clone();
    let of_results = ResultsLink { subject: Subject::Query(id), split: link.split.clone(), metric, exact };
    let context = Context { site, link: &of_results, labels, by_label };

    let splits = site.judgments.of_query(&link.id).into_iter().map(|(name, _)| name);
    let in_split = |split: &str| QueryLink { split: Some(split.into()), judged_from: None, ..link.clone() }.href();
    let search = site.runs.all.is_empty().then(|| OwnSearch::of(site, &of_results)).transpose()?;
    let mut rankings = Vec::new();
    for run in &site.runs.all {
        rankings.push(Ranked {
            name: shown_id(&run.name),
            ranking: run.results.ranking_or_empty(&link.id),
            run: Some(run),
        });
    }
    if let Some(search) = &search {
        let ranked = |searched| Ranked { name: search.name().into(), ranking: Searched::ranking(searched), run: None };
        rankings.extend(search.searched().map(ranked));
    }

    let depth = rankings.iter().map(|ranked| ranked.ranking.scores.len()).max().unwrap_or(0);
    let results_from = |from| QueryLink { from: Some(from), judged_from: None, ..link.clone() }.href();
    let results_pager = Pager::new(link.from, PAGE_SIZE, depth, results_from);
    let judged_from = |from| QueryLink { judged_from: Some(from), ..link.clone() }.href();
    let judged_pager = Pager::new(link.judged_from, PAGE_SIZE, labels.len(), judged_from);
    let columns = rankings.iter().map(|ranked| context.column(ranked, &results_pager));
    let relevant = labels.values().filter(|&&label| is_relevant(label)).count();
    let page = Query {
        id: shown_id(&link.id),
        warning: site.collection.source_warning.clone(),
        content,
        splits: Choice::new("Split", splits, split, in_split),
        columns: columns.collect::<Result<_>>()?,
        results_pager,
        judged: context.judged(&rankings, &judged_pager)?,
        judged_summary: format!("{} in {}, {relevant} relevant", count_of(labels.len(), "object"), shown_id(split)),
        judged_pager,
        search: search.as_ref(),
    };
    Page::new(format!("Query {}", page.id), Section::List(Side::Queries), &page)
}

fn is_mentioned(site: &Site, query_id: &str) -> bool {
    site.runs.all.iter().any(|run| run.has(query_id)) || !site.judgments.of_query(query_id).is_empty()
}

/// Each object's rank, from 1.
fn ranks_of(ranking: Ranking<'_>) -> HashMap<&str, usize> {
    ranking.ids().zip(1..).collect()
}

impl Context<'_> {
    /// Scores a ranking that is not empty.
    fn headline(&self, ranking: Ranking<'_>) -> Result<f64> {
        let mut run = RunBuilder::default();
        ranking.results().try_for_each(|(score, id)| run.add("query", id, score))?;
        let mut options = EvalOptions::default();
        options.measures = vec![HEADLINE_MEASURE.parse()?];
        let qrels = Qrels::from([("query".into(), self.labels.clone())]);
        Ok(evaluate(&qrels, &run.finish()?, &options)?.measures[&options.measures[0]])
    }

    fn entry(&self, object_id: &str, run: Option<&Run>, rank: Option<usize>) -> Result<Entry> {
        let why = WhyLink { run: run.map(|run| run.name.clone()), ..self.link.why(object_id) };
        Ok(Entry { label: Some(Label(self.labels.get(object_id).copied())), rank, ..Entry::of(self.site, &why)? })
    }

    fn column(&self, &Ranked { ref name, ranking, run }: &Ranked<'_>, pager: &Pager) -> Result<Column> {
        let mut results = Vec::new();
        for (position, (score, id)) in ranking.results().enumerate().take(pager.shown.end).skip(pager.shown.start) {
            let value = run.map_or_else(|| Some(decimal(score)), |run| value_in_file(run.results.values, score));
            results.push(Entry { value, ..self.entry(id, run, Some(position + 1))? });
        }
        let ranks = ranks_of(ranking);
        let is_missed =
            |&&(id, label): &&_| is_relevant(label) && ranks.get(id).is_none_or(|&rank| rank > pager.shown.end);
        let missed: Vec<_> = self.by_label.iter().filter(is_missed).collect();
        let shown_missed = missed.iter().take(MOST_MISSED).map(|(id, _)| self.entry(id, run, ranks.get(id).copied()));
        let can_be_scored = !self.labels.is_empty() && !ranking.scores.is_empty();
        Ok(Column {
            name: name.into(),
            headline: if can_be_scored { Some(self.headline(ranking)?) } else { None },
            depth: ranking.scores.len(),
            results,
            missed: shown_missed.collect::<Result<_>>()?,
            missed_count: missed.len(),
        })
    }

    fn judged(&self, rankings: &[Ranked<'_>], pager: &Pager) -> Result<Vec<Judged>> {
        let ranks: Vec<_> = rankings.iter().map(|ranked| ranks_of(ranked.ranking)).collect();
        let row = |&(id, _): &(&str, i16)| {
            let ranks = ranks.iter().map(|of_run| of_run.get(id).copied()).collect();
            Ok(Judged { entry: self.entry(id, None, None)?, ranks })
        };
        self.by_label[pager.shown.clone()].iter().map(row).collect()
    }
}
