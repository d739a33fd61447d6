//! From the recall that a user asks for to the effort that keeps it.

use std::fmt;

use mvr_data::error::InFile;
use mvr_data::format::side_table::vector_index::{MeasuredRecall, QuerySource, VECTOR_INDEX};
use mvr_data::text::counted;
use mvr_data::{DataReader, Error, Note, Notice, Result, spelling};
use serde::{Deserialize, Serialize};

use super::effort::LEAST_DEPTH;
use crate::maxsim::Metric;

/// The measured queries may miss only one in this many of the results that a user is willing to miss. The rest is room
/// for chance, and for queries that are unlike them. Deep searches are measured on few queries, so they need more.
const SAFETY_FACTOR: f64 = 2.0;
const DEEP_SAFETY_FACTOR: f64 = 3.0;
/// A measurement without any miss only shows that fewer than this many are to be expected (the rule of three). So no
/// target is met that is finer than the measurement.
const UNSEEN_MISSES: f64 = 3.0;
/// The targets that a message may suggest, in falling order.
const USUAL_TARGETS: [f64; 7] = [0.999, 0.99, 0.98, 0.95, 0.9, 0.8, 0.5];

/// What an approximate search expects to find of the exact top k.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExpectedRecall {
    /// The mean share that was asked for, and is expected at least.
    pub target: f64,
    /// The least mean share that the same effort has found for any kind of query, when the index was built.
    pub measured: f64,
    /// How many of those queries were the package's own.
    pub own_queries: u32,
    /// How many were made from its objects.
    pub made_queries: u32,
}

impl fmt::Display for ExpectedRecall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, measured, own_queries, made_queries } = *self;
        let made = counted(made_queries as usize, "query");
        write!(
            formatter,
            "expected recall: at least {target}; the index measured {measured} on {made} made from the objects"
        )?;
        if own_queries > 0 { write!(formatter, " and {own_queries} of the package's own") } else { Ok(()) }
    }
}

/// How an approximate search keeps its recall.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Promise {
    pub(crate) effort: f64,
    pub(crate) recall: ExpectedRecall,
}

impl Promise {
    /// The promise for a target. If none can be made, the search must be exact, and `notices` gets the cause.
    pub(crate) fn new(
        package: &DataReader,
        metric: Metric,
        k: usize,
        target: f64,
        notices: &mut Vec<Notice>,
    ) -> Result<Option<Self>> {
        let option = spelling::option("recall");
        if !(target > 0.0 && target <= 1.0) {
            return Err(Error::invalid(format!("{option} is a share above 0 and up to 1, such as 0.99, not {target}")));
        }
        let stale = package.stale_warning(&VECTOR_INDEX)?;
        let Some(index) = package.vector_index()? else {
            let place = if package.files().reads_are_costly() { " in a local copy" } else { "" };
            let absent = || {
                format!(
                    "has no index of vectors, which {option} needs; {} adds one{place}",
                    spelling::command("index --vectors")
                )
            };
            return Err(Error::invalid(stale.map_or_else(absent, |notice| notice.message)))
                .in_file(package.root_path());
        };
        notices.extend(stale);
        let promise = Self::of_measurements(&index.measured, metric, k, target);
        let note = |cause| Notice::new(Note::SlowPath, format!("the search is exact, since {cause}"));
        Ok(promise.map_err(|cause| notices.push(note(cause))).ok())
    }

    /// Fails with the reason why the measurements cannot vouch for the target.
    fn of_measurements(measured: &[MeasuredRecall], metric: Metric, k: usize, target: f64) -> Result<Self, String> {
        if metric == Metric::L2 {
            return Err("the index of vectors serves only dot and cosine".into());
        }
        let of_metric = measured.iter().filter(|row| row.metric == <&str>::from(metric));
        let depths = of_metric.clone().map(|row| row.k as usize);
        let Some(deeper) = depths.clone().filter(|&depth| depth >= k.max(LEAST_DEPTH)).min() else {
            // Even a smaller k needs the measurement at `LEAST_DEPTH`, so an index without it serves no search.
            return Err(match depths.max().filter(|&deepest| deepest >= LEAST_DEPTH) {
                Some(deepest) => format!("this package's index serves a k up to {deepest}"),
                None => "the package has too few objects to gain from its index".into(),
            });
        };
        let shallower = depths.filter(|&depth| depth <= k).max().unwrap_or(deeper);
        let rows = of_metric.filter(|row| [shallower, deeper].contains(&(row.k as usize)));

        let mut effort = f32::MIN;
        for row in rows.clone() {
            effort = effort.max(least_effort(row, target).ok_or_else(|| {
                let is_met = |lower: &f64| rows.clone().all(|row| least_effort(row, *lower).is_some());
                match USUAL_TARGETS.into_iter().find(is_met) {
                    Some(lower) => {
                        format!("for a k of {k}, the index can vouch for a recall of {lower}, but not {target}")
                    }
                    None => "the index cannot tell the package's objects apart".into(),
                }
            })?);
        }
        let queries_from =
            |source| rows.clone().filter(|row| row.source == source).map(|row| row.queries).min().unwrap_or(0);
        let recall = ExpectedRecall {
            target,
            measured: (rows.clone().map(|row| recall_at(row, effort)).fold(1.0, f64::min) * 1e4).floor() / 1e4,
            own_queries: queries_from(QuerySource::Package),
            made_queries: queries_from(QuerySource::Outliers) + queries_from(QuerySource::Blends),
        };
        Ok(Self { effort: effort.into(), recall })
    }
}

/// A note if a package's new index cannot serve the usual search.
pub fn note_on_weak_index(package: &DataReader) -> Result<Option<Notice>> {
    let (k, target) = (10, 0.99);
    // A package whose scoring is unknown can still be searched with a chosen metric, most often dot.
    let metric = Metric::chosen_or_of(None, package).unwrap_or(Metric::Dot);
    let weakness =
        package.vector_index()?.and_then(|index| Promise::of_measurements(&index.measured, metric, k, target).err());
    let search = format!("a search by {} for the top {k} at a recall of {target}", <&str>::from(metric));
    let message = |cause| format!("{search} will be exact, since {cause}");
    Ok(weakness.map(|cause| Notice::new(Note::SlowPath, message(cause))))
}

fn least_effort(row: &MeasuredRecall, target: f64) -> Option<f32> {
    let unseen = match (row.source, row.k) {
        // The package's own queries may be few, and only add to the evidence.
        (QuerySource::Package, _) => 0.0,
        // The measurement at the least depth always counts too, and has ten times the results.
        (_, 1) => 1.0,
        _ => UNSEEN_MISSES,
    };
    let safety_factor = if row.k as usize > LEAST_DEPTH { DEEP_SAFETY_FACTOR } else { SAFETY_FACTOR };
    let most_missed = ((1.0 - target) * row.results() as f64 - unseen) / safety_factor;
    row.efforts
        .iter()
        .zip(&row.missed)
        .find(|&(_, &missed)| f64::from(missed) <= most_missed)
        .map(|(&effort, _)| effort)
}

/// The recall at the greatest measured effort up to this one.
fn recall_at(row: &MeasuredRecall, effort: f32) -> f64 {
    let reached = row.efforts.iter().zip(&row.missed).rfind(|&(&measured, _)| measured <= effort);
    reached.map_or(0.0, |(_, &missed)| 1.0 - f64::from(missed) / row.results() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(k: u32, source: QuerySource, queries: u32, missed: [u32; 4]) -> MeasuredRecall {
        MeasuredRecall {
            metric: "dot".into(),
            k,
            source,
            queries,
            efforts: vec![0.0, 1.0, 2.0, 3.0],
            missed: missed.into(),
        }
    }

    #[test]
    fn the_hardest_kind_of_query_and_the_depths_on_both_sides_decide() {
        let measured = [
            row(10, QuerySource::Outliers, 100, [90, 20, 1, 0]),
            row(10, QuerySource::Package, 10, [9, 9, 0, 0]),
            row(100, QuerySource::Outliers, 100, [900, 200, 90, 2]),
        ];
        let promise = |k, target| Promise::of_measurements(&measured, Metric::Dot, k, target);
        let efforts = [(10, 0.5), (10, 0.9), (10, 0.99), (100, 0.9), (50, 0.9), (50, 0.99)];
        assert_eq!(efforts.map(|(k, target)| promise(k, target).unwrap().effort), [0.0, 2.0, 2.0, 1.0, 2.0, 3.0]);
        assert_eq!(
            promise(10, 0.99).unwrap().recall,
            ExpectedRecall { target: 0.99, measured: 0.999, own_queries: 10, made_queries: 100 }
        );

        assert!(promise(10, 0.999).unwrap_err().contains("of 0.99, but not 0.999"));
        assert!(promise(10, 1.0).unwrap_err().contains("but not 1"));
        assert!(promise(101, 0.5).unwrap_err().contains("up to 100"));
        assert!(Promise::of_measurements(&measured, Metric::L2, 10, 0.5).unwrap_err().contains("dot and cosine"));
    }

    #[test]
    fn a_package_that_was_measured_only_for_the_best_result_has_too_few_objects() {
        let measured = [row(1, QuerySource::Outliers, 100, [9, 2, 0, 0])];
        assert!(Promise::of_measurements(&measured, Metric::Dot, 1, 0.9).unwrap_err().contains("too few objects"));
    }
}
