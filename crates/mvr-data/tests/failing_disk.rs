//! A writer whose disk failed once never publishes. The observer is process-wide, so this is a program of its own.
#![allow(clippy::unwrap_used)]

use std::io;
use std::sync::atomic::AtomicIsize;
use std::sync::atomic::Ordering::SeqCst;

use mvr_data::arrow_schema::DataType;
use mvr_data::storage::writes::{self, Step};
use mvr_data::{DatasetPackage, ErrorKind, Manifest, Matrix, Notice, Result, Vectors, WriterOptions};

static STEPS_TO_FAILURE: AtomicIsize = AtomicIsize::new(-1);

/// Shards of over a megabyte, which other threads hash and sync. It ignores failures, as a careless caller does.
fn fill(package: &DatasetPackage) -> [Result<Vec<Notice>>; 3] {
    let values = vec![1f32; 300_000];
    ["a", "b", "c"].map(|id| package.base_table().append_vectors(&[id], Vectors::Padded(Matrix::new(&values, 1)?)))
}

#[test]
fn after_any_failed_write_or_sync_finish_refuses() {
    writes::observe(|step, path| {
        let is_staged =
            !matches!(step, Step::Rename | Step::RemoveFolder) && path.to_string_lossy().contains(".staging-");
        if is_staged && STEPS_TO_FAILURE.fetch_sub(1, SeqCst) == 0 {
            return Err(io::Error::from_raw_os_error(5));
        }
        Ok(())
    });
    for steps in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("package");
        let options = WriterOptions::default().with_shard_bytes(1 << 20);
        let manifest = Manifest::embedded("faults", 1, &DataType::Float32, "chamfer").unwrap();
        let package = DatasetPackage::create(&root, manifest, options).unwrap();
        STEPS_TO_FAILURE.store(steps, SeqCst);
        let _ignored = fill(&package);
        let finished = package.finish();
        if STEPS_TO_FAILURE.swap(-1, SeqCst) >= 0 {
            assert!(finished.is_ok() && steps > 15);
            break;
        }
        assert_eq!([finished, package.finish()].map(|result| result.unwrap_err().kind()), [ErrorKind::Io; 2]);
        drop(package);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
