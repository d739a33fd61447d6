//! The commands that describe a package, an object or a score.

use mvr_data::inspect::{ObjectView, view_object};
use mvr_data::{Manifest, Notice, PackageSource, Result, Summary, TableRole, request};
use mvr_data_remote::Location;
use mvr_data_search::{Match, Metric};

use crate::command::{Command, Host};

request! {
    /// Summarise a package: its model, counts and digest (checksum).
    ///
    /// It does not verify the package. `mvrdata checksum` does.
    pub struct Inspect {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// Also read every row, to count vectors per object, modalities, labels and splits.
        pub stats: bool,
        /// Print JSON.
        #[option(command_only)]
        pub json: bool,
    }
}

impl Command for Inspect {
    const NAME: &str = "inspect";
    const EXAMPLES: &[&str] = &["mvrdata inspect scifact --stats"];
    const PYTHON_POSITIONAL: &[&str] = &["stats"];
    type Report = (Summary, Manifest);

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        let reader = self.package.to_reader()?;
        Ok((mvr_data::inspect(&reader, self.stats)?, reader.manifest().clone()))
    }
}

request! {
    /// Print one object, or a query with its judged objects.
    pub struct Show {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// The ID of an object or a query. By default, the first one.
        #[option(positional)]
        pub id: Option<String>,
        /// Where to look for the ID: base (the objects) or query. By default in base, and then in query.
        pub role: Option<TableRole>,
    }
}

impl Command for Show {
    const NAME: &str = "show";
    const EXAMPLES: &[&str] = &["mvrdata show scifact 4983", "mvrdata show scifact 1 --role query"];
    type Report = (ObjectView, Vec<Notice>);

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        let reader = self.package.to_reader()?;
        Ok((view_object(&reader, self.role, self.id.as_deref())?, Vec::from_iter(reader.index_warning()?)))
    }
}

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
        let (package, unsealed) = self.package.to_reader()?.verified_for(TableRole::base(), [&*self.object_id])?;
        let matches = mvr_data_search::explain(&package, &self.query_id, &self.object_id, self.metric)?;
        Ok(Explanation { matches, warnings: unsealed.into_iter().chain(package.token_warning()?).collect() })
    }
}
