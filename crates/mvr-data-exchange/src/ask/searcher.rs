//! Answers questions from a Raw package and its Embedded one.

use mvr_data::error::if_present;
use mvr_data::validate::describe_wrong_pair;
use mvr_data::{
    Allow, DataReader, Doubt, Error, ErrorKind, Notice, PackageKind, PackageSource, Result, TableRole, options,
    progress,
};
use mvr_data_files::Tally;
use mvr_data_search::{Match, Metric, SearchOptions, explain_vectors, search_vectors};

use super::answers::{Answer, Answers, Hit};
use super::model::ModelChoice;
use super::questions::Questions;
use crate::derive::embed::{Encoded, Model, ModelRequest};

options! {
    /// What a question is to find.
    #[derive(Debug, Clone)]
    pub struct AskOptions {
        /// How many results to give for each question.
        #[option(short = 'k')]
        pub k: usize = 10,
        /// Search through the index of vectors, and find at least this mean share of the exact top k, such as 0.99.
        #[option(value_name = "R")]
        pub recall: Option<f64>,
        /// dot, cosine or l2. By default it is dot, if the manifest's scoring is chamfer or maxsim.
        pub metric: Option<Metric>,
        /// Leave out objects in `only` that the package lacks.
        pub skip_unknown: bool,
    }
    rust_only {
        /// The IDs of the only objects that can be found.
        pub only: Option<Vec<String>> = None,
    }
}

/// A collection's texts and vectors, which can be asked many questions.
///
/// ```no_run
/// use mvr_data::Matrix;
/// use mvr_data_exchange::{AskOptions, Searcher};
///
/// # fn my_model(_: &str) -> Vec<f32> { Vec::new() }
/// let (searcher, _warnings) = Searcher::new("raw", "colbert", Default::default())?;
/// let found = searcher.ask(&["Why are there tides?".into()], &AskOptions::default(), |texts, encoded| {
///     texts.iter().try_for_each(|text| encoded.push(Matrix::new(&my_model(text), 128)?))
/// })?;
/// println!("{:?}", found.answers[0].results[0].text);
/// # Ok::<(), mvr_data::Error>(())
/// ```
pub struct Searcher {
    raw: DataReader,
    embedded: DataReader,
    allow: Allow,
}

impl Searcher {
    /// Opens the packages, and checks that they belong together. It returns the doubts that were allowed too.
    pub fn new(raw: impl PackageSource, embedded: impl PackageSource, allow: Allow) -> Result<(Self, Vec<Notice>)> {
        let advice = "a question needs the Raw package first, for the texts, and then its Embedded one";
        // If one is left out, the question is taken for a path.
        let advise = |error: Error| if error.kind() == ErrorKind::NotFound { error.followed_by(advice) } else { error };
        let (raw, embedded) = (raw.to_reader()?, embedded.to_reader().map_err(advise)?);
        for (package, kind) in [(&raw, PackageKind::Raw), (&embedded, PackageKind::Embedded)] {
            package.require_kind(kind).map_err(|error| error.followed_by(advice))?;
        }
        let other_source = describe_wrong_pair(&embedded, &raw)?.map(|doubt| {
            Notice::new(Doubt::SourceDiffers, format!("{doubt}, so the texts may be wrong; name that package"))
        });
        let warnings = allow.settle(other_source)?;
        Ok((Self { raw, embedded, allow }, warnings))
    }

    /// The package that is searched.
    pub fn embedded(&self) -> &DataReader {
        &self.embedded
    }

    /// The doubts in spite of which it answers.
    pub fn allow(&self) -> Allow {
        self.allow
    }

    /// Loads the package's model through `load`, as [`ModelChoice::load`] does.
    pub fn load_model(
        &self,
        choice: &ModelChoice,
        load: impl FnOnce(&ModelRequest<'_>) -> Result<Model>,
    ) -> Result<(Model, Vec<Notice>)> {
        choice.load(&self.embedded, Some(&self.raw), self.allow, load)
    }

    /// Finds each text's best objects. `encode` pushes one matrix for each text that it is given.
    pub fn ask(
        &self,
        texts: &[String],
        options: &AskOptions,
        encode: impl FnMut(&[String], &mut Encoded) -> Result<()>,
    ) -> Result<Answers> {
        let questions = Questions::encode(&self.embedded, texts, encode)?;
        let mut search = SearchOptions::default();
        search.k = options.k;
        search.recall = options.recall;
        search.metric = options.metric;
        search.skip_unknown = options.skip_unknown;
        search.only = options.only.clone();
        search.allow = self.allow;
        let vectors = Vec::from_iter(questions.iter().map(|(vectors, _)| vectors));
        let found = search_vectors(&self.embedded, &vectors, &search)?;

        let (raw, unsealed) = self.raw.verified()?;
        let mut absent = Tally::default();
        let mut answers = Vec::new();
        progress::begin("reading", "results", Some(found.run.num_rows() as u64));
        for (position, query) in texts.iter().enumerate() {
            let mut results = Vec::new();
            for ((score, id), rank) in found.run.ranking_or_empty(&position.to_string()).results().zip(1..) {
                let text = if_present(raw.object(TableRole::base(), id))?.map(|object| object.text()).transpose()?;
                if text.is_none() {
                    absent.add(id);
                }
                results.push(Hit { rank, object_id: id.into(), score, text });
                progress::advance(1)?;
            }
            answers.push(Answer { query: query.clone(), results });
        }
        progress::end();
        let absent = absent.describe("result").map(|results| {
            let message = format!("lacks {results}, so it is not the package that was embedded; name that one");
            Notice::new(Doubt::SourceDiffers, message).in_file(raw.root_path())
        });
        let notices = questions.note.into_iter().chain(found.warnings).chain(unsealed).chain(absent);
        Ok(Answers { answers, recall: found.recall, warnings: self.allow.settle(notices)? })
    }

    /// The best match of each of a text's vectors in one object. It returns the notes too.
    pub fn explain(
        &self,
        text: &str,
        object_id: &str,
        metric: Option<Metric>,
        encode: impl FnMut(&[String], &mut Encoded) -> Result<()>,
    ) -> Result<(Vec<Match>, Vec<Notice>)> {
        let questions = Questions::encode(&self.embedded, &[text.into()], encode)?;
        let (vectors, tokens) = questions.iter().next().ok_or_else(|| Error::invalid("the question got no vectors"))?;
        let matches = explain_vectors(&self.embedded, vectors, tokens, object_id, metric)?;
        Ok((matches, questions.note.iter().cloned().chain(self.embedded.token_warning()?).collect()))
    }
}
