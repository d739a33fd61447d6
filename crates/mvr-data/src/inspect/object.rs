//! One object with its content, and for a query what was judged.

use std::cmp::Reverse;

use crate::error::{Error, ErrorKind, Result};
use crate::format::{PackageKind, TableRole};
use crate::numbers::widen;
use crate::read::{Component, DataReader};
use crate::text::quoted;

/// An object as `show` presents it.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct ObjectView {
    pub role: TableRole,
    pub object_id: String,
    pub parts: Vec<PartView>,
    pub vectors: Vec<Vec<f64>>,
    /// The highest labels first.
    pub judged: Vec<JudgedObject>,
}

/// A component, with its text if it is text.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct PartView {
    pub component: Component,
    pub bytes: usize,
    pub text: Option<String>,
}

/// One judgment for a query.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct JudgedObject {
    pub object_id: String,
    pub relevance: i16,
    pub split_type: String,
    /// What the object holds, or `None` if it is not in the package.
    pub content: Option<String>,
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
    let mut view =
        ObjectView { role, object_id: id.into(), parts: Vec::new(), vectors: Vec::new(), judged: Vec::new() };
    if reader.manifest().package_kind() == PackageKind::Raw {
        view.parts = parts(reader, role, row)?;
    } else {
        let vectors = reader.vectors_at(role, row)?;
        let mut values = Vec::new();
        widen(vectors.as_matrix().bytes(), vectors.as_matrix().number(), &mut values);
        view.vectors = values.chunks(vectors.dimension()).map(Vec::from).collect();
    }
    if role == TableRole::query() {
        reader.visit_judgments(|judgment| {
            if judgment.query_id == id {
                view.judged.push(JudgedObject {
                    object_id: judgment.object_id.into(),
                    relevance: judgment.relevance,
                    split_type: judgment.split_type.into(),
                    content: describe_content(reader, judgment.object_id)?,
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
        let text = is_text.then(|| String::from_utf8_lossy(&bytes).into_owned());
        Ok(PartView { component, bytes: bytes.len(), text })
    };
    reader.object_at(role, row)?.components.into_iter().map(view).collect()
}

/// What a `base` object holds, as one string, or `None` if there is no such object.
fn describe_content(reader: &DataReader, id: &str) -> Result<Option<String>> {
    let base = TableRole::base();
    let Some(row) = reader.id_index(base)?.find(id.as_bytes()) else { return Ok(None) };
    if reader.manifest().package_kind() == PackageKind::Embedded {
        return Ok(Some(crate::text::counted(reader.vectors_at(base, row)?.rows(), "vector")));
    }
    let shown = parts(reader, base, row)?.into_iter().filter(|part| part.component.modality != "metadata");
    Ok(Some(shown.map(|part| part.text.unwrap_or(part.component.media_type)).collect::<Vec<_>>().join(" ")))
}
