use arrow_schema::DataType;
use serde_json::{Value, json};

use crate::numbers::{Dtype, Shape};
use crate::{Manifest, Quantization, Result, RuleCode, TableEncoding, TableRole};

fn floats() -> Manifest {
    Manifest::embedded("toy", 16, &DataType::Float16, "chamfer").unwrap()
}

fn plain() -> TableEncoding {
    TableEncoding::plain(Shape { dtype: Dtype::F16, dimension: 16 })
}

fn int8(scale: f32) -> TableEncoding {
    TableEncoding::quantized(Quantization::Int8, 16, json!({"scale": scale}).as_object().unwrap().clone()).unwrap()
}

fn binary() -> TableEncoding {
    TableEncoding::quantized(Quantization::Binary, 16, Default::default()).unwrap()
}

/// A manifest of version 2, with the value at `pointer` replaced.
fn edited(pointer: &str, value: Value) -> Result<Manifest> {
    let mut keys = Value::from(floats().with_encodings(&[int8(0.5), plain()]).unwrap().keys().clone());
    *keys.pointer_mut(pointer).unwrap() = value;
    Manifest::from_bytes(keys.to_string())
}

#[test]
fn encodings_read_back_from_the_lowest_version_that_describes_them() {
    let cases = [
        ([plain(), plain()], "1.0.0", "chamfer"),
        ([int8(0.1), int8(0.25)], "1.0.0", "chamfer/scaled-int8"),
        ([binary(), binary()], "1.0.0", "chamfer/sign-bits"),
        ([int8(0.1), plain()], "2.0.0", "chamfer"),
        ([plain(), binary()], "2.0.0", "chamfer"),
        ([binary(), int8(2.0)], "2.0.0", "chamfer"),
    ];
    for (earlier, ..) in &cases {
        for (encodings, version, scoring) in &cases {
            let manifest = floats().with_encodings(earlier).unwrap().with_encodings(encodings).unwrap();
            assert_eq!(manifest.format_version(), *version);
            assert_eq!(manifest.vector_config().unwrap().scoring, *scoring);
            assert_eq!(manifest.scoring(), Some("chamfer"));
            assert_eq!(manifest.key("requires").is_some(), *version == "2.0.0");
            assert_eq!(TableRole::OBJECTS.map(|role| manifest.encoding(role).unwrap().unwrap().clone()), *encodings);
        }
    }
}

#[test]
fn version_2_describes_the_decoded_vectors() {
    let manifest = floats().with_encodings(&[binary(), plain()]).unwrap();
    let encodings = json!({"base": {"name": "binary"}, "query": {"name": "plain", "dtype": "float16"}});
    let vector = json!({"dimension": 16, "dtype": "float32", "scoring": "chamfer", "encodings": encodings});
    assert_eq!(manifest.key("vector"), Some(&vector));
    assert_eq!(manifest.requires(), ["encoding:binary"]);
    assert_eq!(manifest.stored_shape(TableRole::base()), Some(Shape { dtype: Dtype::U8, dimension: 2 }));
}

#[test]
fn an_unknown_feature_or_version_is_unsupported() {
    for (pointer, value) in [("/requires", json!(["encoding:int8", "holograms"])), ("/format_version", json!("3"))] {
        assert_eq!(edited(pointer, value).unwrap_err().code(), Some(RuleCode::FormatUnsupported));
    }
    // In version 1 the key is the publisher's own.
    assert!(floats().with_key("requires", json!(["holograms"])).unwrap().requires().is_empty());
}

#[test]
fn a_declaration_that_cannot_be_decoded_is_invalid() {
    for (pointer, value) in [
        ("/requires", json!([])),
        ("/requires", json!("encoding:int8")),
        ("/vector/dtype", json!("int8")),
        ("/vector/encodings", json!([])),
        ("/vector/encodings/base", json!("int8")),
        ("/vector/encodings/base/name", json!("holograms")),
        ("/vector/encodings/base/scale", json!(0)),
        ("/vector/encodings/query/dtype", json!(16)),
    ] {
        assert_eq!(edited(pointer, value).unwrap_err().code(), Some(RuleCode::ManifestInvalid), "{pointer}");
    }
}

#[test]
fn version_1_opens_though_it_cannot_be_decoded() {
    for (ending, cause) in [("scaled-int8", "lost the scale of base"), ("sign-bits", "not uint8"), ("pq", "\"pq\"")] {
        let manifest = Manifest::embedded("toy", 8, &DataType::Int8, &format!("chamfer/{ending}")).unwrap();
        assert!(manifest.encoding(TableRole::base()).unwrap_err().message().contains(cause));
    }
}

#[test]
fn an_unknown_parameter_or_a_scale_that_overflows_is_refused() {
    for (table, entry, cause) in [
        ("base", json!({"name": "int8", "scale": 0.5, "zero_point": 3}), "unknown parameter \"zero_point\""),
        ("query", json!({"name": "plain", "scale": 0.5}), "unknown parameter \"scale\""),
        ("base", json!({"name": "int8", "scale": 1e38}), "finite in float32"),
    ] {
        let error = edited(&format!("/vector/encodings/{table}"), entry).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
