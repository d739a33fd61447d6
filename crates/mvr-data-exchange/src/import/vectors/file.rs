//! One file of vectors that no list cuts into objects.

use std::path::PathBuf;

use mvr_data::{Error, ErrorKind, Result, TableRole, spelling};
use mvr_data_files::Source;
use mvr_data_files::lists::counts_in;

use super::options::option;
use super::sink::TableSink;
use super::{arrays, bundles, tables};

/// Stems of file names that mean a piece of a larger matrix, and not an object.
const SHARD_STEMS: [&str; 7] = ["embeddings", "embs", "vectors", "vecs", "shard", "part", "batch"];
/// Words in the name of a list that goes with vectors, and the option that takes such a list.
const LIST_WORDS: [(&str, &str); 4] =
    [("doclens", "lengths"), ("lengths", "lengths"), ("offsets", "offsets"), ("ids", "ids")];

pub(super) struct VectorFile {
    /// For a file in a folder, its path there without the extension.
    pub(super) id: Option<String>,
    pub(super) path: PathBuf,
}

impl VectorFile {
    pub(super) fn read(&self, sink: &mut TableSink<'_, '_>) -> Result<()> {
        let id = self.id.as_deref();
        match Source::open(&self.path)? {
            Source::Array(array) => {
                sink.show_array(&array);
                if array.shape.len() == 2 && (id.is_some() || sink.has_id_for_each_file) {
                    arrays::read_one(&array, id, sink)
                } else {
                    arrays::read_padded(&array, sink)
                }
            }
            Source::ArrayWithLengths { vectors, lengths } => {
                sink.show_array(&vectors);
                sink.notes.show_choice(|| "lengths: from the file's own header".into());
                arrays::read_with_lengths(&[vectors], &counts_in(&lengths)?, sink)
            }
            Source::Bundle(mut bundle) => bundles::read(&mut bundle, &self.path, id, sink),
            table => tables::read(table, &self.path, sink),
        }
    }

    /// Replaces the error from a file that lies among the vectors, and is named as one of their lists.
    pub(super) fn explain(&self, error: Error, role: TableRole) -> Error {
        let words: Vec<_> = self.id.iter().flat_map(|id| id.split(|c: char| !c.is_alphabetic())).collect();
        match LIST_WORDS.iter().find(|(word, _)| words.contains(word)) {
            Some((_, list)) if error.kind() == ErrorKind::InvalidInput => Error::invalid(format!(
                "cannot be read as vectors, and is named like a list; name the files of vectors with {}, and this one \
                 with {}",
                spelling::option(role.name()),
                option(role, list)
            ))
            .in_file(&self.path),
            _ => error,
        }
    }

    pub(super) fn is_named_as_shard(&self) -> bool {
        let stem = self.id.as_deref().unwrap_or_default().trim_end_matches(|c: char| !c.is_alphabetic());
        SHARD_STEMS.contains(&stem)
    }
}
