//! The loaded site.

use std::sync::Arc;

use mvr_data::error::InFile;
use mvr_data::{DataReader, Error, Notice, Result};
use mvr_data_exchange::LoadModel;
use mvr_data_search::Metric;

use super::collection::Collection;
use super::find::Finder;
use super::judgments::Judgments;
use super::questions::{QueryVectors, QuestionEncoder};
use super::runs::Runs;
use super::searches::Searches;
use crate::ViewOptions;
use crate::links::Subject;

pub(crate) struct Site {
    pub(crate) collection: Collection,
    pub(crate) judgments: Judgments,
    pub(crate) runs: Runs,
    pub(crate) warnings: Vec<Notice>,
    pub(crate) searches: Searches,
    pub(crate) finder: Finder,
    questions: QuestionEncoder,
    /// The metric that the command line has named.
    metric: Option<Metric>,
}

impl Site {
    pub(crate) fn load(packages: &[DataReader], options: &ViewOptions, load_model: LoadModel) -> Result<Self> {
        let mut notices = Vec::new();
        let collection = Collection::new(packages, &mut notices)?;
        if collection.embedded().is_none() {
            let cause = "no Embedded package is given";
            options.model.refuse_as_unused(cause)?;
            options.metric.map_or(Ok(()), |_| Err(Error::unused_option("metric", cause)))?;
        }
        let runs = Runs::read(options, &collection, &mut notices)?;
        let warnings = options.allow.settle(notices)?;
        let runs_without = |qrels: &_| runs.all.iter().filter(|run| !run.has_any_of(qrels)).count();
        let judgments = Judgments::load(&collection.packages, runs_without, options.split.as_deref())?;
        runs.check_measures(&judgments)?;
        Ok(Self {
            collection,
            judgments,
            runs,
            warnings,
            searches: Searches::new(options.allow),
            finder: Finder::default(),
            questions: QuestionEncoder::new(options.model.clone(), options.allow, load_model),
            metric: options.metric,
        })
    }

    /// The metric that a link names, or else the command line, or else the package. Fails as `search` does if none does.
    pub(crate) fn metric(&self, embedded: &DataReader, named: Option<&str>) -> Result<Metric> {
        let of_package = || Metric::of_scoring(embedded.manifest().scoring().unwrap_or_default());
        let named = named.map(str::parse).transpose()?.or(self.metric);
        named.map_or_else(|| of_package().in_file(embedded.root_path()), Ok)
    }

    /// `None` for a query that the package lacks.
    pub(crate) fn vectors_of(&self, embedded: &DataReader, subject: &Subject) -> Result<Option<Arc<QueryVectors>>> {
        match subject {
            Subject::Query(id) => Ok(QueryVectors::stored(embedded, id)?.map(Arc::new)),
            Subject::Question(text) => self.questions.encode(&self.collection, embedded, text).map(Some),
        }
    }
}
