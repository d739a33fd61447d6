//! The eleven types that a vector's values may have.

use arrow_schema::DataType;

use crate::error::{Error, Result};
use crate::text::quoted;

const DTYPES: [(&str, DataType); 11] = [
    ("float16", DataType::Float16),
    ("float32", DataType::Float32),
    ("float64", DataType::Float64),
    ("int8", DataType::Int8),
    ("int16", DataType::Int16),
    ("int32", DataType::Int32),
    ("int64", DataType::Int64),
    ("uint8", DataType::UInt8),
    ("uint16", DataType::UInt16),
    ("uint32", DataType::UInt32),
    ("uint64", DataType::UInt64),
];

/// Converts between the manifest's dtype names and Arrow types.
///
/// ```
/// use mvr_data_format::{VectorDtypes, arrow_schema::DataType};
///
/// assert_eq!(VectorDtypes::parse("float16")?, DataType::Float16);
/// assert_eq!(VectorDtypes::name(&DataType::UInt8)?, "uint8");
/// assert!(VectorDtypes::parse("float").is_err());
/// # Ok::<(), mvr_data_format::Error>(())
/// ```
#[derive(Debug)]
pub struct VectorDtypes;

impl VectorDtypes {
    /// The Arrow type that `name` stands for.
    pub fn parse(name: &str) -> Result<DataType> {
        let found = DTYPES.into_iter().find(|(known, _)| *known == name);
        found.map(|(_, dtype)| dtype).ok_or_else(|| unknown(&quoted(name)))
    }

    /// The manifest's name for `dtype`.
    pub fn name(dtype: &DataType) -> Result<&'static str> {
        let found = DTYPES.into_iter().find(|(_, known)| known == dtype);
        found.map(|(name, _)| name).ok_or_else(|| unknown(&dtype.to_string()))
    }

    /// Every supported type.
    pub fn all() -> Vec<DataType> {
        DTYPES.map(|(_, dtype)| dtype).into()
    }
}

fn unknown(what: &str) -> Error {
    Error::invalid(format!("unknown vector dtype {what}; use one of {}", DTYPES.map(|(name, _)| name).join(", ")))
}
