//! A file of an index of vectors: its centroids, its lists, or its measured recall.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use mvr_data::format::side_table::vector_index::{Head, MeasuredRecall, Segment};
use mvr_data::shard::Shard;
use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{DataReader, TableRole};

static PACKAGE: LazyLock<DataReader> = LazyLock::new(|| {
    DataReader::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/frozen/embedded-vector-index")).unwrap()
});

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let mut storage = MemoryStorage::default();
    storage.insert("file", input);
    let files = PackageFiles::new(storage);
    let batches_with = |schema| Shard::open(&files, "file", &schema).map_or(Vec::new(), |file| file.batches().flatten().collect());
    let sound = &PACKAGE.vector_index().unwrap().unwrap().head.coarse;
    let codec = PACKAGE.codec(TableRole::base()).unwrap();

    // Each gives an error, or what a search can rely on.
    for head in batches_with(Head::schema()).iter().flat_map(|batch| Head::of_batch(batch, codec, sound.dimension())) {
        assert_eq!(head.coarse.centroids.len(), head.lengths.len() * sound.dimension());
    }
    for segment in batches_with(Segment::schema()).iter().flat_map(|batch| Segment::of_batch(batch, sound)) {
        assert!((0..sound.count()).all(|centroid| segment.list(centroid).len() <= segment.objects.len()));
    }
    for row in batches_with(MeasuredRecall::schema()).iter().flat_map(MeasuredRecall::of_batch).flatten() {
        assert!(row.results() > 0 && row.efforts.len() == row.missed.len());
    }
});
