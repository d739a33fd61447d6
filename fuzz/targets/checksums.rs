//! Each of the two checksum files.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    scratch.write("manifest.json", include_bytes!("../../tests/frozen/raw-loose/manifest.json"));
    for name in ["checksums.sha256", "package.sha256"] {
        scratch.write(name, input);
        let verified = mvr_data::Checksum::verify(scratch.path());
        let report = mvr_data::validate(scratch.path(), &mvr_data::ValidateOptions::default().with_detail(true));
        assert_eq!(verified.is_ok(), report.unwrap().valid);
    }
});
