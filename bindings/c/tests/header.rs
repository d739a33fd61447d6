//! The C header is what the source generates.

use std::path::Path;

#[test]
fn the_header_has_not_drifted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = root.join("../../include/mvr_data/c_api.h");
    if std::env::var_os("MVR_DATA_WRITE_HEADER").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == generated, "run `make header`");
}
