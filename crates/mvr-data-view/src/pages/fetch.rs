//! Asks the user before a large download.

use askama::Template;

use crate::links::Link;
use crate::site::Fetch;

/// Asks the user to agree to a download.
#[derive(Debug, Template)]
#[template(path = "widgets/fetch.html")]
pub(crate) struct FetchRequest {
    fetch: Fetch,
    href: String,
}

impl askama::filters::HtmlSafe for FetchRequest {}

impl FetchRequest {
    /// `link` leads to the page that needs the download.
    pub(super) fn new(fetch: Fetch, link: &impl Link) -> Self {
        Self { fetch, href: link.href_agreeing_to_fetch() }
    }
}
