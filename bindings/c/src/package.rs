//! Packages and their payloads.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use mvr_data::{DatasetPackage, WriterOptions};

use crate::boundary::{MvrError, MvrPath, guarded, non_null, returning, role_of};
use crate::manifest::{self, MvrManifest};
use crate::table::MvrTable;
use crate::values::{MvrBuffer, MvrBytes, MvrText, MvrTexts, allowed, texts};

/// A package, opened for reading or created for writing. Threads can share it.
pub struct MvrPackage {
    package: DatasetPackage,
    root: CString,
}

fn boxed(package: DatasetPackage) -> Box<MvrPackage> {
    let root = CString::new(package.root_path().as_os_str().as_encoded_bytes()).unwrap_or_default();
    Box::new(MvrPackage { package, root })
}

/// How a package is written.
#[repr(C)]
pub struct MvrWriterOptions {
    /// `none`, `lz4` or `zstd`; none if absent.
    compression: MvrText,
    /// The size at which another pack of payloads begins.
    shard_bytes: u64,
    /// Whether the rules for rows and between tables are checked.
    validate: bool,
    /// Whether payloads go into a few packs instead of a file each.
    pack_payloads: bool,
    /// The codes of the allowed doubts, with commas between them; none if absent.
    allow: MvrText,
}

/// The default options.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_writer_options() -> MvrWriterOptions {
    let WriterOptions { shard_bytes, validate, pack_payloads, .. } = WriterOptions::default();
    MvrWriterOptions { compression: None.into(), shard_bytes, validate, pack_payloads, allow: None.into() }
}

/// Opens a published package. It opens no shard and checks no checksum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_package_open(
    root: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrPackage>>>,
) -> Option<Box<MvrError>> {
    returning(out, || DatasetPackage::open(root.get()?).map(boxed))
}

/// Starts a package at `root`, where nothing may be.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_package_create(
    root: MvrPath,
    manifest: Option<&MvrManifest>,
    options: MvrWriterOptions,
    out: Option<&mut MaybeUninit<Box<MvrPackage>>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let options = WriterOptions::default()
            .with_compression(options.compression.optional()?.unwrap_or("none").parse()?)
            .with_shard_bytes(options.shard_bytes)
            .with_validate(options.validate)
            .with_pack_payloads(options.pack_payloads)
            .with_allow(allowed(options.allow)?);
        DatasetPackage::create(root.get()?, non_null(manifest)?.manifest.clone(), options).map(boxed)
    })
}

/// Where the package is, or will be. The path lasts as long as the package.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_package_root(package: Option<&MvrPackage>) -> *const c_char {
    package.map_or(c"", |package| &package.root).as_ptr()
}

/// A copy of the package's manifest.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_package_manifest(
    package: Option<&MvrPackage>,
    out: Option<&mut MaybeUninit<Box<MvrManifest>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(manifest::boxed(non_null(package)?.package.manifest().clone())))
}

/// The table of a role.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_package_table(
    package: Option<&MvrPackage>,
    role: u32,
    out: Option<&mut MaybeUninit<Box<MvrTable>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrTable(non_null(package)?.package.table(role_of(role)?)))))
}

/// Stores bytes in a new Raw package, once however often they are given. The list holds their URI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_package_add_payload(
    package: Option<&MvrPackage>,
    bytes: MvrBytes,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(texts([non_null(package)?.package.add_payload(bytes.slice())?])))
}

/// Stores a file's bytes in a new Raw package, once however often they are given, and gives their URI.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_package_add_payload_file(
    package: Option<&MvrPackage>,
    path: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(texts([non_null(package)?.package.add_payload_file(path.get()?)?])))
}

/// A payload's bytes, whether it is loose or packed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_package_read_payload(
    package: Option<&MvrPackage>,
    uri: MvrText,
    out: Option<&mut MaybeUninit<Box<MvrBuffer>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Box::new(MvrBuffer::Payload(non_null(package)?.package.read_payload(uri.get()?)?))))
}

/// Checks, seals, syncs and publishes. If a rule fails, add what is missing and call again.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_package_finish(package: Option<&MvrPackage>) -> Option<Box<MvrError>> {
    guarded(|| non_null(package)?.package.finish())
}

/// Frees a package. An unfinished one is discarded.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_package_free(package: Option<Box<MvrPackage>>) {
    crate::boundary::free(package);
}
