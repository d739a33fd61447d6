//! What the pages of a query and of a question share: the viewer's own search, and one result in a list.

use std::sync::Arc;

use askama::Template;
use mvr_data::{DataReader, Notice, Result};
use mvr_data_search::Metric;

use super::page::{FetchRequest, metric_choice};
use crate::links::{Link, ResultsLink, Side, WhyLink};
use crate::site::{SearchRequest, Searched, Site};
use crate::widgets::{Card, Choice, Label};

/// A search that the viewer has made, or the reason why it has not. The template has what is said above the results.
#[derive(Template)]
#[template(path = "widgets/search.html")]
pub(super) struct OwnSearch {
    /// The other metrics, if a search is possible.
    pub(super) metrics: Option<Choice>,
    outcome: Outcome,
    warnings: Vec<Notice>,
    /// The address of the same search, made exactly.
    exactly: String,
}

impl askama::filters::HtmlSafe for OwnSearch {}

enum Outcome {
    Found(Arc<Searched>),
    NoVectors,
    /// What `search` says to such a package.
    NoMetric(String),
    NeedsFetch(FetchRequest),
}

impl OwnSearch {
    pub(super) fn of(site: &Site, link: &ResultsLink) -> Result<Self> {
        let exactly = ResultsLink { exact: Some(true), ..link.clone() }.address();
        let mut search = Self { metrics: None, outcome: Outcome::NoVectors, warnings: Vec::new(), exactly };
        if let Some(embedded) = site.collection.embedded() {
            search.outcome = search.run(site, embedded, link)?;
        }
        Ok(search)
    }

    fn run(&mut self, site: &Site, embedded: &DataReader, link: &ResultsLink) -> Result<Outcome> {
        let Some(query) = site.vectors_of(embedded, &link.subject)? else { return Ok(Outcome::NoVectors) };
        if let Some(fetch) = site.collection.fetch_to_scan(embedded) {
            return Ok(Outcome::NeedsFetch(FetchRequest::new(fetch, &link.address())));
        }
        let metric = site.metric(embedded, link.metric.as_deref());
        let with_metric = |name: &str| ResultsLink { metric: Some(name.into()), ..link.clone() }.address();
        self.metrics = Some(metric_choice(metric.as_ref().ok().copied(), with_metric));
        let metric = match metric {
            Ok(metric) => metric,
            Err(refusal) => return Ok(Outcome::NoMetric(refusal.to_string())),
        };
        let searched = site.searches.search(embedded, query.with_tokens()?.0, request_of(link, metric))?;
        let all = query.warnings().iter().chain(&searched.0.warnings);
        self.warnings = all.filter(|warning| !site.warnings.contains(warning)).cloned().collect();
        Ok(Outcome::Found(searched))
    }

    pub(super) fn searched(&self) -> Option<&Searched> {
        if let Outcome::Found(searched) = &self.outcome { Some(searched) } else { None }
    }

    pub(super) fn name(&self) -> &'static str {
        if self.searched().is_some_and(|searched| searched.0.recall.is_some()) {
            "Approximate search"
        } else {
            "Exact search"
        }
    }
}

pub(super) fn request_of(link: &ResultsLink, metric: Metric) -> SearchRequest {
    SearchRequest { subject: link.subject.clone(), metric, must_be_exact: link.exact == Some(true) }
}

/// An object in a ranking, or one that the ranking has missed.
#[derive(Template)]
#[template(path = "widgets/result.html")]
pub(super) struct Entry {
    pub(super) card: Card,
    /// `None` for a question, which nobody has judged.
    pub(super) label: Option<Label>,
    pub(super) rank: Option<usize>,
    /// The score, or what else the run gives.
    pub(super) value: Option<String>,
    pub(super) why: Option<String>,
}

impl askama::filters::HtmlSafe for Entry {}

impl Entry {
    /// The object that `why` explains, without a label, rank or value.
    pub(super) fn of(site: &Site, why: &WhyLink) -> Result<Self> {
        let card = Card::of(&site.collection, Side::Objects, &why.object)?;
        let can_explain = site.collection.embedded().is_some() && card.href.is_some();
        Ok(Self { card, label: None, rank: None, value: None, why: can_explain.then(|| why.href()) })
    }
}
