//! How a run was scored. Most files do not say, so some of their scores are computed again with each metric.

use mvr_data::error::if_present;
use mvr_data::{DataReader, Matrix, Result, Tokens};
use mvr_data_exchange::recorded_metric;
use mvr_data_search::{Metric, Ranking, Run, RunValues, explain_vectors};

/// The number of a ranking's first results that are scored again.
const RESULTS_CHECKED: usize = 3;
/// The share of a score by which arithmetic in float32 may be off.
const ARITHMETIC_ERROR: f64 = 1e-5;
/// A score within this share of ours probably has the same metric, as that of a quantised copy does.
const SIMILAR: f64 = 0.1;
/// A score with fewer decimals is not taken for a rounded one, since nearly any value would round to it.
const FEWEST_DECIMALS: usize = 3;

/// Whether a run's scores are those of the package's vectors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ScoreCheck {
    Reproduced,
    NotReproduced,
    /// The run has only an order, or none of the checked results has vectors.
    Impossible,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct RunScoring {
    /// `None` if neither the file nor the scores show it.
    pub(crate) metric: Option<Metric>,
    pub(crate) check: ScoreCheck,
}

impl RunScoring {
    /// Checks one query's ranking. Where several metrics fit, as for unit vectors, `usual` is taken.
    pub(crate) fn of(
        run: &Run,
        ranking: Ranking<'_>,
        package: &DataReader,
        query: Matrix<'_>,
        usual: Option<Metric>,
    ) -> Result<Self> {
        let recorded = recorded_metric(run);
        let mut scoring = Self { metric: recorded, check: ScoreCheck::Impossible };
        if !matches!(run.values, RunValues::Scores | RunValues::Distances) {
            return Ok(scoring);
        }
        let mut metrics = recorded.map_or(vec![Metric::Dot, Metric::Cosine, Metric::L2], |metric| vec![metric]);
        metrics.sort_by_key(|&metric| Some(metric) != usual);
        for metric in metrics {
            let pairs = scored_again(ranking, package, query, metric)?;
            if pairs.is_empty() {
                break;
            }
            if pairs.iter().all(|pair| pair.differ_by_at_most(ARITHMETIC_ERROR)) {
                return Ok(Self { metric: Some(metric), check: ScoreCheck::Reproduced });
            }
            let is_similar = pairs.iter().all(|pair| pair.differ_by_at_most(SIMILAR));
            scoring =
                Self { metric: scoring.metric.or(is_similar.then_some(metric)), check: ScoreCheck::NotReproduced };
        }
        Ok(scoring)
    }
}

/// A result's score in the run, and from the package.
struct ScorePair {
    given: f64,
    computed: f64,
    /// The sum of the absolute similarities, with which errors grow.
    magnitude: f64,
}

impl ScorePair {
    /// The rounding of the file's digits is allowed on top of `share`.
    fn differ_by_at_most(&self, share: f64) -> bool {
        let decimals = self.given.to_string().split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let rounding = 0.5 * 0.1_f64.powi(decimals.max(FEWEST_DECIMALS) as i32);
        (self.given - self.computed).abs() <= share * self.magnitude + rounding
    }
}

fn scored_again(
    ranking: Ranking<'_>,
    package: &DataReader,
    query: Matrix<'_>,
    metric: Metric,
) -> Result<Vec<ScorePair>> {
    let mut pairs = Vec::new();
    for (given, id) in ranking.results().take(RESULTS_CHECKED) {
        if let Some(matches) = if_present(explain_vectors(package, query, &Tokens::default(), id, Some(metric)))? {
            let similarities = matches.iter().map(|found| found.similarity);
            pairs.push(ScorePair {
                given,
                computed: similarities.clone().sum(),
                magnitude: similarities.map(f64::abs).sum(),
            });
        }
    }
    Ok(pairs)
}
