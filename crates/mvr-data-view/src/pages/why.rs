//! Why a result matched: each query word's best match, its share of the score, and its place in the object.

use askama::Template;
use mvr_data::{DataReader, Notice, Result, TableRole};
use mvr_data_search::{Metric, Ranking, explain_vectors};

use super::matches::Matches;
use super::page::{metric_choice, require_embedded, require_lookups};
use super::places::Places;
use super::results::request_of;
use super::{Failure, Page, Section};
use crate::links::{Link, Side, Subject, WhyLink};
use crate::site::{QueryVectors, Run, RunScoring, ScoreCheck, Site, is_relevant};
use crate::widgets::{Card, Choice, Label, Words, decimal, shown_id, value_in_file};

#[derive(Template)]
#[template(path = "why.html")]
struct Why<'a> {
    link: &'a WhyLink,
    /// The query's card, unless this is about a question.
    query: Option<Card>,
    /// The address of the results.
    back: String,
    metric: &'static str,
    choices: [Choice; 2],
    warnings: Vec<String>,
    /// The object, and the one beside it.
    explanations: Vec<Explanation>,
}

struct Explanation {
    object: Card,
    /// `None` for a question, which nobody has judged.
    label: Option<Label>,
    /// Each run's name, and what it says of the object.
    in_runs: Vec<(String, String)>,
    /// The matches and their places, or else why there are none.
    body: Result<(Matches, Places), &'static str>,
}

/// What the parts of the page are made from.
struct Context<'a> {
    site: &'a Site,
    embedded: &'a DataReader,
    link: &'a WhyLink,
    /// The query's ID, unless this is about a question.
    query_id: Option<&'a str>,
    /// `None` if the package lacks the query.
    query: Option<&'a QueryVectors>,
    /// The run whose result is explained, and its ranking for the query.
    run: Option<(&'a Run, Ranking<'a>)>,
}

pub(crate) fn why(site: &Site, mut link: WhyLink) -> Result<Page, Failure> {
    let embedded = require_embedded(site)?;
    for package in &site.collection.packages {
        require_lookups(site, package, &link)?;
    }
    // A pasted ID may have spaces around it, but so may a real one.
    if let Some(typed) = &mut link.beside
        && !site.collection.lists(Side::Objects, typed)?
    {
        *typed = typed.trim().into();
    }
    let results = link.results();
    let query = site.vectors_of(embedded, &results.subject)?;
    let query_id = if let Subject::Query(id) = &results.subject { Some(id.as_str()) } else { None };
    let mut runs = site.runs.all.iter().filter(|run| link.run.as_ref().is_none_or(|name| *name == run.name));
    let run = runs.find_map(|run| Some((run, run.results.ranking(query_id?)?)));
    let context = Context { site, embedded, link: &link, query_id, query: query.as_deref(), run };

    let mut warnings = Vec::from_iter(site.collection.source_warning.clone());
    warnings.extend(query.iter().flat_map(|query| query.warnings()).map(Notice::to_string));
    let metric = context.choose_metric(&mut warnings)?;
    let objects = [Some(&link.object), link.beside.as_ref().filter(|id| !id.is_empty())].into_iter().flatten();
    let query_card = query_id.map(|id| Card::of(&site.collection, Side::Queries, id)).transpose()?;
    let with_metric = |name: &str| WhyLink { metric: Some(name.into()), ..link.clone() }.href();
    let page = Why {
        link: &link,
        query: query_card.map(|card| card.leading_to(results.address())),
        back: results.address(),
        metric: metric.map_or("", Into::into),
        choices: [context.choice_of_second_object(), metric_choice(metric, with_metric)],
        warnings,
        explanations: objects.map(|id| context.explain(id, metric)).collect::<Result<_>>()?,
    };
    let title = format!("Why {} matched {}", shown_id(&link.object), query_id.map_or("your question".into(), shown_id));
    let page = Page::new(title, query_id.map(|_| Section::List(Side::Queries)), &page)?;
    Ok(Page { question: link.question.unwrap_or_default(), ..page })
}

impl Why<'_> {
    /// The parameters that the form for a second object must keep.
    fn kept_parameters(&self) -> Vec<(String, String)> {
        let parameters = serde_urlencoded::to_string(WhyLink { beside: None, ..self.link.clone() });
        serde_urlencoded::from_str(&parameters.unwrap_or_default()).unwrap_or_default()
    }
}

impl Context<'_> {
    /// The metric that was picked by hand, or else the run's, or else the search's. Warns if the run has other scores.
    fn choose_metric(&self, warnings: &mut Vec<String>) -> Result<Option<Metric>> {
        let picked = self.link.metric.as_deref().map(str::parse).transpose()?;
        let of_search = self.site.metric(self.embedded, self.link.searched.as_deref());
        let usual = of_search.as_ref().ok().copied();
        let mut metric = picked.or(usual);
        if let (Some((run, ranking)), Some(query)) = (self.run, self.query) {
            let scoring = RunScoring::of(&run.results, ranking, self.embedded, query.with_tokens()?.0, usual)?;
            metric = picked.or(scoring.metric).or(usual);
            warnings.extend(describe_difference(&shown_id(&run.name), scoring, metric));
        }
        warnings.extend(of_search.err().filter(|_| metric.is_none()).map(|refusal| refusal.to_string()));
        Ok(metric)
    }

    fn explain(&self, object_id: &str, metric: Option<Metric>) -> Result<Explanation> {
        let labels_of = |id| self.site.judgments.labels(id, self.link.split.as_deref());
        let label_for = |id| Label(labels_of(id).and_then(|(_, labels)| labels.get(object_id).copied()));
        let mut in_runs = Vec::new();
        for (run, query_id) in self.site.runs.all.iter().filter_map(|run| Some((run, self.query_id?))) {
            let mut results = run.results.ranking_or_empty(query_id).results().zip(1..);
            let place = results.find(|((_, id), _)| *id == object_id).map(|((score, _), rank): (_, usize)| {
                value_in_file(run.results.values, score)
                    .map_or(format!("rank {rank}"), |value| format!("rank {rank}, {value}"))
            });
            in_runs.push((shown_id(&run.name), place.unwrap_or("not retrieved".into())));
        }
        let body = match (self.query, self.site.collection.vectors(Side::Objects, object_id)?, metric) {
            (None, ..) => Err("The Embedded package has no vectors for this query. It may hold only a sample."),
            (_, None, _) => Err(
                "The Embedded package has no vectors for this object. Check its ID; or the package may be a sample.",
            ),
            (.., None) => Err("Choose a metric to see the matches."),
            (Some(query), Some(object), Some(metric)) => Ok(self.matches(query, object_id, object.rows(), metric)?),
        };
        let object = Card::of(&self.site.collection, Side::Objects, object_id)?;
        Ok(Explanation { object, label: self.query_id.map(label_for), in_runs, body })
    }

    fn matches(
        &self,
        query: &QueryVectors,
        object_id: &str,
        vectors: usize,
        metric: Metric,
    ) -> Result<(Matches, Places)> {
        let (query, query_tokens) = query.with_tokens()?;
        let found = explain_vectors(self.embedded, query, query_tokens, object_id, Some(metric))?;
        let tokens = self.embedded.tokens(TableRole::base(), object_id)?.unwrap_or_default();
        let words = Words::of(&tokens, vectors);
        let anchor = if object_id == self.link.object { "at" } else { "beside" };
        let matches = Matches::new(&found, &Words::of(query_tokens, query.rows()), &words, anchor);
        let places = Places::of(&self.site.collection, object_id, &tokens, &words, &matches)?;
        Ok((matches, places))
    }

    /// Offers the best result, the next result and a relevant object. No search is made for that.
    fn choice_of_second_object(&self) -> Choice {
        let results = self.link.results();
        let metric = self.site.metric(self.embedded, results.metric.as_deref()).ok();
        let searched = metric.and_then(|metric| self.site.searches.recent(&request_of(&results, metric)));
        let ranking = self.run.map(|(_, ranking)| ranking).or(searched.as_ref().map(|searched| searched.ranking()));
        let ids = || ranking.into_iter().flat_map(Ranking::ids);
        let labels = self.query_id.and_then(|id| self.site.judgments.labels(id, self.link.split.as_deref()));
        let mut judged = labels.into_iter().flat_map(|(_, labels)| labels.iter());
        let own = self.link.object.as_str();
        let offers = [
            ("Nothing", Some("")),
            ("The best result", ids().next().filter(|id| *id != own)),
            ("The next result", ids().skip_while(|id| *id != own).nth(1)),
            ("A relevant object", judged.find(|&(id, label)| is_relevant(label) && id != own).map(|(id, _)| id)),
        ];
        let offers: Vec<_> = offers.into_iter().filter_map(|(name, id)| Some((name, id?))).collect();
        let current = offers.iter().find(|(_, id)| *id == self.link.beside.as_deref().unwrap_or_default());
        Choice::new("Beside", offers.iter().map(|(name, _)| *name), current.map_or("", |(name, _)| name), |wanted| {
            let beside =
                offers.iter().find(|(name, id)| *name == wanted && !id.is_empty()).map(|(_, id)| id.to_string());
            WhyLink { beside, ..self.link.clone() }.href()
        })
    }
}

/// Says so if the page does not explain the run's own scores.
fn describe_difference(run: &str, scoring: RunScoring, shown: Option<Metric>) -> Option<String> {
    match (scoring.check, scoring.metric) {
        (ScoreCheck::NotReproduced, _) => Some(format!(
            "The scores of {run} do not come from these vectors. It may have searched a quantised copy, or used \
             another model or method. This page explains the score that this package gives. For a copy's own matches, \
             give the viewer that copy."
        )),
        (_, Some(metric)) if Some(metric) != shown => Some(format!("{run} is scored by {}.", <&str>::from(metric))),
        (ScoreCheck::Impossible, _) => Some(format!(
            "{run} has no scores that could be checked, so it may come from other vectors or another metric. This \
             page explains the score that this package gives."
        )),
        (ScoreCheck::Reproduced, _) => None,
    }
}
