//! Validation of a whole package, which goes on after each fault.

use super::against::{compare_contents, compare_ids};
use super::payloads::{Payloads, check_loose_digests};
use super::shards::{visit_shard, visit_shards};
use super::side_tables::check_side_tables;
use super::{Findings, Ledger, ValidationReport};
use crate::checksum::{self, FileList, HashedFiles, Remembered, Tree};
use crate::error::{Result, RuleCode};
use crate::format::names::{FILE_LIST, LOOSE, MANIFEST, SET_ASIDE, holds_rows, is_in_shard_folder, is_within};
use crate::format::{GroundTruthSchema, TableRole};
use crate::read::{DataReader, PackageSource, list_shards, read_manifest};
use crate::storage::{PackageFiles, unsafe_link};
use crate::text::counted;
use crate::{options, progress};

options! {
    /// What [`validate`] checks beyond the checksums, the layout, the schemas and every row.
    #[derive(Debug, Clone)]
    pub struct ValidateOptions {
        /// Hash every file afresh, and check payloads and indexes too.
        #[option(short = 'd')]
        pub detail: bool,
        /// Check that another package has the same IDs, judgments and source.
        #[option(value_name = "OTHER_PKG")]
        pub against: Option<DataReader>,
    }
}

impl ValidateOptions {
    /// Sets [`Self::detail`].
    pub fn with_detail(self, detail: bool) -> Self {
        Self { detail, ..self }
    }

    /// Sets [`Self::against`].
    pub fn with_against(self, against: Option<DataReader>) -> Self {
        Self { against, ..self }
    }

    fn other_package(&self) -> Result<Option<DataReader>> {
        let Some(other) = &self.against else { return Ok(None) };
        for role in TableRole::OBJECTS {
            other.checked_shards(role)?;
        }
        Ok(Some(other.verified()?.0))
    }
}

/// Reports every rule that a package breaks. An `Err` means that it could not be examined, as when a read fails or a
/// limit on input is passed. A package on a server is fetched, whatever the cache holds.
///
/// ```
/// use mvr_data::{DatasetPackage, Manifest, RuleCode, ValidateOptions, validate};
///
/// let folder = tempfile::tempdir()?;
/// let root = folder.path().join("notes");
/// DatasetPackage::create(&root, Manifest::raw("notes")?, Default::default())?.finish()?;
/// assert!(validate(&root, &ValidateOptions::default())?.valid);
///
/// std::fs::write(root.join("stray.txt"), "added later")?;
/// assert_eq!(validate(&root, &ValidateOptions::default())?.issues[0].code, RuleCode::ChecksumMismatch);
/// # Ok::<(), mvr_data::Error>(())
/// ```
pub fn validate(root: impl PackageSource, options: &ValidateOptions) -> Result<ValidationReport> {
    let files = &root.to_files()?.at_source()?;
    let other = options.other_package()?;
    let mut findings = Findings::default();
    let manifest = findings.recover(files, read_manifest(files))?;
    let tree = Tree::of_package(files)?;
    check_names(files, &tree, &mut findings)?;
    let lost = check_checksums(files, &tree, options.detail, &mut findings)?;
    let payloads = Payloads::find(files, &tree, options.detail, &mut findings)?;

    let mut ledger = Ledger::default();
    let mut fully_read = [false; 3];
    progress::begin("checking", "rows", None);
    for role in TableRole::all() {
        let schema = match &manifest {
            Some(manifest) => manifest.table_schema(role),
            None if role == TableRole::ground_truth() => GroundTruthSchema::make(),
            None => {
                // Without a manifest the schema is unknown, so only the layout can be checked.
                for fault in list_shards(files, role.name())?.faults {
                    findings.add_error(files, fault)?;
                }
                continue;
            }
        };
        let all_read = visit_shards(files, role.name(), &schema, &mut findings, |batch, findings| {
            ledger.enter_batch(role, batch, |digest| payloads.has(digest), findings)?;
            progress::advance(batch.num_rows() as u64)
        })?;
        fully_read[role.index()] = all_read && !lost.iter().any(|path| is_within(path, role.name()));
        if manifest.as_ref().is_some_and(|manifest| !manifest.stores_values(role)) {
            findings.forget(RuleCode::VectorsZero, role.name());
        }
    }
    ledger.check_payloads(|_| false, &mut findings);
    ledger.check_judgments(fully_read, &mut findings)?;
    check_set_aside(files, &tree, &mut findings)?;
    // The remaining checks read the package as users do, so any earlier fault would stop them.
    let sound = if findings.has_errors() { None } else { Some(DataReader::open_files(files.clone())?) };
    if let Some(reader) = &sound {
        check_side_tables(reader, options.detail, &mut findings)?;
    }
    if let Some(other) = &other {
        for role in TableRole::OBJECTS.into_iter().filter(|role| fully_read[role.index()]) {
            compare_ids(&ledger, other, role, &mut findings)?;
        }
        if let Some(reader) = &sound {
            compare_contents(reader, other, &mut findings)?;
        }
    }
    Ok(findings.into_report())
}

fn check_names(files: &PackageFiles, tree: &Tree, findings: &mut Findings) -> Result<()> {
    for path in &tree.misnamed {
        findings.add_error(files, checksum::bad_name(&files.full_name(path)))?;
    }
    for path in &tree.links {
        // Those in a table's folder, and the manifest, are reported when they are read.
        if is_in_shard_folder(path) || matches!(path.as_str(), MANIFEST | "assets") {
            continue;
        }
        if is_within(path, LOOSE) || is_within(SET_ASIDE, path) {
            findings.add_error(files, unsafe_link(&files.full_name(path)))?;
        } else {
            findings.set_path(path);
            findings.add(RuleCode::LinkIgnored, || "is a symbolic link, which no checksum covers".into());
        }
    }
    if let Some(message) = tree.describe_unlisted() {
        findings.set_path(&tree.unlisted[0]);
        findings.add_many(RuleCode::FilesUnlisted, tree.unlisted.len() as u64, || message);
    }
    Ok(())
}

/// Checks the checksum files and every digest. Returns the listed shards that are absent.
fn check_checksums(files: &PackageFiles, tree: &Tree, detail: bool, findings: &mut Findings) -> Result<Vec<String>> {
    // Each is `None` if its file is malformed.
    let stored = findings.recover(files, checksum::stored_digest(files))?;
    let missing = findings.recover(files, checksum::missing_shards(files))?;
    let has_list = tree.has_file(FILE_LIST);
    if stored == Some(None) && !has_list {
        findings.add_error(files, checksum::unsealed(files))?;
    }
    let has_valid_list = has_list && missing.is_some();
    let mut lost = Vec::new();
    for error in missing.into_iter().flatten() {
        lost.push(files.path_in(&error).to_owned());
        findings.add_error(files, error)?;
    }
    let remembered = Remembered::of(files);
    let hashed = if detail {
        HashedFiles::new(files, &tree.files, |_| None)?
    } else if files.verifies_reads() {
        // The shards are checked as their rows are read, so hashing them here would fetch them twice.
        let list = FileList::read(files)?;
        let known = |path: &str| list.as_ref()?.digest_of(path).copied().filter(|_| holds_rows(path));
        HashedFiles::new(files, &tree.files, known)?
    } else {
        HashedFiles::with_digests(&tree.files, remembered.hash(&tree.files)?)
    };
    if let Some(digest) = stored
        && (digest.is_some() || has_valid_list)
    {
        for error in hashed.mismatches(files, digest)? {
            if detail {
                remembered.forget();
            }
            // A lost shard is reported already.
            if !lost.iter().any(|path| path == files.path_in(&error)) {
                findings.add_error(files, error)?;
            }
        }
    }
    check_loose_digests(&hashed, findings);
    Ok(lost)
}

fn check_set_aside(files: &PackageFiles, tree: &Tree, findings: &mut Findings) -> Result<()> {
    let mut rows = 0;
    if tree.has_file(SET_ASIDE) {
        visit_shard(files, SET_ASIDE, &GroundTruthSchema::make(), findings, &mut |batch, _| {
            rows += batch.num_rows() as u64;
            Ok(())
        })?;
    }
    if rows > 0 {
        let cause = "kept apart for an absent ID or a negative label; evaluation still counts them";
        let describe = || format!("{} {cause}", counted(rows, "judgment"));
        findings.add_many(RuleCode::JudgmentsSetAside, rows, describe);
    }
    Ok(())
}
