//! Gives plain vectors the encoding of the quantised package that they are to join.

use std::path::Path;

use mvr_data::{DataReader, Provenance, Result, TableRole, WriterOptions};
use mvr_data_files::Notes;

use super::joint::has_rows;
use crate::derive::{ConvertOptions, convert};

/// The conversion that stores `other` as `first` is stored. `None` unless only the first is quantised.
pub(super) fn conversion_to(
    first: &DataReader,
    other: &DataReader,
    writer: WriterOptions,
) -> Result<Option<ConvertOptions>> {
    let [Some(wanted), Some(given)] =
        [first.manifest().encoding(TableRole::base())?, other.manifest().encoding(TableRole::base())?]
    else {
        return Ok(None);
    };
    if wanted.quantization().is_none() || other.manifest().is_quantized() || !has_rows(first, TableRole::base()) {
        return Ok(None);
    }
    let [steps, done] = [first, other].map(|package| Provenance::of(package.manifest()).transforms);
    // If these are not all that the first has gone through, the records differ in the end, and that is a doubt.
    let missing = steps.strip_prefix(&done[..]).unwrap_or_default();
    let setting = |name: &str| missing.iter().find_map(|step| step.get(name));
    let options = ConvertOptions {
        quantize: wanted.quantization(),
        dimensions: setting("dimensions").and_then(|dimension| dimension.as_u64()?.try_into().ok()),
        pool_factor: setting("pool_factor").and_then(|factor| factor.as_f64()).unwrap_or(1.0),
        writer,
        encodings_of: Some(first.clone()),
        ..ConvertOptions::default()
    };
    let has_same_dimension = options.dimensions.unwrap_or(given.decoded().dimension) == wanted.decoded().dimension;
    Ok(has_same_dimension.then_some(options))
}

/// Converts a package into the scratch folder `out`, and opens that.
pub(super) fn encode(package: &DataReader, out: &Path, options: &ConvertOptions, notes: &Notes) -> Result<DataReader> {
    notes.extend(convert(package, out, options)?.warnings);
    DataReader::open(out)
}
