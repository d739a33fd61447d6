//! The record of what saved work was made from, so that no package mixes two sources or models.

use std::path::Path;

use mvr_data::error::InFile;
use mvr_data::storage::writes;
use mvr_data::text::printable;
use mvr_data::{Error, ErrorKind, Result, VectorDtypes};
use serde_json::{Value, json};

use super::EmbedOptions;

const SETTINGS: &str = "settings.json";

/// The key of the model's own settings. Earlier releases wrote none.
const MODEL_SETTINGS: &str = "settings";

pub(super) struct Settings {
    values: Value,
    /// True for a loaded model. Its vectors do not depend on their batch, and a job that ran out of memory needs
    /// smaller ones.
    may_change_batch_size: bool,
}

/// How saved work compares with the job at hand.
pub(super) enum Comparison {
    Same,
    /// The recorded settings are the same, but an earlier release saved the work without the model's settings.
    Unrecorded,
    /// The settings differ. The string describes the first difference.
    Different(String),
}

/// The first way in which a model's `earlier` settings differ from `current`. Each is an object or null.
pub(super) fn settings_difference(earlier: &Value, current: &Value) -> Option<String> {
    let keys = [current, earlier].into_iter().filter_map(Value::as_object).flat_map(|settings| settings.keys());
    let key = keys.into_iter().find(|&key| earlier[key] != current[key])?;
    if earlier.is_null() {
        return Some("no record of its settings".into());
    }
    Some(format!("the {} {}, not {}", printable(key), earlier[key], current[key]))
}

impl Settings {
    pub(super) fn new(source_digest: &str, options: &EmbedOptions, task_rows: Option<usize>) -> Result<Self> {
        let dtype = options.stored_dtype().map(VectorDtypes::name).transpose()?;
        let values = json!({
            "source": source_digest,
            "model": options.model,
            "dtype": dtype,
            "batch size": options.batch_size,
            "compression": options.writer.compression,
            "shard size": options.writer.shard_bytes,
            "task size": task_rows,
            MODEL_SETTINGS: options.settings,
        });
        Ok(Self { values, may_change_batch_size: options.loaded_model.is_some() })
    }

    /// The model's own settings, as the saved work has them.
    pub(super) fn saved_for_model(&self, folder: &Path) -> Result<Value> {
        Ok(read_settings(&folder.join(SETTINGS), &self.values)?[MODEL_SETTINGS].clone())
    }

    /// Writes the settings into a folder that holds no saved part.
    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(SETTINGS);
        writes::remove_file(&path)?;
        writes::write_file(&path, format!("{:#}\n", self.values).as_bytes())?;
        writes::sync(&path)
    }

    /// Compares the settings with the saved work's. `unindexed_source` is the source's digest from before it was
    /// indexed, which stands for the same objects.
    pub(super) fn compare_with_saved(&self, folder: &Path, unindexed_source: Option<String>) -> Result<Comparison> {
        let mut earlier = read_settings(&folder.join(SETTINGS), &self.values)?;
        if unindexed_source.is_some_and(|digest| earlier["source"] == digest) {
            earlier["source"] = self.values["source"].clone();
        }
        if self.may_change_batch_size {
            earlier["batch size"] = self.values["batch size"].clone();
        }
        if let Some(key) = job_keys(&self.values).find(|&key| earlier[key] != self.values[key]) {
            return Ok(Comparison::Different(format!("the {key} {}, not {}", earlier[key], self.values[key])));
        }
        Ok(match settings_difference(&earlier[MODEL_SETTINGS], &self.values[MODEL_SETTINGS]) {
            None => Comparison::Same,
            Some(_) if earlier.get(MODEL_SETTINGS).is_none() => Comparison::Unrecorded,
            Some(difference) => Comparison::Different(difference),
        })
    }
}

/// The keys that every release has written.
fn job_keys(settings: &Value) -> impl Iterator<Item = &String> {
    settings.as_object().into_iter().flat_map(|keys| keys.keys()).filter(|&key| key != MODEL_SETTINGS)
}

/// The settings that the saved work was made with. Trouble with this one file is no reason to discard that work.
fn read_settings(path: &Path, current: &Value) -> Result<Value> {
    let advice =
        format!("the saved vectors are untouched. If this call is the one that saved them, write {current} there");
    let bytes = match std::fs::read(path).in_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(Error::new(ErrorKind::NotFound, format!("is absent, but {advice}")).in_file(path));
        }
        read => read?,
    };
    match serde_json::from_slice::<Value>(&bytes) {
        Ok(earlier) if job_keys(current).all(|key| earlier.get(key).is_some()) => Ok(earlier),
        _ => Err(Error::invalid(format!("is damaged, but {advice}")).in_file(path)),
    }
}
