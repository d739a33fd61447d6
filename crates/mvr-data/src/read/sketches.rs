//! Passes over `base` for what its index of vectors holds. The index is written from them, and checked against them.

use arrow_array::RecordBatch;
use rayon::prelude::*;

use super::DataReader;
use crate::error::{InFile, Result};
use crate::format::encoding::{CoarseQuantizer, ObjectValues, TrainingSet, VisitObject};
use crate::format::rows::{VectorColumn, object_ids};
use crate::format::side_table::vector_index::{Head, IndexBuilder, Segment, Sketcher, StoredObject};
use crate::format::{Codec, TableRole, Tokens};
use crate::numbers::widen;
use crate::progress;
use crate::threads::on_all_cores;

/// The values that are read before the threads sketch them, and those that one thread takes at once.
const HELD_VALUES: usize = 1 << 25;
const VALUES_PER_TASK: usize = 1 << 19;

/// The decoded vectors of `base`.
struct BaseVectors<'a> {
    package: &'a DataReader,
    codec: &'a Codec,
    dimension: usize,
}

impl TrainingSet for BaseVectors<'_> {
    fn dimension(&self) -> usize {
        self.dimension
    }

    fn visit(&mut self, visit: &mut VisitObject<'_>) -> Result<()> {
        let (mut decoded, mut values) = (Vec::new(), Vec::new());
        self.package.begin_pass(TableRole::base(), "sampling", "objects")?;
        self.package.visit_with_tokens(TableRole::base(), |id, stored, tokens| {
            let vectors = self.codec.decode(stored, &mut decoded).map_err(|error| error.in_object(id))?;
            values.clear();
            widen(vectors.bytes(), vectors.dtype(), &mut values);
            let object = ObjectValues { values: &values, token_ids: tokens.token_ids.as_deref() };
            visit(object).map_err(|error| error.in_object(id))?;
            progress::advance(1)
        })?;
        progress::begin("clustering", "steps", None);
        Ok(())
    }

    fn proceed(&self) -> Result<()> {
        progress::advance(1)
    }
}

/// A batch of `base`, with each object's token IDs.
struct HeldBatch {
    batch: RecordBatch,
    vectors: VectorColumn,
    token_ids: Vec<Option<Vec<i64>>>,
}

impl HeldBatch {
    fn objects(&self) -> impl Iterator<Item = StoredObject<'_>> {
        let ids = object_ids(&self.batch).iter().flatten();
        let object = |(row, id)| StoredObject {
            id,
            stored: self.vectors.matrix(row),
            token_ids: self.token_ids[row].as_deref(),
        };
        ids.enumerate().map(object)
    }
}

impl DataReader {
    /// The centroids of `base`: those of its encoding, or else new ones.
    pub(crate) fn base_centroids(&self) -> Result<CoarseQuantizer> {
        let codec = self.codec(TableRole::base())?;
        if let Some(own) = codec.coarse_quantizer() {
            return Ok(own.clone());
        }
        let mut vectors = BaseVectors { package: self, codec, dimension: self.base_dimension()? };
        on_all_cores(|| CoarseQuantizer::train(&mut vectors)).in_file(self.root_path())
    }

    /// Calls `visit` with each segment of an index of `base` that has these centroids, and returns its head.
    pub(crate) fn visit_segments(
        &self,
        coarse: &CoarseQuantizer,
        mut visit: impl FnMut(Segment) -> Result<()> + Send,
    ) -> Result<Head> {
        let role = TableRole::base();
        let sketcher = Sketcher::new(coarse, self.codec(role)?);
        let mut builder = IndexBuilder::new(coarse);
        self.begin_pass(role, "indexing", "objects")?;
        on_all_cores(|| {
            let mut add_all = |held: Vec<HeldBatch>| {
                let objects = Vec::from_iter(held.iter().flat_map(HeldBatch::objects));
                let tasks = in_tasks(&objects, VALUES_PER_TASK / coarse.dimension());
                let sketch = |task: &[StoredObject<'_>]| {
                    progress::advance(task.len() as u64).and_then(|()| sketcher.sketch(task))
                };
                let sketches: Vec<_> = tasks
                    .into_par_iter()
                    .with_max_len(1)
                    .map(sketch)
                    .collect::<Result<_>>()
                    .in_file(self.root_path())?;
                sketches.iter().flatten().filter_map(|sketch| builder.add(sketch)).try_for_each(&mut visit)
            };
            let (mut held, mut values) = (Vec::new(), 0);
            self.visit_batches_with_tokens(role, |batch, tokens| {
                let token_ids = tokens.into_iter().map(|tokens: Tokens| tokens.token_ids).collect();
                let batch = HeldBatch { batch: batch.clone(), vectors: VectorColumn::of(batch)?, token_ids };
                values += batch.objects().map(|object| object.stored.rows()).sum::<usize>() * coarse.dimension();
                held.push(batch);
                if values < HELD_VALUES {
                    return Ok(());
                }
                values = 0;
                add_all(std::mem::take(&mut held))
            })?;
            add_all(held)
        })?;
        builder.close_segment().map(&mut visit).transpose()?;
        let rows = &self.objects(role)?.rows;
        Ok(builder.head((0..rows.shard_count()).map(|shard| rows.rows_of_shard(shard).len() as u32).collect()))
    }
}

/// Cuts objects into tasks, each of which ends with the object that brings it to this many vectors.
fn in_tasks<'a, 'o>(objects: &'a [StoredObject<'o>], vectors_per_task: usize) -> Vec<&'a [StoredObject<'o>]> {
    let mut vectors = 0;
    let fills_task = |object: &StoredObject<'_>| {
        vectors += object.stored.rows();
        let is_full = vectors >= vectors_per_task;
        if is_full {
            vectors = 0;
        }
        is_full
    };
    objects.split_inclusive(fills_task).collect()
}
