//! Reading and pulling from a server in memory.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use http::StatusCode;
use mvr_data::checksum::sha256;
use mvr_data::storage::{CacheFolder, PackageFiles, Part};
use mvr_data::{
    Checksum, DataReader, DatasetPackage, ErrorKind, Result, RuleCode, TableRole, ValidateOptions, inspect, validate,
};

use super::{Cache, RemoteStorage, Server};
use crate::address::Address;
use crate::fixtures::{FakeServer, Fault, embedded_package, files_of, vector_of};
use crate::pull::pull_from;

const OBJECTS: usize = 1000;
const SHARD: &str = "base/part-00003.arrow";
const ADDRESS: &str = "http://server/toy";

struct Served {
    folder: tempfile::TempDir,
    root: PathBuf,
    server: Arc<FakeServer>,
    cache_bytes: u64,
}

impl Served {
    fn new(is_indexed: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "toy", OBJECTS);
        if is_indexed {
            mvr_data::add_index(&root).unwrap();
        }
        Self { server: FakeServer::of_folder(&root), root, folder, cache_bytes: u64::MAX >> 1 }
    }

    fn at(&self, address: &str) -> Server {
        Server::through(Address::parse(Path::new(address)).unwrap().unwrap(), self.server.clone())
    }

    fn cache(&self) -> Cache {
        Cache::new(CacheFolder::at(self.folder.path().join("cache")), self.cache_bytes)
    }

    fn open_at(&self, address: &str) -> Result<DataReader> {
        DataReader::open_files(PackageFiles::new(RemoteStorage::open(self.at(address), self.cache())?))
    }

    fn open(&self) -> DataReader {
        self.open_at(ADDRESS).unwrap()
    }

    fn pull(&self) -> Result<PathBuf> {
        let out = self.folder.path().join("place/copy");
        pull_from(self.at(ADDRESS), &self.cache(), &out).map(|report| report.path)
    }

    fn shards_asked_for(&self) -> Vec<String> {
        self.server.requests().into_iter().filter(|path| path.starts_with("base/")).collect()
    }

    fn assert_reads_base(&self, reader: &DataReader) {
        let local = DataReader::open(&self.root).unwrap();
        assert!(reader.read_table(TableRole::base()).unwrap() == local.read_table(TableRole::base()).unwrap());
    }
}

#[test]
fn a_package_on_a_server_is_the_local_one() {
    let served = Served::new(true);
    let reader = served.open();
    served.assert_reads_base(&reader);
    let fetched_by = |check: &dyn Fn()| {
        let _earlier = served.server.requests();
        check();
        served.server.requests()
    };
    // Each asks the server for every file once, whatever is cached.
    let all_files = Vec::from_iter(files_of(&served.root).into_keys());
    let verify = || assert_eq!(Checksum::verify(&reader).unwrap(), Checksum::verify(&served.root).unwrap());
    assert_eq!(fetched_by(&verify), all_files);
    let detail = ValidateOptions::default().with_detail(true);
    assert_eq!(fetched_by(&|| assert_eq!(validate(&reader, &detail).unwrap().issues, [])), all_files);
}

#[test]
fn judgments_and_counts_need_no_vectors() {
    for (is_indexed, rows) in [(false, None), (true, Some(OBJECTS))] {
        let served = Served::new(is_indexed);
        let reader = served.open();
        assert_eq!(reader.qrels(None).unwrap()["q0"]["d0"], 1);
        assert_eq!(inspect(&reader, false).unwrap().tables[&TableRole::base()].rows, rows);
        assert_eq!(served.shards_asked_for(), [""; 0]);
    }
}

#[test]
fn a_lookup_with_an_index_fetches_one_batch() {
    let served = Served::new(true);
    let table = DatasetPackage::from(served.open()).base_table();
    assert!(table.contains("d999").unwrap() && !table.contains("d1000").unwrap());
    assert_eq!(served.shards_asked_for(), [""; 0]);
    assert_eq!(table.vectors("d777").unwrap().as_slice::<f32>().unwrap(), vector_of(777));
    assert_eq!(served.shards_asked_for().len(), 1);
}

#[test]
fn readers_that_want_one_batch_at_once_fetch_it_once() {
    let served = Served::new(true);
    let readers: Vec<_> = (0..8).map(|_| served.open()).collect();
    std::thread::scope(|scope| {
        for reader in readers {
            scope.spawn(|| DatasetPackage::from(reader).base_table().vectors("d777").unwrap());
        }
    });
    assert_eq!(served.shards_asked_for().len(), 1);
}

#[test]
fn every_object_is_found_with_or_without_an_index_or_ranges() {
    for (is_indexed, sends_ranges) in [(false, true), (true, true), (true, false)] {
        let served = Served::new(is_indexed);
        for path in files_of(&served.root).keys().filter(|_| !sends_ranges) {
            served.server.fail(path, Fault::IgnoresRange, usize::MAX);
        }
        let table = DatasetPackage::from(served.open()).base_table();
        for number in 0..OBJECTS {
            assert_eq!(table.vectors(&format!("d{number}")).unwrap().as_slice::<f32>().unwrap(), vector_of(number));
        }
    }
}

#[test]
fn a_changed_byte_is_named() {
    let served = Served::new(false);
    served.server.fail(SHARD, Fault::FlipsLastBit, usize::MAX);
    let error = served.open().read_table(TableRole::base()).unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::ChecksumMismatch));
    assert_eq!(error.path(), Some("http://server/toy/base/part-00003.arrow"));
}

#[test]
fn a_byte_that_is_changed_only_once_does_no_harm() {
    let served = Served::new(false);
    for path in [SHARD, "checksums.sha256", "package.sha256"] {
        served.server.fail(path, Fault::FlipsLastBit, 1);
    }
    served.assert_reads_base(&served.open());
}

#[test]
fn a_changed_byte_in_one_batch_is_named() {
    let served = Served::new(true);
    served.server.fail("base/part-00000.arrow", Fault::FlipsLastBit, usize::MAX);
    let error = DatasetPackage::from(served.open()).base_table().vectors("d0").unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::ChecksumMismatch));
    assert!(error.path().unwrap().ends_with("base/part-00000.arrow"), "{error}");
}

#[test]
fn a_pin_means_those_bytes_and_needs_no_server_once_they_are_cached() {
    let served = Served::new(false);
    let wrong_pin = served.open_at(&format!("{ADDRESS}#sha256={}", "0".repeat(64))).unwrap_err();
    assert_eq!(wrong_pin.code(), Some(RuleCode::ChecksumMismatch));

    let reader = served.open();
    served.assert_reads_base(&reader);
    served.server.requests();
    served.assert_reads_base(&served.open_at(&reader.files().pinned_address().unwrap()).unwrap());
    assert_eq!(served.server.requests(), [""; 0]);
}

#[test]
fn a_list_that_the_digest_does_not_vouch_for_is_refused() {
    let served = Served::new(false);
    let list = String::from_utf8(files_of(&served.root)["checksums.sha256"].clone()).unwrap();
    let without_last_shard: String = list.split_inclusive('\n').filter(|line| !line.contains("query/")).collect();
    served.server.put("checksums.sha256", without_last_shard.as_bytes());
    assert_eq!(served.open_at(ADDRESS).unwrap_err().code(), Some(RuleCode::ChecksumMismatch));
}

#[test]
fn a_damaged_cache_is_mended() {
    let served = Served::new(false);
    served.assert_reads_base(&served.open());
    for (name, mut content) in files_of(&served.cache().folder) {
        let middle = content.len() / 2;
        content[middle] ^= 1;
        std::fs::write(served.cache().folder.join(name), content).unwrap();
    }
    served.assert_reads_base(&served.open());
}

#[test]
fn a_package_larger_than_the_cache_is_read_in_one_pass() {
    let served = Served { cache_bytes: 20_000, ..Served::new(false) };
    let reader = served.open();
    served.assert_reads_base(&reader);
    assert_eq!(served.shards_asked_for(), reader.table_info(TableRole::base()).shards);
    let cached_bytes: usize = files_of(&served.cache().folder).values().map(Vec::len).sum();
    assert!(cached_bytes <= 20_000, "{cached_bytes}");
}

#[test]
fn a_pull_resumes_and_fetches_only_what_is_missing_or_damaged() {
    let served = Served::new(false);
    served.server.fail(SHARD, Fault::Status(StatusCode::SERVICE_UNAVAILABLE), usize::MAX);
    let error = served.pull().unwrap_err();
    assert!(error.message().contains("resumes"), "{error}");
    let place = served.folder.path().join("place");
    let kept: Vec<_> = files_of(&place).into_keys().filter(|path| path.contains("/files/base/")).collect();
    std::fs::write(place.join(&kept[0]), "damaged").unwrap();

    served.server.fail(SHARD, Fault::IgnoresRange, 0);
    served.server.requests();
    let copy = served.pull().unwrap();
    let shard_count = served.open().table_info(TableRole::base()).shards.len();
    assert_eq!(served.shards_asked_for().len(), shard_count - kept.len() + 1);
    assert!(files_of(&copy) == files_of(&served.root));
    assert_eq!(place.read_dir().unwrap().count(), 1);
}

#[test]
fn a_pull_of_a_damaged_package_publishes_nothing_and_keeps_the_intact_files() {
    let served = Served::new(false);
    served.server.fail(SHARD, Fault::FlipsLastBit, usize::MAX);
    assert_eq!(served.pull().unwrap_err().kind(), ErrorKind::Damaged);
    let place = served.folder.path().join("place");
    let is_kept = |shard| files_of(&place).keys().any(|path| path.ends_with(shard));
    assert!(!place.join("copy").exists() && is_kept("base/part-00000.arrow") && !is_kept(SHARD));
}

#[test]
fn a_fetch_ahead_that_failed_unseen_is_made_again() {
    let served = Served::new(false);
    let reader = served.open();
    served.server.fail(SHARD, Fault::Status(StatusCode::FORBIDDEN), 1);
    reader.files().read_ahead(&mut [SHARD].into_iter());
    while served.shards_asked_for().is_empty() {
        std::thread::yield_now();
    }
    std::thread::sleep(std::time::Duration::from_millis(200));
    served.assert_reads_base(&reader);
}

#[test]
fn a_cached_batch_is_neither_hashed_again_nor_copied() {
    let served = Served::new(false);
    let content = vec![7; 1 << 20];
    std::fs::write(served.root.join("large"), &content).unwrap();
    Checksum::refresh(&served.root, Default::default()).unwrap();
    let served = Served { server: FakeServer::of_folder(&served.root), ..served };
    let files = served.open().files().clone();
    files.open("large").unwrap();
    let read = || files.read_part("large", 1..1 << 20, &sha256(&content[1..])).unwrap();
    let first = read();

    // Only a map shows a later change to its file, and only bytes that are not hashed again are given with it.
    let cached = served.cache().folder.join(hex::encode(sha256(&content)));
    File::options().write(true).open(cached).unwrap().write_all_at(&[8], 1).unwrap();
    assert_eq!((first[0], read()[0]), (8, 8));
}

#[test]
fn joined_parts_are_checked_one_by_one() {
    let served = Served::new(false);
    let content = &files_of(&served.root)[SHARD];
    let part = |range: Range<usize>| Part {
        path: SHARD,
        digest: sha256(&content[range.clone()]),
        range: range.start as u64..range.end as u64,
    };
    let files = served.open().files().clone();
    served.server.fail(SHARD, Fault::FlipsLastBit, 1);
    let found = files.read_parts(&[part(900..1000), part(0..500), part(900..1000)]).unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(|bytes| bytes.as_slice())),
        [&content[900..1000], &content[..500], &content[900..1000]]
    );
    assert_eq!(served.shards_asked_for().len(), 2);

    served.server.fail(SHARD, Fault::FlipsLastBit, usize::MAX);
    let error = files.read_parts(&[part(1000..1100), part(1100..1200)]).unwrap_err();
    assert_eq!(error.code(), Some(RuleCode::ChecksumMismatch));
}

#[test]
fn all_ids_come_from_the_index_or_from_one_pass() {
    for is_indexed in [false, true] {
        let served = Served { cache_bytes: 0, ..Served::new(is_indexed) };
        let reader = served.open();
        let ids = DatasetPackage::from(reader.clone()).base_table().ids().unwrap();
        assert_eq!(ids, Vec::from_iter((0..OBJECTS).map(|number| format!("d{number}"))));
        let shards = &reader.table_info(TableRole::base()).shards[..];
        assert_eq!(served.shards_asked_for(), if is_indexed { &[] } else { shards });
    }
}
