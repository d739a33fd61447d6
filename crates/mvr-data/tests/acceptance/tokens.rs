//! Tokens stay with their vectors, and are never believed of others.

use std::fs;
use std::path::Path;

use mvr_data::arrow_schema::DataType;
use mvr_data::{
    Allow, Checksum, Compression, DataTable, DatasetPackage, Doubt, Manifest, Matrix, PackageSource, RuleCode, Tokens,
    ValidateOptions, Vectors, WriterOptions, validate,
};
use proptest::prelude::*;

use crate::in_memory;

const FIRST_FILE: &str = "extras/tokens/base/part-00000.arrow";

fn manifest() -> Manifest {
    Manifest::embedded("tokens", 1, &DataType::Int32, "chamfer").unwrap()
}

/// The tokens of vectors with these values. The four lowest bits of `columns` say which lists are there.
fn tokens_of(values: &[i32], columns: u8) -> Tokens {
    let mut tokens = Tokens::default();
    let has = |bit: u8| columns & (1 << bit) != 0;
    tokens.token_ids = has(0).then(|| values.iter().map(|&value| i64::from(value) << 32).collect());
    tokens.tokens = has(1).then(|| values.iter().map(|value| format!("é{value}")).collect());
    tokens.spans = has(2).then(|| values.iter().map(|&value| [value as u32, value as u32 + 1]).collect());
    tokens.boxes = has(3).then(|| values.iter().map(|&value| [0.0, 0.0, 1.0 / (1 + value) as f32, 1.0]).collect());
    tokens
}

fn append(table: &DataTable, id: &str, values: &[i32], columns: u8) {
    let vectors = Vectors::Padded(Matrix::new(values, 1).unwrap());
    table.append_vectors_with_tokens(&[id], vectors, &[tokens_of(values, columns)]).unwrap();
}

fn write(root: &Path, objects: &[(&str, &[i32])]) {
    let package = DatasetPackage::create(root, manifest(), WriterOptions::default()).unwrap();
    for (id, values) in objects {
        append(&package.base_table(), id, values, 15);
    }
    package.finish().unwrap();
}

fn codes(root: &Path) -> Vec<RuleCode> {
    validate(root, &ValidateOptions::default()).unwrap().issues.iter().map(|issue| issue.code).collect()
}

fn stored(root: &Path, id: &str) -> mvr_data::Result<Option<Tokens>> {
    DatasetPackage::open(root)?.base_table().tokens(id)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn any_mixture_reads_back_from_any_shards_and_parts(
        objects in prop::collection::vec((1..6i32, prop_oneof![Just(0u8), 0..16u8]), 1..30),
        shard_bytes in 1..400u64,
        first_of_second_part in 0..30usize,
        compression in prop_oneof![Just(Compression::None), Just(Compression::Zstd)],
    ) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        let options = WriterOptions::default().with_shard_bytes(shard_bytes).with_compression(compression);
        let values_of = |row: usize| Vec::from_iter((0..objects[row].0).map(|at| 1 + at + 10 * row as i32));
        let parts = ["0", "1"].map(|name| DatasetPackage::create_part(&root, name, manifest(), options).unwrap());
        for (row, &(_, columns)) in objects.iter().enumerate() {
            let part = &parts[usize::from(row >= first_of_second_part)];
            append(&part.base_table(), &row.to_string(), &values_of(row), columns);
        }
        parts.iter().for_each(|part| part.finish().unwrap());
        let committed = DatasetPackage::commit_parts(&root, &["0", "1"]).unwrap();

        prop_assert!(validate(&root, &ValidateOptions::default().with_detail(true)).unwrap().issues.is_empty());
        for package in [committed, (&in_memory(&root)).to_reader().unwrap().into()] {
            for (row, &(_, columns)) in objects.iter().enumerate() {
                let expected = (columns != 0).then(|| tokens_of(&values_of(row), columns));
                prop_assert_eq!(package.base_table().tokens(&row.to_string()).unwrap(), expected);
            }
        }
    }
}

#[test]
fn a_lookup_finds_its_row_in_a_later_batch() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    let package = DatasetPackage::create(&root, manifest(), WriterOptions::default()).unwrap();
    // Each two objects fill a batch.
    let values_of = |row: i32| vec![row; 600_000];
    (1..=5).for_each(|row| append(&package.base_table(), &row.to_string(), &values_of(row), 1));
    package.finish().unwrap();
    assert_eq!(package.base_table().read_table().unwrap().batches.len(), 3);
    for row in 1..=5 {
        assert!(stored(&root, &row.to_string()).unwrap() == Some(tokens_of(&values_of(row), 1)));
    }
}

#[test]
fn a_mask_and_padding_on_either_side_apply_to_tokens() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    let package = DatasetPackage::create(&root, manifest(), WriterOptions::default()).unwrap();
    let values = [0, 1, 2, 3, 4, 0];
    let padded = Matrix::new(&values, 1).unwrap();
    let tokens = [tokens_of(&values[..3], 15), tokens_of(&values[3..], 15)];
    let table = package.base_table();
    table.append_vectors_with_tokens(&["left", "right"], Vectors::Trimmed(padded, &[2, 2]), &tokens).unwrap();
    let mask = [false, false, true, true, false, false];
    table.append_vectors_with_tokens(&["last", "first"], Vectors::Masked(padded, &mask), &tokens).unwrap();
    package.finish().unwrap();
    for (id, kept) in [("left", &[1, 2][..]), ("right", &[3, 4]), ("last", &[2]), ("first", &[3])] {
        assert_eq!(table.tokens(id).unwrap(), Some(tokens_of(kept, 15)));
    }
}

#[test]
fn tokens_that_do_not_fit_refuse_the_whole_call() {
    let folder = tempfile::tempdir().unwrap();
    let package = DatasetPackage::create(folder.path().join("package"), manifest(), WriterOptions::default()).unwrap();
    let vectors = Vectors::Flat(Matrix::new(&[1, 2, 3], 1).unwrap(), &[1, 2]);
    let table = package.base_table();
    let error = table.append_vectors_with_tokens(&["a", "b"], vectors, &[tokens_of(&[1], 2), tokens_of(&[2], 2)]);
    assert_eq!(error.unwrap_err().message(), "object \"b\": it has 2 vectors and 1 token");
    assert!(table.append_vectors_with_tokens(&["a", "b"], vectors, &[tokens_of(&[1], 2)]).is_err());
    append(&table, "b", &[7], 2);
    package.finish().unwrap();
    assert_eq!(table.ids().unwrap(), ["b"]);
    assert_eq!(table.tokens("b").unwrap(), Some(tokens_of(&[7], 2)));
}

/// Puts `file` from a package of `others` into one of `a` and `b`, and seals that again.
fn with_foreign_file(folder: &Path, others: &[(&str, &[i32])], file: &str) -> std::path::PathBuf {
    let root = folder.join("package");
    write(&root, &[("a", &[1]), ("b", &[2, 3])]);
    write(&folder.join("other"), others);
    fs::copy(folder.join("other").join(file), root.join(file)).unwrap();
    Checksum::refresh(&root, Allow::default().with(Doubt::DataChanged)).unwrap();
    root
}

#[test]
fn the_tokens_of_other_vectors_are_stale_though_ids_and_counts_agree() {
    let folder = tempfile::tempdir().unwrap();
    let root = with_foreign_file(folder.path(), &[("a", &[4]), ("b", &[5, 6])], "base/part-00000.arrow");
    assert_eq!(codes(&root), [RuleCode::TokensStale]);
    assert_eq!(stored(&root, "a").unwrap(), None);
}

#[test]
fn a_file_with_other_rows_is_invalid() {
    let other_order: &[(&str, &[i32])] = &[("b", &[2, 3]), ("a", &[1])];
    let other_count: &[(&str, &[i32])] = &[("a", &[1]), ("b", &[2])];
    let too_few: &[(&str, &[i32])] = &[("a", &[1])];
    let too_many: &[(&str, &[i32])] = &[("a", &[1]), ("b", &[2, 3]), ("c", &[4])];
    for others in [other_order, other_count, too_few, too_many] {
        let folder = tempfile::tempdir().unwrap();
        let root = with_foreign_file(folder.path(), others, FIRST_FILE);
        assert_eq!(codes(&root), [RuleCode::TokensInvalid]);
        if others != too_many {
            assert_eq!(stored(&root, "b").unwrap_err().code(), Some(RuleCode::TokensInvalid));
        }
    }
}

#[test]
fn a_lost_file_or_description_is_damage() {
    for (file, code) in [(FIRST_FILE, RuleCode::FileMissing), ("extras/tokens/tokens.json", RuleCode::ChecksumMismatch)]
    {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        write(&root, &[("a", &[1])]);
        fs::remove_file(root.join(file)).unwrap();
        assert_eq!(codes(&root), [code]);
        assert_eq!(stored(&root, "a").is_err(), code == RuleCode::FileMissing);
    }
}

#[test]
fn no_changed_byte_of_a_file_of_tokens_panics() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    write(&root, &[("a", &[1]), ("b", &[2, 3])]);
    let sound = fs::read(root.join(FIRST_FILE)).unwrap();
    for position in 0..sound.len() {
        let mut damaged = sound.clone();
        damaged[position] ^= 0x81;
        fs::write(root.join(FIRST_FILE), damaged).unwrap();
        if let Err(error) = stored(&root, "b") {
            assert!(error.path().unwrap().ends_with(FIRST_FILE), "{error}");
        }
    }
}
