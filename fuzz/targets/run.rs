//! A run.
#![no_main]

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    if let Err(error) = mvr_data_exchange::read_run(scratch.named_file(input), &Default::default()) {
        assert!(error.path().is_some() && !error.to_string().contains(['\0', '\x1b']));
    }
});
