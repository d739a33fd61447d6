//! NumPy arrays, mapped from an npy file or read from an npz archive. Nothing is ever unpickled.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use arrow_buffer::Buffer;
use mvr_data::internal::errors::{InFile, guard_decoder};
use mvr_data::internal::limits;
use mvr_data::internal::numbers::{Number, widen};
use mvr_data::internal::storage::map_file;
use mvr_data::internal::text::quoted;
use mvr_data::{Error, Result};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

/// The header of a plain array is far shorter. A long or nested one can stall the parser.
const LONGEST_HEADER: usize = 10_000;

pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    descr: TypeStr,
    is_fortran: bool,
    data: Buffer,
    pub(crate) path: PathBuf,
}

fn parse_header(bytes: &[u8]) -> Result<(NpyHeader, usize)> {
    let (start, length) = match *bytes {
        [_, _, _, _, _, _, 1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]) as usize),
        [_, _, _, _, _, _, _, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => (0, usize::MAX),
    };
    let text = (length <= LONGEST_HEADER).then(|| bytes.get(start..start + length)).flatten();
    let text = text.ok_or_else(|| Error::invalid("its npy header is cut short or too long"))?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(Error::invalid("is an array of records, and must be one of plain values"));
    }
    let header = guard_decoder(|| NpyHeader::from_reader(&bytes[..start + length]).map_err(Error::from_decoder))?;
    Ok((header, start + length))
}

impl Array {
    pub(crate) fn map(file: &File, path: &Path) -> Result<Self> {
        Self::parse(map_file(file).in_file(path)?, path)
    }

    pub(crate) fn parse(bytes: Buffer, path: &Path) -> Result<Self> {
        let refuse = |message: &str| Error::invalid(message).in_file(path);
        let (header, start) = parse_header(&bytes).in_file(path)?;
        let descr = match header.dtype() {
            DType::Plain(descr) if !descr.uses_pickled_array() => descr,
            _ => {
                return Err(refuse(
                    "is a pickled array, which is never loaded because it can run code. Give IDs as a text or JSON \
                     list with --base-ids or --query-ids, and vectors as one array an object with numpy.savez",
                ));
            }
        };
        let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
        let width = descr.num_bytes().filter(|&width| width > 0).ok_or_else(|| refuse("its values have no size"))?;
        let size = shape.iter().try_fold(width, |size, &length| size.checked_mul(length));
        let found = bytes.len() - start;
        // An array without values must not claim more rows than memory can count.
        if size != Some(found) || (found == 0 && shape.iter().any(|&length| length > 1 << 20)) {
            return Err(refuse(&format!("holds {found} bytes of data, which does not fit its shape {shape:?}")));
        }
        let is_fortran = header.order() == Order::Fortran && shape.len() > 1;
        Ok(Self { shape, descr, is_fortran, data: bytes.slice(start), path: path.into() })
    }

    pub(crate) fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::invalid(message).in_file(&self.path)
    }

    fn width(&self) -> usize {
        self.descr.num_bytes().unwrap_or(1)
    }

    pub(crate) fn number(&self) -> Result<Number> {
        let name = match (self.descr.type_char(), self.width() * 8) {
            (TypeChar::Float, bits) => format!("float{bits}"),
            (TypeChar::Int, bits) => format!("int{bits}"),
            (TypeChar::Uint | TypeChar::Bool, bits) => format!("uint{bits}"),
            // How NumPy saves ml_dtypes' and JAX's bfloat16. Its own raw bytes have no byte order.
            (TypeChar::RawData, 16) if self.descr.endianness() == Endianness::Little => "bfloat16".into(),
            _ => String::new(),
        };
        let found = Number::ALL.into_iter().find(|number| number.name() == name);
        found.ok_or_else(|| self.error(format!("holds values of type {}, which are not numbers we take", self.descr)))
    }

    /// The bytes of a range of the first axis, in C order and little-endian.
    pub(crate) fn rows(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        let (width, inner) = (self.width(), self.shape.iter().skip(1).product::<usize>());
        let mut bytes = Cow::Borrowed(&self.data[range.start * inner * width..range.end * inner * width]);
        if self.is_fortran {
            let (out, last) = (bytes.to_mut(), self.shape.last().copied().unwrap_or(1));
            for at in 0..inner {
                let column = if self.shape.len() == 3 { at / last + at % last * self.shape[1] } else { at };
                for row in range.clone() {
                    let (from, to) =
                        ((column * self.shape[0] + row) * width, ((row - range.start) * inner + at) * width);
                    out[to..to + width].copy_from_slice(&self.data[from..from + width]);
                }
            }
        }
        if self.descr.endianness() == Endianness::Big {
            let unit = if self.descr.type_char() == TypeChar::UnicodeStr { 4 } else { width };
            bytes.to_mut().chunks_exact_mut(unit).for_each(<[u8]>::reverse);
        }
        bytes
    }

    pub(crate) fn floats(&self, range: Range<usize>) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        widen(&self.rows(range), self.number()?, &mut values);
        Ok(values)
    }

    /// The length of an array that must be a list of `what`.
    pub(crate) fn list_length(&self, what: &str) -> Result<usize> {
        match self.shape[..] {
            [length] | [length, 1] => Ok(length),
            _ => Err(self.error(format!("has the shape {:?}, and must be a list of {what}", self.shape))),
        }
    }

    /// Shows strings, or integers as their digits.
    pub(crate) fn visit_texts(&self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        for row in 0..self.list_length("IDs")? {
            let bytes = self.rows(row..row + 1);
            let integer = |negative: bool| {
                let mut wide = [if negative { 0xff } else { 0 }; 16];
                wide.get_mut(..bytes.len())?.copy_from_slice(&bytes);
                Some(i128::from_le_bytes(wide).to_string())
            };
            let text = match self.descr.type_char() {
                TypeChar::UnicodeStr => {
                    bytes.as_chunks().0.iter().map(|c| char::from_u32(u32::from_le_bytes(*c))).collect()
                }
                TypeChar::ByteStr => String::from_utf8(bytes.to_vec()).ok(),
                TypeChar::Int => integer(bytes[bytes.len() - 1] >= 0x80),
                TypeChar::Uint => integer(false),
                _ => None,
            };
            let text =
                text.ok_or_else(|| self.error(format!("ID {row} is not text or an integer ({})", self.descr)))?;
            visit(text.trim_end_matches('\0'))?;
        }
        Ok(())
    }
}

/// An npz archive, of which one array at a time is in memory.
pub(crate) struct Archive {
    zip: zip::ZipArchive<BufReader<File>>,
    /// The arrays' keys, in the order they were saved.
    pub(crate) keys: Vec<String>,
    path: PathBuf,
}

impl Archive {
    pub(crate) fn open(file: File, path: &Path) -> Result<Self> {
        let unreadable = |error| Error::invalid(format!("cannot be read as npz: {error}")).in_file(path);
        let zip = zip::ZipArchive::new(BufReader::new(file)).map_err(unreadable)?;
        if zip.has_duplicate_names() {
            return Err(Error::invalid("holds two arrays under one key").in_file(path));
        }
        let mut keys = Vec::new();
        for name in zip.file_names() {
            let name = name.map_err(unreadable)?;
            let foreign =
                || format!("holds {}, so it is not npz; save PyTorch tensors with numpy.savez", quoted(&name));
            keys.push(name.strip_suffix(".npy").ok_or_else(|| Error::invalid(foreign()).in_file(path))?.to_owned());
        }
        Ok(Self { zip, keys, path: path.into() })
    }

    pub(crate) fn array(&mut self, index: usize) -> Result<Array> {
        let path = PathBuf::from(format!("{}, key {}", self.path.display(), quoted(&self.keys[index])));
        let member = self.zip.by_index(index).map_err(Error::invalid).in_file(&path)?;
        let (size, mut bytes) = (member.size(), Vec::new());
        limits::BATCH_BYTES.check(size, &format!("its size, {size} bytes,")).in_file(&path)?;
        // One byte more, so that the end is reached and the CRC is checked.
        member.take(size + 1).read_to_end(&mut bytes).map_err(Error::from_decoder).in_file(&path)?;
        Array::parse(bytes.into(), &path)
    }
}
