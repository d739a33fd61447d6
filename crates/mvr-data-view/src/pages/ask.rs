//! A question that the user has typed, and its results.

use askama::Template;
use mvr_data::text::shortened;

use super::page::require_embedded;
use super::results::{Entry, OwnSearch};
use super::{Failure, Page};
use crate::links::{AskLink, Link, ResultsLink, Subject};
use crate::site::Site;
use crate::widgets::{Pager, decimal};

const PAGE_SIZE: usize = 10;
const TITLE_CHARS: usize = 60;

#[derive(Template)]
#[template(path = "ask.html")]
struct Ask<'a> {
    question: &'a str,
    warning: Option<&'a str>,
    search: OwnSearch,
    results: Vec<Entry>,
    pager: Pager,
}

pub(crate) fn ask(site: &Site, link: AskLink) -> Result<Page, Failure> {
    require_embedded(site)?;
    let AskLink { question, metric, exact, from } = link.clone();
    let of_results = ResultsLink { subject: Subject::Question(question.clone()), split: None, metric, exact };
    let search = OwnSearch::of(site, &of_results)?;
    let found = Vec::from_iter(search.searched().iter().flat_map(|searched| searched.ranking().results()));
    let pager = Pager::new(from, PAGE_SIZE, found.len(), |from| AskLink { from: Some(from), ..link.clone() }.href());
    let mut results = Vec::new();
    for position in pager.shown.clone() {
        let (score, id) = found[position];
        let entry = Entry::of(site, &of_results.why(id))?;
        results.push(Entry { rank: Some(position + 1), value: Some(decimal(score)), ..entry });
    }
    let warning = site.collection.source_warning.as_deref();
    let page = Page::new(
        shortened(&question, TITLE_CHARS),
        None,
        &Ask { question: &question, warning, search, results, pager },
    )?;
    Ok(Page { question, ..page })
}
