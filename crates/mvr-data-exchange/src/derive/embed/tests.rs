//! Embedding, and resuming it.

use std::fs;
use std::path::{Path, PathBuf};

use mvr_data::storage::sibling_name;
use mvr_data::{
    DatasetPackage, Error, ErrorKind, Matrix, Note, Notice, PackageSource, RawObject, Result, TableRole, WriterOptions,
};

use super::*;
use crate::fixtures::{files_in, in_memory, raw_package};

fn options() -> EmbedOptions {
    EmbedOptions { batch_size: 2, model: Some("toy".into()), ..Default::default() }
}

/// Gives each object one vector: the byte of its ID, and its number of components.
fn encode(objects: &[RawObject], _: TableRole, encoded: &mut Encoded) -> Result<()> {
    for object in objects {
        let values = [f32::from(object.object_id.as_bytes()[0]), object.components.len() as f32];
        encoded.push(Matrix::new(&values, 2)?)?;
    }
    Ok(())
}

/// Embeds `a` and `b`, and fails halfway through the next batch. Returns the folder of saved work.
fn interrupt(raw: &Path, out: &Path, options: &EmbedOptions) -> PathBuf {
    let failure = embed(raw, out, options, |objects, role, encoded| {
        if objects[0].object_id == "c" {
            encode(&objects[..1], role, encoded)?;
            return Err(Error::invalid("out of memory"));
        }
        encode(objects, role, encoded)
    });
    assert_eq!(failure.unwrap_err().message(), "out of memory");
    assert!(!out.exists());
    out.with_file_name(sibling_name(out, "resume"))
}

/// Embeds to the end. Returns the digest, and the IDs that the encoder was given.
fn complete(raw: impl PackageSource, out: &Path, options: &EmbedOptions) -> Result<(String, String)> {
    let mut seen = String::new();
    let report = embed(raw, out, options, |objects, role, encoded| {
        seen.extend(objects.iter().map(|object| object.object_id.as_str()));
        encode(objects, role, encoded)
    })?;
    Ok((report.digest.unwrap(), seen))
}

#[test]
fn every_object_is_encoded_once_from_disk_or_memory() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let (digest, seen) = complete(&raw, &out, &options()).unwrap();
    assert_eq!(seen, "abcdeq");
    let package = DatasetPackage::open(&out).unwrap();
    assert_eq!(package.base_table().vectors("b").unwrap().as_slice::<f32>().unwrap(), [98.0, 3.0]);
    assert_eq!(package.query_table().vectors("q").unwrap().as_slice::<f32>().unwrap(), [113.0, 1.0]);
    assert_eq!(package.ground_truth_table().len().unwrap(), 3);
    assert_eq!(complete(in_memory(&raw), &folder.path().join("memory"), &options()).unwrap().0, digest);
}

#[test]
fn a_resumed_job_skips_saved_work_and_gives_the_same_digest() {
    for shard_bytes in [16, 1 << 20] {
        let folder = tempfile::tempdir().unwrap();
        let raw = raw_package(folder.path(), "");
        let out = folder.path().join("out");
        let options = EmbedOptions { writer: WriterOptions::default().with_shard_bytes(shard_bytes), ..options() };
        let saved = interrupt(&raw, &out, &options);
        let (digest, seen) = complete(&raw, &out, &options).unwrap();
        // The first object is encoded again, to check the encoder.
        assert_eq!(seen, "acdeq");
        assert!(!saved.exists());
        assert_eq!(complete(&raw, &folder.path().join("whole"), &options).unwrap().0, digest);
    }
}

#[test]
fn other_settings_or_another_encoder_need_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let unnamed = EmbedOptions { model: None, ..options() };
    interrupt(&raw, &out, &unnamed);
    let other_encoder = embed(&raw, &out, &unnamed, |_, _, encoded| encoded.push(Matrix::new(&[1f32, 50.0], 2)?));
    assert!(other_encoder.unwrap_err().message().contains("other vectors"));
    let other_model = complete(&raw, &out, &options()).unwrap_err();
    assert!(other_model.message().contains("the model") && other_model.message().contains("restart"));
    assert_eq!(complete(&raw, &out, &EmbedOptions { restart: true, ..options() }).unwrap().1, "abcdeq");
}

#[test]
fn trouble_with_the_settings_file_never_advises_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let saved = interrupt(&raw, &out, &options());
    let settings = saved.join("settings.json");
    let original = fs::read(&settings).unwrap();
    let part = files_in(&saved.join("base-0-2"));
    let check = |kind| {
        let error = complete(&raw, &out, &options()).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.path().unwrap().ends_with("settings.json"), "{error}");
        assert!(!error.message().contains("restart") && !error.message().contains("remove"), "{error}");
        assert_eq!(files_in(&saved.join("base-0-2")), part);
    };
    for damaged in [&original[..20], b"", b"{}", b"[]", b"\xff"] {
        fs::write(&settings, damaged).unwrap();
        check(ErrorKind::InvalidInput);
    }
    fs::remove_file(&settings).unwrap();
    check(ErrorKind::NotFound);
    fs::create_dir(&settings).unwrap();
    check(ErrorKind::Io);

    fs::remove_dir(&settings).unwrap();
    fs::write(&settings, original).unwrap();
    assert_eq!(complete(&raw, &out, &options()).unwrap().1, "acdeq");
}

#[test]
fn an_encoder_must_give_one_usable_matrix_for_each_object() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let cases: [(&[&[f32]], &str); 4] = [
        (&[&[1.0]], "1 array for 2 objects"),
        (&[&[1.0], &[1.0], &[1.0]], "more arrays"),
        (&[&[f32::NAN]], "NaN"),
        (&[&[1.0], &[1.0, 2.0]], "dimension 2"),
    ];
    for (vectors, cause) in cases {
        let result = embed(&raw, folder.path().join("out"), &options(), |_, _, encoded| {
            vectors.iter().try_for_each(|vector| encoded.push(Matrix::new(vector, vector.len())?))
        });
        assert!(result.unwrap_err().message().contains(cause), "{cause}");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

/// Options under which each batch is saved as a part of its own.
fn small_shards() -> EmbedOptions {
    EmbedOptions { writer: WriterOptions::default().with_shard_bytes(1), ..options() }
}

#[test]
fn a_part_that_is_damaged_while_the_job_runs_is_encoded_again() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let saved = out.with_file_name(sibling_name(&out, "resume"));
    let mut seen = String::new();
    let report = embed(&raw, &out, &small_shards(), |objects, role, encoded| {
        seen.extend(objects.iter().map(|object| object.object_id.as_str()));
        if role == TableRole::query() {
            fs::write(saved.join("base-2-4/base/part-00000.arrow"), "cut short")?;
        }
        encode(objects, role, encoded)
    });
    let report = report.unwrap();
    assert_eq!(seen, "abcdeqcd");
    assert_eq!(
        report.warnings,
        [Notice::new(Note::WorkRedone, r#"saved work was damaged, and was embedded again: "base-2-4""#)]
    );
    assert_eq!(report.digest.unwrap(), complete(&raw, &folder.path().join("whole"), &small_shards()).unwrap().0);
}

#[test]
fn a_job_stops_saving_once_another_node_has_taken_over() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let saved = out.with_file_name(sibling_name(&out, "resume"));
    let result = embed(&raw, &out, &small_shards(), |objects, role, encoded| {
        if objects[0].object_id == "c" {
            fs::write(saved.join("owner"), "another job")?;
        }
        encode(objects, role, encoded)
    });
    assert!(result.unwrap_err().message().contains("taken over"));
    assert!(saved.join("base-0-2").exists() && !saved.join("base-2-4").exists());
    assert_eq!(fs::read(saved.join("owner")).unwrap(), b"another job");
}

#[test]
fn trouble_with_the_lock_file_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let raw = raw_package(folder.path(), "");
    let out = folder.path().join("out");
    let lock = interrupt(&raw, &out, &options()).join("lock");
    fs::remove_file(&lock).unwrap();
    fs::create_dir(&lock).unwrap();
    assert!(complete(&raw, &out, &options()).unwrap_err().path().unwrap().ends_with(".resume/lock"));
}
