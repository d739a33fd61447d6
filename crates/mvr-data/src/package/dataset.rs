//! A package that is opened or being written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::DataTable;
use super::state::State;
use crate::error::{Error, Result};
use crate::format::names::payload_uri;
use crate::format::rows::Judgment;
use crate::format::{Manifest, Provenance, TableRole};
use crate::read::{DataReader, LoadManifest, PackageSource};
use crate::storage::{PackageFiles, Staging};
use crate::write::{Content, Payload, Writer, WriterOptions};

/// A manifest, or the path of a manifest file. [`DatasetPackage::create`] converts from either.
#[derive(Debug, Clone)]
pub enum ManifestSource {
    /// The manifest itself.
    Manifest(Manifest),
    /// The path of a manifest file.
    Path(PathBuf),
}

impl From<Manifest> for ManifestSource {
    fn from(manifest: Manifest) -> Self {
        Self::Manifest(manifest)
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for ManifestSource {
    fn from(path: &P) -> Self {
        Self::Path(path.as_ref().into())
    }
}

impl From<PathBuf> for ManifestSource {
    fn from(path: PathBuf) -> Self {
        Self::Path(path)
    }
}

/// A package, opened for reading or created for writing.
///
/// A new one is written in a hidden sibling folder, and its root does not exist until [`Self::finish`].
/// Dropping it before then removes everything. After that it can be read. Only the process that created it can write
/// it: a forked child is refused, and changes nothing.
///
/// ```
/// use mvr_data::{DatasetPackage, Manifest, Matrix, Vectors, arrow_schema::DataType};
///
/// let folder = tempfile::tempdir()?;
/// let root = folder.path().join("toy");
/// let manifest = Manifest::embedded("toy", 2, &DataType::Float32, "chamfer")?;
/// let package = DatasetPackage::create(&root, manifest, Default::default())?;
/// let all = Matrix::new(&[1.0f32, 0.0, 0.0, 1.0, 0.6, 0.8], 2)?;
/// package.base_table().append_vectors(&["a", "b"], Vectors::Flat(all, &[2, 1]))?;
/// package.finish()?;
///
/// let vectors = DatasetPackage::open(&root)?.base_table().vectors("b")?;
/// assert_eq!(vectors.as_slice::<f32>()?, [0.6, 0.8]);
/// # Ok::<(), mvr_data::Error>(())
/// ```
#[derive(Debug)]
pub struct DatasetPackage(pub(super) Arc<State>);

impl From<DataReader> for DatasetPackage {
    fn from(reader: DataReader) -> Self {
        let package = Self(State::new(reader.root_path().into(), reader.manifest().clone(), None));
        package.0.reader.get_or_init(|| Box::new(reader));
        package
    }
}

impl PackageSource for &DatasetPackage {
    fn to_files(&self) -> Result<PackageFiles> {
        self.reader()?.to_files()
    }

    fn to_reader(&self) -> Result<DataReader> {
        self.reader()?.to_reader()
    }
}

impl DatasetPackage {
    /// Opens a published package. See [`DataReader::open`].
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        DataReader::open(root).map(Self::from)
    }

    /// Starts a package at `root`, where nothing may be.
    pub fn create(root: impl AsRef<Path>, manifest: impl Into<ManifestSource>, options: WriterOptions) -> Result<Self> {
        Self::stage(|| Staging::new(root.as_ref()), manifest.into(), options)
    }

    pub(super) fn stage(
        staging: impl FnOnce() -> Result<Staging>,
        manifest: ManifestSource,
        options: WriterOptions,
    ) -> Result<Self> {
        let manifest = match manifest {
            ManifestSource::Manifest(manifest) => manifest,
            ManifestSource::Path(path) => Manifest::from_file(path)?,
        };
        let writer = Writer::create(staging()?, manifest.clone(), options)?;
        Ok(Self(State::new(writer.staging.target().into(), manifest, Some(writer))))
    }

    /// Where the package is, or will be.
    pub fn root_path(&self) -> &Path {
        &self.0.root
    }

    /// The manifest.
    pub fn manifest(&self) -> &Manifest {
        self.0.reader.get().map_or(&self.0.manifest, DataReader::manifest)
    }

    /// Replaces the provenance in a new package's manifest, for a job that learns some of it as it writes.
    /// [`Self::manifest`] shows that once the package is finished.
    pub fn record_provenance(&self, provenance: &Provenance) -> Result<()> {
        self.0.write(|writer| writer.record_provenance(provenance))
    }

    /// The package as `search` takes it. It is an error until a new package is finished.
    pub fn reader(&self) -> Result<&DataReader> {
        self.0.reader()
    }

    /// The table of a role.
    pub fn table(&self, role: TableRole) -> DataTable {
        DataTable { state: self.0.clone(), role }
    }

    /// The objects that are searched.
    pub fn base_table(&self) -> DataTable {
        self.table(TableRole::base())
    }

    /// The queries.
    pub fn query_table(&self) -> DataTable {
        self.table(TableRole::query())
    }

    /// The judgments.
    pub fn ground_truth_table(&self) -> DataTable {
        self.table(TableRole::ground_truth())
    }

    /// Stores bytes in a new Raw package, once however often they are given. Returns their URI.
    pub fn add_payload(&self, bytes: &[u8]) -> Result<String> {
        self.store(Content::Bytes(bytes))
    }

    /// Stores a file's bytes in a new Raw package, once however often they are given. Returns their URI.
    pub fn add_payload_file(&self, path: impl AsRef<Path>) -> Result<String> {
        self.store(Content::File(path.as_ref()))
    }

    fn store(&self, content: Content<'_>) -> Result<String> {
        self.0.write(|writer| {
            let payload = Payload::read(content, || writer.scratch_path())?;
            writer.add_payload(&payload)?;
            Ok(payload_uri(&payload.digest))
        })
    }

    /// A payload's bytes, whether it is loose or packed.
    pub fn read_payload(&self, uri: &str) -> Result<Buffer> {
        self.0.reader()?.read_payload(uri)
    }

    /// Closes open appenders, checks the rules between tables, seals, syncs and publishes.
    ///
    /// If a rule fails, the staged data stays: add what is missing and call again. After success it does nothing.
    pub fn finish(&self) -> Result<()> {
        if self.is_published() {
            return Ok(());
        }
        let mut slot = self.0.lock_writer()?;
        match slot.as_mut() {
            Some(writer) => {
                writer.check_usable()?;
                writer.finish()?;
            }
            // Another thread has finished it meanwhile.
            None if self.is_published() => return Ok(()),
            None => return Err(Error::invalid("was discarded before it was finished").in_file(&self.0.root)),
        }
        let reader = DataReader::open(&self.0.root)?;
        self.0.reader.get_or_init(|| Box::new(reader));
        *slot = None;
        Ok(())
    }

    /// Whether the package was opened, or has been finished.
    pub fn is_published(&self) -> bool {
        self.0.is_published()
    }

    /// Removes an unfinished package's files. In a forked child it does nothing.
    pub fn discard(&self) {
        if let Ok(mut slot) = self.0.lock_writer() {
            *slot = None;
        }
    }

    /// Whether any row has been given to an unfinished package. In a forked child it is false.
    pub fn has_unpublished_rows(&self) -> bool {
        self.0.write(|writer| Ok(writer.has_rows())).unwrap_or(false)
    }

    /// The number of a row that was written, by its ID or, for a judgment, its key.
    pub fn written_row(&self, role: TableRole, key: &[u8]) -> Result<Option<usize>> {
        self.0.write(|writer| Ok(writer.ledger.keys(role).find(key)))
    }

    /// Calls `visit` with each ID written to a table, in order.
    pub fn visit_written_ids(&self, role: TableRole, mut visit: impl FnMut(&str)) -> Result<()> {
        self.0.write(|writer| {
            let keys = writer.ledger.keys(role);
            keys.numbers().for_each(|number| visit(keys.text(number)));
            Ok(())
        })
    }

    /// Adds one row to `ground_truth`.
    pub fn append_judgment(&self, judgment: Judgment<'_>) -> Result<()> {
        self.0.write(|writer| writer.append_judgments(std::iter::once(judgment)))
    }

    /// Stores a judgment that breaks the rules of `ground_truth`, beside that table.
    pub fn set_aside(&self, judgment: Judgment<'_>) -> Result<()> {
        self.0.write(|writer| writer.set_aside(&judgment))
    }

    /// Appends the shards of a sealed part by hard link, with their side tables.
    pub fn adopt_part(&self, part: &DataReader) -> Result<()> {
        self.0.write(|writer| writer.adopt_part(part))
    }

    /// The number of payloads that have been given a file of their own so far.
    pub fn loose_payloads(&self) -> Result<u64> {
        self.0.write(|writer| Ok(writer.loose_payloads()))
    }

    /// Lets the caller put files of its own beside the tables.
    pub fn with_staging<T>(&self, work: impl FnOnce(&Staging) -> Result<T>) -> Result<T> {
        self.0.write(|writer| work(&writer.staging))
    }
}

impl Drop for DatasetPackage {
    fn drop(&mut self) {
        self.discard();
    }
}
