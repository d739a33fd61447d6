//! Vectors that a lab has made already: in a folder of npy files, as packed signs, or with their model's name.

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::format::Quantization;
use mvr_data::{DataReader, DatasetPackage, Doubt, Matrix, Provenance, RawObject, Result, TableRole, Tokens};
use npyz::WriterBuilder;
use serde_json::{Value, json};

use crate::fixtures::{files_in, raw_package};
use crate::import::fixtures::*;
use crate::import::report::ImportReport;
use crate::{
    ConvertOptions, EmbedOptions, Encoded, ExportFormat, ExportOptions, ImportOptions, QrelsFile, VectorSet, convert,
    embed, export, import_vectors,
};

fn npy<T: npyz::AutoSerialize + Copy>(shape: &[u64], values: &[T]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
    bytes
}

fn import_from(scratch: &Scratch, folder: &Path, change: impl FnOnce(&mut VectorSet)) -> Result<ImportReport> {
    let mut set = VectorSet { from_folder: Some(folder.into()), ..VectorSet::default() };
    change(&mut set);
    import_vectors(scratch.out(), &set, &ImportOptions::default())
}

/// Gives each word a vector of eight values, and its length as its token ID.
fn encode(objects: &[RawObject], _: TableRole, encoded: &mut Encoded) -> Result<()> {
    objects.iter().try_for_each(|object| {
        let lengths: Vec<_> = object.text()?.split(' ').map(|word| word.len() as i64).collect();
        let values: Vec<_> = lengths.iter().flat_map(|length| (0..8).map(move |at| (length - at) as f32)).collect();
        let mut tokens = Tokens::default();
        tokens.token_ids = Some(lengths);
        encoded.push_with_tokens(Matrix::new(&values, 8)?, tokens)
    })
}

/// A Raw package, its Embedded one, and the export of that.
fn embedded(scratch: &Scratch) -> [PathBuf; 3] {
    let raw = raw_package(&scratch.path(""), "");
    let package = embed(&raw, scratch.out(), &EmbedOptions::default(), encode).unwrap().path;
    let folder = export(&package, scratch.out(), ExportFormat::Npy, &ExportOptions::default()).unwrap().path;
    [raw, package, folder]
}

fn quantized(scratch: &Scratch, package: &Path, quantization: Quantization) -> PathBuf {
    let options = ConvertOptions { quantize: Some(quantization), ..ConvertOptions::default() };
    convert(package, scratch.out(), &options).unwrap().path
}

#[test]
fn an_export_comes_back_with_its_tokens_splits_and_codes() {
    let scratch = Scratch::new();
    let [_, floats, _] = embedded(&scratch);
    let packages = Vec::from_iter(Quantization::ALL.iter().map(|&chosen| quantized(&scratch, &floats, chosen)));
    for (package, stored) in packages.into_iter().map(|package| (package, true)).chain([(floats, false)]) {
        let options = ExportOptions { stored, ..ExportOptions::default() };
        let export_of = |package: &Path| export(package, scratch.out(), ExportFormat::Npy, &options).unwrap().path;
        let folder = export_of(&package);
        let report = import_from(&scratch, &folder, |_| {}).unwrap();
        assert_eq!(report.warnings, []);
        assert_eq!(files_in(&export_of(&report.path)), files_in(&folder));
    }
}

/// Two documents as the bits of float16, and a query of float32 that is padded.
fn published(scratch: &Scratch) -> PathBuf {
    let bits = [0.6, 0.8, 1.0, 0.0, 0.0, -1.0].map(|value| half::f16::from_f32(value).to_bits());
    scratch.write("lab/documents.npy", npy(&[3, 2], &bits));
    scratch.write("lab/doclens.npy", npy(&[2], &[1, 2]));
    scratch.write("lab/doc_ids.npy", npy(&[2], &[70i64, 50]));
    scratch.write("lab/token_ids.npy", npy(&[3], &[5u32, 6, 7]));
    scratch.write("lab/queries.npy", npy(&[1, 2, 2], &[0.1f32, 1.0, 0.0, 0.0]));
    scratch.write("lab/query_lens.npy", npy(&[1], &[1]));
    scratch.write("lab/queries_ids.npy", npy(&[1], &[9i64]));
    scratch.write("lab/qrels.dev.small.tsv", "9\t0\t50\t1\n");
    scratch.write("lab/gt_top100.tsv", "0\t0\t1\t0.86\n");
    scratch.path("lab")
}

#[test]
fn the_published_layout_needs_no_other_option() {
    let scratch = Scratch::new();
    let folder = published(&scratch);
    let report = import_from(&scratch, &folder, |_| {}).unwrap();
    assert_warned(&report.warnings, &["skipped", "gt_top100.tsv"]);
    assert_warned(&report.warnings, &["rounded", "--dtype float32"]);
    let reader = DataReader::open(&report.path).unwrap();
    assert_eq!(reader.vectors(TableRole::base(), "50").unwrap().as_matrix().to_float64(), [1.0, 0.0, 0.0, -1.0]);
    assert_eq!(reader.tokens(TableRole::base(), "50").unwrap().unwrap().token_ids.unwrap(), [6, 7]);
    assert_eq!(Vec::from_iter(reader.splits().unwrap()), ["dev"]);

    let wide = import_from(&scratch, &folder, |set| set.dtype = Some(DataType::Float32)).unwrap();
    let query = DatasetPackage::open(wide.path).unwrap().query_table().vectors("9").unwrap();
    assert_eq!(query.as_slice::<f32>().unwrap(), [0.1, 1.0]);
    scratch.write("lab/documents.npy", npy(&[3, 2], &[1u16, 2, 3, 4, 5, 6]));
    assert_refused(import_from(&scratch, &folder, |_| {}), &["uint16"]);
}

#[test]
fn no_file_of_the_folder_is_overruled_or_lost() {
    let scratch = Scratch::new();
    let folder = published(&scratch);
    let other = scratch.write("other", "");
    assert_refused(
        import_from(&scratch, &folder, |set| set.base.ids = Some(other.clone())),
        &["doc_ids.npy", "--base-ids"],
    );
    assert_refused(import_from(&scratch, &folder, |set| set.query.masks = vec![other.clone()]), &["--query-mask"]);
    assert_refused(import_from(&scratch, &folder, |set| set.qrels = vec![QrelsFile::parse(&other)]), &["--qrels"]);

    let renamed = folder.join("qids.npy");
    std::fs::rename(folder.join("queries_ids.npy"), &renamed).unwrap();
    assert_doubted(import_from(&scratch, &folder, |_| {}), Doubt::FilesStray, &["qids.npy"]);
    import_from(&scratch, &folder, |set| set.query.ids = Some(renamed)).unwrap();
    std::fs::remove_file(folder.join("queries.npy")).unwrap();
    assert_refused(import_from(&scratch, &folder, |_| {}), &["query_lens.npy", "queries.npy"]);
}

#[test]
fn packed_signs_give_the_objects_that_quantising_their_floats_does() {
    let scratch = Scratch::new();
    let [_, _, folder] = embedded(&scratch);
    let floats = import_from(&scratch, &folder, |_| {}).unwrap().path;
    let wanted = quantized(&scratch, &floats, Quantization::Binary);
    let base_of = |root: &Path| files_in(&root.join("base"));
    let values: Vec<f32> =
        npyz::NpyFile::new(&*std::fs::read(folder.join("base.npy")).unwrap()).unwrap().into_vec().unwrap();
    let pack = |values: &[f32]| (0..8).filter(|&at| values[at] > 0.0).map(|at| 128 >> at).sum::<u8>();
    let bytes: Vec<_> = values.chunks(8).map(pack).collect();
    let shifted: Vec<_> = bytes.iter().map(|&byte| (i16::from(byte) - 128) as i8).collect();
    let shape = [bytes.len() as u64, 1];
    for packed in [npy(&shape, &bytes), npy(&shape, &shifted)] {
        std::fs::write(folder.join("base.npy"), packed).unwrap();
        assert_refused(import_from(&scratch, &folder, |_| {}), &["give --packed-bits"]);
        let report = import_from(&scratch, &folder, |set| set.packed_bits = true).unwrap();
        assert_warned(&report.warnings, &["queries are stored as signs"]);
        assert!(base_of(&report.path) == base_of(&wanted));
        let [found, wanted] = [&report.path, &wanted].map(|path| DataReader::open(path).unwrap().manifest().clone());
        assert_eq!(found.encoding(TableRole::base()).unwrap(), wanted.encoding(TableRole::base()).unwrap());
        assert_eq!(Provenance::of(&found).transforms, Provenance::of(&wanted).transforms);
    }
    std::fs::write(folder.join("base.npy"), npy(&shape, &Vec::from_iter(bytes.iter().map(|&byte| i64::from(byte)))))
        .unwrap();
    assert_refused(import_from(&scratch, &folder, |set| set.packed_bits = true), &["--dtype uint8"]);
    let report = import_from(&scratch, &folder, |set| (set.packed_bits, set.dtype) = (true, Some(DataType::UInt8)));
    assert!(base_of(&report.unwrap().path) == base_of(&wanted));
}

#[test]
fn vectors_with_their_models_name_can_be_reused() {
    let scratch = Scratch::new();
    let [raw, _, folder] = embedded(&scratch);
    let reuse = |revision: Option<&str>, model: &str, settings: Value| {
        let imported = import_from(&scratch, &folder, |set| {
            set.model = Some("lab/words".into());
            set.revision = revision.map(String::from);
            set.judgments_from = DataReader::open(&raw).ok();
        })?;
        let reuse = Some((DataReader::open(&raw)?, DataReader::open(imported.path)?));
        let settings = settings.as_object().cloned();
        let options = EmbedOptions { model: Some(model.into()), settings, reuse, ..EmbedOptions::default() };
        embed(&raw, scratch.out(), &options, encode).map(|report| report.details.reused)
    };
    let loaded = json!({"revision": "c1e84128e85ef755c096a95bdb06b47793b13acf", "document_length": 300});
    for revision in [None, Some("c1e8412"), Some("v2")] {
        assert_eq!(reuse(revision, "lab/words", loaded.clone()).unwrap(), Some(6));
        assert_eq!(reuse(revision, "lab/words", Value::Null).unwrap(), Some(6));
    }
    assert_refused(reuse(Some("0ab1c2d"), "lab/words", loaded.clone()), &["revision", "0ab1c2d"]);
    assert_refused(reuse(None, "lab/other", loaded), &["lab/words", "lab/other"]);
    assert_refused(import_from(&scratch, &folder, |set| set.revision = Some("v2".into())), &["--revision", "--model"]);
}
