//! Packages of format version 2, whose tables are encoded differently.

use std::fs;
use std::path::Path;

use mvr_data::arrow_schema::DataType;
use mvr_data::format::{Quantization, TableEncoding};
use mvr_data::numbers::{Dtype, Shape};
use mvr_data::{Checksum, DataReader, DatasetPackage, Manifest, Matrix, RuleCode, TableRole, Vectors, validate};

/// Writes sign bits in `base`, the second vector of which is all minus ones, and a plain query.
fn write(root: &Path) {
    let base = TableEncoding::quantized(Quantization::Binary, 8, Default::default()).unwrap();
    let query = TableEncoding::plain(Shape { dtype: Dtype::F64, dimension: 8 });
    let manifest = Manifest::embedded("toy", 8, &DataType::Float64, "chamfer").unwrap();
    let package = DatasetPackage::create(root, manifest.with_encodings(&[base, query]).unwrap(), Default::default());
    let package = package.unwrap();
    package.base_table().append_vectors(&["a"], Vectors::Each(&[Matrix::new(&[0xf0u8, 0], 1).unwrap()])).unwrap();
    let zeros = package.query_table().append_vectors(&["z"], Vectors::Each(&[Matrix::new(&[0.0; 8], 8).unwrap()]));
    assert!(zeros.unwrap_err().to_string().contains("vectors-zero"));
    package.query_table().append_vectors(&["q"], Vectors::Each(&[Matrix::new(&[0.1; 8], 8).unwrap()])).unwrap();
    package.finish().unwrap();
}

fn codes(root: &Path) -> Vec<RuleCode> {
    validate(root, &Default::default()).unwrap().issues.iter().map(|issue| issue.code).collect()
}
#[test]
fn each_table_is_stored_and_decoded_in_its_own_way() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    write(&root);
    assert_eq!(codes(&root), [RuleCode::QueryUnjudged]);
    let reader = DataReader::open(&root).unwrap();
    assert_eq!(reader.manifest().format_version(), "2.0.0");
    assert_eq!(reader.contents().requires(), ["encoding:binary"]);
    let signs = [[1.0f32; 4], [-1.0; 4], [-1.0; 4], [-1.0; 4]].concat();
    assert_eq!(reader.vectors(TableRole::base(), "a").unwrap().as_slice::<f32>().unwrap(), signs);
    assert_eq!(reader.stored_vectors(TableRole::base(), "a").unwrap().as_slice::<u8>().unwrap(), [0xf0, 0]);
    assert_eq!(reader.vectors(TableRole::query(), "q").unwrap().as_slice::<f64>().unwrap(), [0.1; 8]);
}

#[test]
fn an_unknown_feature_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    write(&root);
    let manifest = fs::read_to_string(root.join("manifest.json")).unwrap();
    fs::write(root.join("manifest.json"), manifest.replace("binary", "holograms")).unwrap();
    Checksum::refresh(&root, mvr_data::Allow::default().with(mvr_data::Doubt::DataChanged)).unwrap();
    let refusal = DataReader::open(&root).unwrap_err();
    assert_eq!(refusal.code(), Some(RuleCode::FormatUnsupported));
    assert!(refusal.message().contains("encoding:holograms"));
    assert_eq!(codes(&root), [RuleCode::FormatUnsupported]);
}

#[test]
fn a_part_with_another_scale_is_not_adopted() {
    let folder = tempfile::tempdir().unwrap();
    let create = |name: &str, scale: f64| {
        let parameters = [("scale".to_owned(), scale.into())].into_iter().collect();
        let int8 = TableEncoding::quantized(Quantization::Int8, 8, parameters).unwrap();
        let manifest = Manifest::embedded("toy", 8, &DataType::Float32, "chamfer").unwrap();
        let manifest = manifest.with_encodings(&[int8.clone(), int8]).unwrap();
        DatasetPackage::create(folder.path().join(name), manifest, Default::default()).unwrap()
    };
    let part = create("part", 0.5);
    part.finish().unwrap();
    create("alike", 0.5).adopt_part(part.reader().unwrap()).unwrap();
    let refusal = create("other", 0.25).adopt_part(part.reader().unwrap()).unwrap_err();
    assert_eq!(refusal.code(), Some(RuleCode::SchemaMismatch));
}
