//! The queries on which an index's recall is measured.
//!
//! A package's own queries mostly have good answers, and may be few or none. So hard ones are made too: a few vectors
//! of one object or of several unrelated ones, which are then left out of the results. A short query's errors do not
//! average out, just as those of a ColBERT query do not, whose padding repeats its main words.

use mvr_data::format::clustering::scrambled;
use mvr_data::format::rows::object_ids;
use mvr_data::format::side_table::vector_index::QuerySource;
use mvr_data::{DataReader, Matrix, Result, TableRole, progress};

use crate::search::queries::Query;

/// Each depth that is measured, with its most queries of the package's own, and its number of cut ones. A deep search
/// has more results, so it needs fewer queries.
const DEPTHS: [(usize, usize, usize); 4] = [(1, 192, 640), (10, 192, 640), (100, 48, 128), (1000, 12, 32)];
/// With fewer objects for each result, exact search is about as quick.
const FEWEST_OBJECTS_PER_RESULT: usize = 16;
/// The shapes of cut queries: the number of objects, and the vectors from each.
const SHAPES: [(usize, usize); 4] = [(1, 5), (2, 2), (2, 4), (3, 2)];

/// One query of a measurement.
pub(super) struct Trial {
    pub(super) query: Query<'static>,
    pub(super) source: QuerySource,
    /// The depths at which it is measured, in rising order.
    pub(super) depths: Vec<usize>,
    /// The rows and IDs of the objects that it was cut from.
    pub(super) left_out: Vec<(usize, String)>,
}

/// The trials for a package that has this many objects. They follow from its content alone.
pub(super) fn trials_of(package: &DataReader, objects: usize) -> Result<Vec<Trial>> {
    let depths = DEPTHS.iter().filter(|(k, ..)| k * FEWEST_OBJECTS_PER_RESULT <= objects);
    let mut trials = Vec::new();

    let own_count = package.row_count(TableRole::query())?;
    let mut own_rows = Vec::from_iter(0..own_count);
    own_rows.sort_unstable_by_key(|&row| scrambled(row as u64));
    for (number, row) in own_rows.into_iter().enumerate() {
        let depths = Vec::from_iter(depths.clone().filter(|(_, own, _)| number < *own).map(|(k, ..)| *k));
        if depths.is_empty() {
            break;
        }
        let query = Query::copy_of(
            id_at(package, TableRole::query(), row)?,
            package.vectors_at(TableRole::query(), row)?.as_matrix(),
        );
        trials.push(Trial { query, source: QuerySource::Package, depths, left_out: Vec::new() });
    }
    for number in 0.. {
        let depths = Vec::from_iter(depths.clone().filter(|(.., cut)| number < *cut).map(|(k, ..)| *k));
        if depths.is_empty() {
            break;
        }
        trials.push(cut_trial(package, objects, number, depths)?);
    }
    Ok(trials)
}

fn cut_trial(package: &DataReader, objects: usize, number: usize, depths: Vec<usize>) -> Result<Trial> {
    progress::check_cancelled()?;
    let mut state = number as u64;
    let mut random_below = |count: usize| {
        state = scrambled(state);
        (state % count.max(1) as u64) as usize
    };
    let (sources, vectors_from_each) = SHAPES[number % SHAPES.len()];
    let (mut values, mut dimension, mut left_out) = (Vec::new(), 1, Vec::new());
    for _ in 0..sources {
        let row = random_below(objects);
        let vectors = package.vectors_at(TableRole::base(), row)?;
        let matrix = vectors.as_matrix();
        for _ in 0..vectors_from_each.min(matrix.rows()) {
            let at = random_below(matrix.rows());
            values.extend(matrix.slice(at..at + 1).to_float64());
        }
        dimension = matrix.dimension();
        left_out.push((row, id_at(package, TableRole::base(), row)?));
    }
    let query = Query::copy_of(format!("cut from {}", left_out[0].1), Matrix::new(&values, dimension)?);
    Ok(Trial { query, source: QuerySource::Objects, depths, left_out })
}

fn id_at(package: &DataReader, role: TableRole, row: usize) -> Result<String> {
    let (batch, position) = package.batch_at(role, row)?;
    Ok(object_ids(&batch).value(position).into())
}
