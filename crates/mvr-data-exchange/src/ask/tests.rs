//! Asking, and finding the package's model.

use std::path::{Path, PathBuf};

use mvr_data::options::Argument;
use mvr_data::{
    Allow, DatasetPackage, Doubt, Error, Manifest, Matrix, NewComponent, RawObject, Result, TableRole, WriterOptions,
};

use super::*;
use crate::derive::embed::{EmbedOptions, Encoded, Encoder, Model, ModelRequest, embed};

/// A vector for each word: how often it has the letter `a`, and how often `b`. A swapped model counts them in turn.
fn push(text: &str, is_swapped: bool, encoded: &mut Encoded) -> Result<()> {
    let letters = if is_swapped { ['b', 'a'] } else { ['a', 'b'] };
    let counts = text.split(' ').flat_map(|word| letters.map(|letter| word.matches(letter).count() as f32));
    encoded.push(Matrix::new(&Vec::from_iter(counts), 2)?)
}

fn encode(texts: &[String], encoded: &mut Encoded) -> Result<()> {
    texts.iter().try_for_each(|text| push(text, false, encoded))
}

fn model(is_swapped: bool) -> Model {
    let encode_objects = move |objects: &[RawObject], _: TableRole, encoded: &mut Encoded| {
        objects.iter().try_for_each(|object| push(&object.text()?, is_swapped, encoded))
    };
    Model {
        encode: Encoder(Box::new(encode_objects)),
        encode_questions: Box::new(encode),
        count_long: Box::new(|_, _| Ok(0)),
        settings: None,
        library: None,
    }
}

/// A Raw package and its Embedded one, which records `name` as its model.
fn packages(folder: &Path, name: Option<&str>) -> (PathBuf, PathBuf) {
    let (raw, embedded) = (folder.join("raw"), folder.join("embedded"));
    let package = DatasetPackage::create(&raw, Manifest::raw("toy").unwrap(), WriterOptions::default()).unwrap();
    for (id, text) in [("one", "a"), ("three", "aaa b"), ("two", "aa bbbb")] {
        package.base_table().append_object(id, &[NewComponent::text("text", text)]).unwrap();
    }
    package.finish().unwrap();
    let settings = Some(Argument::parse(r#"{"revision": "abc", "query_length": 48}"#).unwrap());
    let options = EmbedOptions { model: name.map(String::from), settings, ..EmbedOptions::default() };
    embed(&raw, &embedded, &options, model(false).encode.0).unwrap();
    (raw, embedded)
}

fn searcher(folder: &Path, name: Option<&str>) -> Searcher {
    let (raw, embedded) = packages(folder, name);
    Searcher::new(&raw, &embedded, Allow::default()).unwrap().0
}

fn results(answer: &Answer) -> Vec<(usize, &str, f64, &str)> {
    answer.results.iter().map(|hit| (hit.rank, &*hit.object_id, hit.score, hit.text.as_deref().unwrap())).collect()
}

#[test]
fn each_question_gets_its_best_objects_with_their_text() {
    let folder = tempfile::tempdir().unwrap();
    let searcher = searcher(folder.path(), None);
    let mut options = AskOptions { k: 2, ..AskOptions::default() };
    let found = searcher.ask(&["a".into(), "a b".into()], &options, encode).unwrap();
    assert_eq!(results(&found.answers[0]), [(1, "three", 3.0, "aaa b"), (2, "two", 2.0, "aa bbbb")]);
    assert_eq!(results(&found.answers[1]), [(1, "two", 6.0, "aa bbbb"), (2, "three", 4.0, "aaa b")]);
    options.only = Some(vec!["one".into()]);
    assert_eq!(results(&searcher.ask(&["a".into()], &options, encode).unwrap().answers[0]), [(1, "one", 1.0, "a")]);
    let (matches, _) = searcher.explain("a b", "two", None, encode).unwrap();
    assert_eq!(
        Vec::from_iter(matches.iter().map(|found| (found.object_vector, found.similarity))),
        [(0, 2.0), (1, 4.0)]
    );
}

#[test]
fn an_empty_question_and_vectors_that_do_not_fit_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let searcher = searcher(folder.path(), None);
    let options = AskOptions::default();
    let empty = searcher.ask(&["a".into(), " ".into()], &options, encode).unwrap_err();
    assert_eq!(empty.message(), "question 2 of 2 is empty");
    let wide = searcher.ask(&["a".into()], &options, |_, encoded| encoded.push(Matrix::new(&[1f32; 3], 3)?));
    assert!(wide.unwrap_err().message().contains("dimension 2"));
    let too_few = searcher.ask(&["a".into(), "b".into()], &options, |texts, encoded| encode(&texts[..1], encoded));
    assert!(too_few.unwrap_err().message().contains("1 array"));
}

#[test]
fn the_model_is_loaded_with_the_recorded_settings_and_without_its_own_code() {
    let folder = tempfile::tempdir().unwrap();
    let load = |ModelRequest { name, options, .. }: &ModelRequest<'_>| {
        assert_eq!((*name, options.revision.as_deref(), options.query_length), ("lab/toy", Some("abc"), Some(48)));
        assert!(!options.trust_remote_code);
        Ok(model(false))
    };
    assert!(searcher(folder.path(), Some("lab/toy")).load_model(&ModelChoice::default(), load).unwrap().1.is_empty());
}

#[test]
fn a_name_that_is_not_the_hubs_is_never_loaded() {
    for name in [None, Some("my_function"), Some("/home/someone"), Some("../model")] {
        let folder = tempfile::tempdir().unwrap();
        let loaded =
            searcher(folder.path(), name).load_model(&ModelChoice::default(), |_| Err(Error::invalid("loaded")));
        assert!(loaded.err().unwrap().message().contains("--model"), "{name:?}");
    }
}

#[test]
fn a_model_that_gives_other_vectors_is_a_doubt_whatever_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let searcher = searcher(folder.path(), Some("lab/toy"));
    let error = searcher.load_model(&ModelChoice::default(), |_| Ok(model(true))).err().unwrap();
    assert_eq!(error.doubts()[0].doubt(), Some(Doubt::ModelsDiffer));
    let renamed = ModelChoice { model: Some("lab/copy".into()), ..ModelChoice::default() };
    assert!(searcher.load_model(&renamed, |_| Ok(model(false))).is_ok());
}

#[test]
fn packages_in_the_wrong_order_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (raw, embedded) = packages(folder.path(), None);
    assert!(Searcher::new(&embedded, &raw, Allow::default()).err().unwrap().to_string().contains("Raw package first"));
}

#[test]
fn vectors_that_name_no_source_and_their_copies_go_with_the_package_that_has_their_ids() {
    use crate::fixtures::{embedded_package, raw_package};

    let folder = tempfile::tempdir().unwrap();
    let [right, wrong] = ["", "other "].map(|prefix| raw_package(folder.path(), prefix));
    let mut embedded = embedded_package(folder.path(), "");
    for name in ["copy", "copy of the copy"] {
        embedded = crate::convert(&embedded, folder.path().join(name), &Default::default()).unwrap().path;
        assert!(Searcher::new(&right, &embedded, Allow::default()).is_ok());
        let refusal = Searcher::new(&wrong, &embedded, Allow::default()).err().unwrap();
        assert!(refusal.to_string().contains("source-differs"));
    }
}
