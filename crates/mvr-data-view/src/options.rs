//! What the viewer is asked to show.

use std::path::PathBuf;

use mvr_data::options::Kind;
use mvr_data::{Allow, options};
use mvr_data_exchange::{ModelChoice, ReadOptions};
use mvr_data_search::Metric;

options! {
    /// What is shown beside the packages, and where.
    #[derive(Debug, Clone)]
    pub struct ViewOptions {
        /// The run files to show side by side. Without any, each query that you open is searched.
        #[option(flag = "run", value_name = "RUN")]
        pub runs: Vec<PathBuf>,
        /// What each column of your own runs is, in order: query, object, rank, score, distance, or - to skip it.
        #[option(value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub run_columns: Option<String>,
        /// How the run files are read, where their bytes do not say it.
        pub read: ReadOptions,
        /// The measures by which runs are compared, as for `compare`. By default: ndcg@10, recall@100, mrr@10 and map.
        #[option(flag = "measure", short = 'm', value_name = "MEASURE", separator = ',')]
        pub measures: Vec<String>,
        /// An exact run. It adds exact-recall@10, which is the share of its top 10 that each run finds.
        #[option(value_name = "RUN")]
        pub exact: Option<PathBuf>,
        /// The metric that searches start with: dot, cosine or l2. By default it is dot, if the manifest's scoring is
        /// chamfer or maxsim.
        pub metric: Option<Metric>,
        /// The split of the judgments that is shown first.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// The port on 127.0.0.1. With 0, a free one is taken.
        #[option(value_name = "N")]
        pub port: u16 = 0,
        /// Which model encodes the questions that you type, and where.
        #[option(heading = "Model")]
        pub model: ModelChoice,
        /// The doubts in spite of which the packages and runs are shown.
        pub allow: Allow,
    }
}
