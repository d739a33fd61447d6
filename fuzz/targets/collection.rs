//! A corpus as JSON, JSON Lines, TSV, CSV or TREC documents.
#![no_main]

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    scratch.import_corpus(&scratch.named_file(input));
});
