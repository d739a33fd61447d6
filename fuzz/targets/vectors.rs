//! An npy or npz file of vectors, and a list of lengths or IDs.
#![no_main]

use std::path::Path;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    let (file, demo) =
        (scratch.named_file(input), Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/demo/vectors"));
    scratch.import_vectors(&file, None, None);
    scratch.import_vectors(&demo.join("query.npy"), Some(&file), None);
    scratch.import_vectors(&demo.join("query.npy"), Some(&demo.join("query_lengths.npy")), Some(&file));
});
