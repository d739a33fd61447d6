//! Makes an archive whose bytes depend only on the package's files and the level.

use std::io::Read;
use std::path::Path;

use mvr_data::checksum::Tree;
use mvr_data::error::InFile;
use mvr_data::format::names::PACKAGE_DIGEST;
use mvr_data::storage::{PackageFiles, Staging};
use mvr_data::{
    Error, ErrorKind, Note, Notice, PackageSource, Result, RuleCode, Severity, ValidateOptions, options, progress,
    validate,
};
use mvr_data_files::output::{TextFile, write_with};
use mvr_data_files::unpacked_limit;

use super::unpack::{ProgressReader, charged_bytes};
use crate::Report;

options! {
    /// How an archive is made.
    #[derive(Debug, Clone, Copy)]
    pub struct PackOptions {
        /// Zstandard's level, from 1 to 22.
        #[option(value_name = "N")]
        pub compression_level: i32 = 3,
        /// Validate the package in detail first.
        pub validate: bool = true,
    }
}

/// Writes a package as a `.tar.zst` archive.
pub fn pack(package: impl PackageSource, archive: impl AsRef<Path>, options: PackOptions) -> Result<Report> {
    let archive = archive.as_ref();
    if !(1..=22).contains(&options.compression_level) {
        return Err(Error::invalid(format!("the compression level is 1 to 22, not {}", options.compression_level)));
    }
    let mut reader = package.to_reader()?;
    if options.validate {
        reader = reader.keeping_files_beside(archive)?;
    }
    reader.require_complete()?;
    reader.files().refuse_inside(archive)?;
    let root = reader.root_path();
    let staging = Staging::new(archive)?;
    if options.validate {
        let issues = validate(&reader, &ValidateOptions::default().with_detail(true))?.issues;
        let errors: Vec<_> =
            issues.iter().filter(|issue| issue.severity == Severity::Error).map(ToString::to_string).collect();
        if !errors.is_empty() {
            return Err(Error::new(ErrorKind::Damaged, format!("is not valid: {}", errors.join("; "))).in_file(root));
        }
    }
    let tree = Tree::of_package(reader.files())?;
    let mut warnings = Vec::from_iter(tree.unlisted_warning());
    let Tree { files: mut paths, links, misnamed, .. } = tree;
    if let Some(name) = misnamed.first() {
        return Err(Error::broken(RuleCode::FileName, "has a name that no checksum can cover").in_file(root.join(name)));
    }
    if reader.stored_digest()?.is_some() {
        paths.push(PACKAGE_DIGEST.into());
    }
    let mut unpacked_bytes = 0;
    write_with(staging.path(), |file| {
        unpacked_bytes = write_members(reader.files(), &paths, file, options.compression_level)?;
        Ok(())
    })?;
    warnings.extend(
        links.iter().map(|link| Notice::new(Note::FilesSkipped, "is a symbolic link, and is left out").in_file(link)),
    );
    let limit = unpacked_limit(staging.path().metadata().in_file(archive)?.len());
    if unpacked_bytes > limit.value()? {
        let variable = limit.variable();
        let message = format!("the archive expands so far that unpacking it needs {variable}={unpacked_bytes}");
        warnings.push(Notice::new(Note::LimitNeeded, message));
    }
    let report = Report::of(&reader, archive, warnings)?;
    staging.publish()?;
    Ok(report)
}

/// Writes the archive, and returns the size that `unpack` will check against its limit.
fn write_members(files: &PackageFiles, paths: &[Box<str>], file: &mut TextFile, level: i32) -> Result<u64> {
    let mut unpacked_bytes = 0;
    let mut encoder = zstd::Encoder::new(file, level)?;
    encoder.include_checksum(true)?;
    let mut builder = tar::Builder::new(encoder);
    progress::begin("packing", "bytes", None);
    for (position, name) in paths.iter().enumerate() {
        files.read_ahead(&mut paths[position..].iter().map(AsRef::as_ref));
        let content = files.stream(name)?;
        let size = content.length;
        unpacked_bytes += charged_bytes(name, size);
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        header.set_entry_type(tar::EntryType::Regular);
        builder.append_data(&mut header, &**name, ProgressReader(content.take(size))).in_file(files.full_name(name))?;
    }
    builder.into_inner()?.finish()?;
    Ok(unpacked_bytes)
}
