//! Settings, reuse, and what the command's models add to an embedding.

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::storage::sibling_name;
use mvr_data::{
    DataReader, DatasetPackage, Doubt, Error, LoadManifest, Manifest, Matrix, NewComponent, PackageSource, Provenance,
    RawObject, Report, Result, RuleCode, Tokens, ValidateOptions, WriterOptions, validate,
};
use serde_json::{Map, Value, json};

use super::*;
use crate::{ConvertOptions, MergeOptions, convert, merge};

const OLD: [(&str, &str); 4] = [("a", "low tide"), ("b", "bread"), ("c", "cold rain"), ("gone", "dry")];
const NEW: [(&str, &str); 4] = [("new", "east wind"), ("a", "low tide"), ("b", "rye bread"), ("c", "cold rain")];

fn texts(root: PathBuf, objects: &[(&str, &str)]) -> PathBuf {
    let package = DatasetPackage::create(&root, Manifest::raw("notes").unwrap(), WriterOptions::default()).unwrap();
    for (id, text) in objects {
        package.base_table().append_object(id, &[NewComponent::text("text", text)]).unwrap();
    }
    package.query_table().append_object("q", &[NewComponent::text("text", "why tides")]).unwrap();
    package.finish().unwrap();
    root
}

fn options(length: u32) -> EmbedOptions {
    let settings = json!({"document_length": length}).as_object().cloned();
    EmbedOptions { batch_size: 2, model: Some("toy".into()), settings, ..Default::default() }
}

fn reusing(raw: &Path, embedded: &Path, options: EmbedOptions) -> EmbedOptions {
    EmbedOptions { reuse: Some((raw.to_reader().unwrap(), embedded.to_reader().unwrap())), ..options }
}

/// A model that gives each word one value, and records its calls.
struct Toy {
    scale: f32,
    most_words: usize,
    fails_at: Option<&'static str>,
    calls: Vec<String>,
}

impl Default for Toy {
    fn default() -> Self {
        Self { scale: 1.0, most_words: 9, fails_at: None, calls: Vec::new() }
    }
}

impl Toy {
    fn embed(&mut self, raw: &Path, out: &Path, options: &EmbedOptions) -> Result<Report<crate::Embedded>> {
        embed(raw, out, options, |objects, _, encoded| {
            self.calls.push(objects.iter().map(|object| object.object_id.as_str()).collect::<Vec<_>>().join(" "));
            objects.iter().try_for_each(|object| self.encode(object, encoded))
        })
    }

    fn encode(&self, object: &RawObject, encoded: &mut Encoded) -> Result<()> {
        if self.fails_at == Some(&object.object_id) {
            return Err(Error::invalid("out of memory"));
        }
        let mut words: Vec<_> = object.text()?.split(' ').map(String::from).collect();
        encoded.count_unseen(Unseen { cut: usize::from(words.len() > self.most_words), ..Unseen::default() });
        words.truncate(self.most_words);
        let values: Vec<_> = words.iter().map(|word| word.len() as f32 * self.scale).collect();
        let mut tokens = Tokens::default();
        tokens.tokens = Some(words);
        encoded.push_with_tokens(Matrix::new(&values, 1)?, tokens)
    }
}

/// The old Raw package, its embedding, and the new Raw package.
fn versions(folder: &Path) -> [PathBuf; 3] {
    let old = texts(folder.join("old"), &OLD);
    let embedded = Toy::default().embed(&old, &folder.join("embedded"), &options(9)).unwrap().path;
    [old, embedded, texts(folder.join("new"), &NEW)]
}

#[test]
fn reuse_encodes_the_changes_and_its_check_and_equals_a_fresh_embedding() {
    let folder = tempfile::tempdir().unwrap();
    let [old, embedded, new] = versions(folder.path());
    let mut toy = Toy::default();
    let report = toy.embed(&new, &folder.path().join("out"), &reusing(&old, &embedded, options(9))).unwrap();
    assert_eq!(toy.calls, ["a", "q", "new", "b"]);
    assert_eq!(report.details.reused, Some(3));
    assert_eq!(report.digest, Toy::default().embed(&new, &folder.path().join("fresh"), &options(9)).unwrap().digest);
}

#[test]
fn reuse_refuses_another_source_model_settings_dtype_or_encoder() {
    let folder = tempfile::tempdir().unwrap();
    let [old, embedded, new] = versions(folder.path());
    let sound = || reusing(&old, &embedded, options(9));
    let cases = [
        (reusing(&new, &embedded, options(9)), Toy::default(), "does not say that it was made from"),
        (reusing(&embedded, &old, options(9)), Toy::default(), "is of the wrong kind"),
        (EmbedOptions { model: None, ..sound() }, Toy::default(), "the model \"toy\", not null"),
        (reusing(&old, &embedded, options(5)), Toy::default(), "the document_length 9, not 5"),
        (EmbedOptions { settings: None, ..sound() }, Toy::default(), "the document_length 9, not null"),
        (EmbedOptions { dtype: Some(DataType::Float64), ..sound() }, Toy::default(), "the dtype float32, not float64"),
        (sound(), Toy { scale: 2.0, ..Toy::default() }, "other vectors than this encoder gives"),
        (sound(), Toy { most_words: 1, ..Toy::default() }, "other vectors than this encoder gives"),
    ];
    let out = folder.path().join("out");
    for (options, mut toy, cause) in cases {
        let error = toy.embed(&new, &out, &options).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert!(!out.exists());
    }
}

#[test]
fn a_converted_package_keeps_its_record_and_is_reused_in_its_dtype() {
    let folder = tempfile::tempdir().unwrap();
    let [old, embedded, new] = versions(folder.path());
    let halved = ConvertOptions { dtype: Some(DataType::Float16), ..Default::default() };
    let halved = convert(&embedded, folder.path().join("halved"), &halved).unwrap().path;
    assert_eq!(Provenance::of(&Manifest::load(&halved).unwrap()).settings, options(9).settings);
    let warns_of_source = |raw: &Path| {
        let report =
            validate(&halved, &ValidateOptions::default().with_against(Some(DataReader::open(raw).unwrap()))).unwrap();
        report.issues.iter().any(|issue| issue.code == RuleCode::SourceDiffers)
    };
    assert!(!warns_of_source(&old));
    assert!(warns_of_source(&new));

    let reused = Toy::default().embed(&new, &folder.path().join("out"), &reusing(&old, &halved, options(9))).unwrap();
    let in_float16 = EmbedOptions { dtype: Some(DataType::Float16), ..options(9) };
    assert_eq!(reused.digest, Toy::default().embed(&new, &folder.path().join("fresh"), &in_float16).unwrap().digest);
}

#[test]
fn resuming_with_settings_checks_them_and_the_encoder() {
    let folder = tempfile::tempdir().unwrap();
    let [old, embedded, _] = versions(folder.path());
    let out = folder.path().join("out");
    Toy { fails_at: Some("c"), ..Toy::default() }.embed(&old, &out, &options(9)).unwrap_err();
    let error = Toy::default().embed(&old, &out, &options(5)).unwrap_err();
    assert!(error.message().contains("the document_length 9, not 5"), "{error}");
    let error = Toy { scale: 2.0, ..Toy::default() }.embed(&old, &out, &options(9)).unwrap_err();
    assert!(error.message().contains("other vectors"), "{error}");

    let mut toy = Toy::default();
    let report = toy.embed(&old, &out, &options(9)).unwrap();
    assert_eq!(toy.calls, ["a", "c gone", "q"]);
    assert_eq!(report.digest, embedded.to_reader().unwrap().stored_digest().unwrap());
}

fn loaded(has_default_settings: bool) -> EmbedOptions {
    let loaded_model = Some(LoadedModel { library: "toys 1.0".into(), has_default_settings, pooling: None });
    EmbedOptions { batch_size: 1, loaded_model, ..options(1) }
}

#[test]
fn a_loaded_model_gets_many_batches_and_its_cut_texts_are_counted_across_a_resume() {
    let folder = tempfile::tempdir().unwrap();
    let ids: Vec<_> = (0..20).map(|row| row.to_string()).collect();
    let objects: Vec<_> =
        ids.iter().zip(["two words", "one"].into_iter().cycle()).map(|(id, text)| (&**id, text)).collect();
    let raw = texts(folder.path().join("raw"), &objects);
    let out = folder.path().join("out");
    let mut toy = Toy { most_words: 1, fails_at: Some("19"), ..Toy::default() };
    toy.embed(&raw, &out, &loaded(true)).unwrap_err();
    toy.fails_at = None;
    let report = toy.embed(&raw, &out, &EmbedOptions { batch_size: 3, ..loaded(true) }).unwrap();
    assert_eq!(toy.calls, [&ids[..16].join(" "), "16 17 18 19", "0", "16 17 18 19", "q"]);
    assert_eq!(
        report.warnings.iter().map(|warning| &warning.message).collect::<Vec<_>>(),
        [
            "10 of 20 documents were cut at 1 tokens; --document-length sets that limit",
            "1 of 1 query was cut; --query-length sets that limit"
        ]
    );
    let provenance = Provenance::of(&Manifest::load(&out).unwrap());
    assert_eq!(provenance.library.unwrap(), "toys 1.0");
    assert_eq!(provenance.encoded.unwrap()["base"]["cut"], 10);
}

#[test]
fn work_without_a_record_of_settings_resumes_only_with_the_models_defaults() {
    let folder = tempfile::tempdir().unwrap();
    let raw = texts(folder.path().join("raw"), &OLD);
    let out = folder.path().join("out");
    let unrecorded = EmbedOptions { batch_size: 1, settings: None, ..options(0) };
    Toy { fails_at: Some("c"), ..Toy::default() }.embed(&raw, &out, &unrecorded).unwrap_err();
    // As the first release wrote it.
    let path = out.with_file_name(sibling_name(&out, "resume")).join("settings.json");
    let mut saved: Map<String, Value> = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    saved.remove("settings").unwrap();
    std::fs::write(path, json!(saved).to_string()).unwrap();

    let error = Toy::default().embed(&raw, &out, &loaded(false)).unwrap_err();
    assert!(error.message().contains("no record of its settings"), "{error}");
    let mut toy = Toy::default();
    assert!(toy.embed(&raw, &out, &loaded(true)).unwrap().warnings[0].message.contains("an earlier release"));
    assert_eq!(toy.calls, ["a", "c gone", "q"]);
}

#[test]
fn a_merge_is_reused_only_if_it_stands_for_the_merged_texts_under_one_model() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let [old, embedded, new] = versions(folder.path());
    let merge = |name: &str, sources: [&PathBuf; 2]| {
        let writer = WriterOptions::default().allowing(Doubt::ModelsDiffer);
        merge(at(name), &sources, &MergeOptions { replace: true, writer, ..Default::default() }).unwrap().path
    };
    let merged_texts = merge("texts", [&old, &new]);
    let reuse_merged_with = |name: &str, update: &PathBuf| {
        let merged = merge(name, [&embedded, update]);
        Toy::default().embed(&merged_texts, &at(&format!("{name}-out")), &reusing(&merged_texts, &merged, options(9)))
    };

    let whole = Toy::default().embed(&new, &at("whole"), &options(9)).unwrap().path;
    assert_eq!(reuse_merged_with("1", &whole).unwrap().details.reused, Some(6));
    // The old vectors of an edited text may be left.
    let sample = convert(&whole, at("sample"), &ConvertOptions { sample: Some(1), ..Default::default() }).unwrap().path;
    assert!(reuse_merged_with("2", &sample).unwrap_err().message().contains("does not say that it was made from"));
    let shorter = Toy::default().embed(&new, &at("shorter"), &options(5)).unwrap().path;
    assert!(reuse_merged_with("3", &shorter).unwrap_err().message().contains("different settings"));
}

#[test]
fn quantised_or_widened_vectors_are_not_reused() {
    let folder = tempfile::tempdir().unwrap();
    let [old, embedded, new] = versions(folder.path());
    let quantised = ConvertOptions { quantize: Some(crate::Quantization::Int8), ..Default::default() };
    let widened = ConvertOptions { dtype: Some(DataType::Float64), ..Default::default() };
    for (name, conversion) in [("quantize", quantised), ("widened_from", widened)] {
        let changed = convert(&embedded, folder.path().join(name), &conversion).unwrap().path;
        let error =
            Toy::default().embed(&new, &folder.path().join("out"), &reusing(&old, &changed, options(9))).unwrap_err();
        assert!(error.message().contains(name), "{error}");
    }
}

#[test]
fn a_models_folder_is_recorded_by_its_name_and_its_weights() {
    let folder = tempfile::tempdir().unwrap();
    let [old, _, new] = versions(folder.path());
    let model = folder.path().join("private-project/checkpoint");
    std::fs::create_dir_all(&model).unwrap();
    std::fs::write(model.join("model.safetensors"), "weights").unwrap();
    let options = EmbedOptions { model: Some(model.display().to_string()), ..options(9) };
    let embedded = Toy::default().embed(&old, &folder.path().join("first"), &options).unwrap().path;
    assert_eq!(Provenance::of(&Manifest::load(&embedded).unwrap()).model.unwrap(), "checkpoint");
    assert!(!std::fs::read_to_string(embedded.join("manifest.json")).unwrap().contains("private-project"));

    let out = folder.path().join("out");
    Toy { fails_at: Some("c"), ..Toy::default() }.embed(&old, &out, &options).unwrap_err();
    std::fs::write(model.join("model.safetensors"), "trained further").unwrap();
    let resumed = Toy::default().embed(&old, &out, &options);
    let reused = Toy::default().embed(&new, &folder.path().join("other"), &reusing(&old, &embedded, options));
    for refused in [resumed, reused] {
        assert!(refused.unwrap_err().message().contains("weights"));
    }
}

#[test]
fn zero_vectors_stop_an_embedding_at_the_first_batch() {
    let folder = tempfile::tempdir().unwrap();
    let raw = texts(folder.path().join("raw"), &OLD);
    let mut toy = Toy { scale: 0.0, ..Toy::default() };
    let error = toy.embed(&raw, &folder.path().join("out"), &options(9)).unwrap_err();
    assert_eq!(error.doubts()[0].doubt(), Some(Doubt::VectorsZero));
    assert_eq!(toy.calls, ["a b"]);
}
