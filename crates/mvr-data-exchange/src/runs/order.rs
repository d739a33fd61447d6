//! Signs that a run is upside down.

use itertools::Itertools;
use mvr_data::{Doubt, Notice};
use mvr_data_files::Tally;
use mvr_data_files::pairs::RoleChoice;
use mvr_data_files::roles::ColumnRole::{Distance, Rank, Score, Skipped};
use mvr_data_search::{Ranking, RunBuilder};

use super::ranks::Ranks;

/// Lines of text are written best first, so this many rises of the score and no fall show that it is a distance.
pub(super) const RISES_IN_LINES: usize = 2;
/// A dictionary, a table or a list may be in any order, so it takes more rises to rule out chance.
pub(super) const RISES_IN_LISTS: usize = 4;

/// A stray fall among this many rises, as rounding or an approximate index leaves, does not count.
const RISES_PER_STRAY_FALL: usize = 20;

/// How often a value rises and falls from one of a query's rows to its next.
#[derive(Clone, Copy, Default)]
pub(super) struct Trend {
    rises: usize,
    falls: usize,
}

impl Trend {
    pub(super) fn of(steps: impl Iterator<Item = (f64, f64)>) -> Self {
        steps.fold(Self::default(), |Self { rises, falls }, (earlier, later)| Self {
            rises: rises + usize::from(later > earlier),
            falls: falls + usize::from(later < earlier),
        })
    }

    pub(super) fn reversed(self) -> Self {
        Self { rises: self.falls, falls: self.rises }
    }

    /// Whether there are at least `fewest` rises, and hardly a fall.
    pub(super) fn only_rises(self, fewest: usize) -> bool {
        self.rises >= fewest.max(self.falls * RISES_PER_STRAY_FALL)
    }

    pub(super) fn is_mixed(self) -> bool {
        !self.only_rises(0) && !self.reversed().only_rises(0)
    }
}

/// Fewer rows than this may count from 1 by chance.
const FEWEST_RANKS: usize = 6;

/// A run's rows in the order of its file, with what the file says beside the scores.
#[derive(Default)]
pub(super) struct RowsAsRead {
    pub(super) results: RunBuilder,
    /// The ranks of each query's rows. It may be shorter than the queries, if the run has no column of ranks.
    pub(super) ranks: Vec<Ranks>,
}

fn steps(values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    values.iter().copied().tuple_windows()
}

impl RowsAsRead {
    fn rankings(&self) -> impl Iterator<Item = Ranking<'_>> + Clone {
        self.results.queries().map(|(_, ranking)| ranking)
    }

    /// For each query, the rank and the score of its rows that have a rank.
    fn ranked_scores(&self) -> impl Iterator<Item = impl Iterator<Item = (f64, f64)>> {
        let both = self.ranks.iter().zip(self.rankings());
        both.map(|(ranks, hits)| ranks.iter().zip(hits.scores.iter().copied()).filter(|(rank, _)| !rank.is_nan()))
    }

    /// Whether each query's rows are in the order in which ties are scored: by ID, descending.
    fn ties_keep_order(&self) -> bool {
        self.rankings().all(|hits| hits.ids().is_sorted_by(|earlier, later| later < earlier))
    }

    /// A doubt if values without a name count each query's results from 1, and do not fall as scores made of ranks would.
    pub(super) fn doubt_unnamed_ranks(&self, choice: &RoleChoice) -> Option<Notice> {
        let lists = self.rankings().map(|hits| hits.scores);
        let counts_from_one = |values: &[f64]| {
            values.iter().copied().sorted_by(f64::total_cmp).eq((1..=values.len()).map(|rank| rank as f64))
        };
        if choice.has(Rank) || !choice.has(Score) || !lists.clone().all(counts_from_one) || self.trend().rises == 0 {
            return None;
        }
        let lengths = || lists.clone().map(<[f64]>::len);
        let readings = [choice.changed(&[(Score, Rank)]).option(), choice.option()];
        let advice = format!("give {} if lower is better, or {} if higher is", readings[0], readings[1]);
        (lengths().sum::<usize>() >= FEWEST_RANKS && lengths().any(|length| length > 2)).then(|| {
            Notice::new(Doubt::RankingReversed, format!("each query's values count from 1, as ranks do; {advice}"))
        })
    }

    /// The trend of each query's scores.
    pub(super) fn trend(&self) -> Trend {
        Trend::of(self.rankings().flat_map(|hits| steps(hits.scores)))
    }

    /// The queries in which a later rank has a better score, and whether any has a worse one.
    fn contradicted_queries(&self) -> (Tally, bool) {
        let (mut contradicted, mut has_fall, mut rows) = (Tally::default(), false, Vec::new());
        for (of_query, (query, _)) in self.ranked_scores().zip(self.results.queries()) {
            rows.clear();
            rows.extend(of_query);
            // Equal ranks say nothing, so they go in the order of their scores.
            rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then_with(|| right.1.total_cmp(&left.1)));
            let trend = Trend::of(rows.iter().map(|(_, score)| *score).tuple_windows());
            if trend.rises > 0 {
                contradicted.add(query);
            }
            has_fall |= trend.falls > 0;
        }
        (contradicted, has_fall)
    }

    fn only_ranks_have_fractions(&self) -> bool {
        let rows = || self.ranked_scores().flatten();
        rows().all(|(_, score)| score.fract() == 0.0) && rows().any(|(rank, _)| rank.fract() != 0.0)
    }

    fn all_tie(&self) -> bool {
        self.ranked_scores().all(|rows| rows.map(|(_, score)| score).all_equal())
    }
}

/// A doubt if the ranks and the scores do not give one order or, where there are no ranks, if the scores only get
/// better.
///
/// `rises_needed` is `None` if the roles in `choice` are believed.
pub(super) fn doubt_reversed(run: &RowsAsRead, choice: &RoleChoice, rises_needed: Option<usize>) -> Option<Notice> {
    let (read_as, other) = if choice.has(Distance) { (Distance, Score) } else { (Score, Distance) };
    let if_reversed =
        || format!("if the {read_as}s are really {other}s, give {}", choice.changed(&[(read_as, other)]).option());
    let by_scores = || choice.changed(&[(Rank, Skipped)]).option();
    let by_ranks = || choice.changed(&[(read_as, Skipped)]).option();

    let are_roles_guessed = rises_needed.is_some();
    let has_ranks = run.ranked_scores().any(|rows| !rows.map(|(rank, _)| rank).all_equal());
    let message = if !choice.has(read_as) {
        // PostgreSQL's full-text search calls its score a rank.
        let ranks = || run.ranked_scores().flatten().map(|(rank, _)| rank);
        let has_first_place = ranks().all(|rank| rank.fract() == 0.0) && ranks().any(|rank| matches!(rank, 0.0 | 1.0));
        if has_first_place || !run.trend().only_rises(rises_needed?) {
            return None;
        }
        let as_scores = choice.changed(&[(Rank, Score)]).option();
        format!(
            "each query's ranks fall from row to row; if higher is better, give {as_scores}, and if lower is, {}",
            by_ranks()
        )
    } else if are_roles_guessed && run.only_ranks_have_fractions() {
        let cure = choice.changed(&[(Rank, read_as), (read_as, Rank)]).option();
        format!("the ranks have fractions and the {read_as}s have none; if the two columns are swapped, give {cure}")
    } else if are_roles_guessed && has_ranks && run.all_tie() && !run.ties_keep_order() {
        format!(
            "all {read_as}s of a query are equal, so its results would go by ID; to go by the ranks, give {}",
            by_ranks()
        )
    } else if has_ranks {
        let (contradicted, has_fall) = run.contradicted_queries();
        let evidence = format!(
            "the ranks contradict the {read_as}s for {} of {}",
            contradicted.describe("query")?,
            run.ranks.len()
        );
        let if_reversed = if has_fall { String::new() } else { format!("; {}", if_reversed()) };
        let (by_ranks, by_scores) = (by_ranks(), by_scores());
        format!(
            "{evidence}{if_reversed}. To go by the ranks, give {by_ranks}; to go by the {read_as}s as they are, {by_scores}"
        )
    } else if run.trend().only_rises(rises_needed?) {
        format!(
            "each query's worst {read_as} comes first; {}. If they are {read_as}s, give {}",
            if_reversed(),
            by_scores()
        )
    } else {
        return None;
    };
    Some(Notice::new(Doubt::RankingReversed, message))
}
