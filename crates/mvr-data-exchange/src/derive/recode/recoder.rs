//! Streams a package's objects through their changes, a chunk on each thread.

use mvr_data::format::Codec;
use mvr_data::threads::{core_count, for_each_here, on_all_cores};
use mvr_data::{DataReader, DatasetPackage, Manifest, Notice, Provenance, Result, TableRole, Vectors, progress};
use serde_json::json;

use super::change::{Change, Scratch};
use super::chunk::Chunk;
use super::loss::Loss;
use super::plan::plan_changes;
use super::price::{Price, Top10Kept};
use crate::derive::convert_options::ConvertOptions;
use crate::derive::kept::KeptObjects;
use crate::derive::sample::Sample;

/// The decoded values in a full chunk. Searching and encoding in bulk gain from large chunks, of 4,096 vectors of 128.
/// Other work is quickest with chunks that stay in the cache.
const LARGE_CHUNK_VALUES: usize = 1 << 19;
const SMALL_CHUNK_VALUES: usize = 1 << 16;
/// Each vector's token takes room too, however short the vector is.
const MOST_CHUNK_VECTORS: usize = 1 << 14;
/// The chunks that are held at once: for each thread, and at most. The latter bounds the memory.
const CHUNKS_PER_THREAD: usize = 4;
const MOST_CHUNKS: usize = 32;

/// Changes a package's vectors.
pub(in crate::derive) struct Recoder<'a> {
    reader: &'a DataReader,
    options: &'a ConvertOptions,
    sample: &'a Sample,
    /// The changes to `base` and `query`.
    tables: [Change; 2],
}

/// What a recoding has done to the vectors.
#[derive(Default)]
pub(in crate::derive) struct Recoded {
    /// The most by which rounding has changed a value. `None` for codes that are not rounded values, such as signs.
    pub(in crate::derive) largest_error: Option<f64>,
    pub(in crate::derive) top_10_kept: Option<Top10Kept>,
    pub(in crate::derive) doubt: Option<Notice>,
    /// The number of objects in `base` and `query`.
    pub(in crate::derive) kept: [usize; 2],
}

impl<'a> Recoder<'a> {
    /// Prepares the changes that the options ask for, which may need training.
    pub(in crate::derive) fn plan(
        reader: &'a DataReader,
        options: &'a ConvertOptions,
        sample: &'a Sample,
    ) -> Result<Self> {
        Ok(Self { reader, options, sample, tables: on_all_cores(|| plan_changes(reader, options, sample))? })
    }

    pub(in crate::derive) fn codec(&self, role: TableRole) -> &Codec {
        &self.tables[role.index()].codec
    }

    /// The manifest of the new vectors. What was done to them is added to `provenance`.
    pub(in crate::derive) fn describe(&self, provenance: &mut Provenance) -> Result<Manifest> {
        let [base, _] = &self.tables;
        let transforms = &mut provenance.transforms;
        transforms.extend(self.options.dimensions.map(|dimension| json!({"dimensions": dimension})));
        transforms.extend(base.source.pooling.map(|_| json!({"pool_factor": self.options.pool_factor})));
        transforms.extend(self.options.quantize.map(|quantization| match base.encoding.parameters().get("bits") {
            Some(bits) => json!({"quantize": quantization.name(), "bits": bits}),
            None => json!({"quantize": quantization.name()}),
        }));
        let (before, after) = (base.source.encoding.decoded().dtype, base.encoding.stored().dtype);
        let is_widened = base.source.codec.is_plain() && before.is_float() && before.width() < after.width();
        if is_widened && !provenance.embedded_from.is_empty() {
            // They are less precise than the new dtype says, which matters to whoever would reuse them.
            transforms.push(json!({"widened_from": before.name()}));
        }
        self.reader.manifest().with_encodings(&self.tables.each_ref().map(|table| table.encoding.clone()))
    }

    /// Writes the new `base` and `query`.
    pub(in crate::derive) fn write(&self, package: &DatasetPackage) -> Result<Recoded> {
        let [base, query] = &self.tables;
        let scoring = self.reader.manifest().scoring().unwrap_or_default();
        let mut price = if base.is_lossless() && query.is_lossless() { None } else { Price::new(scoring, base)? };
        let mut loss = Loss::default();
        let kept = on_all_cores(|| {
            // The queries come first, since the objects are searched with them.
            let queries = self.write_table(TableRole::query(), package, SMALL_CHUNK_VALUES, &mut loss, |chunks| {
                price.as_mut().map_or(Ok(()), |price| price.add_queries(query, chunks))
            })?;
            let is_searched = queries > 0 && price.is_some();
            let size =
                if is_searched || base.traits().encodes_in_bulk { LARGE_CHUNK_VALUES } else { SMALL_CHUNK_VALUES };
            let objects = self.write_table(TableRole::base(), package, size, &mut loss, |chunks| {
                price.as_ref().map_or(Ok(()), |price| price.add_objects(chunks, self.reader.root_path()))
            })?;
            Ok([objects, queries])
        })?;
        Ok(Recoded {
            largest_error: base.encoding.stores_values().then_some(loss.largest_error),
            top_10_kept: price.map_or(Ok(None), Price::finish)?,
            doubt: loss.doubt(self.options.quantize.is_some()),
            kept,
        })
    }

    /// Writes one table, and counts its objects. `compare` sees each chunk before and after its change.
    fn write_table(
        &self,
        role: TableRole,
        package: &DatasetPackage,
        chunk_values: usize,
        loss: &mut Loss,
        mut compare: impl FnMut(&[(Chunk, Chunk)]) -> Result<()>,
    ) -> Result<usize> {
        let (change, table) = (&self.tables[role.index()], package.table(role));
        let mut objects = 0;
        let mut write = |chunks: &mut [(Chunk, Chunk)]| -> Result<()> {
            apply_to_each(change, chunks, loss)?;
            for (_, after) in chunks.iter() {
                let tokens = if self.options.drop_tokens { &[][..] } else { &after.tokens };
                table.append_vectors_with_tokens(&after.ids, Vectors::Flat(after.matrix(), &after.lengths), tokens)?;
                objects += after.ids.len();
            }
            compare(chunks)?;
            chunks.iter_mut().flat_map(|(before, after)| [before, after]).for_each(Chunk::clear);
            Ok(())
        };

        let shapes = (change.source.encoding.stored(), change.encoding.stored());
        let count = MOST_CHUNKS.min(CHUNKS_PER_THREAD * core_count());
        let mut chunks = Vec::from_iter((0..count).map(|_| (Chunk::new(shapes.0), Chunk::new(shapes.1))));
        let full_vectors = MOST_CHUNK_VECTORS.min(chunk_values.div_ceil(change.source.encoding.decoded().dimension));
        let uses_token_ids = change.traits().uses_token_ids;
        let (mut filling, mut vectors) = (0, 0);
        let kept = KeptObjects { reader: self.reader, role, sample: self.sample };
        kept.visit_embedded("converting", uses_token_ids || !self.options.drop_tokens, |id, stored, tokens| {
            chunks[filling].0.push(id, stored, tokens);
            vectors += stored.rows();
            // A very long object counts as several chunks.
            filling = (vectors / full_vectors).min(count);
            if filling == count {
                (filling, vectors) = (0, 0);
                write(&mut chunks)?;
            }
            Ok(())
        })?;
        write(&mut chunks[..=filling])?;
        Ok(objects)
    }
}

/// Applies a change to the chunks on all threads. An error is that of the first chunk that has one.
fn apply_to_each(change: &Change, chunks: &mut [(Chunk, Chunk)], loss: &mut Loss) -> Result<()> {
    let mut outcomes = Vec::from_iter(chunks.iter().map(|_| Ok(Loss::default())));
    for_each_here(
        chunks.iter_mut().zip(&mut outcomes).collect(),
        |scratch: &mut Scratch, ((before, after), outcome)| {
            *outcome = change.apply(before, after, scratch);
            progress::check_cancelled()
        },
    )?;
    outcomes.into_iter().try_for_each(|outcome| outcome.map(|of_chunk| loss.extend(of_chunk)))
}
