//! A tar file, which is compressed here so that the fuzzer sees its headers.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let scratch = mvr_data_fuzz::Scratch::default();
    let archive = scratch.write("archive", &zstd::bulk::compress(input, 1).unwrap());
    let unpacked = mvr_data_exchange::unpack(archive, scratch.path().join("out"));
    assert_eq!(scratch.path().read_dir().unwrap().count(), 1 + usize::from(unpacked.is_ok()));
});
