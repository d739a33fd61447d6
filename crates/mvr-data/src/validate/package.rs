//! Validation of a whole package, which goes on after each fault.

use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::against::compare_ids;
use super::payloads::{Payloads, check_loose_digests};
use super::{Findings, Ledger, ValidationReport};
use crate::checksum::{self, HashedFiles, Tree};
use crate::error::Result;
use crate::format::names::{FILE_LIST, LOOSE, MANIFEST, SET_ASIDE, is_in_shard_folder, is_within};
use crate::format::{GroundTruthSchema, Manifest, RuleCode, TableRole};
use crate::read::{DataReader, list_shards};
use crate::shard::Shard;
use crate::text::counted;
use crate::{files, progress};

/// What [`validate`] checks beyond the layout, the schemas and every row.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ValidateOptions {
    /// Also hash every file and payload.
    pub detail: bool,
    /// Also require the same IDs as in this package.
    pub against: Option<PathBuf>,
}

impl ValidateOptions {
    /// Sets [`Self::detail`].
    pub fn with_detail(self, detail: bool) -> Self {
        Self { detail, ..self }
    }

    /// Sets [`Self::against`].
    pub fn with_against(self, against: Option<PathBuf>) -> Self {
        Self { against, ..self }
    }
}

/// Reports every rule that the package at `root` breaks. An `Err` means that it could not be examined.
///
/// ```
/// use mvr_data::{DatasetPackage, Manifest, RuleCode, ValidateOptions, validate};
///
/// let folder = tempfile::tempdir()?;
/// let root = folder.path().join("notes");
/// DatasetPackage::create(&root, Manifest::raw("notes")?, Default::default())?.finish()?;
/// std::fs::write(root.join("stray.txt"), "added later")?;
///
/// assert!(validate(&root, &ValidateOptions::default())?.valid);
/// let detailed = validate(&root, &ValidateOptions::default().with_detail(true))?;
/// assert_eq!(detailed.issues[0].code, RuleCode::ChecksumMismatch);
/// # Ok::<(), mvr_data::Error>(())
/// ```
pub fn validate(root: impl AsRef<Path>, options: &ValidateOptions) -> Result<ValidationReport> {
    let root = &files::canonical_root(root.as_ref())?;
    let other = options.against.as_ref().map(DataReader::open_complete).transpose()?;
    let mut findings = Findings::default();
    let manifest = findings.recover(root, Manifest::load(root))?;
    let tree = Tree::walk(root)?;
    check_names(root, &tree, &mut findings)?;
    let lost = check_checksums(root, &tree, options.detail, &mut findings)?;
    let payloads = Payloads::find(root, &tree, options.detail, &mut findings)?;

    let (mut ledger, mut whole) = (Ledger::default(), [false; 3]);
    progress::begin("checking", "rows", None);
    for role in TableRole::all() {
        let schema = match &manifest {
            Some(manifest) => manifest.table_schema(role),
            None if role == TableRole::ground_truth() => GroundTruthSchema::make(),
            None => {
                list_shards(root, role.name())?
                    .faults
                    .into_iter()
                    .try_for_each(|fault| findings.add_error(root, fault))?;
                continue;
            }
        };
        let all_read = visit_shards(root, role.name(), &schema, &mut findings, |batch, findings| {
            ledger.enter_batch(role, batch, |digest| payloads.has(digest), findings)?;
            progress::advance(batch.num_rows() as u64)
        })?;
        whole[role.index()] = all_read && !lost.iter().any(|path| is_within(path, role.name()));
    }
    ledger.check_payloads(|_| false, &mut findings);
    ledger.check_judgments(whole, &mut findings)?;
    check_set_aside(root, &tree, &mut findings)?;
    for (role, other) in TableRole::OBJECTS.into_iter().filter(|role| whole[role.index()]).zip(other.iter().cycle()) {
        compare_ids(&ledger, other, role, &mut findings)?;
    }
    Ok(findings.into_report())
}

fn check_names(root: &Path, tree: &Tree, findings: &mut Findings) -> Result<()> {
    for path in &tree.misnamed {
        findings.add_error(root, checksum::bad_name(&root.join(path)))?;
    }
    // Those in a table's folder, and the manifest, are reported when they are read.
    for path in
        tree.links.iter().filter(|path| !is_in_shard_folder(path) && !matches!(path.as_str(), MANIFEST | "assets"))
    {
        if is_within(path, LOOSE) || is_within(SET_ASIDE, path) {
            findings.add_error(root, files::unsafe_link(&root.join(path)))?;
        } else {
            findings.move_to(path);
            findings.add(RuleCode::LinkIgnored, || "is a symbolic link, which no checksum covers".into());
        }
    }
    Ok(())
}

/// Gives the listed shards that are absent.
fn check_checksums(root: &Path, tree: &Tree, detail: bool, findings: &mut Findings) -> Result<Vec<String>> {
    let stored = findings.recover(root, checksum::stored_digest(root))?;
    let missing = findings.recover(root, checksum::missing_shards(root))?;
    let has_list = tree.has_file(FILE_LIST);
    if stored == Some(None) && !has_list {
        findings.add_error(root, checksum::unsealed(root))?;
    }
    let comparable = stored.filter(|stored| stored.is_some() || (has_list && missing.is_some()));
    let mut lost = Vec::new();
    for error in missing.into_iter().flatten() {
        lost.push(files::relative(root, error.path().unwrap_or_default()).to_owned());
        findings.add_error(root, error)?;
    }
    if detail {
        let hashed = HashedFiles::new(root, &tree.files, |_| None)?;
        for error in comparable.map(|stored| hashed.mismatches(root, stored)).transpose()?.into_iter().flatten() {
            findings.add_error(root, error)?;
        }
        check_loose_digests(&hashed, findings);
    }
    Ok(lost)
}

fn check_set_aside(root: &Path, tree: &Tree, findings: &mut Findings) -> Result<()> {
    let mut rows = 0;
    if tree.has_file(SET_ASIDE) {
        visit_shard(root, SET_ASIDE, &GroundTruthSchema::make(), findings, &mut |batch, _| {
            rows += batch.num_rows() as u64;
            Ok(())
        })?;
    }
    if rows > 0 {
        let describe = || {
            format!(
                "{} kept apart for an absent ID or a negative label; evaluation still counts them",
                counted(rows, "judgment")
            )
        };
        findings.add_many(RuleCode::JudgmentsSetAside, rows, describe);
    }
    Ok(())
}

/// Shows each batch that decodes, and records each fault. True if no rows were out of reach.
pub(super) fn visit_shards(
    root: &Path,
    folder: &str,
    schema: &SchemaRef,
    findings: &mut Findings,
    mut visit: impl FnMut(&RecordBatch, &mut Findings) -> Result<()>,
) -> Result<bool> {
    let listing = list_shards(root, folder)?;
    // A stray file hides no rows, unless it is a misnamed shard.
    let mut whole = listing.faults.iter().all(|fault| {
        fault.code() == Some(RuleCode::ShardName) && !fault.path().is_some_and(|path| path.ends_with(".arrow"))
    });
    listing.faults.into_iter().try_for_each(|fault| findings.add_error(root, fault))?;
    for shard in &listing.shards {
        whole &= visit_shard(root, shard, schema, findings, &mut visit)?;
    }
    Ok(whole)
}

fn visit_shard(
    root: &Path,
    path: &str,
    schema: &SchemaRef,
    findings: &mut Findings,
    visit: &mut impl FnMut(&RecordBatch, &mut Findings) -> Result<()>,
) -> Result<bool> {
    let Some(shard) = findings.recover(root, Shard::open(&root.join(path), schema))? else { return Ok(false) };
    findings.move_to(path);
    let mut whole = true;
    for index in 0..shard.batch_count() {
        progress::check_cancelled()?;
        match findings.recover(root, shard.batch(index))? {
            Some(batch) => visit(&batch, findings)?,
            None => whole = false,
        }
    }
    Ok(whole)
}
