//! Builds an index of vectors, and writes its files.

use std::path::Path;

use super::side_tables::write_side_file;
use crate::error::{Error, Result};
use crate::format::TableRole;
use crate::format::side_table::vector_index::{IndexFile, MeasuredRecall, Segment};
use crate::read::{DataReader, VectorIndex, read_segments};
use crate::shard::{Compression, ShardWriter};
use crate::storage::{PackageFiles, Staging, writes};

/// An index that is in no package yet. Its lists may not fit in memory, so they are mapped from a temporary folder.
#[derive(Debug)]
pub(crate) struct NewVectorIndex {
    pub(crate) index: VectorIndex,
    package: DataReader,
    _temporary: Staging,
}

impl NewVectorIndex {
    /// Indexes all of a local package's `base`.
    pub(crate) fn build(package: &DataReader) -> Result<Self> {
        const LISTS: &str = "lists.arrow";
        let role = TableRole::base();
        if package.row_count(role)? == 0 {
            return Err(Error::invalid("holds no object whose vectors could be indexed").in_file(package.root_path()));
        }
        // Not in the package, since a kill would leave it there. The package's parent may be read-only.
        let temporary = Staging::replacing(&package.root_path().with_extension("vector-index"))
            .or_else(|_| Staging::replacing(&std::env::temp_dir().join("mvr-data.vector-index")))?;
        writes::create_folder(temporary.path())?;

        let coarse = package.base_centroids()?;
        let mut lists = ShardWriter::create(&temporary.path().join(LISTS), &Segment::schema(), Compression::None)?;
        let head = package.visit_segments(&coarse, |segment| lists.write(&segment.into_batch()?))?;
        lists.close()?;
        let segments = read_segments(&PackageFiles::local(temporary.path())?, LISTS, &head)?;
        let index = VectorIndex::of_all(head, segments, package.checked_shards(role)?);
        Ok(Self { index, package: package.clone(), _temporary: temporary })
    }

    /// Writes the three files below `root`, whose folder for them exists.
    pub(crate) fn write(self, root: &Path) -> Result<()> {
        let VectorIndex { head, segments, measured, .. } = self.index;
        for (file, batch) in [
            (IndexFile::Centroids, head.to_batch(self.package.codec(TableRole::base())?)?),
            (IndexFile::Recall, MeasuredRecall::to_batch(&measured)?),
        ] {
            write_side_file(&root.join(file.path()), &batch.schema(), [Ok(batch)])?;
        }
        let batches = segments.into_iter().map(Segment::into_batch);
        write_side_file(&root.join(IndexFile::Lists.path()), &Segment::schema(), batches)
    }
}
