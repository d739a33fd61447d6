//! One value from a user, and the types that it can become.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use arrow_schema::DataType;

use super::parameter::Kind;
use crate::error::{Doubt, Error, ErrorKind, Result};
use crate::format::{PackageKind, TableRole, VectorDtypes};
use crate::read::DataReader;
use crate::shard::Compression;
use crate::text::quoted;

/// One value, as a front end hands it over.
pub enum Value {
    /// Text as the command takes it, which the field's type parses.
    Text(OsString),
    /// A value of the field's own type, such as an opened package.
    Object(Box<dyn Any>),
}

impl Value {
    /// Wraps a value of the field's own type.
    pub fn object(value: impl Any) -> Self {
        Self::Object(Box::new(value))
    }

    pub(super) fn into_argument<T: Argument>(self) -> Result<T> {
        match self {
            Self::Text(text) => T::parse_path(text.into()),
            Self::Object(object) => object.downcast().map(|value| *value).map_err(|_| wrong_type::<T>()),
        }
    }
}

fn wrong_type<T: Argument>() -> Error {
    Error::new(ErrorKind::Internal, format!("a front end gave no value of the kind {:?}", T::KIND))
}

/// A type that one of an option's values can have.
pub trait Argument: Sized + 'static {
    /// Tells the front ends what to accept.
    const KIND: Kind = Kind::Text;

    /// The value of an option that is not given and declares no default. Without one, the option is required.
    fn when_absent() -> Option<Self> {
        None
    }

    /// Parses text. A type that only ever comes as a [`Value::Object`] keeps this default.
    fn parse(_text: &str) -> Result<Self> {
        Err(wrong_type::<Self>())
    }

    /// Parses text that need not be UTF-8. A type that holds a path implements this in place of [`Self::parse`].
    fn parse_path(path: PathBuf) -> Result<Self> {
        Self::parse(path.to_str().ok_or_else(|| Error::invalid("is not UTF-8"))?)
    }
}

/// Implements [`Argument`] for types that parse their own names.
#[macro_export]
macro_rules! named_arguments {
    ($($type:ty),*) => {$(
        impl $crate::options::Argument for $type {
            fn parse(name: &str) -> $crate::error::Result<Self> {
                name.trim().parse()
            }
        }
    )*};
}

named_arguments!(Compression, Doubt, PackageKind, crate::format::Quantization);

macro_rules! integer_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            const KIND: Kind = Kind::Integer;

            fn parse(text: &str) -> Result<Self> {
                let number: i128 =
                    text.parse().map_err(|_| Error::invalid(format!("{} is not a whole number", quoted(text))))?;
                let fault = match number {
                    ..0 if Self::MIN == 0 => format!("cannot be negative, as {number} is"),
                    _ => format!("must be from {} to {}, not {number}", Self::MIN, Self::MAX),
                };
                number.try_into().map_err(|_| Error::invalid(fault))
            }
        }
    )*};
}

integer_arguments!(i16, i32, u16, u32, u64, usize);

impl Argument for f64 {
    const KIND: Kind = Kind::Number;

    fn parse(text: &str) -> Result<Self> {
        text.parse().map_err(|_| Error::invalid(format!("{} is not a number", quoted(text))))
    }
}

impl Argument for bool {
    const KIND: Kind = Kind::Switch;

    fn when_absent() -> Option<Self> {
        Some(false)
    }
}

impl Argument for String {
    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

impl Argument for PathBuf {
    const KIND: Kind = Kind::Path;

    fn parse_path(path: PathBuf) -> Result<Self> {
        Ok(path)
    }
}

impl Argument for DataType {
    const KIND: Kind = Kind::Dtype;

    fn parse(name: &str) -> Result<Self> {
        VectorDtypes::parse(name)
    }
}

impl Argument for TableRole {
    const KIND: Kind = Kind::TableRole;

    fn parse(name: &str) -> Result<Self> {
        name.parse()
    }
}

impl Argument for DataReader {
    const KIND: Kind = Kind::OpenedPackage;
}

impl Argument for serde_json::Map<String, serde_json::Value> {
    const KIND: Kind = Kind::Settings;

    fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::invalid(format!("the settings cannot be recorded: {error}")))
    }
}

/// The text is `WORD=N,WORD=N`.
impl Argument for BTreeMap<String, i16> {
    const KIND: Kind = Kind::Labels;

    fn when_absent() -> Option<Self> {
        Some(Self::new())
    }

    fn parse(text: &str) -> Result<Self> {
        let mut labels = Self::new();
        for entry in text.split(',') {
            let malformed = || Error::invalid(format!("{} is not of the form WORD=NUMBER", quoted(entry)));
            let (word, number) = entry.rsplit_once('=').ok_or_else(malformed)?;
            if labels.insert(word.trim().to_owned(), i16::parse(number.trim())?).is_some() {
                return Err(Error::invalid(format!("the label {} is given twice", quoted(word))));
            }
        }
        Ok(labels)
    }
}
