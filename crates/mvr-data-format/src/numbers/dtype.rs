//! The types of value that can be read.

use arrow_array::Array;
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use half::{bf16, f16};

use crate::error::{Error, ErrorKind, Result};

/// A Rust type that vectors can be given in: those of the eleven dtypes, and [`bf16`].
pub trait Element: bytemuck::Pod + sealed::Sealed {
    /// The dtype of such values.
    const DTYPE: Dtype;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! dtypes {
    ($($variant:ident $native:ty, $name:literal, $dtype:ident;)*) => {
        /// The eleven dtypes and bfloat16, which is only ever an input.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Dtype { $(#[doc = $name] $variant),* }

        $(impl sealed::Sealed for $native {}
        impl Element for $native {
            const DTYPE: Dtype = Dtype::$variant;
        })*

        impl Dtype {
            /// Every type, float32 before bfloat16.
            pub const ALL: [Self; 12] = [$(Self::$variant),*];

            /// The bytes of one value.
            pub fn width(self) -> usize {
                match self { $(Self::$variant => size_of::<$native>()),* }
            }

            /// NumPy's name for the type.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The Arrow type that holds such values exactly.
            pub fn arrow_type(self) -> DataType {
                match self { $(Self::$variant => DataType::$dtype),* }
            }
        }
    };
}

dtypes! {
    F16 f16, "float16", Float16;
    F32 f32, "float32", Float32;
    F64 f64, "float64", Float64;
    BF16 bf16, "bfloat16", Float32;
    I8 i8, "int8", Int8;
    I16 i16, "int16", Int16;
    I32 i32, "int32", Int32;
    I64 i64, "int64", Int64;
    U8 u8, "uint8", UInt8;
    U16 u16, "uint16", UInt16;
    U32 u32, "uint32", UInt32;
    U64 u64, "uint64", UInt64;
}

impl Dtype {
    /// The type of an Arrow array's values.
    pub fn of(dtype: &DataType) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|known| known.arrow_type() == *dtype);
        found.ok_or_else(|| Error::new(ErrorKind::WrongType, format!("the values are {dtype}, not plain numbers")))
    }

    /// The type and bytes of a numeric Arrow array.
    pub fn values_of(array: &dyn Array) -> Result<(Self, Buffer)> {
        let dtype = Self::of(array.data_type())?;
        let data = array.to_data();
        Ok((dtype, data.buffers()[0].slice_with_length(data.offset() * dtype.width(), data.len() * dtype.width())))
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::BF16)
    }
}

/// The type of one vector.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// The type of each value.
    pub dtype: Dtype,
    /// The number of values.
    pub dimension: usize,
}
