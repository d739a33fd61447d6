//! Brings Arrow data, as other libraries make it, to a canonical schema.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, FixedSizeListArray, Int16Array, LargeListArray, ListArray, OffsetSizeTrait, RecordBatch,
    StringArray, StructArray, UInt64Array, downcast_integer_array, make_array,
};
use arrow_buffer::{Buffer, MutableBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Fields};
use arrow_select::take::take;

use crate::error::{Error, Result, RuleCode};
use crate::format::{Manifest, TableRole, component_fields, item};
use crate::numbers::{Dtype, Matrix, Shape, convert};
use crate::text::{listed, quoted};

fn refuse(message: impl std::fmt::Display) -> Error {
    Error::refused(RuleCode::SchemaMismatch, message)
}

fn wrong_type(array: &dyn Array, wanted: &str) -> Error {
    refuse(format!("holds {}, but must hold {wanted}", array.data_type()))
}

pub(super) fn require_no_nulls(array: &dyn Array) -> Result<()> {
    if let Some(nulls) = array.logical_nulls()
        && let Some(position) = nulls.iter().position(|valid| !valid)
    {
        return Err(refuse(format!("holds a null at position {position}, and no field may be null")));
    }
    Ok(())
}

/// The batch under its table's schema, with every offset starting at zero. Values of the right type are not copied.
pub(crate) fn normalise(batch: &RecordBatch, manifest: &Manifest, role: TableRole) -> Result<RecordBatch> {
    let schema = manifest.table_schema(role);
    let found = in_schema_order(batch.schema_ref().fields(), batch.columns(), schema.fields(), "columns")?;
    let mut columns: Vec<ArrayRef> = Vec::new();
    for (field, array) in schema.fields().iter().zip(found) {
        let column = match (field.data_type(), manifest.stored_shape(role)) {
            (DataType::Utf8, _) => Ok(Arc::new(text_column(array)?) as ArrayRef),
            (DataType::Int16, _) => label_column(array),
            (_, Some(shape)) => converted_vectors(array, shape, columns[0].as_string()),
            (_, None) => component_column(array),
        };
        columns.push(column.map_err(|error| error.within(format!("column {}", quoted(field.name()))))?);
    }
    Ok(RecordBatch::try_new(schema, columns)?)
}

/// The arrays in the order of `wanted`.
fn in_schema_order<'a>(
    found: &Fields,
    arrays: &'a [ArrayRef],
    wanted: &Fields,
    noun: &str,
) -> Result<Vec<&'a ArrayRef>> {
    // pandas adds such a column when a frame's rows were filtered.
    let names: Vec<_> =
        found.iter().map(|field| field.name()).filter(|name| !name.starts_with("__index_level_")).collect();
    let arranged: Vec<_> = wanted.iter().filter_map(|field| Some(&arrays[found.find(field.name())?.0])).collect();
    if arranged.len() != wanted.len() || names.len() != wanted.len() {
        let wanted = listed(wanted.iter().map(|field| field.name()));
        return Err(refuse(format!("the {noun} are {}, but must be {wanted}", listed(names))));
    }
    Ok(arranged)
}

/// Text of any Arrow kind, or integers, as plain strings.
pub fn text_column(array: &dyn Array) -> Result<StringArray> {
    require_no_nulls(array)?;
    Ok(match array.data_type() {
        _ if array.is_empty() => StringArray::new_null(0),
        DataType::Utf8 => StringArray::from_iter_values(array.as_string::<i32>().iter().flatten().collect::<Vec<_>>()),
        DataType::LargeUtf8 => plain_strings(array.as_string::<i64>().iter().flatten().collect())?,
        DataType::Utf8View => plain_strings(array.as_string_view().iter().flatten().collect())?,
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            text_column(&take(dictionary.values(), dictionary.keys(), None)?)?
        }
        _ => downcast_integer_array!(
            array => StringArray::from_iter_values(array.values().iter().map(ToString::to_string)),
            _ => return Err(wrong_type(array, "text or integers")),
        ),
    })
}

fn plain_strings(texts: Vec<&str>) -> Result<StringArray> {
    if texts.iter().map(|text| text.len()).sum::<usize>() > i32::MAX as usize {
        return Err(refuse("holds over 2 GiB of text in one batch; give smaller batches"));
    }
    Ok(StringArray::from_iter_values(texts))
}

/// Integers of any Arrow kind, as `T`. `misfit` gives the message for one that `T` cannot hold.
pub(super) fn integers<T: TryFrom<i128>>(array: &dyn Array, misfit: fn(i128) -> String) -> Result<Vec<T>> {
    require_no_nulls(array)?;
    let narrow = |value: i128| T::try_from(value).map_err(|_| refuse(misfit(value)));
    downcast_integer_array!(
        array => array.values().iter().map(|&value| narrow(value.into())).collect(),
        _ if array.is_empty() => Ok(Vec::new()),
        _ => Err(wrong_type(array, "integers")),
    )
}

fn label_column(array: &dyn Array) -> Result<ArrayRef> {
    let labels: Vec<i16> = integers(array, |label| format!("the label {label} does not fit in int16"))?;
    Ok(Arc::new(Int16Array::from(labels)))
}

/// The length of each list of any Arrow kind, and exactly the elements in those lists.
pub fn flatten(array: &dyn Array) -> Result<(Vec<usize>, ArrayRef)> {
    fn by_offsets<O: OffsetSizeTrait>(array: &dyn Array) -> (Vec<usize>, ArrayRef) {
        let lists = array.as_list::<O>();
        let offsets = lists.offsets();
        let start = offsets[0].as_usize();
        (offsets.lengths().collect(), lists.values().slice(start, offsets[lists.len()].as_usize() - start))
    }

    fn by_views<O: OffsetSizeTrait>(array: &dyn Array) -> Result<(Vec<usize>, ArrayRef)> {
        let lists = array.as_list_view::<O>();
        let range =
            |(start, size): (&O, &O)| -> Range<u64> { start.as_usize() as u64..(*start + *size).as_usize() as u64 };
        let indices = UInt64Array::from_iter_values(lists.offsets().iter().zip(lists.sizes()).flat_map(range));
        Ok((lists.sizes().iter().map(|size| size.as_usize()).collect(), take(lists.values(), &indices, None)?))
    }
    require_no_nulls(array)?;
    match array.data_type() {
        DataType::List(_) => Ok(by_offsets::<i32>(array)),
        DataType::LargeList(_) => Ok(by_offsets::<i64>(array)),
        DataType::ListView(_) => by_views::<i32>(array),
        DataType::LargeListView(_) => by_views::<i64>(array),
        DataType::FixedSizeList(_, size) => {
            let values = array.as_fixed_size_list().values().slice(0, array.len() * *size as usize);
            Ok((vec![*size as usize; array.len()], values))
        }
        // A library that saw no element cannot know their type.
        _ if array.is_empty() => Ok((Vec::new(), array.slice(0, 0))),
        _ => Err(wrong_type(array, "lists")),
    }
}

/// A column of lists of vectors, taken apart.
pub struct NestedVectors {
    /// Each object's number of vectors.
    pub lengths: Vec<usize>,
    /// Each vector's number of values.
    pub dimensions: Vec<usize>,
    /// The values, unless there is none.
    pub values: Option<(Dtype, Buffer)>,
}

impl NestedVectors {
    /// Takes lists of any Arrow kind, without copying their values.
    pub fn of(array: &dyn Array) -> Result<Self> {
        let (lengths, vectors) = flatten(array)?;
        if vectors.data_type().is_numeric() && !vectors.is_empty() {
            return Err(refuse("holds one vector for each object, but must hold a list of vectors for each"));
        }
        let (dimensions, values) = flatten(&vectors)?;
        require_no_nulls(&values)?;
        if values.is_empty() {
            return Ok(Self { lengths, dimensions, values: None });
        }
        let values = Dtype::values_of(&values).map_err(|error| refuse(error.message()))?;
        Ok(Self { lengths, dimensions, values: Some(values) })
    }
}

fn converted_vectors(array: &dyn Array, shape: Shape, ids: &StringArray) -> Result<ArrayRef> {
    let NestedVectors { lengths, dimensions, values } = NestedVectors::of(array)?;
    let target = shape.dtype;
    let (source, values) = values.unwrap_or((target, MutableBuffer::new(0).into()));
    let all = Matrix::from_parts(&values, source, shape.dimension);
    let mut converted = MutableBuffer::new(0);
    let mut start = 0;
    for (row, length) in lengths.iter().enumerate() {
        let in_object = |error: Error| error.in_object(ids.value(row));
        if let Some(found) = dimensions[start..start + length].iter().find(|&&found| found != shape.dimension) {
            return Err(in_object(wrong_dimension(*found, shape.dimension)));
        }
        if source != target {
            convert(all.slice(start..start + length), target, &mut converted).map_err(in_object)?;
        }
        start += length;
    }
    vector_array(&lengths, if source == target { values } else { converted.into() }, shape)
}

pub(super) fn wrong_dimension(found: usize, wanted: usize) -> Error {
    refuse(format!("its vectors have dimension {found}, but the package's have {wanted}"))
}

pub(super) fn vector_array(lengths: &[usize], values: Buffer, shape: Shape) -> Result<ArrayRef> {
    let count = values.len() / shape.dtype.width();
    let values = make_array(
        ArrayData::builder(shape.dtype.arrow_type()).len(count).add_buffer(values).align_buffers(true).build()?,
    );
    let vectors = FixedSizeListArray::try_new(item(shape.dtype.arrow_type()), shape.dimension as i32, values, None)?;
    let offsets = OffsetBuffer::from_lengths(lengths.iter().copied());
    Ok(Arc::new(LargeListArray::try_new(item(vectors.data_type().clone()), offsets, Arc::new(vectors), None)?))
}

fn component_column(array: &dyn Array) -> Result<ArrayRef> {
    let (lengths, parts) = flatten(array)?;
    require_no_nulls(&parts)?;
    let wanted = component_fields();
    let found = match parts.as_struct_opt() {
        Some(parts) => in_schema_order(parts.fields(), parts.columns(), &wanted, "fields of a component")?,
        None if parts.is_empty() => vec![&parts; wanted.len()],
        None => return Err(wrong_type(array, "lists of structs")),
    };
    let mut columns: Vec<ArrayRef> = Vec::new();
    for (array, field) in found.into_iter().zip(&wanted) {
        let column = text_column(array).map_err(|error| error.within(field.name()))?;
        columns.push(Arc::new(column));
    }
    component_array(&lengths, columns)
}

pub(super) fn component_array(lengths: &[usize], fields: Vec<ArrayRef>) -> Result<ArrayRef> {
    let parts = StructArray::try_new(component_fields(), fields, None)?;
    let offsets = OffsetBuffer::from_lengths(lengths.iter().copied());
    Ok(Arc::new(ListArray::try_new(item(parts.data_type().clone()), offsets, Arc::new(parts), None)?))
}
