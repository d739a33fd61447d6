//! How runs are compared.

use std::collections::BTreeSet;

use mvr_data::{Allow, options};

use crate::run::Run;

options! {
    /// How runs are compared.
    #[derive(Debug, Clone)]
    pub struct CompareOptions {
        /// Any measure that scores one run, or exact-recall@K. By default: ndcg@10, recall@100, mrr@10 and map.
        #[option(flag = "measure", short = 'm', value_name = "MEASURE", separator = ',')]
        pub measures: Vec<String>,
        /// The lowest label that counts as relevant.
        #[option(value_name = "N")]
        pub min_relevance: i16 = crate::eval::DEFAULT_MIN_RELEVANCE,
        /// Leave out each result that has its query's own ID.
        pub exclude_self: bool,
        /// Give each mean its 95% confidence interval.
        pub intervals: bool,
        /// Give each query's values too.
        pub per_query: bool,
        /// The doubts in spite of which the table is made.
        pub allow: Allow,
    }
    rust_only {
        /// An exact run. It adds `exact-recall@10`, unless the measures name another depth.
        pub exact: Option<Run> = None,
        /// The name of the run that the others are tested against. By default it is the first.
        pub baseline: Option<String> = None,
        /// Judged queries that the collection itself lacks. One that no run has is left out of the means.
        pub absent_queries: BTreeSet<String> = BTreeSet::new(),
    }
}
