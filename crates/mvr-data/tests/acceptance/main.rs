//! The library's promises, through its public API alone.
#![allow(clippy::unwrap_used)]

mod damage;
mod frozen;
mod many_shards;
mod round_trip;

fn frozen_package(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../../tests/frozen", name].iter().collect()
}
