//! One collection, as a Raw package, an Embedded one, or both.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::error::if_present;
use mvr_data::validate::describe_wrong_pair;
use mvr_data::{DataReader, Doubt, Error, Notice, ObjectVectors, PackageKind, RawObject, Result, TableRole};

use crate::links::Side;

pub(crate) struct Collection {
    /// One or two packages, which verify what they read.
    pub(crate) packages: Vec<DataReader>,
    /// Set if the vectors were made from other content than is shown.
    pub(crate) source_warning: Option<String>,
    may_fetch_tables: AtomicBool,
}

/// A download that the user has not agreed to yet.
#[derive(Debug)]
pub(crate) struct Fetch {
    pub(crate) address: String,
    pub(crate) shards: usize,
    /// Whether the download is only for a lookup, which an index would avoid.
    pub(crate) is_for_lookup: bool,
}

impl Collection {
    pub(super) fn new(packages: &[DataReader], notices: &mut Vec<Notice>) -> Result<Self> {
        let (packages, unsealed): (Vec<_>, Vec<_>) =
            packages.iter().map(DataReader::verified).collect::<Result<_>>()?;
        let kinds: Vec<_> = packages.iter().map(|package| package.manifest().package_kind()).collect();
        let other_source = match kinds[..] {
            [_] => None,
            [PackageKind::Raw, PackageKind::Embedded] => describe_wrong_pair(&packages[1], &packages[0])?,
            [PackageKind::Embedded, PackageKind::Raw] => describe_wrong_pair(&packages[0], &packages[1])?,
            _ => return Err(Error::invalid("a view takes one Raw package, one Embedded package, or one of each")),
        };
        let source_warning = other_source
            .map(|doubt| format!("{doubt}, so objects may be missing, and matches misplaced; name that package"));
        notices.extend(unsealed.into_iter().flatten());
        notices.extend(source_warning.iter().map(|message| Notice::new(Doubt::SourceDiffers, message)));
        for package in &packages {
            notices.extend(package.index_warning()?);
            notices.extend(package.token_warning()?);
        }
        Ok(Self { packages, source_warning, may_fetch_tables: AtomicBool::new(false) })
    }

    fn of_kind(&self, kind: PackageKind) -> Option<&DataReader> {
        self.packages.iter().find(|package| package.manifest().package_kind() == kind)
    }

    pub(super) fn raw(&self) -> Option<&DataReader> {
        self.of_kind(PackageKind::Raw)
    }

    pub(crate) fn embedded(&self) -> Option<&DataReader> {
        self.of_kind(PackageKind::Embedded)
    }

    /// The package whose objects are listed.
    pub(crate) fn main(&self) -> &DataReader {
        self.raw().unwrap_or(&self.packages[0])
    }

    pub(crate) fn name(&self) -> &str {
        self.main().manifest().data_name()
    }

    /// An object's content, or `None` if no Raw package is given or it lacks the object.
    pub(crate) fn content(&self, side: Side, id: &str) -> Result<Option<RawObject>> {
        self.raw().map_or(Ok(None), |raw| if_present(raw.object(side.role(), id)))
    }

    /// An object's vectors as they are stored, or `None` if no Embedded package is given or it lacks the object.
    pub(crate) fn vectors(&self, side: Side, id: &str) -> Result<Option<ObjectVectors>> {
        self.embedded().map_or(Ok(None), |embedded| if_present(embedded.stored_vectors(side.role(), id)))
    }

    /// Whether the listed package has the object. No content is read.
    pub(crate) fn lists(&self, side: Side, id: &str) -> Result<bool> {
        Ok(if_present(self.main().row_of(side.role(), id))?.is_some())
    }

    pub(crate) fn allow_fetching_tables(&self) {
        self.may_fetch_tables.store(true, Relaxed);
    }

    /// What reading all of a package's objects would download. A single shard is fetched without asking.
    pub(crate) fn fetch_to_scan(&self, package: &DataReader) -> Option<Fetch> {
        let shards = package.table_info(TableRole::base()).shards.len();
        let must_ask = package.files().reads_are_costly() && shards > 1 && !self.may_fetch_tables.load(Relaxed);
        must_ask.then(|| Fetch { address: package.root_path().display().to_string(), shards, is_for_lookup: false })
    }

    /// What finding one of a package's objects would download.
    pub(crate) fn fetch_to_look_up(&self, package: &DataReader) -> Result<Option<Fetch>> {
        if package.has_index()? {
            return Ok(None);
        }
        Ok(self.fetch_to_scan(package).map(|fetch| Fetch { is_for_lookup: true, ..fetch }))
    }
}
