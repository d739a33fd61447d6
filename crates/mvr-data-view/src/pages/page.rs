//! What every page has in common: its layout, its menu and the ways in which it can fail.

use askama::Template;
use axum::http::StatusCode;
use mvr_data::{DataReader, Error, Result};
use mvr_data_search::Metric;

use crate::links::{Detour, Link, ListLink, OverviewLink, RunsLink, Side};
use crate::site::{Fetch, Site};
use crate::widgets::{Choice, shown_id};

/// The entries of the menu.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Overview,
    List(Side),
    Runs,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Page {
    pub(crate) status: StatusCode,
    pub(super) title: String,
    pub(super) section: Option<Section>,
    /// HTML that a template made.
    pub(super) body: String,
    /// What the box for questions holds.
    pub(super) question: String,
    /// The address that a page which only stands in for another goes on to.
    pub(super) refresh: Option<String>,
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
    takes_questions: bool,
}

impl Page {
    pub(super) fn new(
        title: impl Into<String>,
        section: impl Into<Option<Section>>,
        body: &impl Template,
    ) -> Result<Self, Failure> {
        let body = body.render().map_err(Error::external)?;
        Ok(Self { title: title.into(), section: section.into(), body, ..Self::default() })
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
            takes_questions: site.collection.embedded().is_some(),
        };
        layout.render()
    }
}

/// Fails with a request for the user's agreement, if finding one of the package's objects would download them all.
pub(super) fn require_lookups(site: &Site, package: &DataReader, link: &impl Link) -> Result<(), Failure> {
    match site.collection.fetch_to_look_up(package)? {
        Some(fetch) => Err(Failure::NeedsFetch(FetchRequest::new(fetch, &link.address()))),
        None => Ok(()),
    }
}

/// The package that has the vectors, for a page that cannot do without.
pub(super) fn require_embedded(site: &Site) -> Result<&DataReader> {
    let absent = || Error::invalid("this page needs vectors, so give the viewer an Embedded package too");
    site.collection.embedded().ok_or_else(absent)
}

pub(super) fn metric_choice(current: Option<Metric>, href: impl Fn(&str) -> String) -> Choice {
    let names = [Metric::Dot, Metric::Cosine, Metric::L2].map(<&str>::from);
    Choice::new("Metric", names, current.map_or("", Into::into), href)
}

/// Asks the user to agree to a download.
#[derive(Debug, Template)]
#[template(path = "widgets/fetch.html")]
pub(crate) struct FetchRequest {
    fetch: Fetch,
    href: String,
}

impl askama::filters::HtmlSafe for FetchRequest {}

impl FetchRequest {
    /// `address` is that of the page that needs the download.
    pub(super) fn new(fetch: Fetch, address: &str) -> Self {
        Self { fetch, href: Detour::AgreeToFetch.to(address) }
    }
}
