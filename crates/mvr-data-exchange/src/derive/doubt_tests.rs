//! What stops a conversion, a transform or a merge.

use std::path::{Path, PathBuf};

use arrow_schema::DataType;
use mvr_data::format::Quantization;
use mvr_data::{Allow, Checksum, DatasetPackage, Doubt, LoadManifest, Manifest, Matrix, Result, TableRole, Vectors};

use super::*;
use crate::Report;
use crate::fixtures::{embedded_package, raw_package};
use crate::import::fixtures::{Scratch, assert_doubted};

/// A package with an object for each pair of `values`. `keys` go into its manifest.
fn package_of(scratch: &Scratch, values: &[f32], keys: serde_json::Value) -> PathBuf {
    let root = scratch.out();
    let mut manifest = Manifest::embedded("toy", 2, &DataType::Float32, "chamfer").unwrap();
    for (key, value) in keys.as_object().into_iter().flatten() {
        manifest = manifest.with_key(key, value.clone()).unwrap();
    }
    let package = DatasetPackage::create(&root, manifest, Default::default()).unwrap();
    let ids: Vec<_> = (0..values.len() / 2).map(|row| format!("{}-{row}", root.display())).collect();
    package.base_table().append_vectors(&ids, Vectors::Padded(Matrix::new(values, 2).unwrap())).unwrap();
    package.finish().unwrap();
    root
}

fn scaled(scratch: &Scratch, root: &Path, factor: f32, options: &TransformOptions) -> Result<Report> {
    transform(root, scratch.out(), options, |vectors, result| {
        let values: Vec<f32> =
            bytemuck::cast_slice::<_, f32>(vectors.bytes()).iter().map(|value| value * factor).collect();
        result.push(Matrix::new(&values, 2)?)
    })
}

#[test]
fn rounding_may_not_turn_vectors_into_zeros() {
    let scratch = Scratch::new();
    let with_outlier = package_of(&scratch, &[0.6, 0.8, 0.8, -0.6, 1e4, 0.0], Default::default());
    let int8 = ConvertOptions { quantize: Some(Quantization::Int8), ..Default::default() };
    assert_doubted(convert(with_outlier, scratch.out(), &int8), Doubt::PrecisionLost, &[]);
    let tiny = package_of(&scratch, &[1e-9, 2e-9], Default::default());
    let float16 = ConvertOptions { dtype: Some(DataType::Float16), ..Default::default() };
    assert_doubted(convert(tiny, scratch.out(), &float16), Doubt::PrecisionLost, &[]);
}

#[test]
fn a_transform_may_not_move_base_away_from_the_queries() {
    let scratch = Scratch::new();
    let root = embedded_package(&scratch.path(""), "");
    assert_doubted(scaled(&scratch, &root, -1.0, &TransformOptions::default()), Doubt::SpaceChanged, &[]);
    assert_eq!(scaled(&scratch, &root, 2.0, &TransformOptions::default()).unwrap().warnings, []);
    let both = TransformOptions { roles: TableRole::OBJECTS.into(), ..Default::default() };
    assert_eq!(scaled(&scratch, &root, -1.0, &both).unwrap().warnings, []);
}

#[test]
fn results_of_unnamed_functions_or_of_two_models_are_not_merged() {
    let scratch = Scratch::new();
    let roots = ["1", "2"].map(|prefix| embedded_package(&scratch.path(""), prefix));
    let merged = |name: &str| {
        let options = TransformOptions { name: name.into(), ..Default::default() };
        let changed = roots.each_ref().map(|root| scaled(&scratch, root, 2.0, &options).unwrap().path);
        merge(scratch.out(), &changed, &MergeOptions::default())
    };
    assert_doubted(merged("<lambda>"), Doubt::ModelsDiffer, &[]);
    assert_eq!(merged("double").unwrap().warnings, []);

    let of_model =
        |name| package_of(&scratch, &[1.0, 2.0], serde_json::json!({"extensions": {"mvr-data": {"model": name}}}));
    let sources = [of_model("one"), of_model("two")];
    assert_doubted(merge(scratch.out(), &sources, &MergeOptions::default()), Doubt::ModelsDiffer, &[]);
}

#[test]
fn a_merge_keeps_every_licence_and_every_file() {
    let scratch = Scratch::new();
    let sources = ["MIT", "CC-BY-4.0"].map(|license| {
        let root = package_of(&scratch, &[1.0, 2.0], serde_json::json!({"license": license}));
        std::fs::write(root.join("LICENSE"), license).unwrap();
        Checksum::refresh(&root, Allow::default()).unwrap();
        root
    });
    let merged = merge(scratch.out(), &sources, &MergeOptions::default()).unwrap().path;
    assert_eq!(Manifest::load(&merged).unwrap().license(), Some("MIT AND CC-BY-4.0"));
    let files = crate::fixtures::files_in(&merged);
    let texts: Vec<_> = files.iter().filter(|(path, _)| path.ends_with("LICENSE")).map(|(_, text)| &text[..]).collect();
    assert_eq!(texts, [&b"MIT"[..], b"CC-BY-4.0"]);
}

#[test]
fn unknown_files_are_not_copied_whole_when_rows_are_dropped() {
    let scratch = Scratch::new();
    let root = raw_package(&scratch.path(""), "");
    std::fs::write(root.join("summaries.tsv"), "e\teast wind\n").unwrap();
    Checksum::refresh(&root, Allow::default()).unwrap();
    let dropping = ConvertOptions { drop_ids: Some(scratch.write("list", "e\n")), ..Default::default() };
    assert_doubted(convert(&root, scratch.out(), &dropping), Doubt::FilesUnchecked, &["summaries.tsv"]);
    assert!(convert(&root, scratch.out(), &ConvertOptions::default()).unwrap().path.join("summaries.tsv").exists());
}

#[test]
fn codes_of_an_unknown_codec_are_neither_given_nor_converted() {
    let scratch = Scratch::new();
    let vector = serde_json::json!({"vector": {"dimension": 2, "dtype": "float32", "scoring": "chamfer/future"}});
    let root = package_of(&scratch, &[1.0, 2.0], vector);
    let table = DatasetPackage::open(&root).unwrap().base_table();
    let id = &table.ids().unwrap()[0];
    assert!(table.vectors(id).unwrap_err().message().contains("future"));
    assert_eq!(table.stored_vectors(id).unwrap().as_slice::<f32>().unwrap(), [1.0, 2.0]);
    let float64 = ConvertOptions { dtype: Some(DataType::Float64), ..Default::default() };
    assert!(convert(&root, scratch.out(), &float64).unwrap_err().message().contains("future"));
    assert!(mvr_data::inspect(&root, true).is_ok());
}
