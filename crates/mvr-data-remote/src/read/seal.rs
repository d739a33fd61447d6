//! The list of a package's files, from a server or from the cache.

use std::path::Path;

use arrow_buffer::Buffer;
use mvr_data::checksum::{FileList, parse_stored_digest, sha256};
use mvr_data::error::InFile;
use mvr_data::format::names::{Digest, FILE_LIST, PACKAGE_DIGEST};
use mvr_data::{Error, ErrorKind, Result, RuleCode, limits};

use super::{Cache, Server};
use crate::address::{Address, Place};
use crate::hub;
use crate::net::{SizeLimit, not_a_digest, until_intact};

/// A `checksums.sha256` that gives the package digest, and so vouches for every file that it lists.
#[derive(Debug)]
pub(crate) struct Seal {
    pub(crate) list: FileList,
    pub(crate) text: Buffer,
}

impl Seal {
    /// The seal of the package at the server's address. It has the digest that the address is pinned to, if any.
    pub(crate) fn fetch(server: &mut Server, cache: &Cache) -> Result<Self> {
        let given = server.address.clone();
        let known_digest = given.pin.or_else(|| last_digest_at(&given, cache));
        if let Some(seal) = known_digest.and_then(|digest| Self::from_cache(&digest, cache)) {
            return Ok(seal);
        }
        let seal = Self::from_server(server, Some(cache))?;

        // These only spare later requests, so a cache that cannot be written is no reason to fail.
        let digest = seal.list.package_digest();
        let _ = cache.put(&digest, &seal.text);
        for key in [&given, &server.address].into_iter().filter_map(key_of_address) {
            let _ = cache.put(&key, &digest);
        }
        Ok(seal)
    }

    fn from_cache(digest: &Digest, cache: &Cache) -> Option<Self> {
        let text = cache.get(digest)?;
        let list = FileList::parse(&text, Path::new(FILE_LIST)).ok()?;
        (list.package_digest() == *digest).then_some(Self { list, text })
    }

    /// Asks the server which package it has. The list itself may come from `cache`.
    pub(super) fn from_server(server: &mut Server, cache: Option<&Cache>) -> Result<Self> {
        let seal = until_intact(|| Self::ask_once(server, cache))?;
        server.stay_on_commit().map(|()| seal)
    }

    fn ask_once(server: &Server, cache: Option<&Cache>) -> Result<Self> {
        let address = &server.address;
        let stored = match server.fetch_small(PACKAGE_DIGEST, SizeLimit::OneLine)? {
            Some(text) if text.trim_ascii_start().starts_with(b"<") => {
                return Err(not_a_digest().in_file(address.file_name(PACKAGE_DIGEST)));
            }
            Some(text) => Some(parse_stored_digest(&text).in_file(address.file_name(PACKAGE_DIGEST))?),
            None => None,
        };
        if let Some(stored) = &stored {
            require_pin(address, stored)?;
            if let Some(seal) = cache.and_then(|cache| Self::from_cache(stored, cache)) {
                return Ok(seal);
            }
        }
        let name = address.file_name(FILE_LIST);
        let text = server.fetch_small(FILE_LIST, SizeLimit::Stated(limits::LIST_BYTES))?;
        let text = text.ok_or_else(|| no_list(address, stored.is_some()))?;
        let list = FileList::parse(&text, Path::new(&name))?;
        if stored.is_some_and(|stored| stored != list.package_digest()) {
            let message = "does not give the digest in package.sha256, so one of them is damaged or out of date";
            return Err(Error::broken(RuleCode::ChecksumMismatch, message).in_file(name));
        }
        require_pin(address, &list.package_digest())?;
        Ok(Self { list, text: text.into() })
    }
}

fn require_pin(address: &Address, found: &Digest) -> Result<()> {
    let Some(pin) = address.pin.filter(|pin| pin != found) else { return Ok(()) };
    let message =
        format!("the package there has the digest {}, not the pinned {}", hex::encode(found), hex::encode(pin));
    Err(Error::broken(RuleCode::ChecksumMismatch, message).in_file(address.file_name(PACKAGE_DIGEST)))
}

fn no_list(address: &Address, has_digest: bool) -> Error {
    if has_digest {
        let message = "is absent, and an address needs it; a push is unfinished, or the package was sealed without it";
        return Error::broken(RuleCode::ChecksumMissing, message).in_file(address.file_name(FILE_LIST));
    }
    let message = "there is no package here, since the server has no checksums.sha256; check the address";
    Error::new(ErrorKind::NotFound, message).in_file(address.to_string())
}

/// The key under which the cache remembers which package was last at an address on the Hub.
fn key_of_address(address: &Address) -> Option<Digest> {
    let is_on_hub = matches!(address.place, Place::Hub(_));
    is_on_hub.then(|| sha256(format!("the last digest at {address} of {}", hub::endpoint()).as_bytes()))
}

/// The digest of the package that was last at an address, if it cannot have changed or the Hub is offline.
fn last_digest_at(address: &Address, cache: &Cache) -> Option<Digest> {
    let Place::Hub(folder) = &address.place else { return None };
    if !crate::address::is_commit(folder.revision()) && !hub::is_offline() {
        return None;
    }
    cache.get(&key_of_address(address)?)?.as_slice().try_into().ok()
}
