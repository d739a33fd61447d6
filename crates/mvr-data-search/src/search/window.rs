//! The objects of some shards, a bounded number at a time.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use mvr_data::format::rows::{VectorColumn, object_ids};
use mvr_data::index::KeyIndex;
use mvr_data::shard::Shard;
use mvr_data::{DataReader, Error, Matrix, Result, TableRole, progress};
use rayon::prelude::*;

/// Mapped batches take no memory. This many bytes of them are held, so that they are still in the page cache when
/// some of their objects are read again.
const MAPPED_BYTES: u64 = 1 << 30;
/// Decompressed and fetched batches do take room. This many bytes of them are held for each thread.
const OWNED_BYTES: u64 = 16 << 20;
/// The most objects, or groups of them, that a thread takes from a window at once. Without a limit, Rayon gives one
/// thread a large share that no other can steal, and the others wait for it at the window's end.
pub(super) const ITEMS_PER_TASK: usize = 32;

/// One row of `base`.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub(super) id: &'a str,
    pub(super) stored: Matrix<'a>,
    pub(super) shard: &'a Path,
    /// The bytes that the progress bar advances by when the object is done.
    pub(super) progress_bytes: u64,
}

impl Object<'_> {
    /// Names this object and its shard in an error.
    pub(super) fn blame(&self, error: Error) -> Error {
        error.in_object(self.id).in_file(self.shard)
    }
}

pub(super) fn stored_vectors<'a>(objects: &[Object<'a>]) -> Vec<Matrix<'a>> {
    objects.iter().map(|object| object.stored).collect()
}

/// Reports that the objects are done.
pub(super) fn advance_past(objects: &[Object<'_>]) -> Result<()> {
    progress::advance(objects.iter().map(|object| object.progress_bytes).sum())
}

/// A decoded batch of `base`.
struct Batch {
    shard: Arc<Shard>,
    rows: RecordBatch,
    vectors: VectorColumn,
    /// The rows that are searched.
    searched: Vec<usize>,
    /// Each searched row's share of the progress.
    bytes_per_row: u64,
}

impl Batch {
    fn decode(shard: Arc<Shard>, index: usize, only: Option<&KeyIndex>) -> Result<Self> {
        progress::check_cancelled()?;
        let rows = shard.batch(index)?;
        let vectors = VectorColumn::of(&rows)?;
        let is_searched =
            |&row: &usize| only.is_none_or(|only| only.find(object_ids(&rows).value(row).as_bytes()).is_some());
        let searched = Vec::from_iter((0..rows.num_rows()).filter(is_searched));
        let bytes_per_row = shard.stored_bytes(index) / searched.len().max(1) as u64;
        if searched.is_empty() {
            progress::advance(bytes_per_row)?;
        }
        Ok(Self { shard, rows, vectors, searched, bytes_per_row })
    }

    fn objects_in(&self, rows: Range<usize>) -> impl Iterator<Item = Object<'_>> {
        let ids = object_ids(&self.rows);
        let (shard, progress_bytes) = (self.shard.path(), self.bytes_per_row);
        rows.map(move |row| Object { id: ids.value(row), stored: self.vectors.matrix(row), shard, progress_bytes })
    }
}

/// Objects in the order of their rows. It keeps their batches open.
#[derive(Default)]
pub(super) struct Window(Vec<(Arc<Batch>, Range<usize>)>);

impl Window {
    pub(super) fn objects(&self) -> Vec<Object<'_>> {
        self.0.iter().flat_map(|(batch, rows)| batch.objects_in(rows.clone())).collect()
    }

    fn push(&mut self, batch: &Arc<Batch>, row: usize) {
        match self.0.last_mut() {
            Some((last, rows)) if Arc::ptr_eq(last, batch) && rows.end == row => rows.end = row + 1,
            _ => self.0.push((batch.clone(), row..row + 1)),
        }
    }
}

/// A window ends when it reaches either size.
#[derive(Clone, Copy)]
pub(super) struct WindowSize {
    pub(super) objects: usize,
    pub(super) vectors: usize,
}

/// Calls `visit` with one window of objects after another: all, or `only` those. It must run in a pool of threads.
pub(super) fn for_each_window(
    package: &DataReader,
    shards: &[String],
    only: Option<&KeyIndex>,
    size: WindowSize,
    mut visit: impl FnMut(Window) -> Result<()>,
) -> Result<()> {
    let threads = rayon::current_num_threads();
    let mut held = Vec::new();
    let mut totals = Totals::default();
    for shard in package.open_shards(TableRole::base(), shards)? {
        let shard = Arc::new(shard?);
        for index in 0..shard.batch_count() {
            totals.add(&shard, index, package.files().copies_reads())?;
            held.push((shard.clone(), index));
            if held.len() >= threads && totals.is_full(size, threads) {
                visit_batches(std::mem::take(&mut held), only, size, &mut visit)?;
                totals = Totals::default();
            }
        }
    }
    visit_batches(held, only, size, &mut visit)
}

/// The size of the batches that are held.
#[derive(Default)]
struct Totals {
    rows: usize,
    stored_bytes: u64,
    owned_bytes: u64,
}

impl Totals {
    fn add(&mut self, shard: &Shard, index: usize, is_fetched: bool) -> Result<()> {
        let size = shard.batch_size(index)?;
        self.rows += size.rows;
        self.stored_bytes += shard.stored_bytes(index);
        self.owned_bytes += size.expanded_bytes.max(if is_fetched { shard.stored_bytes(index) } else { 0 });
        Ok(())
    }

    fn is_full(&self, window: WindowSize, threads: usize) -> bool {
        self.rows >= window.objects
            || self.stored_bytes >= MAPPED_BYTES
            || self.owned_bytes >= OWNED_BYTES * threads as u64
    }
}

fn visit_batches(
    held: Vec<(Arc<Shard>, usize)>,
    only: Option<&KeyIndex>,
    size: WindowSize,
    visit: &mut impl FnMut(Window) -> Result<()>,
) -> Result<()> {
    let batches: Vec<_> = held
        .into_par_iter()
        .map(|(shard, index)| Batch::decode(shard, index, only).map(Arc::new))
        .collect::<Result<_>>()?;
    // Windows of about equal size, since a small last one would leave threads idle.
    let mut rows_left: usize = batches.iter().map(|batch| batch.searched.len()).sum();
    let most_objects = rows_left.div_ceil(rows_left.div_ceil(size.objects).max(1));
    let mut window = Window::default();
    let (mut objects, mut vectors) = (0, 0);
    for batch in &batches {
        for &row in &batch.searched {
            window.push(batch, row);
            objects += 1;
            vectors += batch.vectors.matrix(row).rows();
            rows_left -= 1;
            if objects == most_objects || vectors >= size.vectors || rows_left == 0 {
                visit(std::mem::take(&mut window))?;
                (objects, vectors) = (0, 0);
            }
        }
    }
    Ok(())
}
