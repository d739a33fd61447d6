//! One object with its content, and for a query what was judged.

use std::cmp::Reverse;

use arrow_buffer::Buffer;

use crate::error::{Error, ErrorKind, Result};
use crate::format::{PackageKind, TableRole};
use crate::read::{Component, DataReader, ObjectVectors};
use crate::text::{counted, quoted};

const EXCERPT_CHARS: usize = 100;
/// Enough for one character more than an excerpt shows, however wide they are.
const EXCERPT_BYTES: usize = (EXCERPT_CHARS + 1) * 4;

/// An object as `show` presents it.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct ObjectView {
    pub role: TableRole,
    pub object_id: String,
    pub parts: Vec<PartView>,
    pub vectors: Option<ObjectVectors>,
    /// The highest labels first.
    pub judged: Vec<JudgedObject>,
}

/// A component with its bytes.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct PartView {
    pub component: Component,
    pub bytes: Buffer,
    pub is_text: bool,
}

/// One judgment for a query.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct JudgedObject {
    pub object_id: String,
    pub relevance: i16,
    pub split_type: String,
    /// The start of what the object holds, or `None` if it is not in the package.
    pub excerpt: Option<String>,
}

/// Finds an object: by default the first, and in `base` before `query`.
pub fn view_object(reader: &DataReader, role: Option<TableRole>, id: Option<&str>) -> Result<ObjectView> {
    let roles = match role {
        Some(role) => vec![role],
        None => TableRole::OBJECTS.to_vec(),
    };
    for &role in &roles {
        let ids = reader.id_index(role)?;
        let found = match id {
            Some(id) => ids.find(id.as_bytes()),
            None => ids.numbers().next(),
        };
        if let Some(row) = found {
            return view_row(reader, role, row, ids.text(row));
        }
    }
    let place = roles.iter().map(|role| role.name()).collect::<Vec<_>>().join(" or ");
    let named = id.map(|id| format!(" {}", quoted(id))).unwrap_or_default();
    Err(Error::new(ErrorKind::UnknownId, format!("there is no object{named} in {place}")).in_file(reader.root_path()))
}

fn view_row(reader: &DataReader, role: TableRole, row: usize, id: &str) -> Result<ObjectView> {
    let mut view = ObjectView { role, object_id: id.into(), parts: Vec::new(), vectors: None, judged: Vec::new() };
    if reader.manifest().package_kind() == PackageKind::Raw {
        view.parts = parts(reader, role, row)?;
    } else {
        view.vectors = Some(reader.vectors_at(role, row)?);
    }
    if role == TableRole::query() {
        reader.visit_judgments(|judgment| {
            if judgment.query_id == id {
                view.judged.push(JudgedObject {
                    object_id: judgment.object_id.into(),
                    relevance: judgment.relevance,
                    split_type: judgment.split_type.into(),
                    excerpt: excerpt(reader, judgment.object_id)?,
                });
            }
            Ok(())
        })?;
        view.judged.sort_by_key(|judged| Reverse(judged.relevance));
    }
    Ok(view)
}

fn parts(reader: &DataReader, role: TableRole, row: usize) -> Result<Vec<PartView>> {
    let view = |component: Component| {
        let bytes = component.read()?;
        let is_text = component.modality == "text" || component.media_type == "application/json";
        Ok(PartView { component, bytes, is_text })
    };
    reader.object_at(role, row)?.components.into_iter().map(view).collect()
}

/// The start of what a `base` object holds, or `None` if there is no such object.
fn excerpt(reader: &DataReader, id: &str) -> Result<Option<String>> {
    let base = TableRole::base();
    let Some(row) = reader.id_index(base)?.find(id.as_bytes()) else { return Ok(None) };
    if reader.manifest().package_kind() == PackageKind::Embedded {
        return Ok(Some(counted(reader.vectors_at(base, row)?.rows(), "vector")));
    }
    let mut starts = Vec::new();
    for part in parts(reader, base, row)?.into_iter().filter(|part| part.component.modality != "metadata") {
        let start = &part.bytes[..part.bytes.len().min(EXCERPT_BYTES)];
        starts.push(if part.is_text { String::from_utf8_lossy(start).into_owned() } else { part.component.media_type });
    }
    let mut excerpt = starts.join(" ");
    if let Some((end, _)) = excerpt.char_indices().nth(EXCERPT_CHARS) {
        excerpt.replace_range(end.., "…");
    }
    Ok(Some(excerpt))
}
