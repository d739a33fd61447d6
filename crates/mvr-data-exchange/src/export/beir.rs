//! A Raw package as a BEIR folder.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use mvr_data::storage::writes;
use mvr_data::{DataReader, Doubt, Note, PackageKind, RawObject, Result, TableRole};
use mvr_data_files::json::{self, Entries};
use mvr_data_files::output::write_with;
use mvr_data_files::{Notes, Tally};

use super::judgments::{file_name, write_beir};
use crate::derive::visit_raw;

/// The components that BEIR's records cannot hold as they are.
#[derive(Default)]
struct Losses {
    left_out: Tally,
    joined: Tally,
    /// The objects that have content, and no text.
    emptied: Tally,
}

pub(super) fn write(reader: &DataReader, folder: &Path, splits: &BTreeSet<String>, notes: &Notes) -> Result<()> {
    reader.require_kind(PackageKind::Raw)?;
    let mut losses = Losses::default();
    for (role, name) in TableRole::OBJECTS.into_iter().zip(["corpus.jsonl", "queries.jsonl"]) {
        write_with(&folder.join(name), |file| {
            visit_raw(reader, role, "exporting", |object| {
                let line = json_line(&object, role, &mut losses).map_err(|error| error.in_object(&object.object_id))?;
                Ok(writeln!(file, "{line}")?)
            })
        })?;
    }
    if let Some(objects) = losses.emptied.describe("object") {
        notes.add(Doubt::ContentLost, format!("BEIR holds only text, so {objects} would be empty; export to parquet"));
    }
    if let Some(parts) = losses.left_out.describe("component") {
        notes.add(Note::ContentLeftOut, format!("BEIR holds only text, so {parts} are left out"));
    }
    if let Some(parts) = losses.joined.describe("component") {
        notes.add(Note::ContentLeftOut, format!("BEIR has one text, which {parts} are joined into"));
    }
    writes::create_folder(&folder.join("qrels"))?;
    for split in splits {
        let path = folder.join(format!("qrels/{}.tsv", file_name(split)?));
        write_beir(reader, &path, split, notes)?;
    }
    Ok(())
}

/// One line of `corpus.jsonl` or `queries.jsonl`.
fn json_line(object: &RawObject, role: TableRole, losses: &mut Losses) -> Result<String> {
    let mut title = None;
    let mut texts = Vec::new();
    let mut extra_fields = String::new();
    for part in &object.components {
        match (part.modality.as_str(), part.component_id.as_str()) {
            ("text", "title") => title = Some(part.read_text()?),
            ("text", name) => {
                texts.push(part.read_text()?);
                if name != "text" {
                    losses.joined.add(name);
                }
            }
            ("metadata", "metadata") => match metadata_fields(&part.read()?) {
                Some(fields) => extra_fields = fields,
                None => losses.left_out.add("metadata"),
            },
            (_, name) => losses.left_out.add(name),
        }
    }
    let has_media = object.components.iter().any(|part| !["text", "metadata"].contains(&part.modality.as_str()));
    if has_media && title.iter().chain(&texts).all(|text| text.trim().is_empty()) {
        losses.emptied.add(&object.object_id);
    }
    // BEIR's documents always have a title, and its queries usually have none.
    if role == TableRole::base() {
        title.get_or_insert_default();
    }
    let title_field = title.map(|title| format!(",\"title\":{}", json::string(&title))).unwrap_or_default();
    let id = json::string(&object.object_id);
    let text = json::string(&texts.join(" "));
    Ok(format!("{{\"_id\":{id}{title_field},\"text\":{text}{extra_fields}}}"))
}

/// The metadata's fields, each after a comma. `None` if it is no JSON object, or has a field that BEIR uses.
fn metadata_fields(metadata: &[u8]) -> Option<String> {
    let Entries(entries) = json::parse(std::str::from_utf8(metadata).ok()?).ok()?;
    let mut fields = String::new();
    for (key, value) in &entries {
        if ["_id", "title", "text"].contains(&&**key) {
            return None;
        }
        fields += &format!(",{}:{}", json::string(key), value.get().replace(['\n', '\r'], " "));
    }
    Some(fields)
}
