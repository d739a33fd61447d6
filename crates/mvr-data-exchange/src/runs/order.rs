//! Signs that a run is upside down.

use itertools::Itertools;
use mvr_data::{Doubt, Notice, spelling};
use mvr_data_files::Tally;
use mvr_data_files::roles::ColumnRole;
use mvr_data_search::RunBuilder;

/// Lines of text are written best first, so this many rises of the score and no fall show that it is a distance.
pub(super) const RISES_IN_LINES: usize = 2;
/// A dictionary, a table or a list may be in any order, so it takes more rises to rule out chance.
pub(super) const RISES_IN_LISTS: usize = 4;

/// A run's rows in the order of its file, with what the file says beside the scores.
#[derive(Default)]
pub(super) struct RowsAsRead {
    pub(super) results: RunBuilder,
    /// Each row's rank, or NaN if it has none. Empty if the run has no column of ranks.
    pub(super) ranks: Vec<f64>,
    /// The role that each column was given.
    pub(super) roles: Vec<ColumnRole>,
}

/// The pairs of rank and score of each query, by its number.
type RankedScores = Vec<Vec<(f64, f64)>>;

impl RowsAsRead {
    fn ranked_scores(&self) -> RankedScores {
        let mut by_query = RankedScores::new();
        for ((query, score), &rank) in self.results.rows().zip(&self.ranks).filter(|(_, rank)| !rank.is_nan()) {
            by_query.resize_with(by_query.len().max(query + 1), Vec::new);
            by_query[query].push((rank, score));
        }
        by_query
    }

    /// Each row that follows one of the same query: its number, the earlier score and its own.
    fn steps(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let pairs = self.results.rows().zip(self.results.rows().enumerate().skip(1));
        pairs.filter_map(|((earlier_query, earlier), (row, (query, score)))| {
            (query == earlier_query).then_some((row, earlier, score))
        })
    }

    /// Whether each query's rows are in the order in which ties are scored: by ID, descending.
    fn ties_keep_order(&self) -> bool {
        self.steps().all(|(row, ..)| self.results.object_id(row) < self.results.object_id(row - 1))
    }

    /// How often the score rises from one of a query's rows to the next. `None` if it ever falls.
    pub(super) fn rises_without_a_fall(&self) -> Option<usize> {
        self.steps()
            .try_fold(0, |rises, (_, earlier, score)| (score >= earlier).then(|| rises + usize::from(score > earlier)))
    }

    fn contradicted_queries(&self, by_query: RankedScores) -> Tally {
        let mut contradicted = Tally::default();
        for (query, mut rows) in by_query.into_iter().enumerate() {
            // Equal ranks say nothing, so they go in the order of their scores.
            rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(right.1.total_cmp(&left.1)));
            if rows.windows(2).any(|pair| pair[1].1 > pair[0].1) {
                contradicted.add(self.results.query_id(query));
            }
        }
        contradicted
    }
}

/// A doubt if the ranks and the scores do not give one order or, where there are no ranks, if the scores only get
/// better.
///
/// `rises_needed` is `None` if the user gave the columns' roles.
pub(super) fn doubt_reversed(run: &RowsAsRead, rises_needed: Option<usize>) -> Option<Notice> {
    let roles = &run.roles;
    let (read_as, other) = if roles.contains(&ColumnRole::Distance) {
        (ColumnRole::Distance, ColumnRole::Score)
    } else {
        (ColumnRole::Score, ColumnRole::Distance)
    };
    let read_reversed = columns_option(roles, &[(read_as, other)]);
    let if_reversed = format!("if the {read_as}s are really {other}s, give {read_reversed}");
    let by_scores = columns_option(roles, &[(ColumnRole::Rank, ColumnRole::Skipped)]);
    let by_ranks = columns_option(roles, &[(read_as, ColumnRole::Skipped)]);

    let are_roles_guessed = rises_needed.is_some();
    let by_query = run.ranked_scores();
    let has_ranks = by_query.iter().any(|rows| rows.iter().any(|(rank, _)| *rank != rows[0].0));
    let message = if are_roles_guessed && only_ranks_have_fractions(&by_query) {
        let cure = columns_option(roles, &[(ColumnRole::Rank, read_as), (read_as, ColumnRole::Rank)]);
        format!("the ranks have fractions and the {read_as}s have none; if the two columns are swapped, give {cure}")
    } else if are_roles_guessed && has_ranks && all_tie(&by_query) && !run.ties_keep_order() {
        format!(
            "all {read_as}s of a query are equal, so its results would go by ID; to go by the ranks, give {by_ranks}"
        )
    } else if has_ranks {
        let all_queries = by_query.len();
        let queries = run.contradicted_queries(by_query).describe("query")?;
        format!(
            "the ranks contradict the {read_as}s for {queries} of {all_queries}; {if_reversed}. To go by the {read_as}s as \
             they are, give {by_scores}; to go by the ranks, {by_ranks}"
        )
    } else if run.rises_without_a_fall()? >= rises_needed? {
        format!("each query's worst {read_as} comes first; {if_reversed}. If they are {read_as}s, give {by_scores}")
    } else {
        return None;
    };
    Some(Notice::new(Doubt::RankingReversed, message))
}

/// The option that reads the columns as `roles`, with each change from an old role to a new one.
fn columns_option(roles: &[ColumnRole], changes: &[(ColumnRole, ColumnRole)]) -> String {
    let changed = |role: &ColumnRole| changes.iter().find(|(old, _)| old == role).map_or(*role, |&(_, new)| new);
    spelling::option_with("run-columns", &roles.iter().map(changed).join(","))
}

fn only_ranks_have_fractions(by_query: &RankedScores) -> bool {
    let rows = || by_query.iter().flatten();
    rows().any(|(rank, _)| rank.fract() != 0.0) && rows().all(|(_, score)| score.fract() == 0.0)
}

fn all_tie(by_query: &RankedScores) -> bool {
    by_query.iter().all(|rows| rows.iter().all(|(_, score)| *score == rows[0].1))
}
