//! The pages. Each is a function from its link to its HTML.

mod list;
mod object;
mod overview;
mod query;
mod runs;
pub(crate) mod states;
#[cfg(test)]
mod tests;
mod why;

use askama::Template;
use axum::http::StatusCode;
pub(crate) use list::list;
use mvr_data::error::catch_bugs;
use mvr_data::{DataReader, Error, Result};
use mvr_data_search::Metric;
pub(crate) use object::object;
pub(crate) use overview::overview;
pub(crate) use query::query;
pub(crate) use runs::runs;
use states::FetchRequest;
pub(crate) use why::why;

use crate::links::{Link, ListLink, OverviewLink, RunsLink, Side};
use crate::parts::{Choice, shown_id};
use crate::site::Site;

/// The entries of the menu.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Overview,
    List(Side),
    Runs,
}

#[derive(Debug, Clone)]
pub(crate) struct Page {
    pub(crate) status: StatusCode,
    title: String,
    section: Option<Section>,
    /// HTML that a template made.
    body: String,
}

/// Why a page cannot be shown.
#[derive(Debug)]
pub(crate) enum Failure {
    Error(Error),
    NeedsFetch(FetchRequest),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    page: &'a Page,
    data_name: String,
    /// Each entry's text and address, and whether the page belongs to it.
    menu: Vec<(&'static str, String, bool)>,
    reloads_itself: bool,
}

impl Page {
    fn new(title: impl Into<String>, section: Section, body: &impl Template) -> Result<Self, Failure> {
        let body = body.render().map_err(Error::external)?;
        Ok(Self { status: StatusCode::OK, title: title.into(), section: Some(section), body })
    }

    pub(crate) fn in_layout(&self, site: &Site) -> askama::Result<String> {
        let menu = [
            ("Overview", OverviewLink::default().href(), Section::Overview),
            ("Objects", ListLink::to(Side::Objects).href(), Section::List(Side::Objects)),
            ("Queries", ListLink::to(Side::Queries).href(), Section::List(Side::Queries)),
            ("Runs", RunsLink::default().href(), Section::Runs),
        ];
        let layout = Layout {
            page: self,
            data_name: shown_id(site.collection.name()),
            menu: menu.into_iter().map(|(text, href, section)| (text, href, self.section == Some(section))).collect(),
            reloads_itself: self.status == StatusCode::ACCEPTED,
        };
        layout.render()
    }
}

/// The page that `make` gives, or else one that says why there is none.
pub(crate) fn catch_failure(make: impl FnOnce() -> Result<Page, Failure>) -> Page {
    catch_bugs(|| Ok(make())).map_err(Failure::from).flatten().unwrap_or_else(states::failed)
}

/// Asks first if finding one of the package's objects would download them all.
fn require_lookups(site: &Site, package: &DataReader, link: &impl Link) -> Result<(), Failure> {
    match site.collection.fetch_to_look_up(package)? {
        Some(fetch) => Err(Failure::NeedsFetch(FetchRequest::new(fetch, link))),
        None => Ok(()),
    }
}

/// The metric that a link names, or else the dot product. A page that uses it shows it in a [`metric_choice`].
fn metric_of(name: Option<&str>) -> Result<Metric> {
    name.map_or(Ok(Metric::Dot), str::parse)
}

fn metric_choice(current: Metric, href: impl Fn(&str) -> String) -> Choice {
    Choice::new("Metric", [Metric::Dot, Metric::Cosine, Metric::L2].map(<&str>::from), current.into(), href)
}
