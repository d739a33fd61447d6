//! Errors and arguments at the boundary.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mvr_data::error::{catch_bugs, record_panics};
use mvr_data::{Error, ErrorKind, Result, TableRole};

use crate::values::MvrText;

/// A failure.
pub struct MvrError {
    kind: MvrErrorKind,
    message: CString,
}

/// What kind of thing went wrong. The numbers never change.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(non_camel_case_types)]
pub enum MvrErrorKind {
    /// An argument or an input is not acceptable.
    MVR_INVALID_INPUT = 1,
    /// A value has a type that cannot be used here.
    MVR_WRONG_TYPE = 2,
    /// A package breaks a rule of the format.
    MVR_DAMAGED = 3,
    /// A package lacks a file that it must have.
    MVR_INCOMPLETE = 4,
    /// A path does not exist.
    MVR_NOT_FOUND = 5,
    /// The target exists, and is never replaced.
    MVR_ALREADY_EXISTS = 6,
    /// No object has the ID asked for.
    MVR_UNKNOWN_ID = 7,
    /// Any other failure of the operating system.
    MVR_IO = 8,
    /// A bug in this library. The message gives its location.
    MVR_INTERNAL = 9,
}

/// Runs a C function's body, and returns its error, if any. A panic becomes an internal error.
pub(crate) fn guarded(body: impl FnOnce() -> Result<()>) -> Option<Box<MvrError>> {
    use MvrErrorKind::*;
    record_panics();
    let error = catch_bugs(body).err()?;
    let kind = match error.kind() {
        ErrorKind::WrongType => MVR_WRONG_TYPE,
        ErrorKind::Damaged => MVR_DAMAGED,
        ErrorKind::Incomplete => MVR_INCOMPLETE,
        ErrorKind::NotFound => MVR_NOT_FOUND,
        ErrorKind::AlreadyExists => MVR_ALREADY_EXISTS,
        ErrorKind::UnknownId => MVR_UNKNOWN_ID,
        ErrorKind::Io => MVR_IO,
        ErrorKind::Internal => MVR_INTERNAL,
        _ => MVR_INVALID_INPUT,
    };
    // An error displays with NUL escaped.
    Some(Box::new(MvrError { kind, message: CString::new(error.to_string()).unwrap_or_default() }))
}

/// Runs a body under [`guarded`], and writes its result to `out`. A null `out` is refused first.
pub(crate) fn returning<T>(
    out: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Result<T>,
) -> Option<Box<MvrError>> {
    guarded(|| {
        non_null(out)?.write(body()?);
        Ok(())
    })
}

pub(crate) fn non_null<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(null_pointer)
}

pub(crate) fn null_pointer() -> Error {
    Error::invalid("a pointer is null, or an object was used after it was moved")
}

pub(crate) fn role_of(number: u32) -> Result<TableRole> {
    TableRole::all().get(number as usize).copied().ok_or_else(|| Error::invalid(format!("unknown role {number}")))
}

/// A path that ends in NUL.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct MvrPath(*const c_char);

impl MvrPath {
    pub(crate) fn optional(&self) -> Option<&Path> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: the header requires a path that is not NULL to end in NUL, and to last for the call.
        let path = unsafe { CStr::from_ptr(self.0) };
        Some(Path::new(OsStr::from_bytes(path.to_bytes())))
    }

    pub(crate) fn get(&self) -> Result<&Path> {
        non_null(self.optional())
    }
}

/// The role of the objects that are searched.
pub const MVR_BASE: u32 = 0;
/// The role of the queries.
pub const MVR_QUERY: u32 = 1;
/// The role of the judgments.
pub const MVR_GROUND_TRUTH: u32 = 2;
const _: () = assert!(TableRole::base().index() == MVR_BASE as usize);
const _: () = assert!(TableRole::query().index() == MVR_QUERY as usize);
const _: () = assert!(TableRole::ground_truth().index() == MVR_GROUND_TRUTH as usize);

/// A role's name, which lasts forever. It is absent if there is no such role.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_role_name(role: u32) -> MvrText {
    role_of(role).ok().map(TableRole::name).into()
}

/// An error's kind.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_error_kind(error: Option<&MvrError>) -> MvrErrorKind {
    error.map_or(MvrErrorKind::MVR_INVALID_INPUT, |error| error.kind)
}

/// An error's message: one line, or one for each doubt. It ends in NUL and lasts as long as the error.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_error_message(error: Option<&MvrError>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

/// Frees an error.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_error_free(_error: Option<Box<MvrError>>) {}

/// Drops a handle whose drop does work, such as closing a shard.
pub(crate) fn free<T>(handle: T) {
    guarded(|| {
        drop(handle);
        Ok(())
    });
}
