//! Finds the model that a package records, and checks that it gives the package's vectors.

use std::path::Path;

use mvr_data::error::if_present;
use mvr_data::format::rows::object_ids;
use mvr_data::options::Kind;
use mvr_data::text::quoted;
use mvr_data::{
    Allow, DataReader, Doubt, Error, Notice, ObjectVectors, Provenance, RawObject, Result, TableRole, options,
    progress, spelling,
};
use serde_json::Value;

use crate::derive::embed::{
    EmbedOptions, Model, ModelOptions, ModelRequest, REVISION, WEIGHTS, encode_alone, hash_weights, real_vectors,
    resembles,
};

/// The text that is encoded again is the shortest among this many, so that no limit on its length matters.
const ROWS_CONSIDERED: usize = 100;

options! {
    /// Which model encodes questions, and where.
    #[derive(Debug, Clone)]
    pub struct ModelChoice {
        /// The model's name on the Hugging Face Hub, or its folder. By default, the one that the package records.
        #[option(value_name = "NAME", kind = Kind::Path)]
        pub model: Option<String>,
        /// Where the model runs, such as cpu, cuda:1 or mps. By default, on a GPU if there is one.
        #[option(value_name = "D", kind = Kind::Device)]
        pub device: Option<String>,
        /// Let the checkpoint run Python code of its own.
        pub trust_remote_code: bool,
    }
}

impl ModelChoice {
    /// Refuses any option that is set, for a job that loads no model.
    pub fn refuse_as_unused(&self, cause: &str) -> Result<()> {
        let given = [
            ("model", self.model.is_some()),
            ("device", self.device.is_some()),
            ("trust-remote-code", self.trust_remote_code),
        ];
        Error::refuse_unused(given, cause)
    }

    /// Loads the model with the settings that `embedded` records. It returns the doubts that were allowed too.
    ///
    /// One of the texts of `raw` is encoded again, and must get the vectors that `embedded` has for it.
    pub fn load(
        &self,
        embedded: &DataReader,
        raw: Option<&DataReader>,
        allow: Allow,
        load: impl FnOnce(&ModelRequest<'_>) -> Result<Model>,
    ) -> Result<(Model, Vec<Notice>)> {
        let record = Record(Provenance::of(embedded.manifest()));
        let name = self.model.as_deref().map_or_else(|| record.loadable_name(), Ok);
        let name = name.map_err(|error| error.in_file(embedded.root_path()))?;
        let doubt = |message: String| Notice::new(Doubt::ModelsDiffer, message).in_file(embedded.root_path());
        let is_recorded = record.is_of(name)?;
        // Before the model loads, which takes long.
        let mut warnings = allow.settle(record.reason_against(name, is_recorded).map(doubt))?;

        let options = ModelOptions {
            revision: record.text(REVISION).filter(|_| is_recorded && !Path::new(name).is_dir()).map(String::from),
            device: self.device.clone(),
            document_length: record.length("document_length"),
            query_length: record.length("query_length"),
            trust_remote_code: self.trust_remote_code,
            ..ModelOptions::default()
        };
        progress::begin("loading the model", "", None);
        let mut model =
            load(&ModelRequest { name, batch_size: EmbedOptions::default().batch_size, options: &options })?;
        let verdict = raw.map(|raw| gives_stored_vectors(&mut model, raw, embedded, &record)).transpose()?.flatten();
        progress::end();

        let name = quoted(name);
        let evidence = match (verdict, &record.0.model) {
            (Some(false), _) => Some(format!("has other vectors than {name} gives for the same text")),
            (None, Some(recorded)) if !is_recorded => {
                Some(format!("records the model {}, and has no text with which to check {name}", quoted(recorded)))
            }
            _ => record
                .other_prompts(&model)
                .map(|prompts| format!("was made with the prompts {prompts}, which {name} lacks")),
        };
        let message = evidence.map(|evidence| format!("{evidence}, so scores may mean nothing; {}", cure()));
        warnings.extend(allow.settle(message.map(doubt))?);
        Ok((model, warnings))
    }
}

fn cure() -> String {
    let model =
        format!("give the name or folder of the model that made its vectors with {}", spelling::option("model"));
    spelling::either(model.clone(), format!("{model}, or give Searcher a function as encode="))
}

/// What a manifest says of its model.
struct Record(Provenance);

impl Record {
    fn setting(&self, key: &str) -> Option<&Value> {
        self.0.settings.as_ref()?.get(key)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.setting(key)?.as_str()
    }

    fn length(&self, key: &str) -> Option<u32> {
        self.setting(key)?.as_u64()?.try_into().ok()
    }

    /// The recorded name, if it leads to the model. A folder's name or a function's must not be sought on the Hub.
    fn loadable_name(&self) -> Result<&str> {
        let fault = match self.0.model.as_deref() {
            None => "names no model".into(),
            Some(name) if Path::new(name).is_dir() => return Ok(name),
            Some(name) if self.text(WEIGHTS).is_some() => {
                format!("was embedded by a model in a folder called {}", quoted(name))
            }
            Some(name) if name.split('/').count() == 2 && !name.starts_with(['.', '/', '~']) => return Ok(name),
            Some(name) => format!("names the model {}, which is neither on the Hub nor a folder here", quoted(name)),
        };
        Err(Error::invalid(format!("{fault}; {}", cure())))
    }

    /// Whether this name or folder is the recorded model's.
    fn is_of(&self, name: &str) -> Result<bool> {
        match self.text(WEIGHTS) {
            Some(weights) => Ok(Path::new(name).is_dir() && hash_weights(name.as_ref())? == weights),
            None => Ok(self.0.model.as_deref() == Some(name)),
        }
    }

    /// What shows, without loading a model, that its questions would not fit the package.
    fn reason_against(&self, name: &str, is_recorded: bool) -> Option<String> {
        let changes_queries =
            |step: &&Value| step["roles"].as_array().is_some_and(|roles| roles.contains(&"query".into()));
        if let Some(step) = self.0.transforms.iter().find(changes_queries) {
            return Some(format!(
                "its queries have gone through the function {}, and a question would not; in Python, give Searcher a \
                 function as encode= that does both steps",
                step["function"]
            ));
        }
        let has_other_weights = !is_recorded && self.text(WEIGHTS).is_some() && Path::new(name).is_dir();
        has_other_weights.then(|| format!("was embedded with other weights than {} has; {}", quoted(name), cure()))
    }

    /// The recorded prompts, if the loaded model has others.
    fn other_prompts(&self, model: &Model) -> Option<&Value> {
        let loaded = model.settings.as_ref()?.get("prompts")?;
        self.setting("prompts").filter(|&recorded| recorded != loaded)
    }

    /// Whether a table holds the model's vectors, changed by no more than rounding.
    fn keeps_vectors_of(&self, role: TableRole) -> bool {
        let is_pooled = self.setting("pool_factor").and_then(Value::as_f64).is_some_and(|factor| factor != 1.0);
        role == TableRole::query() || (self.0.transforms.is_empty() && !is_pooled)
    }
}

/// Encodes a query again, or else an object. `None` if the packages have neither a text and its unchanged vectors.
fn gives_stored_vectors(
    model: &mut Model,
    raw: &DataReader,
    embedded: &DataReader,
    record: &Record,
) -> Result<Option<bool>> {
    let (raw, embedded) = (raw.verified()?.0, embedded.verified()?.0);
    for role in [TableRole::query(), TableRole::base()] {
        if !record.keeps_vectors_of(role) || !embedded.codec(role)?.is_plain() {
            continue;
        }
        let Some((object, stored)) = shortest_text(&raw, &embedded, role)? else { continue };
        let encoded = encode_alone(&object, role, &mut model.encode.0)?;
        let (fresh, stored) = (encoded.matrix(), stored.as_matrix());
        // Tools differ in the punctuation that they drop from objects, which changes no question.
        let has_same_count = role != TableRole::query() || real_vectors(fresh) == real_vectors(stored);
        return Ok(Some(has_same_count && resembles(fresh, stored)));
    }
    Ok(None)
}

/// Among a table's first rows, the text that has the fewest vectors.
fn shortest_text(
    raw: &DataReader,
    embedded: &DataReader,
    role: TableRole,
) -> Result<Option<(RawObject, ObjectVectors)>> {
    let Some(batch) = embedded.get_batched_scanner(role)?.next().transpose()? else { return Ok(None) };
    let mut texts = Vec::new();
    for id in object_ids(&batch).iter().flatten().take(ROWS_CONSIDERED) {
        let object = if_present(raw.object(role, id))?;
        if let Some(object) = object.filter(|object| object.components.iter().any(|part| part.modality == "text")) {
            texts.push((object, embedded.vectors(role, id)?));
        }
    }
    Ok(texts.into_iter().min_by_key(|(_, vectors)| vectors.rows()))
}
