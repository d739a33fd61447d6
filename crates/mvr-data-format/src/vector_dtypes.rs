//! The eleven types that a vector's values may have.

use arrow_schema::DataType;

use crate::error::{Error, Result};
use crate::numbers::Dtype;
use crate::text::quoted;

/// The dtypes that a package can store.
fn stored_dtypes() -> impl Iterator<Item = Dtype> {
    Dtype::ALL.into_iter().filter(|&dtype| dtype != Dtype::BF16)
}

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
        stored_dtypes().find(|known| known.name() == name).map(Dtype::arrow_type).ok_or_else(|| unknown(&quoted(name)))
    }

    /// The manifest's name for `dtype`.
    pub fn name(dtype: &DataType) -> Result<&'static str> {
        Dtype::of(dtype).map(Dtype::name).map_err(|_| unknown(&dtype.to_string()))
    }

    /// Every supported type.
    pub fn all() -> Vec<DataType> {
        stored_dtypes().map(Dtype::arrow_type).collect()
    }
}

fn unknown(what: &str) -> Error {
    let names: Vec<_> = stored_dtypes().map(Dtype::name).collect();
    Error::invalid(format!("unknown vector dtype {what}; use one of {}", names.join(", ")))
}
