//! How a run is scored.

use std::borrow::Cow;
use std::collections::BTreeSet;

use mvr_data::{Allow, Result, options};

use super::measure::Measure;
use crate::run::Run;

options! {
    /// How a run is scored.
    #[derive(Debug, Clone)]
    pub struct EvalOptions {
        /// The measures, such as ndcg@10, ndcg-exp@10, recall@100, p@5, mrr@10, map, success@5, judged@10, bpref or
        /// rprec. The names of ir_measures and trec_eval work too, such as RR(rel=2)@10. By default: ndcg@10,
        /// recall@100, mrr@10 and map; or against an exact run, recall@10.
        #[option(flag = "measure", short = 'm', value_name = "MEASURE", separator = ',')]
        pub measures: Vec<Measure>,
        /// The lowest label that counts as relevant. nDCG's gains are always the labels.
        #[option(value_name = "N")]
        pub min_relevance: i16 = DEFAULT_MIN_RELEVANCE,
        /// Give 0 to each judged query that is missing from the run, as trec_eval -c does.
        pub complete: bool,
        /// Leave out each result that has its query's own ID.
        pub exclude_self: bool,
        /// The doubts in spite of which the run is scored.
        pub allow: Allow,
    }
    rust_only {
        /// Judged queries that the collection itself lacks, so that no run is expected to have them.
        pub absent_queries: BTreeSet<String> = BTreeSet::new(),
        pub(crate) is_in_comparison: bool = false,
    }
}

pub(crate) const DEFAULT_MIN_RELEVANCE: i16 = 1;
pub(crate) const DEFAULT_MEASURES: [&str; 4] = ["ndcg@10", "recall@100", "mrr@10", "map"];

impl EvalOptions {
    /// A run as it is scored.
    pub(super) fn scored_part<'a>(&self, run: &'a Run) -> Cow<'a, Run> {
        if self.exclude_self { Cow::Owned(run.without_self_matches()) } else { Cow::Borrowed(run) }
    }

    pub(super) fn measures_or(&self, defaults: &[&str]) -> Result<Vec<Measure>> {
        if self.measures.is_empty() {
            defaults.iter().map(|name| name.parse()).collect()
        } else {
            Ok(self.measures.clone())
        }
    }
}
