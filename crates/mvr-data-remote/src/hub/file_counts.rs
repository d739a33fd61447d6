//! How many files the Hub takes and serves.

use std::collections::BTreeMap;

use mvr_data::format::names::payload_digest;
use mvr_data::{Error, Result, spelling};

/// The Hub serves a reader this many files in five minutes.
const MOST_LOOSE_PAYLOADS: usize = 3000;
const MOST_FILES_IN_FOLDER: usize = 10_000;
const MOST_FILES_IN_COMMIT: usize = 25_000;

/// Refuses a package with more files than the Hub takes or serves.
pub(super) fn check_file_counts<'a>(paths: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut by_folder = BTreeMap::new();
    let mut loose_payloads = 0;
    for path in paths {
        *by_folder.entry(path.rsplit_once('/').map_or("", |(folder, _)| folder)).or_insert(0) += 1;
        loose_payloads += usize::from(payload_digest(path).is_some());
    }
    let convert = spelling::command("convert");
    let message = if loose_payloads > MOST_LOOSE_PAYLOADS {
        let option = spelling::switch("pack-payloads");
        format!(
            "has {loose_payloads} payloads in a file each, and the Hub serves only {MOST_LOOSE_PAYLOADS} files in five \
             minutes; {convert} with {option} keeps them in a few"
        )
    } else if by_folder.values().any(|count| *count > MOST_FILES_IN_FOLDER)
        || by_folder.values().sum::<usize>() > MOST_FILES_IN_COMMIT
    {
        let option = spelling::option("shard-size");
        format!(
            "has more files than the Hub takes, which is {MOST_FILES_IN_FOLDER} a folder and {MOST_FILES_IN_COMMIT} in \
             all; {convert} with a larger {option} makes fewer"
        )
    } else {
        return Ok(());
    };
    Err(Error::invalid(message))
}

#[cfg(test)]
mod tests {
    use mvr_data::checksum::sha256;
    use mvr_data::format::names::{payload_uri, shard_path};

    use super::*;

    fn refusal(paths: impl Iterator<Item = String>) -> Option<String> {
        let paths: Vec<_> = paths.collect();
        check_file_counts(paths.iter().map(String::as_str)).err().map(|error| error.to_string())
    }

    #[test]
    fn too_many_files_are_refused_with_the_cure() {
        let payloads = |count: usize| (0..count).map(|number| payload_uri(&sha256(&number.to_le_bytes())));
        assert_eq!(refusal(payloads(3000)), None);
        assert!(refusal(payloads(3001)).unwrap().contains("--pack-payloads"));
        let shards = |count: u64| (0..count).map(|index| shard_path("base", index));
        assert_eq!(refusal(shards(10_000)), None);
        assert!(refusal(shards(10_001)).unwrap().contains("--shard-size"));
    }
}
