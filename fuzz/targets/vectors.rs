//! A file of vectors in any form but Parquet and Arrow, and a list of lengths, offsets or IDs.
#![no_main]

use std::path::Path;

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    let file = scratch.named_file(input);
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/demo/vectors");
    let two_lengths = scratch.write("lengths.txt", b"1\n2\n");
    scratch.import_vectors(&file, |_| {});
    scratch.import_vectors(&file, |files| files.lengths.push(two_lengths));
    scratch.import_vectors(&demo.join("query.npy"), |files| files.lengths.push(file.clone()));
    scratch.import_vectors(&demo.join("query.npy"), |files| files.offsets.push(file.clone()));
    scratch.import_vectors(&demo.join("query.npy"), |files| {
        files.lengths.push(demo.join("query_lengths.npy"));
        files.ids = Some(file.clone());
    });
});
