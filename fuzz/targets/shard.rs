//! A shard, under the schema of each frozen package.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use mvr_data::shard::Shard;
use mvr_data::storage::{MemoryStorage, PackageFiles};
use mvr_data::{DatasetPackage, LoadManifest, Manifest, TableRole, ValidateOptions, validate};

static MANIFESTS: LazyLock<[Manifest; 4]> = LazyLock::new(|| {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/frozen");
    ["embedded-plain", "embedded-lz4", "embedded-zstd", "raw-loose"]
        .map(|name| Manifest::load(frozen.join(name)).unwrap())
});

fn use_in_a_package(manifest: &Manifest, role: TableRole, shard: &[u8]) {
    let scratch = mvr_data_fuzz::Scratch::default();
    scratch.write("manifest.json", manifest.as_bytes());
    scratch.write(&format!("{}/part-00000.arrow", role.name()), shard);
    if let Err(error) = validate(scratch.path(), &ValidateOptions::default()) {
        assert!(error.message().contains("past the limit"), "{error}");
    }
    let table = DatasetPackage::open(scratch.path()).unwrap().table(role);
    // Any result will do, as long as nothing panics.
    let _ = (table.len(), table.qrels(None));
    for id in table.ids().unwrap_or_default().iter().take(8) {
        let _ = (table.vectors(id), table.components(id), table.take([id]));
    }
}

libfuzzer_sys::fuzz_target!(init: mvr_data_fuzz::allow_caught_panics_of_libraries(), |input: &[u8]| {
    let mut storage = MemoryStorage::default();
    storage.insert("shard", input);
    let files = PackageFiles::new(storage);
    let objects = MANIFESTS.iter().map(|manifest| (manifest, TableRole::base()));
    for (manifest, role) in objects.chain([(&MANIFESTS[0], TableRole::ground_truth())]) {
        if Shard::open(&files, "shard", &manifest.table_schema(role)).is_ok() {
            use_in_a_package(manifest, role, input);
        }
    }
});
