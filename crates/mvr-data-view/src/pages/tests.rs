use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::{Allow, DataReader, Doubt, Error, Matrix};
use mvr_data_exchange::{Encoded, Encoder, LoadModel, Model};

use super::states::catch_failure;
use super::*;
use crate::ViewOptions;
use crate::fixtures::{Fixture, HOSTILE, load};
use crate::links::{AskLink, ListLink, ObjectLink, QueryLink, RunsLink, Side, WhyLink};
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
    load(packages, &ViewOptions::default()).unwrap()
}

fn why_link(object: &str) -> WhyLink {
    WhyLink { query: Some("q".into()), object: object.into(), ..WhyLink::default() }
}

#[test]
fn a_query_shows_each_run_and_what_it_missed() {
    let text = text_of(query(&Fixture::new().site_with_runs(), QueryLink::to("q")));
    assert_in_order(&text, &["good ndcg@10 1.0000", "1 0.75 Relevant · 2", "2 0.25 Not relevant · 0"]);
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
    let fixture = Fixture::new();
    let site = fixture.site_with_runs();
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
    let error = load(&fixture.both(), &fixture.with_runs).err().unwrap();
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
    let error = load(&[fixture.raw.clone(), fixture.raw], &ViewOptions::default()).err().unwrap();
    assert!(error.to_string().contains("one of each"));
}

#[test]
fn a_run_of_other_scores_is_not_passed_off_as_explained() {
    let fixture = Fixture::new();
    let site = fixture.site_with_runs();
    let under = |run: &str| text_of(why(&site, WhyLink { run: Some(run.into()), ..why_link("bread") }));
    assert!(!under("good").contains("do not come from these vectors"));
    assert!(under("poor").contains("The scores of poor do not come from these vectors"));
}

#[test]
fn a_wrong_measure_is_refused_at_the_start() {
    let mut fixture = Fixture::new();
    fixture.with_runs.measures = vec!["exact-recall@3".into()];
    assert!(load(&fixture.both(), &fixture.with_runs).err().unwrap().to_string().contains("--exact"));
    fixture.with_runs.exact = Some(fixture.with_runs.runs[0].clone());
    fixture.with_runs.measures = vec!["exact-recall@2".into()];
    let text = text_of(runs(&fixture.site_with_runs(), RunsLink::default()));
    assert_in_order(&text, &["exact-recall@2", "good 1.0000", "poor 0.5000", "-0.5000"]);
}

#[test]
fn the_model_loads_for_the_first_question_and_again_only_after_a_failure() {
    let loads = Arc::new(AtomicUsize::new(0));
    let counter = loads.clone();
    let load_model: LoadModel = Arc::new(move |request| {
        assert!(!request.options.trust_remote_code);
        if counter.fetch_add(1, Relaxed) == 0 {
            return Err(Error::invalid("the network is down"));
        }
        let push = |encoded: &mut Encoded, values: [f32; 2]| encoded.push(Matrix::new(&values, 2)?);
        Ok(Model {
            encode: Encoder(Box::new(move |_, _, encoded| push(encoded, [1.0, 0.0]))),
            encode_questions: Box::new(move |_, encoded| push(encoded, [2.0, 0.0])),
            count_long: Box::new(|_, _| Ok(0)),
            settings: None,
            library: None,
        })
    });
    let fixture = Fixture::new();
    let mut options = ViewOptions::default();
    options.model.model = Some("lab/toy".into());
    let site = Site::load(&fixture.both(), &options, load_model).unwrap();
    assert_eq!(loads.load(Relaxed), 0);

    let asking = |question: &str| ask(&site, AskLink { question: question.into(), ..AskLink::default() });
    assert!(catch_failure(|| asking("tides?")).body.contains("the network is down"));
    assert_in_order(&text_of(asking("tides?")), &["tides?", "1 1.5000", "high tides", "3 0.5000", "sour dough"]);
    let html = asking(HOSTILE).unwrap().in_layout(&site).unwrap();
    assert!(!html.contains("<script"), "{html}");
    let explained = why(&site, WhyLink { question: Some("tides?".into()), object: "sea".into(), ..WhyLink::default() });
    assert_in_order(&text_of(explained), &["Question tides?", "1.5000", "with “ tides ”"]);
    assert_eq!(loads.load(Relaxed), 2);
}
