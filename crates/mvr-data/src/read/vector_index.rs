//! The index of vectors, mapped from its files.

use std::ops::Range;

use arrow_schema::SchemaRef;

use super::row_finder::RowFinder;
use crate::error::{InFile, Result};
use crate::format::Codec;
use crate::format::names::shard_index;
use crate::format::side_table::Sections;
use crate::format::side_table::vector_index::{Head, IndexFile, MeasuredRecall, Segment};
use crate::shard::Shard;
use crate::storage::PackageFiles;

/// The index of a package's vectors. It numbers the objects as the rows of `base` were when it was built.
#[derive(Debug)]
pub struct VectorIndex {
    /// The centroids.
    pub head: Head,
    /// The lists of all the objects, in order.
    pub segments: Vec<Segment>,
    /// What a search through the index was found to reach.
    pub measured: Vec<MeasuredRecall>,
    /// The shards that are as they were indexed, in the order of their objects.
    pub current: Vec<IndexedShard>,
}

/// A shard of `base` that the index describes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IndexedShard {
    /// The shard's path now.
    pub path: String,
    /// The index's numbers for its objects.
    pub objects: Range<usize>,
    /// The row that its first object has now.
    pub first_row: usize,
}

fn only_batch(files: &PackageFiles, file: IndexFile, schema: &SchemaRef) -> Result<arrow_array::RecordBatch> {
    let batch = Shard::open(files, &file.path(), schema)?.only_batch()?;
    batch.ok_or_else(|| IndexFile::invalid("must hold exactly one batch"))
}

/// The segments in a file of lists, for these centroids.
pub(crate) fn read_segments(files: &PackageFiles, path: &str, head: &Head) -> Result<Vec<Segment>> {
    let lists = Shard::open(files, path, &Segment::schema())?;
    lists.batches().map(|batch| Segment::of_batch(&batch?, &head.coarse).in_file(lists.path())).collect()
}

impl VectorIndex {
    /// An index of all of these shards, with no measurement yet.
    pub(crate) fn of_all(head: Head, segments: Vec<Segment>, shards: Vec<String>) -> Self {
        let indexed =
            |(path, objects): (String, Range<usize>)| IndexedShard { path, first_row: objects.start, objects };
        let current = shards.into_iter().zip(objects_by_shard(&head)).map(indexed).collect();
        Self { head, segments, measured: Vec::new(), current }
    }

    /// Maps the index of the table that has these `shards` and `rows`.
    pub(super) fn open(
        files: &PackageFiles,
        sections: &Sections,
        (codec, dimension): (&Codec, usize),
        (shards, rows): (&[String], &RowFinder),
    ) -> Result<Self> {
        let [centroids, lists, recall] =
            [IndexFile::Centroids, IndexFile::Lists, IndexFile::Recall].map(IndexFile::path);
        files.read_ahead(&mut [&*centroids, &*lists, &*recall].into_iter());
        let head = only_batch(files, IndexFile::Centroids, &Head::schema())
            .and_then(|batch| Head::of_batch(&batch, codec, dimension))
            .in_file(files.full_name(&centroids))?;
        let segments = read_segments(files, &lists, &head)?;
        let measured = only_batch(files, IndexFile::Recall, &MeasuredRecall::schema())
            .and_then(|batch| MeasuredRecall::of_batch(&batch))
            .in_file(files.full_name(&recall))?;

        let described = objects_by_shard(&head);
        let mut current = Vec::new();
        for (number, path) in shards.iter().enumerate() {
            let Some(section) = sections.section_of(path) else { continue };
            let own_rows = rows.rows_of_shard(number);
            let objects = section.rsplit('/').next().and_then(shard_index).and_then(|at| described.get(at as usize));
            let objects = objects.filter(|objects| objects.len() == own_rows.len()).cloned();
            let miscounted =
                || IndexFile::invalid(format!("miscounts the rows of {path}")).in_file(files.full_name(&centroids));
            current.push(IndexedShard {
                path: path.clone(),
                objects: objects.ok_or_else(miscounted)?,
                first_row: own_rows.start,
            });
        }
        current.sort_by_key(|shard| (shard.objects.start, shard.objects.end));
        let index = Self { head, segments, measured, current };
        if index.object_count() != described.last().map_or(0, |last| last.end) {
            return Err(IndexFile::invalid("does not have each object once").in_file(files.full_name(&lists)));
        }
        Ok(index)
    }

    /// The number of objects that the index describes, whether the package still has them or not.
    pub fn object_count(&self) -> usize {
        self.segments.iter().map(Segment::object_count).sum()
    }

    /// The row that one of the index's objects has now. `None` if its shard has changed or gone.
    pub fn row_of(&self, object: usize) -> Option<usize> {
        let shard = self.current.get(self.current.partition_point(|shard| shard.objects.end <= object))?;
        Some(shard.first_row + object.checked_sub(shard.objects.start)?)
    }
}

/// The numbers of the objects of each shard that was indexed.
fn objects_by_shard(head: &Head) -> Vec<Range<usize>> {
    let mut objects = 0..0;
    let next = |&rows: &u32| {
        objects = objects.end..objects.end + rows as usize;
        objects.clone()
    };
    head.shard_rows.iter().map(next).collect()
}
