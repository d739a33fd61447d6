//! A BEIR collection as a zip archive.
#![no_main]

use mvr_data_exchange::{ImportOptions, import_beir};

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    let archive = scratch.write("input.zip", input);
    scratch.publishes_whole_or_nothing(|out| import_beir(&archive, out, &ImportOptions::default()));
});
