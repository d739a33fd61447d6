//! A folder in which each file is a component.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::media::PLAIN_TEXT;
use mvr_data::{Error, Result};

use super::objects::ObjectSink;
use crate::report::Tally;
use crate::source::lines::decoded;
use crate::source::paths::is_table;
use crate::source::record::Place;

/// `files` are sorted by ID, and those that share one are one object.
pub(super) fn read(files: &[(String, PathBuf)], sink: &mut ObjectSink, warnings: &mut Vec<String>) -> Result<()> {
    let mut tables = Tally::default();
    for object in files.chunk_by(|left, right| left.0 == right.0) {
        for (_, path) in object {
            let ending = path.extension().map_or("file".into(), |ending| ending.to_string_lossy().to_lowercase());
            match ending.as_str() {
                "txt" => sink.component("text", "text", PLAIN_TEXT, read_text(path)?.as_bytes()),
                name => sink.file(name, path),
            }
            if is_table(path) {
                tables.add(&path.to_string_lossy());
            }
        }
        sink.end_object(&object[0].0, &object[0].1, Place::Whole)?;
    }
    let advice = "name such files, not their folder, to import their rows";
    warnings.extend(tables.describe("table").map(|tables| format!("{tables} became one object each; {advice}")));
    Ok(())
}

fn read_text(path: &Path) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), mvr_data::internal::limits::LINE_BYTES);
    decoded(File::open(path).in_file(path)?)
        .take(limit.value()?.saturating_add(1))
        .read_to_end(&mut bytes)
        .in_file(path)?;
    limit.check(bytes.len() as u64, "the length in bytes of a text").in_file(path)?;
    String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::invalid("is not UTF-8 text; save the file as UTF-8").at_line(path, line as u64)
    })
}
