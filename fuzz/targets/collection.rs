//! A corpus as JSON, JSON Lines, TSV, CSV or TREC documents.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    scratch.import_corpus(&scratch.named_file(input));
});
