//! Objects or queries in pages, found by ID or by words.

use askama::Template;
use mvr_data::Result;
use mvr_data::format::rows::object_ids;

use super::page::{FetchRequest, require_lookups};
use super::{Failure, Page, Section};
use crate::links::{Link, ListLink, Side};
use crate::site::{Field, Found, Pattern, Site, is_relevant};
use crate::widgets::{Card, Choice, Pager, count_of};

const PAGE_SIZE: usize = 24;

#[derive(Template)]
#[template(path = "list.html")]
struct List<'a> {
    title: &'static str,
    side: Side,
    words: &'a str,
    in_longer_words: bool,
    /// Each object's card and, for a query, a summary of its judgments.
    entries: Vec<(Card, String)>,
    listing: Listing,
}

enum Listing {
    All(Pager),
    /// An object has the ID. The string is the address that searches for the ID as words.
    ById(String),
    ByWords(Box<WordMatches>),
}

struct WordMatches {
    pattern: Pattern,
    found: Found,
    /// Between whole words and parts of words.
    choice: Choice,
    pager: Pager,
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
        let mut card = Card::of(&site.collection, side, id)?;
        if let Listing::ByWords(matches) = &listing
            && !matches.found.is_by_id()
        {
            card.highlight(&matches.pattern, &Field::all_of_id(site.collection.main(), side, id)?);
        }
        entries.push((card, if side == Side::Queries { describe_judgments(site, id) } else { String::new() }));
    }
    let title = if side == Side::Objects { "Objects" } else { "Queries" };
    let in_longer_words = link.parts == Some(true);
    Page::new(title, Section::List(side), &List { title, side, words, in_longer_words, entries, listing })
}

fn href_from(link: &ListLink, position: usize) -> String {
    ListLink { from: Some(position), ..link.clone() }.href()
}

fn ids_at(site: &Site, side: Side, rows: impl Iterator<Item = usize>) -> Result<Vec<String>> {
    let id_at = |row| {
        let (batch, position) = site.collection.main().batch_at(side.role(), row)?;
        Ok(object_ids(&batch).value(position).to_owned())
    };
    rows.map(id_at).collect()
}

fn all_in_order(site: &Site, link: &ListLink) -> Result<(Vec<String>, Listing)> {
    let rows = site.collection.main().row_count(link.of.role())?;
    let pager = Pager::new(link.from, PAGE_SIZE, rows, |row| href_from(link, row));
    Ok((ids_at(site, link.of, pager.shown.clone())?, Listing::All(pager)))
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
        return Err(Failure::NeedsFetch(FetchRequest::new(fetch, &link.address())));
    }
    let in_longer_words = link.parts == Some(true);
    let pattern = Pattern::new(words, in_longer_words);
    // One match more than the page shows tells whether there is a next page.
    let wanted = link.from.unwrap_or(0).saturating_add(PAGE_SIZE + 1);
    let found = site.finder.find(collection.main(), link.of, &pattern, wanted)?;
    let href = |position| href_from(link, position);
    let pager = if found.is_complete {
        Pager::new(link.from, PAGE_SIZE, found.rows().len(), href)
    } else {
        Pager::open_ended(link.from, PAGE_SIZE, found.rows().len(), href)
    };
    let ids = ids_at(site, link.of, found.rows()[pager.shown.clone()].iter().copied())?;
    let names = ["Whole words", "Parts of words"];
    let choice = Choice::new("Match", names, names[usize::from(in_longer_words)], |name| {
        href_from(&ListLink { parts: (name == names[1]).then_some(true), ..link.clone() }, 0)
    });
    Ok((ids, Listing::ByWords(Box::new(WordMatches { pattern, found, choice, pager }))))
}

fn describe_judgments(site: &Site, query_id: &str) -> String {
    let mut splits = Vec::new();
    for (split, labels) in site.judgments.of_query(query_id) {
        let relevant = labels.values().filter(|&&label| is_relevant(label)).count();
        splits.push(format!("{} in {split}", count_of(relevant, "relevant object")));
    }
    if splits.is_empty() { "Not judged".into() } else { splits.join("; ") }
}
