//! Objects or queries in pages, found by ID or by words.

use askama::Template;
use mvr_data::Result;
use mvr_data::format::rows::object_ids;

use super::page::{FetchRequest, require_lookups};
use super::{Failure, Page, Section};
use crate::links::{Link, ListLink, Side};
use crate::site::{Site, find_words, is_relevant};
use crate::widgets::{Card, Pager, count_of};

const PAGE_SIZE: usize = 24;

#[derive(Template)]
#[template(path = "list.html")]
struct List<'a> {
    title: &'static str,
    side: Side,
    words: &'a str,
    /// Each object's card and, for a query, a summary of its judgments.
    entries: Vec<(Card, String)>,
    listing: Listing,
}

enum Listing {
    All(Pager),
    /// An object has the ID. The string is the address that searches for the ID as words.
    ById(String),
    /// `next` is the address of the next matches.
    ByWords {
        next: Option<String>,
        is_first_page: bool,
    },
}

pub(crate) fn list(site: &Site, link: ListLink) -> Result<Page, Failure> {
    let side = link.of;
    if side == Side::Objects {
        require_lookups(site, site.collection.main(), &link)?;
    }
    let words = link.find.as_deref().unwrap_or_default();
    let (ids, listing) = if words.trim().is_empty() { all_in_order(site, &link)? } else { found(site, &link, words)? };
    let mut entries = Vec::new();
    for id in &ids {
        let judged = if side == Side::Queries { describe_judgments(site, id) } else { String::new() };
        entries.push((Card::of(&site.collection, side, id)?, judged));
    }
    let title = if side == Side::Objects { "Objects" } else { "Queries" };
    Page::new(title, Section::List(side), &List { title, side, words, entries, listing })
}

fn href_from(link: &ListLink, row: usize) -> String {
    ListLink { from: Some(row), ..link.clone() }.href()
}

fn all_in_order(site: &Site, link: &ListLink) -> Result<(Vec<String>, Listing)> {
    let package = site.collection.main();
    let role = link.of.role();
    let pager = Pager::new(link.from, PAGE_SIZE, package.row_count(role)?, |row| href_from(link, row));
    let mut ids = Vec::new();
    for row in pager.shown.clone() {
        let (batch, position) = package.batch_at(role, row)?;
        ids.push(object_ids(&batch).value(position).to_owned());
    }
    Ok((ids, Listing::All(pager)))
}

fn found(site: &Site, link: &ListLink, words: &str) -> Result<(Vec<String>, Listing), Failure> {
    let collection = &site.collection;
    if link.from.is_none() {
        for id in [words, words.trim()] {
            if collection.lists(link.of, id)? {
                return Ok((vec![id.into()], Listing::ById(href_from(link, 0))));
            }
        }
    }
    if let Some(fetch) = collection.fetch_to_scan(collection.main()).filter(|_| link.of == Side::Objects) {
        return Err(Failure::NeedsFetch(FetchRequest::new(fetch, link)));
    }
    let first_row = link.from.unwrap_or(0);
    let found = find_words(collection.main(), link.of, words, first_row, PAGE_SIZE)?;
    let next = found.next_row.map(|row| href_from(link, row));
    Ok((found.ids, Listing::ByWords { next, is_first_page: first_row == 0 }))
}

fn describe_judgments(site: &Site, query_id: &str) -> String {
    let mut splits = Vec::new();
    for (split, labels) in site.judgments.of_query(query_id) {
        let relevant = labels.values().filter(|&&label| is_relevant(label)).count();
        splits.push(format!("{} in {split}", count_of(relevant, "relevant object")));
    }
    if splits.is_empty() { "Not judged".into() } else { splits.join("; ") }
}
