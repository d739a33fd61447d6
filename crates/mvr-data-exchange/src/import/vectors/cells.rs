//! One object's vectors, from a cell of a table: typed in Parquet and Arrow, or written out as JSON.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_schema::{DataType, Field};
use mvr_data::numbers::{Dtype, convert, widen};
use mvr_data::text::quoted;
use mvr_data::write::{NestedVectors, flatten};
use mvr_data::{Error, Matrix, Result};
use mvr_data_files::json;
use mvr_data_files::record::Value;
use serde_json::value::RawValue;

/// One object's values, vector after vector.
pub(super) struct RowVectors {
    pub(super) values: Buffer,
    pub(super) dtype: Dtype,
    pub(super) dimension: usize,
}

impl RowVectors {
    fn empty() -> Self {
        Self { values: Buffer::default(), dtype: Dtype::F32, dimension: 1 }
    }
}

/// The dimension that all of an object's vectors have.
fn common_dimension(mut dimensions: impl Iterator<Item = usize>) -> Result<usize> {
    let first = dimensions.next().unwrap_or(1);
    match dimensions.find(|&other| other != first) {
        Some(other) => Err(Error::invalid(format!("has vectors of dimension {first} and {other}"))),
        None if first == 0 => Err(Error::invalid("has vectors of dimension 0")),
        None => Ok(first),
    }
}

/// Reads `[[0.1, 0.2], …]`. JSON has no types of number, so the values are float32 unless a dtype is chosen.
pub(super) fn parse_vectors(value: &Value<'_>, dtype: Option<&DataType>) -> Result<RowVectors> {
    let not_nested = || Error::invalid("must hold a list of vectors for each object, as in [[0.1, 0.2], [0.3, 0.4]]");
    let (Value::Json(text) | Value::Text(text)) = value else { return Err(not_nested()) };
    let vectors = json::parse::<Vec<&RawValue>>(text)?;
    if vectors.is_empty() {
        return Ok(RowVectors::empty());
    }
    let mut dimensions = Vec::new();
    let mut wide = Vec::new();
    for vector in vectors {
        let numbers = json::parse::<Vec<&RawValue>>(vector.get()).map_err(|_| not_nested())?;
        dimensions.push(numbers.len());
        for number in numbers {
            let not_a_number = |_| Error::invalid(format!("{} is not a number", quoted(number.get())));
            wide.push(number.get().parse::<f64>().map_err(not_a_number)?);
        }
    }
    let dimension = common_dimension(dimensions.into_iter())?;
    let target = dtype.map_or(Ok(Dtype::F32), Dtype::of)?;
    // Past 2^53 a float64 no longer holds every integer.
    let are_integers = wide.iter().all(|value| value.fract() == 0.0 && value.abs() < 2f64.powi(53));
    let mut values = MutableBuffer::new(0);
    if are_integers && !target.is_float() {
        let integers: Vec<_> = wide.iter().map(|&value| value as i64).collect();
        convert(Matrix::new(&integers, dimension)?, target, &mut values)?;
    } else {
        convert(Matrix::new(&wide, dimension)?, target, &mut values)?;
    }
    Ok(RowVectors { values: values.into(), dtype: target, dimension })
}

/// How a typed column holds each object's vectors.
pub(super) enum Nesting {
    ListOfLists,
    /// Arrow's `fixed_shape_tensor`: one flat list, of vectors of this dimension.
    FixedTensor(usize),
    /// Arrow's `variable_shape_tensor`: a flat list `data`, and its `shape`.
    VariableTensor,
}

fn item_type(data_type: &DataType) -> Option<&DataType> {
    use DataType::{FixedSizeList, LargeList, LargeListView, List, ListView};
    match data_type {
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) => {
            Some(item.data_type())
        }
        _ => None,
    }
}

impl Nesting {
    /// How a column holds vectors, or `None` if it holds none, or a tensor whose axes are permuted.
    pub(super) fn of(field: &Field) -> Option<Self> {
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        struct Tensor {
            shape: Vec<usize>,
            permutation: Vec<usize>,
        }
        let tensor = || {
            let metadata = field.extension_type_metadata().filter(|text| !text.is_empty()).unwrap_or("{}");
            serde_json::from_str::<Tensor>(metadata).ok().filter(|tensor| tensor.permutation.is_sorted())
        };
        match field.extension_type_name() {
            Some("arrow.fixed_shape_tensor") => match tensor()?.shape[..] {
                [_, dimension] => Some(Self::FixedTensor(dimension)),
                _ => None,
            },
            Some("arrow.variable_shape_tensor") => tensor().map(|_| Self::VariableTensor),
            _ => item_type(field.data_type())
                .and_then(item_type)
                .is_some_and(DataType::is_numeric)
                .then_some(Self::ListOfLists),
        }
    }

    /// Reads the vectors in `cell`, which is one row of the column.
    pub(super) fn vectors_in(&self, cell: &ArrayRef) -> Result<RowVectors> {
        match self {
            Self::ListOfLists => {
                let nested = NestedVectors::of(cell)?;
                let dimension = common_dimension(nested.dimensions.into_iter())?;
                let Some((dtype, values)) = nested.values else { return Ok(RowVectors::empty()) };
                Ok(RowVectors { values, dtype, dimension })
            }
            Self::FixedTensor(dimension) => flat_vectors(cell, *dimension),
            Self::VariableTensor => {
                let malformed = || Error::invalid("must hold a tensor of the shape (vectors, dimension)");
                let tensor = cell.as_struct_opt().filter(|tensor| tensor.null_count() == 0).ok_or_else(malformed)?;
                let child = |name| tensor.column_by_name(name).ok_or_else(malformed);
                let (dtype, bytes) = Dtype::values_of(&flatten(child("shape")?)?.1)?;
                let mut shape = Vec::new();
                widen(&bytes, dtype, &mut shape);
                let [_, dimension] = shape[..] else { return Err(malformed()) };
                flat_vectors(child("data")?, dimension as usize)
            }
        }
    }
}

fn flat_vectors(list: &ArrayRef, dimension: usize) -> Result<RowVectors> {
    let (_, flat) = flatten(list)?;
    if dimension == 0 || !flat.len().is_multiple_of(dimension) || flat.null_count() > 0 {
        return Err(Error::invalid(format!("holds a null, or values that are not vectors of dimension {dimension}")));
    }
    let (dtype, values) = Dtype::values_of(&flat)?;
    Ok(RowVectors { values, dtype, dimension })
}
