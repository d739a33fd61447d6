//! A file of a package with residual codes: its codebook, its shard of codes, or its tokens.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use mvr_data::arrow_array::RecordBatch;
use mvr_data::format::Codec;
use mvr_data::format::rows::VectorColumn;
use mvr_data::format::side_table::tokens::{checked_tokens_at, packed};
use mvr_data::shard::Shard;
use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{DataReader, TableRole};

static PACKAGE: LazyLock<DataReader> = LazyLock::new(|| {
    DataReader::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/frozen/embedded-residual")).unwrap()
});

/// Codes give an error, or finite vectors.
fn decode(codec: &Codec, codes: RecordBatch) {
    let Ok(decoded) = codec.decode_batch(codes) else { return };
    let vectors = VectorColumn::of(&decoded).unwrap();
    assert!((0..decoded.num_rows()).all(|row| vectors.matrix(row).value_faults().first_not_finite.is_none()));
}

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let mut storage = MemoryStorage::default();
    storage.insert("file", input);
    let files = PackageFiles::new(storage);
    let batches_with = |schema| Shard::open(&files, "file", &schema).map_or(Vec::new(), |file| file.batches().flatten().collect());
    let base = TableRole::base();
    let sound = PACKAGE.codec(base).unwrap();

    for codebook in batches_with(sound.codebook().unwrap().schema()) {
        if let Ok(codec) = Codec::new(sound.quantized().unwrap(), Some(codebook)) {
            PACKAGE.get_batched_scanner(base).unwrap().for_each(|codes| decode(&codec, codes.unwrap()));
        }
    }
    batches_with(PACKAGE.manifest().table_schema(base)).into_iter().for_each(|codes| decode(sound, codes));
    for tokens in batches_with(packed::schema()) {
        // Any result will do, as long as nothing panics.
        (0..tokens.num_rows()).for_each(|row| drop(checked_tokens_at(&tokens, row, 3)));
    }
});
