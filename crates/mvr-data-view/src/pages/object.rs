//! One object: its content, and the queries for which it is judged.

use std::cmp::Reverse;

use askama::Template;

use super::page::require_lookups;
use super::{Failure, Page, Section};
use crate::links::{Link, ObjectLink, Side, WhyLink};
use crate::site::Site;
use crate::widgets::{Card, Content, Label, Pager, shown_id};

const PAGE_SIZE: usize = 10;

#[derive(Template)]
#[template(path = "object.html")]
struct Object {
    id: String,
    content: Content,
    judgments: Vec<JudgedFor>,
    pager: Pager,
}

struct JudgedFor {
    query: Card,
    label: Label,
    split: String,
    why: Option<String>,
}

pub(crate) fn object(site: &Site, link: ObjectLink) -> Result<Page, Failure> {
    let collection = &site.collection;
    require_lookups(site, collection.main(), &link)?;
    let content = Content::of(collection, Side::Objects, &link.id)?;
    let mut all = site.judgments.of_object(&link.id);
    all.sort_by_key(|&(_, _, label)| Reverse(label));
    let href = |from| ObjectLink { id: link.id.clone(), from: Some(from) }.href();
    let pager = Pager::new(link.from, PAGE_SIZE, all.len(), href);
    let mut judgments = Vec::new();
    for &(split, query, label) in &all[pager.shown.clone()] {
        let why = WhyLink {
            query: Some(query.into()),
            object: link.id.clone(),
            split: Some(split.into()),
            ..WhyLink::default()
        };
        judgments.push(JudgedFor {
            query: Card::of(collection, Side::Queries, query)?,
            label: Label(Some(label)),
            split: shown_id(split),
            why: collection.embedded().map(|_| why.href()),
        });
    }
    let id = shown_id(&link.id);
    Page::new(format!("Object {id}"), Section::List(Side::Objects), &Object { id, content, judgments, pager })
}
