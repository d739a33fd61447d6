//! Passes over the objects on all threads, with a filter where one saves time.
//!
//! Queries are cut into *passes*, each of which reads the objects once, a *window* at a time. To fit the caches, a pass
//! is cut into *blocks* and a window into *groups*. A thread takes one group through every block.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mvr_data::format::TableEncoding;
use mvr_data::format::rows::{VectorColumn, object_ids};
use mvr_data::index::KeyIndex;
use mvr_data::read::ListedRows;
use mvr_data::threads::on_threads;
use mvr_data::{DataReader, Error, Matrix, Result, TableRole, progress};

use super::filtered::FilteredPass;
use super::on_device::search_on_device;
use super::only::Only;
use super::pass::Pass;
use super::top_k::TopK;
use super::window::{Object, WindowSize, for_each_window};
use crate::filter::{Device, Kernel, what_has_no_bound};
use crate::maxsim::{Metric, PANEL_VECTORS, Real, Space, split_by_size};

/// The size of the queries in a pass. More than this take another pass over the objects.
pub(super) const PASS_BYTES: usize = 64 << 20;
/// A device would wait for the objects if it had as few queries.
const DEVICE_PASS_BYTES: usize = 256 << 20;
/// The most objects in a window, and the most pairs of an object and a query. Each pair's bound takes four bytes.
const WINDOW_OBJECTS: usize = 1 << 14;
const WINDOW_PAIRS: usize = 1 << 22;
/// If at most one object in this many is listed, those are looked up and scored without a filter.
const OBJECTS_PER_LISTED: usize = 8;

/// What bounds the scores before the exact kernel runs.
#[derive(Clone, Copy)]
pub(super) enum Filter<'a> {
    None,
    /// An 8-bit kernel, used for the windows on which it pays.
    Int8(&'static Kernel),
    Half(Device<'a>),
}

/// What scores the objects of a package's `base`.
pub(super) struct Scanner<'a> {
    /// A reader that verifies each file as it opens it.
    pub(super) package: DataReader,
    pub(super) space: Space,
    pub(super) filter: Filter<'a>,
    pub(super) only: Option<Only>,
    pub(super) threads: Option<usize>,
    /// Counts the pairs of a query and an object that the exact kernel is given.
    pub(super) scored_pairs: AtomicUsize,
}

impl Scanner<'_> {
    /// A scanner of all the objects of an Embedded package, on all cores.
    pub(super) fn new(package: DataReader, metric: Metric) -> Result<Self> {
        let stored =
            package.manifest().stored_shape(TableRole::base()).ok_or_else(|| Error::invalid("holds no vectors"))?;
        let codec = package.codec(TableRole::base())?.clone();
        let dimension = codec.quantized().map_or(stored, TableEncoding::decoded).dimension;
        let space = Space { metric, codec, dtype: stored.dtype, dimension };
        let kernel = Kernel::chosen()?.filter(|_| what_has_no_bound(&space).is_none());
        let filter = kernel.map_or(Filter::None, Filter::Int8);
        Ok(Self { package, space, filter, only: None, threads: None, scored_pairs: 0.into() })
    }

    fn only_ids(&self) -> Option<&KeyIndex> {
        self.only.as_ref().map(|only| &only.ids)
    }

    /// The IDs of the only objects that can be found, if they are a small share of the package.
    fn short_list(&self) -> Result<Option<&KeyIndex>> {
        let Some(ids) = self.only_ids() else { return Ok(None) };
        let objects = self.package.known_row_count(TableRole::base())?;
        Ok(objects.is_some_and(|objects| ids.next_number() * OBJECTS_PER_LISTED <= objects).then_some(ids))
    }

    /// Cuts the queries into passes of about this size.
    pub(super) fn passes<T>(&self, queries: &[Matrix<'_>], pass_bytes: usize) -> Vec<Range<usize>> {
        // To be scored alone, a query is padded to whole panels.
        let vectors = |query: usize| queries[query].rows().next_multiple_of(PANEL_VECTORS);
        split_by_size(0..queries.len(), pass_bytes, |query| vectors(query) * self.space.dimension * size_of::<T>())
    }

    /// Offers the objects of `shards` to each query's top k.
    pub(super) fn scan<T: Real>(
        &self,
        shards: &[String],
        ids: &[&str],
        queries: &[Matrix<'_>],
        top_ks: &[TopK],
    ) -> Result<()> {
        let space = &self.space;
        let pass_bytes = if matches!(self.filter, Filter::Half(_)) { DEVICE_PASS_BYTES } else { PASS_BYTES };
        let passes = self.passes::<T>(queries, pass_bytes);
        let shard_bytes: Option<u64> = shards.iter().map(|shard| self.package.files().length_hint(shard)).sum();
        let short_list = self.short_list()?;
        let (unit, total) =
            short_list.map_or(("bytes", shard_bytes), |ids| ("objects", Some(ids.next_number() as u64)));
        progress::begin("searching", unit, total.map(|total| total * passes.len() as u64));
        for range in passes {
            let pass = Pass::<T>::new(space, shards, &ids[range.clone()], &queries[range.clone()], &top_ks[range]);
            on_threads(self.threads, || match (short_list, self.filter) {
                (Some(ids), _) => self.search_listed(&pass, ids),
                (_, Filter::None) => self.for_each_window(&pass, |window| self.search_all(&pass, window)),
                (_, Filter::Int8(kernel)) => self.search_with_kernel(&pass, kernel),
                (_, Filter::Half(device)) => self.search_with_device(&pass, device),
            })?;
        }
        Ok(())
    }

    fn for_each_window<T>(&self, pass: &Pass<'_, T>, mut visit: impl FnMut(&[Object<'_>]) -> Result<()>) -> Result<()> {
        let objects = (WINDOW_PAIRS / pass.queries.len()).clamp(1, WINDOW_OBJECTS);
        let size = WindowSize { objects, vectors: usize::MAX };
        for_each_window(&self.package, pass.shards, self.only_ids(), size, |window| visit(&window.objects()))
    }

    fn search_all<T: Real>(&self, pass: &Pass<'_, T>, window: &[Object<'_>]) -> Result<()> {
        self.scored_pairs.fetch_add(window.len() * pass.queries.len(), Relaxed);
        pass.search_all(window)
    }

    fn search_listed<T: Real>(&self, pass: &Pass<'_, T>, ids: &KeyIndex) -> Result<()> {
        self.package.visit_listed(TableRole::base(), pass.shards, ids, |ListedRows { shard, batch, rows }| {
            let (ids, vectors) = (object_ids(batch), VectorColumn::of(batch)?);
            let object =
                |&(row, _): &_| Object { id: ids.value(row), stored: vectors.matrix(row), shard, progress_bytes: 0 };
            self.search_all(pass, &Vec::from_iter(rows.iter().map(object)))?;
            progress::advance(rows.len() as u64)
        })
    }

    fn search_with_kernel<'p, T: Real>(&self, pass: &'p Pass<'p, T>, kernel: &'static Kernel) -> Result<()> {
        let filtered = FilteredPass::new(pass, kernel);
        self.for_each_window(pass, |window| {
            self.scored_pairs.fetch_add(filtered.search(window)?, Relaxed);
            Ok(())
        })
    }

    fn search_with_device<T: Real>(&self, pass: &Pass<'_, T>, device: Device<'_>) -> Result<()> {
        self.scored_pairs.fetch_add(search_on_device(&self.package, self.only_ids(), pass, device)?, Relaxed);
        Ok(())
    }
}
