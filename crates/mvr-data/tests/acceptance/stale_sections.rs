//! A changed shard makes only its own section of a side table stale.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use mvr_data::arrow_schema::DataType;
use mvr_data::format::rows::object_ids;
use mvr_data::index::KeyIndex;
use mvr_data::storage::MemoryStorage;
use mvr_data::{
    Allow, Checksum, DataReader, DatasetPackage, Doubt, Manifest, Matrix, RuleCode, TableRole, Tokens, ValidateOptions,
    Vectors, WriterOptions, add_index, validate,
};

const BASE: TableRole = TableRole::base();

/// An indexed package with tokens. Each object's ID, token ID and one value are its number.
fn write(root: PathBuf, shards: &[&[i32]]) -> PathBuf {
    let manifest = Manifest::embedded("numbers", 1, &DataType::Int32, "chamfer").unwrap();
    let names = Vec::from_iter((0..shards.len()).map(|number| number.to_string()));
    for (name, numbers) in names.iter().zip(shards) {
        let part = DatasetPackage::create_part(&root, name, manifest.clone(), WriterOptions::default()).unwrap();
        for &number in *numbers {
            let mut tokens = Tokens::default();
            tokens.token_ids = Some(vec![number.into()]);
            let values = [number];
            let vectors = Vectors::Padded(Matrix::new(&values, 1).unwrap());
            part.base_table().append_vectors_with_tokens(&[number.to_string()], vectors, &[tokens]).unwrap();
        }
        part.finish().unwrap();
    }
    DatasetPackage::commit_parts(&root, &names).unwrap();
    add_index(&root).unwrap();
    root
}

fn shard(root: &Path, number: usize) -> PathBuf {
    root.join(format!("base/part-{number:05}.arrow"))
}

/// A package of three shards that `edit` has changed, given a foreign shard with the objects 7, 8 and 9.
fn edited(folder: &Path, edit: impl FnOnce(&Path, PathBuf)) -> PathBuf {
    let root = write(folder.join("package"), &[&[1, 2], &[3], &[4, 5]]);
    edit(&root, shard(&write(folder.join("other"), &[&[7, 8, 9]]), 0));
    Checksum::refresh(&root, Allow::default().with(Doubt::DataChanged)).unwrap();
    root
}

/// Requires exactly these objects in these rows, with tokens unless they are foreign, and these warnings.
fn assert_holds(root: &Path, numbers: &[i32], warnings: &[RuleCode]) {
    let reader = DataReader::open(root).unwrap();
    assert_eq!(reader.row_count(BASE).unwrap(), numbers.len());
    for number in 0..10 {
        let id = number.to_string();
        let row = numbers.iter().position(|&held| held == number);
        assert_eq!(reader.row_of(BASE, &id).ok(), row);
        assert_eq!(reader.id_index(BASE).unwrap().find(id.as_bytes()), row);
        if row.is_some() {
            assert_eq!(reader.vectors(BASE, &id).unwrap().as_slice::<i32>().unwrap(), [number]);
            let token_ids = reader.tokens(BASE, &id).unwrap().and_then(|tokens| tokens.token_ids);
            assert_eq!(token_ids, (number < 7).then(|| vec![number.into()]));
        }
        let visited = Mutex::new(0);
        let shards = reader.checked_shards(BASE).unwrap();
        let mut ids = KeyIndex::default();
        ids.insert(id.as_bytes()).unwrap();
        let visit = reader.visit_listed(BASE, &shards, &ids, |listed| {
            assert_eq!(Vec::from_iter(listed.rows.iter().map(|row| object_ids(listed.batch).value(row.0))), [&id]);
            *visited.lock().unwrap() += 1;
            Ok(())
        });
        visit.unwrap();
        assert_eq!(visited.into_inner().unwrap(), usize::from(row.is_some()));
    }
    let report = validate(root, &ValidateOptions::default().with_detail(true)).unwrap();
    assert_eq!(Vec::from_iter(report.issues.iter().map(|issue| issue.code)), warnings);
}

#[test]
fn a_replaced_shard_loses_only_its_own_parts() {
    let folder = tempfile::tempdir().unwrap();
    let root = edited(folder.path(), |root, foreign| fs::rename(foreign, shard(root, 1)).unwrap());
    assert_holds(&root, &[1, 2, 7, 8, 9, 4, 5], &[RuleCode::IndexStale, RuleCode::TokensStale]);

    // The index still serves the other shards: without it, a lookup would have to read this one.
    let mut storage = MemoryStorage::copy_of(&root).unwrap();
    storage.insert("base/part-00000.arrow", b"unreadable");
    let reader = DataReader::from_storage(storage).unwrap();
    assert_eq!(["5", "9"].map(|id| reader.row_of(BASE, id).unwrap()), [6, 4]);
    let warning = reader.index_warning().unwrap().unwrap().message;
    assert!(warning.contains("part-00001") && !warning.contains("part-00002"), "{warning}");

    add_index(&root).unwrap();
    assert_holds(&root, &[1, 2, 7, 8, 9, 4, 5], &[RuleCode::TokensStale]);
}

#[test]
fn an_added_shard_has_no_tokens_and_is_not_yet_indexed() {
    let folder = tempfile::tempdir().unwrap();
    let root = edited(folder.path(), |root, foreign| fs::rename(foreign, shard(root, 3)).unwrap());
    assert_holds(&root, &[1, 2, 3, 4, 5, 7, 8, 9], &[RuleCode::IndexStale]);
}

#[test]
fn parts_follow_a_shard_that_is_renumbered() {
    let folder = tempfile::tempdir().unwrap();
    let root = edited(folder.path(), |root, _| fs::rename(shard(root, 2), shard(root, 0)).unwrap());
    assert_holds(&root, &[4, 5, 3], &[RuleCode::IndexStale, RuleCode::TokensStale]);
}

#[test]
fn an_id_that_is_both_in_the_index_and_in_a_changed_shard_is_a_duplicate() {
    let folder = tempfile::tempdir().unwrap();
    let repeating = shard(&write(folder.path().join("repeating"), &[&[1, 6]]), 0);
    let root = edited(folder.path(), |root, _| fs::rename(repeating, shard(root, 1)).unwrap());
    let error = DataReader::open(root).unwrap().row_of(BASE, "1").unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::IdDuplicate));
}
