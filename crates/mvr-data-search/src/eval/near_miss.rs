//! IDs that a run and its judgments spell differently, as after a trip through a spreadsheet or a column of floats.

use std::collections::{BTreeMap, HashMap};

use mvr_data::text::quoted;
use mvr_data::{Doubt, Notice};

use crate::run::Hit;

fn bare(id: &str) -> &str {
    let id = id.trim();
    id.strip_suffix(".0").unwrap_or(id)
}

/// A doubt about the first of one query's hits that is a judged object but for its spelling.
pub(super) fn find(labels: &BTreeMap<String, i16>, hits: &[Hit]) -> Option<Notice> {
    let found = || hits.iter().map(|hit| &*hit.object_id);
    if labels.keys().map(String::as_str).chain(found()).all(|id| bare(id) == id) {
        return None;
    }
    let judged_by_bare: HashMap<_, _> = labels.keys().map(|id| (bare(id), id.as_str())).collect();
    let (hit, judged) = found().filter(|id| !labels.contains_key(*id)).find_map(|id| {
        let judged = *judged_by_bare.get(bare(id))?;
        // A run that has both spellings means two objects.
        found().all(|other| other != judged).then_some((id, judged))
    })?;
    let evidence =
        format!("the run's {} and the judged {} would count as different objects", quoted(hit), quoted(judged));
    Some(Notice::new(
        Doubt::IdsMisspelled,
        format!("{evidence}, since IDs are exact text; if they are one, spell them alike"),
    ))
}
