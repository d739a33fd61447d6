//! One query: each run's ranking side by side, and its judged objects.

use std::cmp::Reverse;
use std::collections::HashMap;

use askama::Template;
use mvr_data::{ErrorKind, Labels, Qrels, Result};
use mvr_data_search::{EvalOptions, Ranking, Run, RunBuilder, evaluate};

use super::page::{FetchRequest, metric_choice, metric_of};
use super::{Failure, Page, Section};
use crate::links::{Link, QueryLink, Side, WhyLink};
use crate::site::{Site, is_relevant};
use crate::widgets::{Card, Choice, Content, Label, Pager, count_of, shown_id};

const PAGE_SIZE: usize = 10;
/// The measure that heads each ranking.
const HEADLINE_MEASURE: &str = "ndcg@10";
/// The most missed objects that a column shows. The table of judged objects has the rest.
const MOST_MISSED: usize = 5;

#[derive(Template)]
#[template(path = "query.html")]
struct Query {
    id: String,
    warning: Option<String>,
    /// The query's content, or `None` if only runs or judgments know the query.
    content: Option<Content>,
    choices: Vec<Choice>,
    /// Why there are no rankings, if there can be none.
    obstacle: Option<Obstacle>,
    columns: Vec<Column>,
    results_pager: Pager,
    judged: Vec<Judged>,
    judged_summary: String,
    judged_pager: Pager,
}

enum Obstacle {
    NoVectors,
    NeedsFetch(FetchRequest),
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

/// An object in a column.
struct Entry {
    card: Card,
    label: Label,
    rank: Option<usize>,
    score: Option<f64>,
    why: Option<String>,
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
    link: &'a QueryLink,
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
    let context = Context { site, link: &link, labels, by_label };

    let splits = site.judgments.of_query(&link.id).into_iter().map(|(name, _)| name);
    let in_split = |split: &str| QueryLink { split: Some(split.into()), judged_from: None, ..link.clone() }.href();
    let mut choices = vec![Choice::new("Split", splits, split, in_split)];
    let searched = site.runs.is_empty().then(|| search(site, &link, &mut choices)).transpose()?;
    let mut rankings: Vec<_> =
        site.runs.iter().map(|run| (shown_id(&run.name), run.results.ranking_or_empty(&link.id))).collect();
    if let Some(Ok(run)) = &searched {
        rankings.push(("Exact search".into(), run.ranking_or_empty("0")));
    }

    let depth = rankings.iter().map(|(_, ranking)| ranking.scores.len()).max().unwrap_or(0);
    let results_from = |from| QueryLink { from: Some(from), ..link.clone() }.href() + "#results";
    let results_pager = Pager::new(link.from, PAGE_SIZE, depth, results_from);
    let judged_from = |from| QueryLink { judged_from: Some(from), ..link.clone() }.href() + "#judged";
    let judged_pager = Pager::new(link.judged_from, PAGE_SIZE, labels.len(), judged_from);
    let columns = rankings.iter().map(|(name, ranking)| context.column(name, *ranking, &results_pager));
    let relevant = labels.values().filter(|&&label| is_relevant(label)).count();
    let page = Query {
        id: shown_id(&link.id),
        warning: site.collection.source_warning.clone(),
        content,
        choices,
        columns: columns.collect::<Result<_>>()?,
        results_pager,
        judged: context.judged(&rankings, &judged_pager)?,
        judged_summary: format!("{} in {}, {relevant} relevant", count_of(labels.len(), "object"), shown_id(split)),
        judged_pager,
        obstacle: searched.and_then(Result::err),
    };
    Page::new(format!("Query {}", page.id), Section::List(Side::Queries), &page)
}

fn is_mentioned(site: &Site, query_id: &str) -> bool {
    site.runs.iter().any(|run| run.has(query_id)) || !site.judgments.of_query(query_id).is_empty()
}

/// Searches, if that is possible, and then offers the other metrics.
fn search(site: &Site, link: &QueryLink, choices: &mut Vec<Choice>) -> Result<Result<Run, Obstacle>> {
    let collection = &site.collection;
    let has_vectors = collection.vectors(Side::Queries, &link.id)?.is_some();
    let Some(embedded) = collection.embedded().filter(|_| has_vectors) else {
        return Ok(Err(Obstacle::NoVectors));
    };
    if let Some(fetch) = collection.fetch_to_scan(embedded) {
        return Ok(Err(Obstacle::NeedsFetch(FetchRequest::new(fetch, link))));
    }
    let metric = metric_of(link.metric.as_deref())?;
    choices.push(metric_choice(metric, |name| QueryLink { metric: Some(name.into()), ..link.clone() }.href()));
    site.search(embedded, &link.id, metric).map(Ok)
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

    fn entry(&self, object_id: &str, rank: Option<usize>, score: Option<f64>) -> Result<Entry> {
        let QueryLink { id, split, metric, .. } = self.link.clone();
        let why = WhyLink { query: id, object: object_id.into(), split, metric };
        let card = Card::of(&self.site.collection, Side::Objects, object_id)?;
        let can_explain = self.site.collection.embedded().is_some() && card.href.is_some();
        Ok(Entry {
            card,
            label: Label(self.labels.get(object_id).copied()),
            rank,
            score,
            why: can_explain.then(|| why.href()),
        })
    }

    fn column(&self, name: &str, ranking: Ranking<'_>, pager: &Pager) -> Result<Column> {
        let mut results = Vec::new();
        for (position, (score, id)) in ranking.results().enumerate().take(pager.shown.end).skip(pager.shown.start) {
            results.push(self.entry(id, Some(position + 1), Some(score))?);
        }
        let ranks = ranks_of(ranking);
        let is_missed =
            |&&(id, label): &&_| is_relevant(label) && ranks.get(id).is_none_or(|&rank| rank > pager.shown.end);
        let missed: Vec<_> = self.by_label.iter().filter(is_missed).collect();
        let shown_missed = missed.iter().take(MOST_MISSED).map(|(id, _)| self.entry(id, ranks.get(id).copied(), None));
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

    fn judged(&self, rankings: &[(String, Ranking<'_>)], pager: &Pager) -> Result<Vec<Judged>> {
        let ranks: Vec<_> = rankings.iter().map(|(_, ranking)| ranks_of(*ranking)).collect();
        let row = |&(id, _): &(&str, i16)| {
            let ranks = ranks.iter().map(|of_run| of_run.get(id).copied()).collect();
            Ok(Judged { entry: self.entry(id, None, None)?, ranks })
        };
        self.by_label[pager.shown.clone()].iter().map(row).collect()
    }
}
