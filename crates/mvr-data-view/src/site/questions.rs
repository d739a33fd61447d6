//! The vectors of what is searched for: a stored query's, or those that the model gives a question.

use std::sync::{Arc, Mutex};

use mvr_data::error::if_present;
use mvr_data::threads::locked;
use mvr_data::{
    Allow, DataReader, Error, Matrix, Notice, ObjectVectors, Progress, Result, TableRole, Tokens, progress,
};
use mvr_data_exchange::{LoadModel, Model, ModelChoice, Questions};

use super::Collection;
use super::recent::Recent;

/// A query's or a question's vectors, with their tokens.
pub(crate) enum QueryVectors {
    Stored(ObjectVectors, Tokens),
    /// One question, and the warnings about it and about the model.
    Encoded(Questions, Vec<Notice>),
}

impl QueryVectors {
    /// `None` if the package lacks the query.
    pub(super) fn stored(embedded: &DataReader, id: &str) -> Result<Option<Self>> {
        let Some(vectors) = if_present(embedded.vectors(TableRole::query(), id))? else { return Ok(None) };
        Ok(Some(Self::Stored(vectors, embedded.tokens(TableRole::query(), id)?.unwrap_or_default())))
    }

    pub(crate) fn with_tokens(&self) -> Result<(Matrix<'_>, &Tokens)> {
        match self {
            Self::Stored(vectors, tokens) => Ok((vectors.as_matrix(), tokens)),
            Self::Encoded(question, _) => question.iter().next().ok_or_else(|| Error::invalid("there is no question")),
        }
    }

    pub(crate) fn warnings(&self) -> &[Notice] {
        match self {
            Self::Stored(..) => &[],
            Self::Encoded(_, warnings) => warnings,
        }
    }
}

/// Encodes questions with the package's model, which it loads for the first one.
pub(super) struct QuestionEncoder {
    choice: ModelChoice,
    allow: Allow,
    load: LoadModel,
    /// The model, and the doubts about it that were allowed.
    loaded: Mutex<Option<(Model, Vec<Notice>)>>,
    recent: Recent<String, QueryVectors>,
}

impl QuestionEncoder {
    pub(super) fn new(choice: ModelChoice, allow: Allow, load: LoadModel) -> Self {
        Self { choice, allow, load, loaded: Mutex::default(), recent: Recent::default() }
    }

    pub(super) fn encode(
        &self,
        collection: &Collection,
        embedded: &DataReader,
        text: &str,
    ) -> Result<Arc<QueryVectors>> {
        self.recent.get_or_make(text.into(), || {
            progress::begin("loading the model", "", None);
            let mut loaded = locked(&self.loaded);
            // A page that is left must not cancel this, or the next would wait for it all again.
            let load =
                || Progress::new().watch(|| self.choice.load(embedded, collection.raw(), self.allow, &*self.load));
            let (model, of_model) = match &mut *loaded {
                Some(loaded) => loaded,
                None => loaded.insert(load()?),
            };
            let question = Questions::encode(embedded, &[text.into()], &mut model.encode_questions)?;
            let warnings = of_model.iter().chain(&question.note).cloned().collect();
            Ok(QueryVectors::Encoded(question, warnings))
        })
    }
}
