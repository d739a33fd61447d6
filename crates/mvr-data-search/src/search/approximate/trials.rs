//! The queries on which an index's recall is measured.
//!
//! A package's own queries mostly have good answers, and may be few or none. So two hard kinds are made from its
//! objects:
//!
//! - *Outliers* are single vectors of several objects, of which some lie far from their centroids. Real queries seek
//!   rare words, whose matches the index underrates most. On ColBERT's vectors, this kind needs the effort that real
//!   questions on another subject do.
//! - In a *blend*, each vector is the sum of several unrelated ones, some of which recur in all. Their objects are left
//!   out of the results, so no other matches it well.

use mvr_data::format::clustering::scrambled;
use mvr_data::format::rows::object_ids;
use mvr_data::format::side_table::vector_index::{QuerySource, Sketcher, StoredObject};
use mvr_data::read::VectorIndex;
use mvr_data::{DataReader, Error, Matrix, Result, RuleCode, TableRole, progress};

use crate::search::queries::Query;

const BASE: TableRole = TableRole::base();
/// Each depth that is measured, with its most queries of the package's own, and its number of each made kind. A deep
/// search has more results, so it needs fewer queries.
const DEPTHS: [(usize, usize, usize); 4] = [(1, 128, 320), (10, 128, 320), (100, 32, 48), (1000, 12, 16)];
/// With fewer objects for each result, exact search is about as quick.
const FEWEST_OBJECTS_PER_RESULT: usize = 16;
/// The vectors in a made query, and how many of them are far from their centroids if it is one of outliers.
const VECTORS: usize = 6;
const FAR_VECTORS: usize = 2;
const OBJECTS_IN_A_BLEND: usize = 3;

/// One query of a measurement.
pub(super) struct Trial {
    pub(super) query: Query<'static>,
    pub(super) source: QuerySource,
    /// The depths at which it is measured, in rising order.
    pub(super) depths: Vec<usize>,
    /// The rows and IDs of the objects that it must not find.
    pub(super) left_out: Vec<(usize, String)>,
}

/// The trials for an index of all of a package. They follow from its content alone.
pub(super) fn trials_of(package: &DataReader, index: &VectorIndex) -> Result<Vec<Trial>> {
    let objects = index.object_count();
    let depths = DEPTHS.into_iter().filter(|(k, ..)| k * FEWEST_OBJECTS_PER_RESULT <= objects);
    let depths_of_each = |count: fn(&(usize, usize, usize)) -> usize| {
        let depths = depths.clone();
        let of_one =
            move |number| Vec::from_iter(depths.clone().filter(|depth| number < count(depth)).map(|(k, ..)| k));
        (0..).map(of_one).take_while(|depths| !depths.is_empty())
    };

    let mut trials = Vec::new();
    let mut own_rows = Vec::from_iter(0..package.row_count(TableRole::query())?);
    own_rows.sort_unstable_by_key(|&row| scrambled(row as u64));
    for (row, depths) in own_rows.into_iter().zip(depths_of_each(|(_, own, _)| *own)) {
        let vectors = package.vectors_at(TableRole::query(), row)?;
        let query = Query::copy_of(id_at(package, TableRole::query(), row)?, vectors.as_matrix());
        trials.push(Trial { query, source: QuerySource::Package, depths, left_out: Vec::new() });
    }
    let sketcher = Sketcher::new(&index.head.coarse, package.codec(BASE)?);
    let mut maker = Maker { package, sketcher, objects, dimension: index.head.coarse.dimension(), draws: 0 };
    for depths in depths_of_each(|(.., made)| *made) {
        progress::check_cancelled()?;
        trials.extend([maker.outliers(depths.clone())?, maker.blend(depths)?]);
    }
    Ok(trials)
}

/// Makes queries from objects that are drawn with a fixed seed.
struct Maker<'a> {
    package: &'a DataReader,
    sketcher: Sketcher<'a>,
    objects: usize,
    dimension: usize,
    draws: u64,
}

impl Maker<'_> {
    fn draw_below(&mut self, count: usize) -> usize {
        self.draws += 1;
        (scrambled(self.draws) % count as u64) as usize
    }

    /// An object's row, its ID and its decoded values.
    fn draw_object(&mut self) -> Result<(usize, String, Vec<f64>)> {
        let row = self.draw_below(self.objects);
        let (id, values) =
            (id_at(self.package, BASE, row)?, self.package.vectors_at(BASE, row)?.as_matrix().to_float64());
        if values.is_empty() {
            return Err(Error::broken(RuleCode::VectorsEmpty, "it has no vector").in_object(&id));
        }
        Ok((row, id, values))
    }

    fn draw_vector<'v>(&mut self, values: &'v [f64]) -> &'v [f64] {
        &values[self.draw_below(values.len() / self.dimension) * self.dimension..][..self.dimension]
    }

    fn farthest_vector<'v>(&self, id: &str, values: &'v [f64]) -> Result<&'v [f64]> {
        let (stored, tokens) = (self.package.stored_vectors(BASE, id)?, self.package.tokens(BASE, id)?);
        let token_ids = tokens.as_ref().and_then(|tokens| tokens.token_ids.as_deref());
        let at = self.sketcher.farthest_vector(StoredObject { id, stored: stored.as_matrix(), token_ids })?;
        Ok(&values[at * self.dimension..][..self.dimension])
    }

    fn outliers(&mut self, depths: Vec<usize>) -> Result<Trial> {
        let mut query = Vec::new();
        for number in 0..VECTORS {
            let (_, id, values) = self.draw_object()?;
            query.extend(if number < FAR_VECTORS {
                self.farthest_vector(&id, &values)?
            } else {
                self.draw_vector(&values)
            });
        }
        Ok(Trial { query: self.query_of(&query)?, source: QuerySource::Outliers, depths, left_out: Vec::new() })
    }

    fn blend(&mut self, depths: Vec<usize>) -> Result<Trial> {
        let (mut query, mut left_out) = (vec![0.0; VECTORS * self.dimension], Vec::new());
        for _ in 0..OBJECTS_IN_A_BLEND {
            let (row, id, values) = self.draw_object()?;
            let recurring = self.draw_vector(&values);
            for sums in query.chunks_exact_mut(self.dimension) {
                let terms = self.draw_vector(&values).iter().zip(recurring);
                sums.iter_mut().zip(terms).for_each(|(sum, (own, recurring))| *sum += own + recurring);
            }
            left_out.push((row, id));
        }
        Ok(Trial { query: self.query_of(&query)?, source: QuerySource::Blends, depths, left_out })
    }

    fn query_of(&self, values: &[f64]) -> Result<Query<'static>> {
        Ok(Query::copy_of("made from objects".into(), Matrix::new(values, self.dimension)?))
    }
}

fn id_at(package: &DataReader, role: TableRole, row: usize) -> Result<String> {
    let (batch, position) = package.batch_at(role, row)?;
    Ok(object_ids(&batch).value(position).into())
}
