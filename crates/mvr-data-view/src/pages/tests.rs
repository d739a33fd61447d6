use mvr_data::{Allow, DataReader, Doubt};

use super::states::catch_failure;
use super::*;
use crate::ViewOptions;
use crate::fixtures::{Fixture, HOSTILE};
use crate::links::{ListLink, ObjectLink, QueryLink, RunsLink, Side, WhyLink};
use crate::site::Site;

/// A page's text without its tags, in single spaces.
fn text_of(page: Result<Page, Failure>) -> String {
    let body = page.unwrap().body;
    let between_tags = body.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    between_tags.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_in_order(text: &str, phrases: &[&str]) {
    let mut rest = text;
    for phrase in phrases {
        assert!(rest.contains(phrase), "{phrase} is missing or out of order in {text}");
        rest = rest.split_once(phrase).unwrap().1;
    }
}

fn site_of(packages: &[DataReader]) -> Site {
    Site::load(packages, &ViewOptions::default()).unwrap()
}

fn why_link(object: &str) -> WhyLink {
    WhyLink { query: "q".into(), object: object.into(), split: None, metric: None }
}

#[test]
fn a_query_shows_each_run_and_what_it_missed() {
    let text = text_of(query(&Fixture::new().site_with_runs(), QueryLink::to("q")));
    assert_in_order(&text, &["good ndcg@10 1.0000", "1 2.0000 Relevant · 2", "2 1.0000 Not relevant · 0"]);
    assert_in_order(&text, &["poor ndcg@10 0.0000", "sour dough", "Not retrieved Relevant · 2", "high tides"]);
    assert_eq!(text.matches("Not retrieved").count(), 1);
}

#[test]
fn without_a_run_it_searches_if_it_has_vectors() {
    let fixture = Fixture::new();
    let text = text_of(query(&site_of(&fixture.both()), QueryLink::to("q")));
    assert_in_order(&text, &["Exact search", "1 0.7500", "sea", "2 0.5000", "3 0.2500", "bread"]);
    let text = text_of(query(&site_of(&[fixture.raw]), QueryLink::to("q")));
    assert_in_order(&text, &["To see results", "Judged objects", "high tides"]);
}

#[test]
fn a_match_is_marked_where_its_span_lies_after_the_title() {
    let page = why(&Fixture::new().site_with_runs(), why_link("sea")).unwrap();
    assert_eq!(page.body.matches("<mark").count(), 1);
    assert!(page.body.contains(">tides</mark><rt>waves</rt>"), "{}", page.body);
    assert_in_order(&text_of(Ok(page)), &["0.7500", "good rank 1", "poor not retrieved", "100.0%"]);
}

#[test]
fn words_are_found_in_texts_or_else_in_tokens() {
    let fixture = Fixture::new();
    for package in fixture.both() {
        let link = ListLink { find: Some("DOUGH sour".into()), ..ListLink::to(Side::Objects) };
        let text = text_of(list(&site_of(&[package]), link));
        assert!(text.contains("bread") && !text.contains("tides"), "{text}");
    }
}

#[test]
fn runs_are_compared_with_the_chosen_baseline() {
    let site = Fixture::new().site_with_runs();
    assert_in_order(&text_of(runs(&site, RunsLink::default())), &["good 1.0000", "poor 0.0000 (0/1)", "-1.0000"]);
    let against_poor = RunsLink { baseline: Some("poor".into()), ..RunsLink::default() };
    assert_in_order(&text_of(runs(&site, against_poor)), &["good 1.0000 (1/0)", "poor 0.0000", "+1.0000"]);
}

#[test]
fn a_run_of_other_queries_and_objects_is_named_and_the_rest_are_scored() {
    let mut fixture = Fixture::new();
    let stray = fixture.with_runs.runs[0].with_file_name("stray");
    std::fs::write(&stray, "other Q0 17 1 2 x\n").unwrap();
    fixture.with_runs.runs.insert(0, stray);
    let error = Site::load(&fixture.both(), &fixture.with_runs).err().unwrap();
    assert_eq!(error.doubts()[0].doubt(), Some(Doubt::ObjectsMissing));
    fixture.with_runs.allow = Allow::default().with(Doubt::ObjectsMissing);
    let text = text_of(runs(&fixture.site_with_runs(), RunsLink::default()));
    assert_in_order(&text, &["stray", "the package lacks", "stray", "not scored", "good 1.0000", "poor 0.0000"]);
}

#[test]
fn a_hostile_id_stays_text_on_every_page() {
    let fixture = Fixture::new();
    let site = site_of(&fixture.both());
    for page in [
        list(&site, ListLink { find: Some(HOSTILE.into()), ..ListLink::to(Side::Objects) }),
        object(&site, ObjectLink { id: HOSTILE.into(), from: None }),
        query(&site, QueryLink::to("q")),
        query(&site, QueryLink::to(HOSTILE)),
        why(&site, why_link(HOSTILE)),
    ] {
        let html = catch_failure(|| page).in_layout(&site).unwrap();
        assert!(html.contains("alert(1)") && !html.contains("<script"), "{html}");
    }
}

#[test]
fn two_packages_of_one_kind_are_refused() {
    let fixture = Fixture::new();
    let error = Site::load(&[fixture.raw.clone(), fixture.raw], &ViewOptions::default()).err().unwrap();
    assert!(error.to_string().contains("one of each"));
}
