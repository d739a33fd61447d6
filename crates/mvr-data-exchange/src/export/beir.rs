//! A Raw package as a BEIR folder.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use mvr_data::internal::storage::writes;
use mvr_data::internal::text::quoted;
use mvr_data::{DataReader, PackageKind, RawObject, Result, TableRole};

use super::judgments::{file_name, write_beir};
use crate::derive::visit_raw;
use crate::output::write_with;
use crate::report::Tally;
use crate::source::json::{self, Entries};

#[derive(Default)]
struct Losses {
    left_out: Tally,
    joined: Tally,
}

pub(super) fn write(
    reader: &DataReader,
    folder: &Path,
    splits: &BTreeSet<String>,
    warnings: &mut Vec<String>,
) -> Result<()> {
    reader.require_kind(PackageKind::Raw)?;
    let mut losses = Losses::default();
    for (role, name) in TableRole::OBJECTS.into_iter().zip(["corpus.jsonl", "queries.jsonl"]) {
        write_with(&folder.join(name), |file| {
            visit_raw(reader, role, "exporting", |object| {
                let line = record(&object, role, &mut losses);
                Ok(writeln!(
                    file,
                    "{}",
                    line.map_err(|error| error.within(format!("object {}", quoted(&object.object_id))))?
                )?)
            })
        })?;
    }
    warnings.extend(
        losses.left_out.describe("component").map(|parts| format!("BEIR holds only text, so {parts} are left out")),
    );
    warnings.extend(
        losses.joined.describe("component").map(|parts| format!("BEIR has one text, which {parts} are joined into")),
    );
    writes::create_folder(&folder.join("qrels"))?;
    splits.iter().try_for_each(|split| {
        write_beir(reader, &folder.join(format!("qrels/{}.tsv", file_name(split)?)), split, warnings)
    })
}

fn record(object: &RawObject, role: TableRole, losses: &mut Losses) -> Result<String> {
    let (mut title, mut texts, mut others) = (None, Vec::new(), String::new());
    for part in &object.components {
        match (part.modality.as_str(), part.component_id.as_str()) {
            ("text", "title") => title = Some(part.read_text()?),
            ("text", name) => {
                texts.push(part.read_text()?);
                if name != "text" {
                    losses.joined.add(name);
                }
            }
            ("metadata", "metadata") => match own_fields(&part.read()?) {
                Some(fields) => others = fields,
                None => losses.left_out.add("metadata"),
            },
            (_, name) => losses.left_out.add(name),
        }
    }
    let title = title.or((role == TableRole::base()).then(String::new));
    let title = title.map(|title| format!(",\"title\":{}", json::string(&title))).unwrap_or_default();
    Ok(format!(
        "{{\"_id\":{}{title},\"text\":{}{others}}}",
        json::string(&object.object_id),
        json::string(&texts.join(" "))
    ))
}

/// The metadata's fields, each after a comma, unless they would clash with BEIR's.
fn own_fields(metadata: &[u8]) -> Option<String> {
    let Entries(entries) = json::parse(std::str::from_utf8(metadata).ok()?).ok()?;
    let field = |(key, value): &(std::borrow::Cow<'_, str>, &serde_json::value::RawValue)| {
        let is_free = !["_id", "title", "text"].contains(&&**key);
        is_free.then(|| format!(",{}:{}", json::string(key), value.get().replace(['\n', '\r'], " ")))
    };
    entries.iter().map(field).collect()
}
