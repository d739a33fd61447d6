//! One object with its content, and for a query what was judged.

use std::cmp::Reverse;

use arrow_buffer::Buffer;

use crate::error::{Error, ErrorKind, Result};
use crate::format::{PackageKind, TableRole};
use crate::read::{Component, DataReader, FoundObject, ObjectVectors, RawObject};
use crate::text::{counted, quoted};

const FETCHED_EXCERPTS: usize = 3;
const NOT_FETCHED: &str = "(not fetched)";
const EXCERPT_CHARS: usize = 100;
/// Enough for one character more than an excerpt shows, however wide they are.
const EXCERPT_BYTES: usize = (EXCERPT_CHARS + 1) * 4;

/// An object as `show` presents it.
#[derive(Debug)]
pub struct ObjectView {
    /// The table that holds the object.
    pub role: TableRole,
    /// The object's ID.
    pub object_id: String,
    /// A Raw object's components.
    pub parts: Vec<ComponentView>,
    /// An Embedded object's decoded vectors.
    pub vectors: Option<ObjectVectors>,
    /// A query's judgments, with the highest labels first.
    pub judged: Vec<JudgedObject>,
}

/// A component with its bytes.
#[derive(Debug)]
pub struct ComponentView {
    /// The component.
    pub component: Component,
    /// The component's payload.
    pub bytes: Buffer,
    /// Whether the payload can be shown as text.
    pub is_text: bool,
}

/// One judgment for a query.
#[derive(Debug)]
pub struct JudgedObject {
    /// The judged object's ID.
    pub object_id: String,
    /// The label.
    pub relevance: i16,
    /// The judgment's split.
    pub split_type: String,
    /// The start of what the object holds, or `None` if it is not in the package.
    pub excerpt: Option<String>,
}

/// Finds an object: by default the first, and in `base` before `query`.
pub fn view_object(reader: &DataReader, role: Option<TableRole>, id: Option<&str>) -> Result<ObjectView> {
    let roles = role.map_or(TableRole::OBJECTS.to_vec(), |role| vec![role]);
    for &role in &roles {
        let found = match id {
            Some(id) => reader.find_object(role, id)?,
            None => reader.first_object(role)?,
        };
        if let Some(object) = found {
            return view_of(reader, role, object);
        }
    }
    let place = roles.iter().map(|role| role.name()).collect::<Vec<_>>().join(" or ");
    let named = id.map(|id| format!(" {}", quoted(id))).unwrap_or_default();
    Err(Error::new(ErrorKind::UnknownId, format!("there is no object{named} in {place}")).in_file(reader.root_path()))
}

fn view_of(reader: &DataReader, role: TableRole, object: FoundObject) -> Result<ObjectView> {
    let mut view = match object {
        FoundObject::Raw(RawObject { object_id, components }) => {
            ObjectView { role, object_id, parts: parts(components)?, vectors: None, judged: Vec::new() }
        }
        FoundObject::Embedded(object_id, vectors) => {
            let vectors = Some(vectors.decoded(reader.codec(role)?)?);
            ObjectView { role, object_id, parts: Vec::new(), vectors, judged: Vec::new() }
        }
    };
    if role == TableRole::query() {
        reader.visit_judgments(|judgment| {
            if judgment.query_id == view.object_id {
                view.judged.push(JudgedObject {
                    object_id: judgment.object_id.into(),
                    relevance: judgment.relevance,
                    split_type: judgment.split_type.into(),
                    excerpt: Some(NOT_FETCHED.into()),
                });
            }
            Ok(())
        })?;
        view.judged.sort_by_key(|judged| Reverse(judged.relevance));
        for judged in view.judged.iter_mut().take(most_excerpts(reader)?) {
            judged.excerpt = excerpt(reader, &judged.object_id)?;
        }
    }
    Ok(view)
}

fn parts(components: Vec<Component>) -> Result<Vec<ComponentView>> {
    let view = |component: Component| {
        let bytes = component.read()?;
        let is_text = component.modality == "text" || component.media_type == "application/json";
        Ok(ComponentView { component, bytes, is_text })
    };
    components.into_iter().map(view).collect()
}

/// From a server, each excerpt costs a batch, or without an index the whole table.
fn most_excerpts(reader: &DataReader) -> Result<usize> {
    if !reader.files().reads_are_costly() {
        return Ok(usize::MAX);
    }
    let is_raw = reader.manifest().package_kind() == PackageKind::Raw;
    Ok(if is_raw && reader.has_index()? { FETCHED_EXCERPTS } else { 0 })
}

/// The start of what a `base` object holds, or `None` if there is no such object.
fn excerpt(reader: &DataReader, id: &str) -> Result<Option<String>> {
    let components = match reader.find_object(TableRole::base(), id)? {
        None => return Ok(None),
        Some(FoundObject::Embedded(_, vectors)) => return Ok(Some(counted(vectors.rows(), "vector"))),
        Some(FoundObject::Raw(object)) => object.components,
    };
    let mut starts = Vec::new();
    for part in parts(components)?.into_iter().filter(|part| part.component.modality != "metadata") {
        let start = &part.bytes[..part.bytes.len().min(EXCERPT_BYTES)];
        starts.push(if part.is_text { String::from_utf8_lossy(start).into_owned() } else { part.component.media_type });
    }
    Ok(Some(crate::text::shortened(&starts.join(" "), EXCERPT_CHARS)))
}
