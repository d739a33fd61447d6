//! Why a result matched: each query vector's best match, its share of the score, and its place in the object.

use std::collections::BTreeMap;

use askama::Template;
use mvr_data::{Error, TableRole, Tokens};
use mvr_data_search::{Match, explain};

use super::page::{metric_choice, metric_of, require_lookups};
use super::places::Places;
use super::{Failure, Page, Section};
use crate::links::{Link, QueryLink, Side, WhyLink};
use crate::site::Site;
use crate::widgets::{Card, Choice, Label, Mark, shown_id};

#[derive(Template)]
#[template(path = "why.html")]
struct Why<'a> {
    query: Card,
    object: Card,
    label: Label,
    score: f64,
    /// Each run's name, with its rank and score for the object if it has it.
    in_runs: Vec<(String, Option<(usize, f64)>)>,
    metrics: Choice,
    warning: Option<&'a str>,
    rows: Vec<Row<'a>>,
    places: Places,
}

struct Row<'a> {
    found: &'a Match,
    query_token: String,
    object_token: String,
    /// The match's share of the score, in percent, or `None` if the score is 0.
    share: Option<f64>,
    /// The length of the match's bar: its absolute similarity, in percent of the largest.
    bar: f64,
}

pub(crate) fn why(site: &Site, link: WhyLink) -> Result<Page, Failure> {
    let collection = &site.collection;
    let Some(embedded) = collection.embedded() else {
        return Err(Error::invalid("matches need vectors, so give the view an Embedded package too").into());
    };
    for package in &collection.packages {
        require_lookups(site, package, &link)?;
    }
    let metric = metric_of(link.metric.as_deref())?;
    let matches = explain(embedded, &link.query, &link.object, Some(metric))?;
    let query_tokens = embedded.tokens(TableRole::query(), &link.query)?.unwrap_or_default();
    let object_tokens = embedded.tokens(TableRole::base(), &link.object)?.unwrap_or_default();

    let labels = site.judgments.labels(&link.query, link.split.as_deref());
    let mut in_runs = Vec::new();
    for run in &site.runs {
        let results = run.results.ranking_or_empty(&link.query).results();
        let place = results.zip(1..).find(|((_, id), _)| *id == link.object).map(|((score, _), rank)| (rank, score));
        in_runs.push((shown_id(&run.name), place));
    }
    let back = QueryLink { split: link.split.clone(), metric: link.metric.clone(), ..QueryLink::to(&link.query) };
    let page = Why {
        query: Card::of(collection, Side::Queries, &link.query)?.leading_to(back.href()),
        object: Card::of(collection, Side::Objects, &link.object)?,
        label: Label(labels.and_then(|(_, labels)| labels.get(&link.object).copied())),
        score: score_of(&matches),
        in_runs,
        metrics: metric_choice(metric, |name| WhyLink { metric: Some(name.into()), ..link.clone() }.href()),
        warning: collection.source_warning.as_deref(),
        rows: rows(&matches, &query_tokens, &object_tokens),
        places: Places::of(collection, &link.object, &object_tokens, marks(&matches, &query_tokens))?,
    };
    let title = format!("Why {} matched {}", shown_id(&link.object), shown_id(&link.query));
    Page::new(title, Section::List(Side::Queries), &page)
}

fn score_of(matches: &[Match]) -> f64 {
    matches.iter().map(|found| found.similarity).sum()
}

/// A vector's token, or else its number in the vocabulary, as far as either is stored.
fn token_name(tokens: &Tokens, vector: usize) -> Option<String> {
    let spelled = tokens.tokens.as_ref().map(|spelled| shown_id(&spelled[vector]));
    spelled.or_else(|| tokens.token_ids.as_ref().map(|ids| format!("token {}", ids[vector])))
}

fn rows<'a>(matches: &'a [Match], query_tokens: &Tokens, object_tokens: &Tokens) -> Vec<Row<'a>> {
    let score = score_of(matches);
    let largest = matches.iter().map(|found| found.similarity.abs()).fold(f64::MIN_POSITIVE, f64::max);
    let row = |found: &'a Match| Row {
        found,
        query_token: token_name(query_tokens, found.query_vector).unwrap_or_default(),
        object_token: token_name(object_tokens, found.object_vector).unwrap_or_default(),
        share: (score != 0.0).then(|| 100.0 * found.similarity / score),
        bar: 100.0 * found.similarity.abs() / largest,
    };
    matches.iter().map(row).collect()
}

/// A mark for each of the object's vectors that is a best match, in the object's order.
fn marks(matches: &[Match], query_tokens: &Tokens) -> Vec<Mark> {
    // Words go before padding such as [MASK], which says less about a match.
    let is_padding =
        |found: &Match| query_tokens.spans.as_ref().is_some_and(|spans| spans[found.query_vector] == [0, 0]);
    let mut in_order: Vec<_> = matches.iter().collect();
    in_order.sort_by(|left, right| right.similarity.total_cmp(&left.similarity));
    in_order.sort_by_key(|found| is_padding(found));
    let mut marks = BTreeMap::new();
    for found in in_order {
        let vector = found.object_vector;
        let mark = marks.entry(vector).or_insert(Mark { vector, matched_by: Vec::new(), weight: 0.0 });
        let name = token_name(query_tokens, found.query_vector);
        mark.matched_by.push(name.unwrap_or_else(|| format!("#{}", found.query_vector)));
        mark.weight += found.similarity.abs();
    }
    let heaviest = marks.values().map(|mark| mark.weight).fold(f64::MIN_POSITIVE, f64::max);
    marks.into_values().map(|mark| Mark { weight: mark.weight / heaviest, ..mark }).collect()
}
