//! From a conversion's options to the change of each table.

use mvr_data::format::encoding::Parameters;
use mvr_data::format::{Codec, Quantization, TableEncoding};
use mvr_data::numbers::{Dtype, Shape};
use mvr_data::pooling::Pooling;
use mvr_data::{DataReader, Error, Result, TableRole, spelling};

use super::change::Change;
use super::source::{KeptVectors, Source};
use crate::derive::convert_options::ConvertOptions;
use crate::derive::kept::KeptObjects;
use crate::derive::sample::Sample;

/// The changes to `base` and `query`. A quantisation is trained on the objects of the sample.
pub(super) fn plan_changes(reader: &DataReader, options: &ConvertOptions, sample: &Sample) -> Result<[Change; 2]> {
    let pooling = Pooling::new(options.pool_factor)?;
    let base = source_of(reader, TableRole::base(), options, pooling)?;
    let query = source_of(reader, TableRole::query(), options, None)?;
    if let Some(other) = &options.encodings_of {
        return Ok([
            encoded_as(other, TableRole::base(), base, options)?,
            encoded_as(other, TableRole::query(), query, options)?,
        ]);
    }
    let Some(quantization) = options.quantize else {
        // One dtype for both, which format version 1 can describe.
        let (of_base, of_query) = (plain_dtype(options, &base)?, plain_dtype(options, &query)?);
        let dtype = if of_query.is_float() && of_query.width() > of_base.width() { of_query } else { of_base };
        return Ok([to_plain(base, dtype), to_plain(query, dtype)]);
    };
    let quantize = |role, source| quantized(KeptObjects { reader, role, sample }, source, quantization, options);
    let base = quantize(TableRole::base(), base)?;
    let query = if quantization.traits().is_in_version_1 && reader.table_info(TableRole::query()).shards.is_empty() {
        // Without queries to keep as they are, the package needs no version 2.
        quantize(TableRole::query(), query)?
    } else if query.only_decodes() {
        Change { encoding: query.encoding.clone(), codec: query.codec.clone(), source: query }
    } else {
        let dtype = plain_dtype(options, &query)?;
        to_plain(query, dtype)
    };
    Ok([base, query])
}

fn source_of(
    reader: &DataReader,
    role: TableRole,
    options: &ConvertOptions,
    pooling: Option<Pooling>,
) -> Result<Source> {
    let codec = reader.codec(role)?.clone();
    let encoding = reader.contents().encoding(role)?.ok_or_else(|| Error::invalid("holds no vectors"))?.clone();
    let full = encoding.decoded().dimension;
    if let Some(dimension) = options.dimensions.filter(|dimension| !(1..=full).contains(dimension)) {
        let option = spelling::option("dimensions");
        return Err(Error::invalid(format!("{option} must be from 1 to the package's {full}, not {dimension}")));
    }
    Ok(Source { encoding, codec, shortened_to: options.dimensions, pooling })
}

fn quantized(
    objects: KeptObjects<'_>,
    source: Source,
    quantization: Quantization,
    options: &ConvertOptions,
) -> Result<Change> {
    let chosen = Parameters::from_iter(options.bits.map(|bits| ("bits".into(), bits.into())));
    let mut vectors = KeptVectors { objects, source: &source, with_tokens: quantization.traits().uses_token_ids };
    let codec = Codec::train(quantization, &chosen, &mut vectors).map_err(|error| error.within(objects.role))?;
    let encoding = codec.quantized().cloned().ok_or_else(|| Error::invalid("training gave no encoding"))?;
    Ok(Change { source, encoding, codec })
}

/// The change to the encoding that another package has. A table without rows there decides nothing.
fn encoded_as(other: &DataReader, role: TableRole, source: Source, options: &ConvertOptions) -> Result<Change> {
    match other.manifest().encoding(role)?.filter(|_| !other.table_info(role).shards.is_empty()) {
        Some(encoding) => Ok(Change { source, encoding: encoding.clone(), codec: other.codec(role)?.clone() }),
        None => plain_dtype(options, &source).map(|dtype| to_plain(source, dtype)),
    }
}

fn to_plain(source: Source, dtype: Dtype) -> Change {
    let encoding = TableEncoding::plain(Shape { dtype, dimension: source.dimension() });
    Change { source, encoding, codec: Codec::default() }
}

/// The dtype of a new table that is not quantised.
fn plain_dtype(options: &ConvertOptions, source: &Source) -> Result<Dtype> {
    let own = source.encoding.decoded().dtype;
    // Shortened and pooled vectors have values that integers cannot hold.
    let own = if own.is_float() || source.only_decodes() { own } else { Dtype::F32 };
    match &options.dtype {
        Some(dtype) if own.is_float() && dtype.is_integer() => {
            let stored = format!("{} values cannot be stored as {}", own.name(), Dtype::of(dtype)?.name());
            Err(Error::invalid(format!("{stored}; quantise them with {}", spelling::option_with("quantize", "int8"))))
        }
        Some(dtype) => Dtype::of(dtype),
        None => Ok(own),
    }
}
