//! What the report and the manifest say of the objects that were embedded.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use mvr_data::text::counted;
use mvr_data::{DataReader, Doubt, Manifest, Note, Notice, RawObject, Result, TableRole, spelling};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::EmbedOptions;
use crate::derive::copy::raw_objects;

/// The objects of each table that are measured before an embedding starts.
const FORECAST_OBJECTS: usize = 200;

/// Counts of objects that a model did not see whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unseen {
    /// Objects whose text was too long for the model.
    pub cut: usize,
    /// Objects of which the model got the text, and not the picture or sound beside it.
    pub text_only: usize,
    /// Objects of which the model got the picture, and not what is beside it.
    pub picture_only: usize,
}

/// Counts of some objects. A part keeps them in its manifest, so that they outlast a resume.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Counts {
    #[serde(flatten)]
    pub(super) unseen: Unseen,
    pub(super) reused: usize,
    /// The objects that have vectors of all zeros.
    pub(super) with_zeros: usize,
}

impl AddAssign for Unseen {
    fn add_assign(&mut self, more: Self) {
        self.cut += more.cut;
        self.text_only += more.text_only;
        self.picture_only += more.picture_only;
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.unseen += more.unseen;
        self.reused += more.reused;
        self.with_zeros += more.with_zeros;
    }
}

impl Counts {
    pub(super) fn of_part(manifest: &Manifest) -> Self {
        manifest.key("extensions").and_then(|counts| Self::deserialize(counts).ok()).unwrap_or_default()
    }

    pub(super) fn record_in(self, manifest: &Manifest) -> Result<Manifest> {
        manifest.with_key("extensions", json!(self))
    }

    /// The notes and doubts about a table that has these counts and this many rows.
    pub(super) fn notices(self, role: TableRole, rows: usize, options: &EmbedOptions) -> Vec<Notice> {
        let encoded = counted(rows - self.reused, noun_of(role));
        let Unseen { cut, text_only, picture_only } = self.unseen;
        let mut notices = Vec::new();
        if cut > 0 {
            let verb = if cut == 1 { "was" } else { "were" };
            notices.push(note_cut_texts(&format!("{cut} of {encoded} {verb}"), role, options));
        }
        for (count, component) in [(text_only, "text"), (picture_only, "picture")] {
            if count > 0 {
                let message =
                    format!("for {count} of {encoded}, the model got only the {component}, and not what is beside it");
                notices.push(Notice::new(Note::ComponentIgnored, message));
            }
        }
        if self.with_zeros > 0 {
            notices.push(doubt_zeros(&format!("{} of {role}", counted(self.with_zeros, "row"))));
        }
        notices
    }
}

/// The manifest's record of the tables whose objects were not all seen whole. Reused objects are not counted.
pub(super) fn record_of(
    counts: &BTreeMap<TableRole, Counts>,
    source: &DataReader,
) -> Result<Option<Map<String, Value>>> {
    let mut record = Map::new();
    for (&role, counts) in counts.iter().filter(|(_, counts)| counts.unseen != Unseen::default()) {
        let mut table = json!(counts.unseen);
        table["objects"] = (source.row_count(role)? - counts.reused).into();
        record.insert(role.to_string(), table);
    }
    Ok(Some(record).filter(|record| !record.is_empty()))
}

pub(super) fn doubt_zeros(objects: &str) -> Notice {
    let evidence = format!("the encoder gave all-zero vectors for {objects}, and those change MaxSim scores");
    Notice::new(Doubt::VectorsZero, format!("{evidence}; if they are padding, have it leave them out"))
}

fn noun_of(role: TableRole) -> &'static str {
    if role == TableRole::query() { "query" } else { "document" }
}

/// `subject` says how many texts, and ends in a verb.
fn note_cut_texts(subject: &str, role: TableRole, options: &EmbedOptions) -> Notice {
    let noun = noun_of(role);
    let limit = options.settings.as_ref().and_then(|settings| settings.get(&format!("{noun}_length")));
    let limit = limit.map(|limit| format!(" at {limit} tokens")).unwrap_or_default();
    let option = spelling::option(&format!("{noun}-length"));
    Notice::new(Note::TextsCut, format!("{subject} cut{limit}; {option} sets that limit"))
}

/// Predicts from each table's first objects whether texts will be cut. `count_long` counts the long texts in a sample.
pub(crate) fn forecast_cut_texts(
    raw: &DataReader,
    options: &EmbedOptions,
    count_long: &dyn Fn(&[RawObject], TableRole) -> Result<usize>,
) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    for role in TableRole::OBJECTS {
        let objects = raw_objects(raw, role)?.take(FORECAST_OBJECTS).collect::<Result<Vec<_>>>()?;
        let long = count_long(&objects, role)?;
        if long > 0 {
            let subject = format!("about {long} of the first {} will be", counted(objects.len(), noun_of(role)));
            notices.push(note_cut_texts(&subject, role, options));
        }
    }
    Ok(notices)
}
