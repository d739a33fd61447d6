//! The C ABI. Each function checks its pointers, calls the core and converts the result.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "one contract holds for all, and opens the header")]

pub mod boundary;
pub mod checks;
pub mod manifest;
pub mod package;
pub mod schemas;
pub mod table;
pub mod values;
