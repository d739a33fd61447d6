//! A manifest.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    match mvr_data::Manifest::from_bytes(input) {
        Ok(manifest) => assert_eq!(manifest.with_license("MIT").unwrap().vector_config(), manifest.vector_config()),
        Err(error) => assert!(error.code().is_some()),
    }
});
