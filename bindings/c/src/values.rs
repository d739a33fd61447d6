//! Text, lists of text, and bytes.

use std::ffi::c_char;

use arrow_buffer::Buffer;
use mvr_data::{Allow, Error, Matrix, Notice, ObjectVectors, Result};

/// Borrowed UTF-8, which need not end in NUL. It is absent if `data` is NULL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MvrText {
    /// The first byte.
    data: *const c_char,
    /// The number of bytes.
    size: usize,
}

impl From<Option<&str>> for MvrText {
    fn from(text: Option<&str>) -> Self {
        match text {
            None => Self { data: std::ptr::null(), size: 0 },
            // An empty str's own pointer dangles.
            Some("") => Self { data: c"".as_ptr(), size: 0 },
            Some(text) => Self { data: text.as_ptr().cast(), size: text.len() },
        }
    }
}

impl MvrText {
    pub(crate) fn optional(&self) -> Result<Option<&str>> {
        if self.data.is_null() {
            return Ok(None);
        }
        let bytes = MvrBytes { data: self.data.cast(), size: self.size }.slice();
        str::from_utf8(bytes).map(Some).map_err(|_| Error::invalid("a text is not UTF-8"))
    }

    pub(crate) fn get(&self) -> Result<&str> {
        Ok(self.optional()?.unwrap_or_default())
    }
}

/// Borrowed bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MvrBytes {
    /// The first byte.
    data: *const u8,
    /// The number of bytes.
    size: usize,
}

impl MvrBytes {
    pub(crate) fn slice<'call>(self) -> &'call [u8] {
        // SAFETY: the header requires `size` readable bytes at a pointer that is not NULL, which last for the call.
        if self.data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.size) } }
    }
}

/// A list of texts.
pub struct MvrTexts(pub(crate) Vec<String>);

pub(crate) fn texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Box<MvrTexts> {
    Box::new(MvrTexts(texts.into_iter().map(Into::into).collect()))
}

/// A job's warnings, a line each.
pub(crate) fn lines_of(warnings: Vec<Notice>) -> Box<MvrTexts> {
    texts(warnings.iter().map(Notice::to_string))
}

/// The doubts whose codes stand between the commas of `codes`.
pub(crate) fn allowed(codes: MvrText) -> Result<Allow> {
    Allow::parse(codes.optional()?.unwrap_or_default().split_terminator(','))
}

/// The number of texts.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_texts_count(texts: Option<&MvrTexts>) -> usize {
    texts.map_or(0, |texts| texts.0.len())
}

/// One text, which lasts as long as the list. It is absent past the end.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_texts_at(texts: Option<&MvrTexts>, index: usize) -> MvrText {
    texts.and_then(|texts| texts.0.get(index)).map(String::as_str).into()
}

/// Frees a list.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_texts_free(_texts: Option<Box<MvrTexts>>) {}

/// A payload or an object's vectors. It keeps its file mapped, also after its package is freed.
pub enum MvrBuffer {
    /// A payload.
    Payload(Buffer),
    /// Vectors.
    Vectors(ObjectVectors),
}

/// The bytes, which last as long as the buffer and must not be written. Vectors are aligned for their dtype.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_buffer_bytes(buffer: Option<&MvrBuffer>) -> MvrBytes {
    let bytes = match buffer {
        Some(MvrBuffer::Payload(bytes)) => bytes,
        Some(MvrBuffer::Vectors(vectors)) => vectors.as_matrix().bytes(),
        None => &[],
    };
    MvrBytes { data: bytes.as_ptr(), size: bytes.len() }
}

/// The values in each of a buffer's vectors; 0 for a payload.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_buffer_dimension(buffer: Option<&MvrBuffer>) -> usize {
    matrix_in(buffer).map_or(0, |matrix| matrix.dimension())
}

/// The name of the dtype of a buffer's vectors, which lasts forever. It is absent for a payload.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_buffer_dtype(buffer: Option<&MvrBuffer>) -> MvrText {
    matrix_in(buffer).map(|matrix| matrix.dtype().name()).into()
}

fn matrix_in(buffer: Option<&MvrBuffer>) -> Option<Matrix<'_>> {
    match buffer? {
        MvrBuffer::Vectors(vectors) => Some(vectors.as_matrix()),
        MvrBuffer::Payload(_) => None,
    }
}

/// Frees a buffer.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_buffer_free(_buffer: Option<Box<MvrBuffer>>) {}
