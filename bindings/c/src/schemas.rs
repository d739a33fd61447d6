//! Schemas and dtypes.

use std::mem::MaybeUninit;

use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Schema};
use mvr_data::{EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema, Result, VectorDtypes};

use crate::boundary::{MvrError, non_null, returning};
use crate::values::{MvrText, MvrTexts, texts};

pub(crate) fn to_c_schema(schema: &Schema) -> Result<FFI_ArrowSchema> {
    Ok(schema.try_into()?)
}

/// The schema of a Raw package's objects and queries.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_schema_raw(out: Option<&mut MaybeUninit<FFI_ArrowSchema>>) -> Option<Box<MvrError>> {
    returning(out, || to_c_schema(&RawObjectSchema::make()))
}

/// The schema of an Embedded package's objects and queries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_schema_embedded(
    dimension: i64,
    dtype: MvrText,
    out: Option<&mut MaybeUninit<FFI_ArrowSchema>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let dtype = VectorDtypes::parse(dtype.get()?)?;
        let schema = EmbeddedObjectSchema::make(dimension.try_into().unwrap_or(0), &dtype)?;
        to_c_schema(&schema)
    })
}

/// The schema of the judgments.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_schema_ground_truth(out: Option<&mut MaybeUninit<FFI_ArrowSchema>>) -> Option<Box<MvrError>> {
    returning(out, || to_c_schema(&GroundTruthSchema::make()))
}

/// The Arrow type that a name such as `float16` stands for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_dtype_parse(
    name: MvrText,
    out: Option<&mut MaybeUninit<FFI_ArrowSchema>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(VectorDtypes::parse(name.get()?)?.try_into()?))
}

/// The name of an Arrow type, which lasts forever. The type stays the caller's.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_dtype_name(
    dtype: Option<&FFI_ArrowSchema>,
    out: Option<&mut MaybeUninit<MvrText>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(Some(VectorDtypes::name(&DataType::try_from(non_null(dtype)?)?)?).into()))
}

/// The names of all dtypes. The caller frees the list.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_dtype_names() -> Box<MvrTexts> {
    texts(VectorDtypes::all().iter().flat_map(VectorDtypes::name))
}
