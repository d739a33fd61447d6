//! Whether a run's objects are those of the package, the judgments or the exact run. An index that returns row
//! numbers gives a run that scores near zero, with no other sign.

use std::collections::HashSet;

use itertools::Itertools;
use mvr_data::index::KeyIndex;
use mvr_data::text::counted;
use mvr_data::{DataReader, Doubt, ErrorKind, Note, Notice, Result, TableRole};
use mvr_data_files::Tally;
use mvr_data_search::{Ranking, Run, Sides};

use super::origin::Origin;

const CAUSES: &str = "the run may hold row numbers, or be of another collection";
const CURE: &str = "give it the package's IDs, as make_run does";
/// The IDs that are looked up on a server. Each may fetch a page of the index.
const REMOTE_LOOKUPS: usize = 16;
/// Fewer objects than this may all miss by chance.
const FEWEST_TO_MISS: usize = 10;

/// The signs that a run is not of this package: its stamp names another, or its objects are unknown.
pub(crate) fn check_against_package(run: &Run, package: &DataReader) -> Result<Vec<Notice>> {
    Ok(Origin::doubt_unless_related(run, package)?.into_iter().chain(check_objects(run, package)?).collect())
}

/// A doubt if the package lacks most of the run's objects, or spells them differently. A few that it lacks are a note.
///
/// Only the IDs of `base` are read. If that table is lost or damaged, the check is left out: scoring does not need it.
pub(crate) fn check_objects(run: &Run, package: &DataReader) -> Result<Vec<Notice>> {
    if run.num_rows() == 0 || package.table_info(TableRole::base()).shards.is_empty() {
        return Ok(Vec::new());
    }
    // This is quick for a small run, however large the package.
    let is_present = |id: &str| package.row_of(TableRole::base(), id).is_ok();
    if package.has_quick_lookups(TableRole::base()) && run.object_ids().all(is_present) {
        return Ok(Vec::new());
    }
    let listed = &run.distinct_objects()?;
    // A judged object that the corpus lacks is set aside, and still counts when a run finds it.
    let mut is_known = vec![false; listed.next_number()];
    let mut mark = |id: &str| {
        if let Some(number) = listed.find(id.as_bytes()) {
            is_known[number] = true;
        }
    };
    package.visit_judgments(|judgment| {
        mark(judgment.object_id);
        Ok(())
    })?;

    let is_costly = package.files().reads_are_costly();
    if is_costly && !package.has_index()? {
        // The IDs lie among the vectors, which are not worth fetching.
        let message = format!("none of the run's objects is judged; {CAUSES}; {CURE}");
        return Ok(Vec::from_iter((!is_known.contains(&true)).then(|| Notice::new(Doubt::ObjectsMissing, message))));
    }
    let step = if is_costly { listed.next_number().div_ceil(REMOTE_LOOKUPS) } else { 1 };
    let drawn = || listed.numbers().step_by(step);
    let visited = if is_costly {
        let ids: HashSet<_> = drawn().map(|number| listed.text(number)).collect();
        package.visit_present_ids(TableRole::base(), &ids, &mut mark)
    } else {
        package.visit_ids(TableRole::base(), |id| {
            mark(id);
            Ok(())
        })
    };
    match visited {
        Err(error) if !matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Incomplete) => return Err(error),
        Err(_) => return Ok(Vec::new()),
        Ok(()) => {}
    }

    let respelled = if is_costly { None } else { doubt_spelling(listed, &is_known, package)? };
    let absent: Tally = drawn().filter(|&number| !is_known[number]).map(|number| listed.text(number)).collect();
    let checked = listed.next_number().div_ceil(step);
    let objects = counted(checked, "object");
    let among =
        if step > 1 { format!("{objects} that were drawn from the run") } else { format!("the run's {objects}") };
    let lacking = absent.describe("ID").map(|ids| {
        if absent.count == 1 && listed.find(b"0").is_some_and(|zero| !is_known[zero]) {
            let cause = "the run may count rows from 0 where the IDs start at 1";
            let message = format!("the package has all of {among} but \"0\", so {cause}; {CURE}");
            Notice::new(Doubt::ObjectsMissing, message)
        } else if absent.count * 2 > checked {
            Notice::new(Doubt::ObjectsMissing, format!("the package lacks {ids} of {among}; {CAUSES}; {CURE}"))
        } else {
            Notice::new(
                Note::ObjectsUnknown,
                format!("the package lacks {ids} of {among}, which count as not relevant"),
            )
        }
    });
    Ok(respelled.into_iter().chain(lacking).collect())
}

/// A doubt if the package has objects that the run's unknown IDs only spell or number differently.
fn doubt_spelling(listed: &KeyIndex, is_known: &[bool], package: &DataReader) -> Result<Option<Notice>> {
    let missed: Vec<_> =
        listed.numbers().filter(|&number| !is_known[number]).map(|number| listed.text(number)).collect();
    // The caller has more to say of the first row's number.
    if missed == ["0"] {
        return Ok(None);
    }
    let sides = Sides { missed: "the run's", other: "the package's", nouns: "objects" };
    let is_listed = |id: &str| listed.find(id.as_bytes()).is_some();
    sides.doubt_objects(&missed, is_known.len() - missed.len(), is_listed, |visit| {
        package.visit_ids(TableRole::base(), |id| {
            visit(id);
            Ok(())
        })
    })
}

/// Without a package: a doubt if none of the run's objects is known to what is called `name`.
fn doubt_unless_any_known(run: &Run, is_known: impl Fn(&str) -> bool, name: &str) -> Option<Notice> {
    let are_all_unknown =
        !run.object_ids().any(is_known) && run.object_ids().unique().nth(FEWEST_TO_MISS - 1).is_some();
    let message = || format!("none of the run's objects is in {name}; {CAUSES}; {CURE}");
    are_all_unknown.then(|| Notice::new(Doubt::ObjectsMissing, message()))
}

/// A doubt if none of the run's objects is judged.
pub(crate) fn doubt_unless_judged(run: &Run, is_judged: impl Fn(&str) -> bool) -> Option<Notice> {
    doubt_unless_any_known(run, is_judged, "the judgments")
}

/// A doubt if none of the run's objects is in the exact run.
pub(crate) fn doubt_unless_in_exact(run: &Run, exact: &Run) -> Option<Notice> {
    // Nearly any run finds one of a query's best, so all the exact run's objects are rarely needed.
    let finds_best = |(query, hits): (&str, Ranking<'_>)| {
        exact.ranking_or_empty(query).ids().next().is_some_and(|best| hits.ids().contains(&best))
    };
    if run.rankings().any(finds_best) {
        return None;
    }
    let listed: HashSet<_> = exact.object_ids().collect();
    doubt_unless_any_known(run, |id| listed.contains(id), "the exact run")
}
