//! The `explain` command.

use mvr_data::{Notice, PackageSource, Result, request};
use mvr_data_remote::Location;
use mvr_data_search::{Match, Metric};

use crate::command::{Command, Host};

request! {
    /// Show each query token's best match in an object.
    ///
    /// The similarities sum to the object's score. Vectors are counted from 0, and have a token only if that is stored.
    pub struct Explain {
        /// The Embedded package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// The query's ID.
        #[option(positional)]
        pub query_id: String,
        /// The object's ID.
        #[option(positional)]
        pub object_id: String,
        /// dot, cosine or l2. By default it is dot, if the manifest's scoring is chamfer or maxsim.
        pub metric: Option<Metric>,
    }
}

/// Why an object has its score.
pub struct Explanation {
    /// Each query vector's best match.
    pub matches: Vec<Match>,
    /// The notes.
    pub warnings: Vec<Notice>,
}

impl Command for Explain {
    const NAME: &str = "explain";
    const EXAMPLES: &[&str] = &["mvrdata explain scifact-colbert 3 14717500"];
    type Report = Explanation;

    fn run(self, _: &Host<'_>) -> Result<Explanation> {
        let (package, unsealed) = self.package.to_reader()?.verified()?;
        let matches = mvr_data_search::explain(&package, &self.query_id, &self.object_id, self.metric)?;
        Ok(Explanation { matches, warnings: unsealed.into_iter().chain(package.token_warning()?).collect() })
    }
}
