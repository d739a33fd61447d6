//! A whole, checked copy of a package in a local folder.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use mvr_data::checksum::{FileList, VerifiedFiles, digest_line, hash_files, sha256};
use mvr_data::error::InFile;
use mvr_data::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use mvr_data::storage::PackageFiles;
use mvr_data::storage::writes::{self, NewFile};
use mvr_data::{Checksum, DataReader, Notice, PackageSource, Report, Result};

use crate::address::Address;
use crate::read::{Cache, Seal, Server};
use crate::work_folder::WorkFolder;

const PURPOSE: &str = "pull";

/// Copies the package at an address, or in a local folder, to a new folder. Every file is checked.
///
/// The copy has none of the files that the Hub, git or a Mac added. If the call fails or is killed, the same call
/// resumes it, and fetches no finished file again.
pub fn pull(address: impl AsRef<Path>, out: impl AsRef<Path>) -> Result<Report> {
    let source = address.as_ref();
    let out = out.as_ref();
    match Address::parse(source)? {
        Some(address) => pull_from(Server::new(address), &Cache::from_environment()?, out),
        None => copy_local(&source.to_reader()?, out),
    }
}

pub(crate) fn pull_from(mut server: Server, cache: &Cache, out: &Path) -> Result<Report> {
    let seal = Seal::fetch(&mut server, cache)?;
    WorkFolder::with(out, PURPOSE, |work| {
        fill(work, &seal.list, |path, digest, file| {
            let local = if path == FILE_LIST { Some(seal.text.clone()) } else { cache.get(digest) };
            match local.filter(|bytes| sha256(bytes) == *digest) {
                Some(bytes) => Ok(file.write_all(&bytes)?),
                None => server.fetch_checked(path, None, digest, file, &work.files),
            }
        })?;
        publish(work, out, &server.address.to_string(), Vec::new())
    })
}

fn copy_local(source: &DataReader, out: &Path) -> Result<Report> {
    source.files().refuse_inside(out)?;
    let files = source.files();
    WorkFolder::with(out, PURPOSE, |work| {
        let verified = VerifiedFiles::of(files)?;
        fill(work, &verified.list, |path, _, file| {
            let mut buffered = std::io::BufWriter::with_capacity(1 << 20, file);
            std::io::copy(&mut files.stream(path)?, &mut buffered).in_file(files.full_name(path))?;
            Ok(buffered.flush()?)
        })?;
        // The source may have changed since it was verified.
        Checksum::verify(&work.files)?;
        publish(work, out, &files.root().to_string_lossy(), Vec::from_iter(verified.warning))
    })
}

/// Puts each listed file into the work folder, unless an earlier try has.
fn fill(
    work: &WorkFolder,
    list: &FileList,
    fetch: impl Fn(&str, &Digest, &mut NewFile) -> Result<()> + Sync,
) -> Result<()> {
    let found = work.keep_only(&list.iter().map(|(path, _)| path).collect())?;
    let digests = hash_files(&PackageFiles::local(&work.files)?, &found, |_| None)?;
    let is_intact = |(path, digest): &(&str, &Digest)| list.digest_of(path) == Some(*digest);
    let finished: HashSet<_> = found.iter().map(AsRef::as_ref).zip(&digests).filter(is_intact).collect();

    let missing: Vec<_> = list.iter().filter(|entry| !finished.contains(entry)).map(|(path, _)| path).collect();
    work.fetch_each(&missing, |path, file| fetch(path, list.digest_of(path).unwrap_or(&Digest::default()), file))?;
    writes::write_file(&work.files.join(PACKAGE_DIGEST), digest_line(&list.package_digest()).as_bytes())
}

/// Publishes the files if they open as a package. If not, the fault is in the `source`.
fn publish(work: &mut WorkFolder, out: &Path, source: &str, warnings: Vec<Notice>) -> Result<Report> {
    let files = PackageFiles::local(&work.files)?;
    let report = DataReader::open_files(files.clone()).and_then(|reader| Report::of(&reader, out, warnings));
    let report =
        report.map_err(|error| error.reworded(|text| text.replace(&*files.root().to_string_lossy(), source)))?;
    work.publish()?;
    Ok(report)
}
