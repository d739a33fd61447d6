//! Batches of one row whose columns are lists: the Arrow form of a few arrays that differ in length.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::ArrowPrimitiveType;
use arrow_array::{ArrayRef, ListArray, PrimitiveArray, RecordBatch};
use arrow_buffer::{OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field};

use crate::error::Result;
use crate::schema::{item, required};

pub(crate) fn list_field(name: &str, value: DataType) -> Field {
    required(name, DataType::List(item(value)))
}

pub(crate) fn one_list<T: ArrowPrimitiveType>(values: ScalarBuffer<T::Native>) -> Result<ArrayRef> {
    let offsets = OffsetBuffer::from_lengths([values.len()]);
    let values = Arc::new(PrimitiveArray::<T>::new(values, None));
    Ok(Arc::new(ListArray::try_new(item(T::DATA_TYPE), offsets, values, None)?))
}

pub(crate) fn list_in<T: ArrowPrimitiveType>(batch: &RecordBatch, column: &str) -> ScalarBuffer<T::Native> {
    batch[column].as_list::<i32>().value(0).as_primitive::<T>().values().clone()
}
