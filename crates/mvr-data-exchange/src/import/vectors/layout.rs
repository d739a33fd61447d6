//! The names of a folder of npy files: those of an export, and those under which labs publish token vectors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mvr_data::format::names::MANIFEST;
use mvr_data::format::side_table::codebook::exported_codebook_file;
use mvr_data::text::{listed, quoted};
use mvr_data::{Doubt, Error, Note, Notice, Result, TableRole};
use mvr_data_files::Tally;
use mvr_data_files::paths::{
    extension, is_hidden, is_housekeeping, is_named_as_table, split_in_name, uncompressed_name,
};

use crate::qrels::QrelsFile;

/// Each option that a file can stand for, with the stems of that file's name.
const STEMS: [(&str, &[&str]); 10] = [
    ("base", &["base", "documents"]),
    ("base-lengths", &["base_lengths", "doclens", "doc_lens"]),
    ("base-ids", &["base_ids", "doc_ids"]),
    ("base-token-ids", &["base_token_ids", "token_ids"]),
    ("base-tokens", &["base_tokens"]),
    ("query", &["query", "queries"]),
    ("query-lengths", &["query_lengths", "query_lens"]),
    ("query-ids", &["query_ids", "queries_ids"]),
    ("query-token-ids", &["query_token_ids"]),
    ("query-tokens", &["query_tokens"]),
];
/// Parts of a name that show a list which goes with the vectors.
const LIST_WORDS: [&str; 6] = ["ids", "lens", "length", "mask", "offset", "quer"];
/// Words in the name of a list of exact neighbours, which is a run and holds no judgments.
const NEIGHBOUR_WORDS: [&str; 4] = ["gt", "groundtruth", "top", "run"];

/// A folder's files by what they are. All paths are relative to the folder.
#[derive(Debug, Default)]
pub(in crate::import) struct NpyLayout {
    /// The files of vectors and their lists, by the option that each stands for.
    pub(in crate::import) files: BTreeMap<&'static str, PathBuf>,
    pub(in crate::import) qrels: Vec<QrelsFile>,
    /// The manifest that an export of codes has.
    pub(in crate::import) manifest: Option<PathBuf>,
    /// The codebooks that lie beside that manifest.
    codebooks: Vec<PathBuf>,
    others: Vec<PathBuf>,
}

/// The option that a file at the top of the folder stands for.
fn option_of(path: &Path) -> Option<&'static str> {
    let name = uncompressed_name(path);
    let (stem, ending) = name.rsplit_once('.').filter(|_| path.iter().count() == 1)?;
    let (option, _) = STEMS.into_iter().find(|(_, stems)| stems.contains(&stem))?;
    let endings: &[&str] = match option.split_once('-') {
        Some((_, "lengths" | "ids")) => &["npy", "txt", "json"],
        Some((_, "tokens")) => &["parquet"],
        _ => &["npy"],
    };
    endings.contains(&ending).then_some(option)
}

fn may_be_judgments(path: &Path) -> bool {
    is_named_as_table(path) || ["txt", "json", "trec", "qrels", ""].contains(&extension(path).as_str())
}

fn is_qrels(path: &Path) -> bool {
    let top = path.iter().next().unwrap_or_default().to_string_lossy().to_lowercase();
    top.contains("qrel") && may_be_judgments(path)
}

/// The split of a file of judgments. An export names one of any name, as `qrels.SPLIT.txt`.
fn split_of(path: &Path, is_alone: bool) -> Option<String> {
    let name = path.to_str()?;
    let (own, ending) = name.strip_prefix("qrels.").or(name.strip_prefix("qrels/"))?.rsplit_once('.')?;
    let tells_files_apart = !is_alone && split_in_name(own).is_none();
    ((ending == "txt" && name.starts_with("qrels.")) || tells_files_apart).then(|| own.into())
}

impl NpyLayout {
    /// Whether these paths include the layout's file of objects.
    pub(in crate::import) fn is_among(paths: &[&Path]) -> bool {
        paths.iter().any(|path| option_of(path) == Some("base"))
    }

    /// Sorts a folder's files. It fails if one is missing that the others need.
    pub(in crate::import) fn of(paths: &[&Path]) -> Result<Self> {
        let mut layout = Self::default();
        let is_export = paths.contains(&Path::new("base.npy"));
        let has_one_qrels = paths.iter().filter(|path| is_qrels(path)).count() == 1;
        for &path in paths {
            if let Some(option) = option_of(path) {
                if let Some(rival) = layout.files.insert(option, path.into()) {
                    let both = listed([&rival, path].map(Path::to_string_lossy));
                    return Err(Error::invalid(format!("has {both}, which are two files for one purpose; remove one")));
                }
            } else if is_housekeeping(path) || path.iter().any(|name| is_hidden(&name.to_string_lossy())) {
                continue;
            } else if is_qrels(path) {
                layout.qrels.push(QrelsFile { split: split_of(path, has_one_qrels), path: path.into() });
            } else if is_export && path == Path::new(MANIFEST) {
                layout.manifest = Some(path.into());
            } else if is_export
                && TableRole::OBJECTS.iter().any(|&role| path == Path::new(&exported_codebook_file(role)))
            {
                layout.codebooks.push(path.into());
            } else {
                layout.others.push(path.into());
            }
        }
        layout.require_vectors()?;
        Ok(layout)
    }

    fn require_vectors(&self) -> Result<()> {
        if !self.files.contains_key("base") {
            return Err(Error::invalid("has neither documents.npy nor base.npy"));
        }
        let query_list = self.files.iter().find(|(option, _)| option.starts_with(TableRole::query().name()));
        match query_list.filter(|_| !self.files.contains_key("query")) {
            Some((_, list)) => Err(Error::invalid(format!(
                "has {}, but neither queries.npy nor query.npy",
                quoted(&list.to_string_lossy())
            ))),
            None => Ok(()),
        }
    }

    /// Every file that is read.
    pub(in crate::import) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.values().chain(self.qrels.iter().map(|file| &file.path)).chain(&self.manifest).chain(&self.codebooks)
    }

    /// A doubt about the other files that seem to belong to the vectors, and a note about the rest.
    ///
    /// `is_given` holds for a file that an option names, and `has_judgments` if an option gives any.
    pub(in crate::import) fn report_others(
        &self,
        is_given: impl Fn(&Path) -> bool,
        has_judgments: bool,
    ) -> Vec<Notice> {
        let seems_needed = |path: &Path| {
            let name = path.to_string_lossy().to_lowercase();
            let is_run = name.split(|c: char| !c.is_alphabetic()).any(|word| NEIGHBOUR_WORDS.contains(&word));
            let is_list = extension(path) == "npy" && LIST_WORDS.iter().any(|word| name.contains(word));
            let lacks_judgments = self.qrels.is_empty() && !has_judgments && self.files.contains_key("query");
            !is_run && !name.contains('/') && (is_list || (lacks_judgments && extension(path) == "tsv"))
        };
        let (needed, rest): (Vec<_>, Vec<_>) =
            self.others.iter().filter(|path| !is_given(path)).partition(|path| seems_needed(path));
        let describe =
            |paths: Vec<&PathBuf>| Tally::from_iter(paths.iter().map(|path| path.to_string_lossy())).describe("file");
        let advice = "name each with its own option, or move it elsewhere";
        let doubt = describe(needed).map(|files| {
            Notice::new(
                Doubt::FilesStray,
                format!("{files} would be skipped, and may hold a list or judgments; {advice}"),
            )
        });
        let note =
            describe(rest).map(|files| Notice::new(Note::FilesSkipped, format!("skipped {files} outside the layout")));
        doubt.into_iter().chain(note).collect()
    }
}
