//! Measures, against exact search, which recall each effort gives.

use mvr_data::format::side_table::vector_index::{MeasuredRecall, QuerySource};
use mvr_data::numbers::is_unit;
use mvr_data::read::VectorIndex;
use mvr_data::threads::on_all_cores;
use mvr_data::{DataReader, Result, TableRole, progress};
use rayon::prelude::*;

use super::rounds::Rounds;
use super::trials::{Trial, trials_of};
use crate::maxsim::{Metric, Real};
use crate::search::pass::{Pass, Scratch};
use crate::search::scan::Scanner;
use crate::search::top_k::TopK;

/// The efforts that are measured: this many, in equal steps from 0.
const EFFORTS: usize = 129;
const EFFORT_STEP: f32 = 0.125;

fn effort_at(step: usize) -> f32 {
    EFFORT_STEP * step as f32
}

/// The most objects that a trial scores. What it has not found by then counts as missed at any effort, so vectors that
/// the index cannot tell apart are searched exactly.
fn most_scored(objects: usize, k: usize) -> usize {
    (objects / 2).min((objects / 64).max(1 << 14) + 32 * k)
}

/// Measures the recall of searches through an index that describes all of a package's `base`.
pub fn measure_recall(package: &DataReader, index: &VectorIndex) -> Result<Vec<MeasuredRecall>> {
    let trials = trials_of(package, index)?;
    let measure = |metric| {
        let scanner = Scanner::new(package.clone(), metric)?;
        trials.iter().try_for_each(|trial| trial.query.check(scanner.space.dimension))?;
        if scanner.space.is_float32() {
            measure_in::<f32>(&scanner, index, &trials)
        } else {
            measure_in::<f64>(&scanner, index, &trials)
        }
    };
    let of_dot = measure(Metric::Dot)?;
    let as_cosine =
        |row: &MeasuredRecall| MeasuredRecall { metric: <&str>::from(Metric::Cosine).into(), ..row.clone() };
    let of_cosine =
        if has_equal_lengths(index) { of_dot.iter().map(as_cosine).collect() } else { measure(Metric::Cosine)? };
    Ok([of_dot, of_cosine].concat())
}

/// Whether the objects' vectors seem to be of one length, so that both metrics rank alike.
fn has_equal_lengths(index: &VectorIndex) -> bool {
    let scales = index.segments.iter().flat_map(|segment| &segment.scales);
    let first = scales.clone().next().copied().unwrap_or(1.0);
    let of_centroids = index.head.lengths.iter().copied().filter(|&length| length > 0.0);
    scales.map(|scale| scale / first).chain(of_centroids).all(|length| is_unit(length.into()))
}

fn measure_in<T: Real>(scanner: &Scanner<'_>, index: &VectorIndex, trials: &[Trial]) -> Result<Vec<MeasuredRecall>> {
    let exact = exact_scores::<T>(scanner, trials)?;
    progress::begin("measuring recall", "queries", Some(trials.len() as u64));
    let follow = |scratch: &mut Scratch<T>, (trial, exact): (&Trial, &Vec<f64>)| {
        progress::advance(1)?;
        missed_by_depth(scanner, index, trial, exact, scratch)
    };
    let missed: Vec<_> =
        on_all_cores(|| trials.par_iter().zip(&exact).with_max_len(1).map_init(Scratch::default, follow).collect())?;

    let mut rows: Vec<MeasuredRecall> = Vec::new();
    for (trial, missed) in trials.iter().zip(missed) {
        for (&k, missed) in trial.depths.iter().zip(missed) {
            let at =
                rows.iter().position(|row| (row.source, row.k as usize) == (trial.source, k)).unwrap_or_else(|| {
                    rows.push(empty_row(scanner.space.metric, k, trial.source));
                    rows.len() - 1
                });
            rows[at].queries += 1;
            rows[at].missed.iter_mut().zip(missed).for_each(|(sum, missed)| *sum += missed);
        }
    }
    Ok(rows)
}

fn empty_row(metric: Metric, k: usize, source: QuerySource) -> MeasuredRecall {
    let (efforts, missed) = ((0..EFFORTS).map(effort_at).collect(), vec![0; EFFORTS]);
    MeasuredRecall { metric: <&str>::from(metric).into(), k: k as u32, source, queries: 0, efforts, missed }
}

/// For each trial, its best exact scores in falling order, at least as many as its greatest depth.
fn exact_scores<T: Real>(scanner: &Scanner<'_>, trials: &[Trial]) -> Result<Vec<Vec<f64>>> {
    let ids = Vec::from_iter(trials.iter().map(|trial| &*trial.query.id));
    let queries = Vec::from_iter(trials.iter().map(|trial| trial.query.matrix()));
    let top_k = |trial: &Trial| TopK::new(trial.depths.last().unwrap_or(&1) + trial.left_out.len(), None);
    let top_ks = Vec::from_iter(trials.iter().map(top_k));
    scanner.scan::<T>(&scanner.package.checked_shards(TableRole::base())?, &ids, &queries, &top_ks)?;
    let scores = |(trial, top_k): (&Trial, TopK)| {
        let is_kept = |id: &str| trial.left_out.iter().all(|(_, left_out)| left_out != id);
        top_k.into_ranked().filter(|(_, id)| is_kept(id)).map(|(score, _)| score).collect()
    };
    Ok(trials.iter().zip(top_ks).map(scores).collect())
}

/// For each of a trial's depths and each effort, how many of the exact results a search that ends there has missed.
fn missed_by_depth<T: Real>(
    scanner: &Scanner<'_>,
    index: &VectorIndex,
    trial: &Trial,
    exact: &[f64],
    scratch: &mut Scratch<T>,
) -> Result<Vec<Vec<u32>>> {
    let (ids, queries) = ([&*trial.query.id], [trial.query.matrix()]);
    let pass = Pass::<T>::new(&scanner.space, &[], &ids, &queries, &[]);
    let mut rounds = Rounds::new(scanner, index, None, &pass)?;
    trial.left_out.iter().for_each(|&(row, _)| rounds.queue.leave_out(row));
    let mut missed_by_depth = vec![Vec::new(); trial.depths.len()];
    while missed_by_depth.iter().any(|missed| missed.len() < EFFORTS) {
        rounds.score_next(1, scratch, |_, _| ())?;
        for (&k, missed) in trial.depths.iter().zip(&mut missed_by_depth) {
            // An object that ties with the k-th counts as found.
            let lacking = k.saturating_sub(rounds.evidence.count_from(exact[k - 1]));
            let effort = rounds.effort(k);
            let is_over = lacking == 0 || rounds.evidence.count() >= most_scored(index.object_count(), k);
            while missed.len() < EFFORTS && (is_over || effort >= effort_at(missed.len()).into()) {
                missed.push(lacking as u32);
            }
        }
    }
    Ok(missed_by_depth)
}
