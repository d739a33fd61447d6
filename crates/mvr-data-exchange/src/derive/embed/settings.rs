//! The record of what saved work was made from, so that no package mixes two sources or models.

use std::path::Path;

use mvr_data::internal::errors::InFile;
use mvr_data::internal::storage::writes;
use mvr_data::{Error, ErrorKind, Result, VectorDtypes};
use serde_json::{Value, json};

use super::EmbedOptions;

const SETTINGS: &str = "settings.json";

pub(super) struct Settings(Value);

impl Settings {
    pub(super) fn new(source_digest: &str, options: &EmbedOptions, task_rows: Option<usize>) -> Result<Self> {
        let dtype = match &options.dtype {
            Some(dtype) => Some(VectorDtypes::name(dtype)?),
            None => None,
        };
        Ok(Self(json!({
            "source": source_digest,
            "model": options.model,
            "dtype": dtype,
            "batch size": options.batch_size,
            "compression": options.writer.compression,
            "shard size": options.writer.shard_bytes,
            "task size": task_rows,
        })))
    }

    /// Records them in a folder that holds no saved part.
    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(SETTINGS);
        writes::remove_file(&path)?;
        writes::write_file(&path, format!("{:#}\n", self.0).as_bytes())?;
        writes::sync(&path)
    }

    /// The first way in which the saved work's settings differ from these.
    ///
    /// `unindexed_source` is the digest that the source had before it was indexed. It stands for the same objects.
    pub(super) fn difference_from_saved(
        &self,
        folder: &Path,
        unindexed_source: Option<String>,
    ) -> Result<Option<String>> {
        let mut earlier = read_settings(&folder.join(SETTINGS), &self.0)?;
        if unindexed_source.is_some_and(|digest| earlier["source"] == digest) {
            earlier["source"] = self.0["source"].clone();
        }
        let different = self.0.as_object().into_iter().flatten().find(|(key, value)| earlier[key] != **value);
        Ok(different.map(|(key, value)| format!("the {key} {}, not {value}", earlier[key])))
    }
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
        Ok(earlier) if current.as_object().into_iter().flatten().all(|(key, _)| earlier.get(key).is_some()) => {
            Ok(earlier)
        }
        _ => Err(Error::invalid(format!("is damaged, but {advice}")).in_file(path)),
    }
}
