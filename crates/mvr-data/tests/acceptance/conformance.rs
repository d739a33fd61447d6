//! The format's conformance cases, over in-memory storage and from their folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mvr_data::{Checksum, DataReader, PackageSource, TableRole, ValidateOptions, validate};

use crate::in_memory;

fn check_case(root: &Path, name: &str, expected_code: Option<&str>) {
    let files = in_memory(root);
    let options = ValidateOptions::default().with_detail(true);
    let report = validate(&files, &options).unwrap();
    assert_eq!(report, validate(root, &options).unwrap(), "{name}");
    assert_eq!(report.valid, expected_code.is_none(), "{name}: {report:?}");
    if let Some(code) = expected_code {
        assert!(report.issues.iter().any(|issue| issue.code.to_string() == code), "{name}: {report:?}");
        return;
    }

    let local = DataReader::open(root).unwrap();
    let copy = (&files).to_reader().unwrap();
    for role in TableRole::all() {
        assert_eq!(copy.read_table(role).unwrap(), local.read_table(role).unwrap(), "{name}");
    }
    assert_eq!(Checksum::compute(&files).unwrap(), Checksum::compute(root).unwrap(), "{name}");
}

#[test]
#[ignore = "needs MVR_DATA_CONFORMANCE_CASES"]
fn each_case_has_its_expected_verdict_in_memory() {
    let folder = std::env::var_os("MVR_DATA_CONFORMANCE_CASES");
    let folder = PathBuf::from(folder.expect("MVR_DATA_CONFORMANCE_CASES must name the folder of cases"));
    let expected = std::fs::read(folder.join("expected.json")).unwrap();
    let cases: BTreeMap<String, Option<String>> = serde_json::from_slice(&expected).unwrap();
    assert!(!cases.is_empty());
    for (name, code) in &cases {
        check_case(&folder.join(name), name, code.as_deref());
    }
}
