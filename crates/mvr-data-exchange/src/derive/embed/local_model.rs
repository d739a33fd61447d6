//! A model in a local folder. Its path says who ran it and where, and not which weights it had, so the record has the
//! folder's name and a hash of the weights instead.

use std::path::Path;

use mvr_data::checksum::Hasher;
use mvr_data::error::InFile;
use mvr_data::storage::{map_file, walk_error};
use mvr_data::{Result, progress};
use serde_json::{Map, Value};

use super::EmbedOptions;

/// The setting that holds the hash.
pub(crate) const WEIGHTS: &str = "weights";
const WEIGHT_EXTENSIONS: [&str; 8] = ["safetensors", "bin", "pt", "pth", "ckpt", "onnx", "gguf", "dnn"];
/// The prefixes of the files that a trainer leaves beside the weights.
const TRAINING_STATE: [&str; 7] =
    [".", "checkpoint-", "optimizer", "scheduler", "scaler", "rng_state", "training_args"];
const HASHED_AT_ONCE: usize = 16 << 20;

/// The options as the manifest records them.
pub(super) fn without_path(given: &EmbedOptions) -> Result<EmbedOptions> {
    let mut options = given.clone();
    // Beside a user's own function, a plain word is only a name, even if some folder has it.
    let is_folder = |name: &&String| (given.loaded_model.is_some() || name.contains('/')) && Path::new(name).is_dir();
    if let Some(name) = given.model.as_ref().filter(is_folder) {
        options.model = Some(record_folder(name.as_ref(), options.settings.get_or_insert_default())?);
    }
    Ok(options)
}

/// Adds the hash of a model's weights to `settings`, and returns the name under which the model is recorded.
pub(crate) fn record_folder(path: &Path, settings: &mut Map<String, Value>) -> Result<String> {
    let folder = path.canonicalize().in_file(path)?;
    settings.insert(WEIGHTS.into(), hash_weights(&folder)?.into());
    Ok(folder.file_name().unwrap_or_default().to_string_lossy().into())
}

/// Chooses the options to compare with earlier work that has these `settings`. Work without a hash recorded the given
/// path.
pub(super) fn comparable_with<'a>(
    settings: &Value,
    recorded: &'a EmbedOptions,
    given: &'a EmbedOptions,
) -> &'a EmbedOptions {
    if settings.get(WEIGHTS).is_some() { recorded } else { given }
}

/// The SHA-256, in hex, of the files of weights one after another, in the order of their paths.
pub(crate) fn hash_weights(folder: &Path) -> Result<String> {
    let is_of_model = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !TRAINING_STATE.iter().any(|start| name.starts_with(start))
    };
    let mut hasher = Hasher::default();
    for entry in
        walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_of_model)
    {
        let entry = entry.map_err(walk_error).in_file(folder)?;
        let path = entry.path();
        if entry.file_type().is_file()
            && path.extension().is_some_and(|own| WEIGHT_EXTENSIONS.iter().any(|known| own == *known))
        {
            for piece in
                std::fs::File::open(path).and_then(|file| map_file(&file)).in_file(path)?.chunks(HASHED_AT_ONCE)
            {
                progress::check_cancelled()?;
                hasher.update(piece);
            }
        }
    }
    Ok(hex::encode(hasher.finish()))
}
