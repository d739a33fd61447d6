//! Checksums and validation.

use std::mem::MaybeUninit;

use mvr_data::{Allow, Checksum, DataReader, Severity, ValidateOptions, ValidationReport, validate};

use crate::boundary::{MvrError, MvrPath, guarded, non_null, returning};
use crate::values::{MvrText, MvrTexts, allowed, texts};

/// Checks the files against what was sealed. The error names those that differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_checksum_verify(root: MvrPath) -> Option<Box<MvrError>> {
    guarded(|| Checksum::verify(root.get()?).map(drop))
}

/// Seals the files as they are now. Data that has changed, gone or come is a doubt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_checksum_refresh(root: MvrPath) -> Option<Box<MvrError>> {
    guarded(|| Checksum::refresh(root.get()?, Allow::default()).map(drop))
}

/// Seals the files as they are now, in spite of the doubts whose codes `allow` has, with commas between them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_checksum_refresh_allowing(root: MvrPath, allow: MvrText) -> Option<Box<MvrError>> {
    guarded(|| Checksum::refresh(root.get()?, allowed(allow)?).map(drop))
}

/// Hashes the files as they are now. The list holds the digest, in hex.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_checksum_compute(
    root: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrTexts>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Ok(texts([Checksum::compute(root.get()?)?])))
}

/// The verdict on a package.
pub struct MvrReport {
    report: ValidationReport,
    codes: Vec<String>,
}

/// Every case of one broken rule.
#[repr(C)]
pub struct MvrIssue {
    /// Whether it makes the package invalid; if not, it is a warning.
    is_error: bool,
    /// The rule.
    code: MvrText,
    /// The file of the first case, relative to the root.
    path: MvrText,
    /// The number of cases.
    count: u64,
    /// The first few cases.
    message: MvrText,
}

/// Finds every rule that a package breaks. `detail` hashes every file. `against` is NULL, or must have the same IDs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_validate(
    root: MvrPath,
    detail: bool,
    against: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrReport>>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let against = against.optional().map(DataReader::open).transpose()?;
        let options = ValidateOptions::default().with_detail(detail).with_against(against);
        let report = validate(root.get()?, &options)?;
        Ok(Box::new(MvrReport { codes: report.issues.iter().map(|issue| issue.code.to_string()).collect(), report }))
    })
}

/// Whether no issue is an error.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_report_is_valid(report: Option<&MvrReport>) -> bool {
    report.is_some_and(|report| report.report.valid)
}

/// The number of issues.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_report_count(report: Option<&MvrReport>) -> usize {
    report.map_or(0, |report| report.codes.len())
}

/// One issue, whose texts last as long as the report. Errors come before warnings.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_report_issue(
    report: Option<&MvrReport>,
    index: usize,
    out: Option<&mut MaybeUninit<MvrIssue>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let MvrReport { report, codes } = non_null(report)?;
        let issue =
            report.issues.get(index).ok_or_else(|| mvr_data::Error::invalid(format!("there is no issue {index}")))?;
        Ok(MvrIssue {
            is_error: issue.severity == Severity::Error,
            code: Some(codes[index].as_str()).into(),
            path: Some(issue.path.as_str()).into(),
            count: issue.count,
            message: Some(issue.message.as_str()).into(),
        })
    })
}

/// Frees a report.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_report_free(_report: Option<Box<MvrReport>>) {}
