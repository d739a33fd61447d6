//! Rows of links: to the other pages of a list, and to the other choices for a page.

use std::ops::Range;

use askama::Template;

use super::{shown_id, thousands};

/// Links to the earlier and later pages of a list.
#[derive(Template)]
#[template(path = "widgets/pager.html")]
pub(crate) struct Pager {
    /// The positions on this page.
    pub(crate) shown: Range<usize>,
    summary: String,
    /// Each link's text, and its address if it leads anywhere.
    links: Vec<(&'static str, Option<String>)>,
}

impl askama::filters::HtmlSafe for Pager {}

impl Pager {
    /// Makes the links. `href` gives the address of the page that starts at a position. If `from` is past the end, the
    /// last page is shown.
    pub(crate) fn new(from: Option<usize>, size: usize, total: usize, href: impl Fn(usize) -> String) -> Self {
        let last_start = total.saturating_sub(1) / size * size;
        let start = from.map_or(0, |from| if from < total { from } else { last_start });
        let end = total.min(start + size);
        let mut links = vec![
            ("First", (start > 0).then(|| href(0))),
            ("Previous", (start > 0).then(|| href(start.saturating_sub(size)))),
            ("Next", (end < total).then(|| href(end))),
            ("Last", (end < total).then(|| href(last_start))),
        ];
        if start == 0 && end == total {
            links.clear();
        }
        let summary = format!("{} to {} of {}", thousands(start + 1), thousands(end), thousands(total));
        Self { shown: start..end, summary, links }
    }

    /// As [`Self::new`], for a list of which only the first `known` entries have been counted.
    pub(crate) fn open_ended(from: Option<usize>, size: usize, known: usize, href: impl Fn(usize) -> String) -> Self {
        let mut pager = Self::new(from, size, known, &href);
        pager.summary = pager.summary.replace(" of ", " of at least ");
        if let Some((_, last)) = pager.links.last_mut() {
            *last = Some(href(usize::MAX));
        }
        pager
    }
}

/// A row of links, of which one leads to the current page.
#[derive(Template)]
#[template(path = "widgets/choice.html")]
pub(crate) struct Choice {
    title: &'static str,
    options: Vec<ChoiceOption>,
}

impl askama::filters::HtmlSafe for Choice {}

struct ChoiceOption {
    name: String,
    href: String,
    is_current: bool,
}

impl Choice {
    /// `href` gives the address at which a name is chosen. A choice of one is not shown.
    pub(crate) fn new<'a>(
        title: &'static str,
        names: impl IntoIterator<Item = &'a str>,
        current: &str,
        href: impl Fn(&str) -> String,
    ) -> Self {
        let option = |name| ChoiceOption { name: shown_id(name), href: href(name), is_current: name == current };
        Self { title, options: names.into_iter().map(option).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(from: Option<usize>, total: usize) -> (Range<usize>, Vec<String>) {
        let pager = Pager::new(from, 10, total, |start| start.to_string());
        (pager.shown, pager.links.into_iter().filter_map(|(_, href)| href).collect())
    }

    #[test]
    fn pages_cover_the_list_and_no_more() {
        assert_eq!(targets(None, 0), (0..0, vec![]));
        assert_eq!(targets(None, 10), (0..10, vec![]));
        assert_eq!(targets(Some(10), 35), (10..20, ["0", "0", "20", "30"].map(String::from).into()));
        assert_eq!(targets(Some(usize::MAX), 30), (20..30, ["0", "10"].map(String::from).into()));
    }
}
