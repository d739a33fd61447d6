//! Reads the two checksum files.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::error::{Error, InFile, Result, RuleCode};
use crate::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST, holds_rows, is_sealable, parse_digest};
use crate::progress;
use crate::storage::PackageFiles;

/// The limit on a line of the list. It is far above the longest path that a file system takes.
const LONGEST_LINE: u64 = 64 << 10;

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line)
}

/// Treats a checksum file that is a link as absent, since links are never followed.
pub(crate) fn unless_linked<T>(found: Result<Option<T>>) -> Result<Option<T>> {
    match found {
        Err(error) if error.code() == Some(RuleCode::LinkUnsafe) => Ok(None),
        other => other,
    }
}

/// Treats a malformed checksum file as absent. Verification reports it.
pub(super) fn unless_malformed<T>(read: Result<Option<T>>) -> Result<Option<T>> {
    match read {
        Err(error) if error.code().is_some() => Ok(None),
        other => other,
    }
}

/// Whether the package has this checksum file.
pub(super) fn has_checksum_file(files: &PackageFiles, name: &str) -> Result<bool> {
    Ok(unless_linked(files.has_file(name).map(Some))? == Some(true))
}

/// The digest in `package.sha256`, if the package has that file.
pub(crate) fn stored_digest(files: &PackageFiles) -> Result<Option<Digest>> {
    let Some(text) = unless_linked(files.read_start(PACKAGE_DIGEST, 128))? else { return Ok(None) };
    parse_stored_digest(&text).map(Some).in_file(files.full_name(PACKAGE_DIGEST))
}

/// The text of a `package.sha256`.
pub fn digest_line(digest: &Digest) -> String {
    format!("{}\n", hex::encode(digest))
}

/// Reads the text of a `package.sha256`.
pub fn parse_stored_digest(text: &[u8]) -> Result<Digest> {
    let malformed = || Error::broken(RuleCode::ChecksumInvalid, "must hold 64 lower-case hex digits and a line end");
    parse_digest(without_line_end(text)).ok_or_else(malformed)
}

/// Calls `visit` for each line of `checksums.sha256`. False if the package has no such file.
pub(crate) fn visit_list(files: &PackageFiles, visit: impl FnMut(&str, Digest)) -> Result<bool> {
    let Some(file) = unless_linked(files.stream_if_present(FILE_LIST))? else { return Ok(false) };
    parse_list(BufReader::new(file), &files.full_name(FILE_LIST), visit)?;
    Ok(true)
}

/// Parses a per-file list. `path` is only for messages.
pub(super) fn parse_list(mut text: impl BufRead, path: &Path, mut visit: impl FnMut(&str, Digest)) -> Result<()> {
    let mut line = Vec::new();
    for number in 1.. {
        progress::check_cancelled()?;
        line.clear();
        let length = text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).in_file(path)?;
        if length == 0 {
            break;
        }
        let entry = parse_line(without_line_end(&line)).filter(|_| (length as u64) < LONGEST_LINE);
        let (file, digest) = entry.ok_or_else(|| {
            let message = "is not 64 lower-case hex digits, two spaces and a path inside the package";
            Error::broken(RuleCode::ChecksumInvalid, message).at_line(path, number)
        })?;
        visit(file, digest);
    }
    Ok(())
}

fn parse_line(line: &[u8]) -> Option<(&str, Digest)> {
    let (digits, rest) = line.split_at_checked(64)?;
    // `sha256sum --binary` marks its paths with a star.
    let path = std::str::from_utf8(rest.strip_prefix(b"  ").or(rest.strip_prefix(b" *"))?).ok()?;
    is_sealable(path).then_some((path, parse_digest(digits)?))
}

/// The Arrow files of rows that `checksums.sha256` lists, with their digests. A lost last shard leaves no gap, so only
/// the list can show it.
pub(crate) fn listed_shards(files: &PackageFiles) -> Result<BTreeMap<String, Digest>> {
    // Nearly all lines of a long list are payloads, which this passes over without parsing them.
    let mut listed = listed_files(files, |line| line.ends_with(b".arrow"))?;
    listed.retain(|path, _| holds_rows(path));
    Ok(listed)
}

/// The path and digest in each wanted line of `checksums.sha256`. A line that does not parse is passed over.
pub(crate) fn listed_files(files: &PackageFiles, is_wanted: fn(&[u8]) -> bool) -> Result<BTreeMap<String, Digest>> {
    let mut listed = BTreeMap::new();
    let Some(file) = unless_linked(files.stream_if_present(FILE_LIST))? else { return Ok(listed) };
    let mut text = BufReader::with_capacity(64 << 10, file);
    let mut line = Vec::new();
    let path = files.full_name(FILE_LIST);
    while text.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).in_file(&path)? > 0 {
        progress::check_cancelled()?;
        let entry = without_line_end(&line);
        if is_wanted(entry)
            && let Some((path, digest)) = parse_line(entry)
        {
            listed.insert(path.to_owned(), digest);
        }
        line.clear();
    }
    Ok(listed)
}

pub(crate) fn lost_shard(files: &PackageFiles, path: &str) -> Error {
    let message = "is listed in checksums.sha256 but absent; copy the package again";
    Error::broken(RuleCode::FileMissing, message).in_file(files.full_name(path))
}

/// For validation: an error for each listed Arrow file that is absent. A malformed list fails the call.
pub(crate) fn missing_shards(files: &PackageFiles) -> Result<Vec<Error>> {
    let mut missing = Vec::new();
    visit_list(files, |path, _| {
        // Any other trouble with the file is reported when it is read.
        if holds_rows(path) && matches!(files.metadata(path), Ok(None)) {
            missing.push(lost_shard(files, path));
        }
    })?;
    Ok(missing)
}
