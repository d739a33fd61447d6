//! Finds a near centroid without measuring them all: centroids are clustered into groups, and a vector is compared
//! with those in its nearest few. That most often misses the centroid of a rare token, so a vector is also compared
//! with its token's.

use hashbrown::HashMap;

use super::Means;
use super::panels::Panels;
use crate::cpu;
use crate::numbers::dot;

/// The groups that a vector is looked for in: if its token has a centroid, and if not.
const FEW_PROBES: usize = 4;
const MANY_PROBES: usize = 12;
/// Up to this many centroids, measuring them all is as quick.
const MOST_UNGROUPED: usize = 512;
const GROUPING_ROUNDS: usize = 4;

/// The centroid that was found for a vector.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nearest {
    /// The centroid's number.
    pub centroid: u32,
    /// The squared distance between the centroid and the vector.
    pub distance: f32,
}

/// The result of a clustering.
#[derive(Debug, Clone, PartialEq)]
pub struct Centroids {
    /// The values, centroid after centroid.
    pub values: Vec<f32>,
    /// The number of values in one centroid.
    pub dimension: usize,
    /// For each of the first centroids, the token whose mean it started as.
    pub token_ids: Vec<i64>,
}

impl Centroids {
    /// The number of centroids.
    pub fn count(&self) -> usize {
        self.values.len() / self.dimension
    }

    #[inline(always)]
    fn get(&self, number: u32) -> &[f32] {
        &self.values[number as usize * self.dimension..][..self.dimension]
    }
}

/// Centroids, ready to be searched.
#[derive(Debug)]
pub struct CentroidIndex {
    centroids: Centroids,
    centroid_of_token: HashMap<i64, u32>,
    group_centres: Panels,
    /// Each group's centroids, with their numbers.
    groups: Vec<(Vec<u32>, Panels)>,
}

/// For each centre, the rows of the vectors that have it among their nearest `count(row)`.
fn rows_by_centre(centres: &Panels, vectors: &[f32], count: impl Fn(usize) -> usize) -> Vec<Vec<u32>> {
    let mut by_centre = vec![Vec::new(); centres.count];
    centres.measure(
        vectors,
        &Vec::from_iter(0..(vectors.len() / centres.dimension) as u32),
        #[inline(always)]
        |row, distances| distances.visit_nearest(count(row), |centre, _| by_centre[centre].push(row as u32)),
    );
    by_centre
}

/// Clusters centroids. Returns each group's centre and members.
fn group(centroids: &Centroids) -> Vec<(Vec<f32>, Vec<u32>)> {
    let (count, dimension) = (centroids.count(), centroids.dimension);
    // This balances the work on the groups with that on their members.
    let groups = if count > MOST_UNGROUPED { (count * MANY_PROBES).isqrt() } else { 1 };
    let seeds = (0..groups).flat_map(|group| centroids.get((group * count / groups) as u32));
    let mut centres = Vec::from_iter(seeds.copied());
    let members_of = |centres: &[f32]| {
        rows_by_centre(&Panels::new(centres.chunks_exact(dimension), dimension), &centroids.values, |_| 1)
    };
    for _ in 0..GROUPING_ROUNDS {
        let mut means = Means::new(groups, dimension);
        for (group, members) in members_of(&centres).into_iter().enumerate() {
            members.into_iter().for_each(|member| means.add(group, centroids.get(member)));
        }
        means.move_centroids(&mut centres);
    }
    let groups = centres.chunks_exact(dimension).map(<[f32]>::to_vec).zip(members_of(&centres));
    groups.filter(|(_, members)| !members.is_empty()).collect()
}

impl CentroidIndex {
    /// Indexes one or more centroids.
    pub fn new(centroids: Centroids) -> Self {
        let groups = group(&centroids);
        let group_centres = Panels::new(groups.iter().map(|(centre, _)| &centre[..]), centroids.dimension);
        let with_panels = |(_, members): (_, Vec<u32>)| {
            let panels = Panels::new(members.iter().map(|&member| centroids.get(member)), centroids.dimension);
            (members, panels)
        };
        let groups = groups.into_iter().map(with_panels).collect();
        let centroid_of_token = centroids.token_ids.iter().copied().zip(0..centroids.count() as u32).collect();
        Self { centroids, centroid_of_token, group_centres, groups }
    }

    /// The centroids, which are no longer to be searched.
    pub fn into_centroids(self) -> Centroids {
        self.centroids
    }

    /// Each vector's nearest centroid, or one that is nearly as near. `token_ids` has an entry for each vector.
    ///
    /// It is quickest with thousands of vectors at once, and each one's result does not depend on the others.
    pub fn nearest(&self, vectors: &[f32], token_ids: &[Option<i64>]) -> Vec<Nearest> {
        let mut found = self.of_own_tokens(vectors, token_ids);
        let probes = |row: usize| if found[row].distance.is_finite() { FEW_PROBES } else { MANY_PROBES };
        for ((members, panels), rows) in self.groups.iter().zip(rows_by_centre(&self.group_centres, vectors, probes)) {
            panels.measure(
                vectors,
                &rows,
                #[inline(always)]
                |row, distances| {
                    distances.visit_nearest(1, |member, distance| {
                        if distance < found[row].distance {
                            found[row] = Nearest { centroid: members[member], distance };
                        }
                    });
                },
            );
        }
        found
    }

    /// The centroid of each vector's token, or else one at an infinite distance.
    fn of_own_tokens(&self, vectors: &[f32], token_ids: &[Option<i64>]) -> Vec<Nearest> {
        let mut found = vec![Nearest { centroid: 0, distance: f32::INFINITY }; token_ids.len()];
        cpu::vectorized(
            #[inline(always)]
            || {
                let with_tokens = vectors.chunks_exact(self.centroids.dimension).zip(token_ids);
                for ((vector, token_id), found) in with_tokens.zip(&mut found) {
                    let Some(&centroid) = token_id.and_then(|id| self.centroid_of_token.get(&id)) else { continue };
                    let own = self.centroids.get(centroid);
                    let distance = (dot(vector, vector) - 2.0 * dot(vector, own) + dot(own, own)).max(0.0);
                    *found = Nearest { centroid, distance };
                }
            },
        );
        found
    }
}
