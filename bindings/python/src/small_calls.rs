//! Which calls are tried on the calling thread first, since starting another would take much of their time.

use mvr_data_remote::Location;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator, PyList};

use crate::source::Package;

const MOST_CANDIDATES: usize = 1000;

/// Whether a call reads a few objects of an opened local package, and can be repeated with the same arguments.
pub(crate) fn is_small(function: &str, arguments: &Bound<'_, PyDict>) -> bool {
    let given = |name: &str| arguments.get_item(name).ok().flatten().filter(|value| !value.is_none());
    let reads_few_objects = match function {
        "explain" => true,
        "search" => {
            given("candidates").and_then(count_pairs).is_some_and(|pairs| pairs <= MOST_CANDIDATES)
                && given("queries").is_some_and(|queries| queries.is_exact_instance_of::<PyList>())
                && given("output").is_none()
        }
        _ => false,
    };
    let is_at_hand = |package: Bound<'_, PyAny>| match package.extract() {
        Ok(Package(Location::Opened(reader))) => !reader.files().reads_are_costly(),
        _ => false,
    };
    reads_few_objects
        && given("package").is_some_and(is_at_hand)
        && !arguments.iter().any(|(_, value)| value.cast::<PyIterator>().is_ok())
}

/// The number of pairs in a run, if it is a dictionary of dictionaries.
fn count_pairs(run: Bound<'_, PyAny>) -> Option<usize> {
    run.cast_exact::<PyDict>().ok()?.iter().map(|(_, hits)| Some(hits.cast_exact::<PyDict>().ok()?.len())).sum()
}
