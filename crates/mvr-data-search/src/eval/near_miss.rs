//! IDs that a run and its judgments spell differently, as after a trip through a spreadsheet or a column of floats.

use std::collections::HashMap;

use mvr_data::text::quoted;
use mvr_data::{Doubt, Labels, Notice, Qrels};

use crate::run::{Ranking, Run};

fn bare(id: &str) -> &str {
    let id = id.trim();
    id.strip_suffix(".0").unwrap_or(id)
}

/// True if any object's ID has white space around it or ends in `.0`. Only then can [`find`] find anything.
pub(super) fn has_odd_spelling(qrels: &Qrels, run: &Run) -> bool {
    let listed = run.object_ids().numbers().map(|object| run.object_ids().text(object));
    qrels.values().flat_map(Labels::keys).chain(listed).any(|id| bare(id) != id)
}

/// A doubt about the first of one query's hits that is a judged object but for its spelling.
pub(super) fn find(labels: &Labels, hits: Ranking<'_>) -> Option<Notice> {
    let judged_by_bare: HashMap<_, _> = labels.keys().map(|id| (bare(id), id)).collect();
    let (hit, judged) = hits.ids().filter(|id| labels.get(id).is_none()).find_map(|id| {
        let judged = *judged_by_bare.get(bare(id))?;
        // A run that has both spellings means two objects.
        hits.ids().all(|other| other != judged).then_some((id, judged))
    })?;
    let evidence =
        format!("the run's {} and the judged {} would count as different objects", quoted(hit), quoted(judged));
    Some(Notice::new(
        Doubt::IdsMisspelled,
        format!("{evidence}, since IDs are exact text; if they are one, spell them alike"),
    ))
}
