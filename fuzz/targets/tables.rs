//! A Parquet or Arrow file, as a corpus and as vectors.
#![no_main]

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    let file = scratch.write("input", input);
    scratch.import_corpus(&file);
    scratch.import_vectors(&file, |_| {});
});
