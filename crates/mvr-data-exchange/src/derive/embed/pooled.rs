//! Pools the vectors that a model gives for documents.

use std::path::Path;

use mvr_data::arrow_buffer::MutableBuffer;
use mvr_data::format::rows::VectorColumn;
use mvr_data::numbers::{convert, is_unit, length};
use mvr_data::pooling::Pooling;
use mvr_data::threads::{for_each_here, on_all_cores};
use mvr_data::{DataReader, Matrix, RawObject, Result, TableRole};

use super::EmbedOptions;
use super::encoded::{BorrowedEncoder, Encoded};
use super::saved::{SavedParts, part_path};

/// The job's pooling, if it has any. `folder` holds its saved work.
///
/// Saved or reused vectors may be PyLate's means, which are not scaled. One package must not have both kinds.
pub(super) fn pooling_of(options: &EmbedOptions, folder: &Path) -> Result<Option<Pooling>> {
    let Some(pooling) = options.loaded_model.as_ref().and_then(|model| model.pooling) else { return Ok(None) };
    let base = TableRole::base();
    let earlier = match SavedParts::list(folder)?.first_of(base) {
        Some(rows) => Some(DataReader::open(part_path(folder, base, &rows))?),
        None => options.reuse.as_ref().map(|(_, embedded)| embedded.clone()),
    };
    let are_plain = earlier.map_or(Ok(false), |package| has_plain_means(&package))?;
    Ok(Some(if are_plain { pooling.with_plain_means() } else { pooling }))
}

/// Whether each of the first objects starts with a vector of length 1, which is never merged, and some have others.
fn has_plain_means(package: &DataReader) -> Result<bool> {
    let Some(batch) = package.scan_decoded(TableRole::base())?.next().transpose()? else { return Ok(false) };
    let column = VectorColumn::of(&batch)?;
    let mut has_other_length = false;
    for object in (0..batch.num_rows()).map(|row| column.matrix(row)) {
        let values = object.to_float64();
        let mut are_unit = values.chunks(object.dimension()).map(|vector| is_unit(length(vector)));
        if are_unit.next() == Some(false) {
            return Ok(false);
        }
        has_other_length |= are_unit.any(|is_unit| !is_unit);
    }
    Ok(has_other_length)
}

/// Fills `encoded` with what `encode` gives for documents, pooled.
pub(super) fn encode_pooled(
    pooling: Pooling,
    objects: &[RawObject],
    encoded: &mut Encoded,
    encode: BorrowedEncoder<'_>,
) -> Result<()> {
    let mut whole = Encoded::default();
    let ids = objects.iter().map(|object| &object.object_id);
    whole.add_batch(ids.clone(), |whole| encode(objects, TableRole::base(), whole))?;
    encoded.count_unseen(whole.counts.unseen);

    let mut results = vec![None; objects.len()];
    let tasks = Vec::from_iter(whole.objects().zip(ids).zip(&mut results));
    on_all_cores(|| {
        for_each_here(tasks, |(), (((vectors, tokens), id), result)| {
            let pooled = pooling.pool(&vectors.to_float64(), vectors.dimension(), tokens);
            *result = Some(pooled.map_err(|error| error.in_object(id))?);
            Ok(())
        })
    })?;
    let (dtype, dimension) = (whole.matrix().dtype(), whole.matrix().dimension());
    for pooled in results.into_iter().flatten() {
        // In the model's dtype, which is the package's unless another is asked for.
        let mut values = MutableBuffer::new(0);
        convert(Matrix::new(&pooled.values, dimension)?, dtype, &mut values)?;
        encoded.push_with_tokens(Matrix::from_parts(&values, dtype, dimension), pooled.tokens)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use mvr_data::{DatasetPackage, Error, Tokens};

    use super::super::{LoadedModel, embed};
    use super::*;
    use crate::fixtures::raw_package;

    /// A marker, and two vectors whose mean is (0.8, 0).
    const WHOLE: [f32; 6] = [0.0, 1.0, 0.8, 0.6, 0.8, -0.6];

    fn options(pooling: Option<Pooling>) -> EmbedOptions {
        let loaded_model = Some(LoadedModel { library: "toy".into(), has_default_settings: false, pooling });
        EmbedOptions { loaded_model, ..Default::default() }
    }

    fn encode(objects: &[RawObject], _: TableRole, encoded: &mut Encoded) -> Result<()> {
        let mut tokens = Tokens::default();
        tokens.token_ids = Some(vec![7, 8, 9]);
        objects.iter().try_for_each(|_| encoded.push_with_tokens(Matrix::new(&WHOLE, 2)?, tokens.clone()))
    }

    fn values(root: &Path, role: TableRole, id: &str) -> Vec<f32> {
        DatasetPackage::open(root).unwrap().table(role).vectors(id).unwrap().as_slice().unwrap().to_vec()
    }

    #[test]
    fn documents_are_pooled_with_their_tokens_and_queries_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let (raw, out) = (raw_package(folder.path(), ""), folder.path().join("out"));
        embed(&raw, &out, &options(Pooling::new(2.0).unwrap()), encode).unwrap();
        assert_eq!(values(&out, TableRole::base(), "a"), [0.0, 1.0, 1.0, 0.0]);
        assert_eq!(values(&out, TableRole::query(), "q"), WHOLE);
        let tokens = DatasetPackage::open(&out).unwrap().base_table().tokens("a").unwrap().unwrap();
        assert_eq!(tokens.token_ids.unwrap(), [7, 8]);
    }

    #[test]
    fn saved_work_with_plain_means_goes_on_with_them() {
        let folder = tempfile::tempdir().unwrap();
        let (raw, out) = (raw_package(folder.path(), ""), folder.path().join("out"));
        let plain = [0f32, 1.0, 0.8, 0.0];
        // One object at a time, as from a model that pooled by itself.
        let earlier = EmbedOptions { batch_size: 1, ..Default::default() };
        let stopped = embed(&raw, &out, &earlier, |objects, _, encoded| match &*objects[0].object_id {
            "c" => Err(Error::invalid("stopped")),
            _ => encoded.push(Matrix::new(&plain, 2)?),
        });
        assert_eq!(stopped.unwrap_err().message(), "stopped");
        embed(&raw, &out, &options(Pooling::new(2.0).unwrap()), encode).unwrap();
        assert_eq!(["a", "e"].map(|id| values(&out, TableRole::base(), id)), [plain; 2]);
    }
}
