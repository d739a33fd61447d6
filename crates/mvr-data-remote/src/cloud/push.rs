//! Uploads a package to a bucket, which has no rename.
//!
//! `package.sha256` goes first, and only if none is there: it claims the prefix for one package, also against a race.
//! `manifest.json` goes last, and nothing opens without it. A file appears whole or not at all, with its digest as
//! metadata, so a later push can tell that it is finished.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use mvr_data::checksum::parse_stored_digest;
use mvr_data::error::InFile;
use mvr_data::format::names::{FILE_LIST, MANIFEST, PACKAGE_DIGEST, is_added_by_copying};
use mvr_data::text::{counted, listed};
use mvr_data::{Error, ErrorKind, Note, Notice, Progress, Result, progress};
use object_store::{Attribute, Attributes, GetOptions, ObjectStoreExt, PutMode, PutOptions};

use super::{Bucket, EarlierVersion};
use crate::address::{Address, joined};
use crate::net::{Failure, SizeLimit, retrying};
use crate::parallel::transfer_each;
use crate::read::Server;
use crate::upload::{Upload, inside_package};

/// A larger file is uploaded in parts, each of which is retried alone. A shard of the default size is smaller.
const LARGEST_WHOLE_FILE: usize = if cfg!(test) { 4 << 10 } else { 96 << 20 };
const SMALLEST_PART: usize = LARGEST_WHOLE_FILE / 3;
const DIGEST_METADATA: Attribute = Attribute::Metadata(Cow::Borrowed("sha256"));
const MOST_PARTS: usize = 10_000;
/// The listing stops this far past the package's own number of files. By then the prefix is known to hold others.
const MOST_OTHER_FILES: usize = 1000;

struct Destination<'a> {
    bucket: Arc<Bucket>,
    address: &'a Address,
    upload: &'a Upload,
}

/// Returns a note if files that `earlier` lists had to be sent after all.
pub(crate) fn push(
    upload: &Upload,
    bucket: Bucket,
    address: &Address,
    earlier: Option<&EarlierVersion>,
) -> Result<Option<Notice>> {
    let destination = Destination { bucket: Arc::new(bucket), address, upload };
    let present = destination.list()?;
    if !present.contains(PACKAGE_DIGEST) {
        destination.claim(&present)?;
    }
    destination.require_own_claim(present.contains(MANIFEST))?;

    let last = [FILE_LIST, MANIFEST];
    let first: Vec<_> = upload.paths().filter(|path| *path != PACKAGE_DIGEST && !last.contains(path)).collect();
    progress::begin("uploading", "bytes", upload.total_bytes());
    let not_copied = AtomicUsize::new(0);
    let put_unless_finished = |path: &&str| {
        let content = upload.content(path)?;
        if present.contains(*path) && destination.is_finished(path, content.len()) {
            return progress::advance(content.len() as u64);
        }
        // A copy is checked only once it is there, and these two publish the package.
        let digest = upload.list.digest_of(path).filter(|_| !last.contains(path));
        if let Some(key) = earlier.zip(digest).and_then(|(earlier, digest)| earlier.key_of(digest)) {
            if destination.copy(key, path, content.len()) {
                return progress::advance(content.len() as u64);
            }
            not_copied.fetch_add(1, Relaxed);
        }
        destination.put(path, &content)
    };
    transfer_each(&first, put_unless_finished)?;
    last.iter().try_for_each(put_unless_finished)?;
    let not_copied = not_copied.into_inner();
    let cause = "the server refused to copy them, or they have changed since they were pushed";
    let message = format!("{} of the earlier version had to be sent again: {cause}", counted(not_copied, "file"));
    Ok((not_copied > 0).then(|| Notice::new(Note::SlowPath, message)))
}

impl Destination<'_> {
    fn explain_in(&self, path: &str) -> impl Fn(Failure) -> Error {
        let name = self.address.file_name(path);
        move |failure| failure.explain(&name, &self.bucket.advice_if_denied)
    }

    fn occupied(&self, content: impl std::fmt::Display) -> Error {
        let message = format!("holds {content}, and is never replaced; remove that or choose another prefix");
        Error::new(ErrorKind::AlreadyExists, message).in_file(self.address.to_string())
    }

    /// The paths of the files below the prefix.
    fn list(&self) -> Result<BTreeSet<String>> {
        let most = self.upload.paths().count() + MOST_OTHER_FILES;
        let listing =
            self.bucket.call("", async |store, prefix| store.list(Some(prefix)).take(most).try_collect().await);
        let objects: Vec<_> =
            listing.map_err(|failure| failure.explain(&self.address.to_string(), &self.bucket.advice_if_denied))?;
        let paths = objects.iter().filter_map(|object| object.location.as_ref().strip_prefix(&self.bucket.prefix));
        // A web console marks a new folder with an empty file of its name.
        Ok(paths.map(|path| path.trim_start_matches('/').to_owned()).filter(|path| !path.is_empty()).collect())
    }

    /// Claims a prefix that holds nothing, unless another push has just done so.
    fn claim(&self, present: &BTreeSet<String>) -> Result<()> {
        let is_in_the_way = |path: &&String| !is_added_by_copying(path) || self.upload.list.digest_of(path).is_some();
        let examples: Vec<_> = present.iter().filter(is_in_the_way).take(3).collect();
        if !examples.is_empty() {
            return Err(self.occupied(format!("other files, such as {}", listed(examples))));
        }
        if self.is_inside_package() {
            return Err(inside_package().in_file(self.address.to_string()));
        }
        let content = self.upload.content(PACKAGE_DIGEST)?;
        let created = self.bucket.call(PACKAGE_DIGEST, async |store, key| {
            store.put_opts(key, content.clone().into(), PutMode::Create.into()).await
        });
        match created {
            // An older server has no conditional writes.
            Err(failure) if failure.has_status(StatusCode::NOT_IMPLEMENTED) => self.put(PACKAGE_DIGEST, &content),
            Err(failure) if !failure.is_conflict() => Err(self.explain_in(PACKAGE_DIGEST)(failure)),
            _ => Ok(()),
        }
    }

    fn require_own_claim(&self, is_whole: bool) -> Result<()> {
        let server = Server::through(self.address.clone(), self.bucket.clone());
        let text = server.fetch_confirmed(PACKAGE_DIGEST, SizeLimit::OneLine)?.unwrap_or_default();
        let claimed = parse_stored_digest(&text).in_file(self.address.file_name(PACKAGE_DIGEST))?;
        if claimed == self.upload.digest() {
            return Ok(());
        }
        let what = if is_whole { "another package" } else { "an unfinished push of another package" };
        Err(self.occupied(format!("{what}, with the digest {}", hex::encode(claimed))))
    }

    fn put(&self, path: &str, content: &Bytes) -> Result<()> {
        if content.len() > LARGEST_WHOLE_FILE {
            return self.put_in_parts(path, content);
        }
        let content = self.upload.checked_copy(path, content)?;
        let options = PutOptions::from(Attributes::from_iter([(DIGEST_METADATA, self.digest_in_hex(path))]));
        let bucket = &self.bucket;
        let put =
            bucket.call(path, async |store, key| store.put_opts(key, content.clone().into(), options.clone()).await);
        put.map_err(self.explain_in(path))?;
        // The last file publishes the package, and a late cancellation must not turn that into a failure. Otherwise the
        // next file notices it.
        let _ = progress::advance(content.len() as u64);
        Ok(())
    }

    /// Has the server copy the file at `key` to `path`. False unless the copy then has the file's size and digest.
    fn copy(&self, key: &str, path: &str, size: usize) -> bool {
        let Ok(from) = object_store::path::Path::parse(key) else { return false };
        self.bucket.call(path, async |store, to| store.copy(&from, to).await).is_ok() && self.is_finished(path, size)
    }

    fn put_in_parts(&self, path: &str, content: &Bytes) -> Result<()> {
        let bucket = &self.bucket;
        let id = bucket.call(path, async |store, key| store.create_multipart(key).await);
        let id = id.map_err(self.explain_in(path))?;
        let part_bytes = content.len().div_ceil(MOST_PARTS).max(SMALLEST_PART);
        let parts: Vec<_> = content.chunks(part_bytes).map(|part| content.slice_ref(part)).enumerate().collect();
        let uploaded = transfer_each(&parts, |(number, part)| {
            let put =
                bucket.call(path, async |store, key| store.put_part(key, &id, *number, part.clone().into()).await);
            let receipt = put.map_err(self.explain_in(path))?;
            progress::advance(part.len() as u64)?;
            Ok(receipt)
        });
        let finished = uploaded.and_then(|receipts| {
            self.upload.require_unchanged(path, content)?;
            let join = bucket.call(path, async |store, key| store.complete_multipart(key, &id, receipts.clone()).await);
            match join {
                // If the reply was lost, the next try is told that there is no such upload.
                Err(failure) if !self.is_finished(path, content.len()) => Err(self.explain_in(path)(failure)),
                _ => Ok(()),
            }
        });
        if finished.is_err() {
            // Parts cost money until they are removed, so this is done even if the work was cancelled.
            let key = joined(&bucket.prefix, path);
            let abort = || bucket.call_at(&key, async |store, key| store.abort_multipart(key, &id).await);
            // If it fails, the bucket's lifecycle rules must remove them.
            let _ = Progress::new().watch(abort);
        }
        finished
    }

    fn digest_in_hex(&self, path: &str) -> String {
        self.upload.list.digest_of(path).map(hex::encode).unwrap_or_default()
    }

    /// Whether the bucket has this file as a push left it. Azure keeps no metadata for one that went up in parts.
    fn is_finished(&self, path: &str, size: usize) -> bool {
        let head =
            self.bucket.call(path, async |store, key| store.get_opts(key, GetOptions::new().with_head(true)).await);
        let Ok(found) = head else { return false };
        let has_digest =
            found.attributes.get(&DIGEST_METADATA).is_some_and(|digest| **digest == self.digest_in_hex(path));
        found.meta.size == size as u64 && (has_digest || size > LARGEST_WHOLE_FILE)
    }

    /// Whether a folder above the prefix holds a package, as far as the credentials can see.
    fn is_inside_package(&self) -> bool {
        let mut parents = std::path::Path::new(&self.bucket.prefix).ancestors().skip(1);
        parents.any(|parent| {
            let key = joined(&parent.to_string_lossy(), PACKAGE_DIGEST);
            retrying(|| self.bucket.call_at(&key, async |store, key| store.head(key).await)).is_ok()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use futures::executor::block_on;
    use mvr_data::DataReader;
    use mvr_data::storage::CacheFolder;
    use object_store::memory::InMemory;

    use super::*;
    use crate::fixtures::{embedded_package, files_of};
    use crate::pull::pull_from;
    use crate::read::Cache;

    fn address() -> Address {
        Address::parse(Path::new("s3://bucket/toy")).unwrap().unwrap()
    }

    fn bucket(store: &Arc<InMemory>) -> Bucket {
        Bucket::new(None, store.clone(), "toy", "log in")
    }

    fn push_to(store: &Arc<InMemory>, root: &Path) -> Result<()> {
        let upload = Upload::verify(DataReader::open(root)?, None, &mut Vec::new())?;
        push(&upload, bucket(store), &address(), None).map(drop)
    }

    fn pull(store: &Arc<InMemory>, out: &Path) -> Result<()> {
        let server = Server::through(address(), Arc::new(bucket(store)));
        pull_from(server, &Cache::new(CacheFolder::at(out.with_extension("cache")), 0), out).map(drop)
    }

    #[test]
    fn a_package_comes_back_as_it_went_up_whole_or_in_parts() {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "toy", 500);
        assert!(files_of(&root).values().any(|content| content.len() > LARGEST_WHOLE_FILE));
        let store = Arc::new(InMemory::new());
        push_to(&store, &root).unwrap();
        pull(&store, &folder.path().join("copy")).unwrap();
        assert!(files_of(&folder.path().join("copy")) == files_of(&root));
    }

    #[test]
    fn an_unfinished_push_does_not_open_and_only_its_own_package_resumes_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "toy", 500);
        let store = Arc::new(InMemory::new());
        push_to(&store, &root).unwrap();
        let version_of_shard = || block_on(store.head(&"toy/base/part-00000.arrow".into())).unwrap().e_tag;
        let first_version = version_of_shard();
        block_on(store.delete(&"toy/manifest.json".into())).unwrap();
        assert_eq!(pull(&store, &folder.path().join("copy")).unwrap_err().kind(), ErrorKind::Incomplete);

        let refusal = push_to(&store, &embedded_package(folder.path(), "other", 3)).unwrap_err();
        assert!(refusal.message().starts_with("holds an unfinished push of another package"), "{refusal}");
        push_to(&store, &root).unwrap();
        assert_eq!(version_of_shard(), first_version);
        pull(&store, &folder.path().join("copy")).unwrap();
    }

    #[test]
    fn a_shard_that_changes_after_it_was_verified_is_not_stored() {
        // The larger one goes up in parts.
        for objects in [3, 500] {
            let folder = tempfile::tempdir().unwrap();
            let root = embedded_package(folder.path(), "toy", objects);
            let upload = Upload::verify(DataReader::open(&root).unwrap(), None, &mut Vec::new()).unwrap();
            let shard = root.join("base/part-00000.arrow");
            let intact = std::fs::read(&shard).unwrap();
            std::fs::write(&shard, vec![0; intact.len()]).unwrap();
            let store = Arc::new(InMemory::new());
            let error = push(&upload, bucket(&store), &address(), None).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Damaged);

            std::fs::write(&shard, intact).unwrap();
            push_to(&store, &root).unwrap();
            pull(&store, &folder.path().join("copy")).unwrap();
        }
    }

    #[test]
    fn pushing_again_mends_a_file_that_was_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "toy", 3);
        let store = Arc::new(InMemory::new());
        push_to(&store, &root).unwrap();
        let same_size = vec![0; files_of(&root)["base/part-00000.arrow"].len()];
        block_on(store.put(&"toy/base/part-00000.arrow".into(), same_size.into())).unwrap();
        push_to(&store, &root).unwrap();
        pull(&store, &folder.path().join("copy")).unwrap();
    }

    #[test]
    fn a_prefix_with_other_files_is_refused_and_a_neighbour_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let root = embedded_package(folder.path(), "toy", 3);
        for (existing, is_refused) in
            [("toy/notes.txt", true), ("package.sha256", true), ("toy/README.md", false), ("toy2/notes.txt", false)]
        {
            let store = Arc::new(InMemory::new());
            block_on(store.put(&existing.into(), "notes".into())).unwrap();
            let refusal = push_to(&store, &root).err().map(|error| error.kind());
            assert_eq!(refusal, is_refused.then_some(ErrorKind::AlreadyExists), "{existing}");
        }
    }
}
