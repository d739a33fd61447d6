//! The names that columns usually have.

use itertools::Itertools;
use mvr_data::text::{listed, quoted};
use mvr_data::{Error, Result, TableRole};

/// The usual names of one column, as [`plain`] gives them. An earlier group is preferred to a later one.
pub type Aliases = &'static [&'static [&'static str]];

const BASE_IDS: Aliases = &[
    &["_id"],
    &["corpusid", "objectid"],
    // Where TREC and PyTerrier have `docno`, their `docid` is only a row's number.
    &["docno"],
    &["id", "ids", "docid", "documentid", "pid", "passageid", "imageid", "pageid"],
];
const QUERY_IDS: Aliases = &[
    &["_id"],
    &["objectid", "queryid", "qid", "topicid", "questionid", "id", "ids", "num"],
    &["docno"],
    &["docid", "number"],
];
const BASE_TEXTS: Aliases =
    &[&["text", "contents", "content", "passage", "body", "abstract"], &["document", "html"], &["segment"]];
const QUERY_TEXTS: Aliases = &[&["text", "query", "contents", "content", "querytext"], &["question"], &["title"]];

/// The usual names of a column of titles.
pub const TITLES: Aliases = &[&["title"], &["headline"]];

/// The usual names of the table itself, as a workbook's sheet or under a key of JSON.
pub fn tables(role: TableRole) -> Aliases {
    if role == TableRole::query() {
        &[&["query", "queries", "questions", "topics"]]
    } else {
        &[&["base", "corpus", "documents", "docs", "passages", "collection"]]
    }
}

/// The usual names of a column of IDs.
pub fn ids(role: TableRole) -> Aliases {
    if role == TableRole::query() { QUERY_IDS } else { BASE_IDS }
}

/// The usual names of a column of texts.
pub fn texts(role: TableRole) -> Aliases {
    if role == TableRole::query() { QUERY_TEXTS } else { BASE_TEXTS }
}

/// Normalises a column's name, so that `Doc ID`, `doc-id` and `doc_id` are equal. BEIR's `_id` stays apart from `id`.
pub fn plain(name: &str) -> String {
    let name = name.trim().to_lowercase();
    if name == "_id" { name } else { name.replace([' ', '-', '_'], "") }
}

/// Whether `name` is one of the `usual` names.
pub fn is_usual(usual: Aliases, name: &str) -> bool {
    let name = plain(name);
    usual.iter().any(|group| group.contains(&name.as_str()))
}

/// Whether a column is one in which pandas stores an index without a name. Its users do not see it.
pub fn is_hidden_index(name: &str) -> bool {
    name.starts_with("__index_level_")
}

/// Whether a text has a digit, as most IDs do and few names of columns.
pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether a name such as `chunk_id`, `pmid` or `docKey` says that its column identifies something.
pub fn is_like_id(name: &str) -> bool {
    let last_word = name.trim().trim_end_matches('_').rsplit([' ', '-', '_']).next().unwrap_or_default().to_lowercase();
    let is_other_word =
        ["paid", "valid", "invalid", "grid", "hybrid", "acid", "liquid", "solid"].contains(&last_word.as_str());
    (last_word.ends_with("id") && !is_other_word)
        || name.ends_with("Key")
        || ["key", "no", "identifier"].contains(&last_word.as_str())
}

/// Whether a column is one that pandas writes for an index without a name: in Parquet, or in a CSV file that it has
/// read and saved again.
pub fn is_pandas_index(name: &str) -> bool {
    is_hidden_index(name) || plain(name).starts_with("unnamed:")
}

/// Whether any of `names` is one of the `usual` ones.
pub fn has_usual_name(usual: Aliases, names: &[impl AsRef<str>]) -> bool {
    names.iter().any(|name| is_usual(usual, name.as_ref()))
}

/// Finds the one column with a usual name. If there are several, the error calls it `what` and gives `advice`.
pub fn find(usual: Aliases, columns: &[&str], what: &str, advice: &str) -> Result<Option<usize>> {
    find_among(usual, columns, |_| true, what, advice)
}

/// Finds the one column with a usual name, as [`find`] does, among the positions that `is_free` accepts.
pub fn find_among(
    usual: Aliases,
    columns: &[&str],
    is_free: impl Fn(usize) -> bool,
    what: &str,
    advice: &str,
) -> Result<Option<usize>> {
    let plain: Vec<_> = columns.iter().map(|name| plain(name)).collect();
    for group in usual {
        let found: Vec<_> =
            (0..columns.len()).filter(|&at| is_free(at) && group.contains(&plain[at].as_str())).collect();
        match found[..] {
            [] => {}
            [only] => return Ok(Some(only)),
            _ => {
                let rivals = listed(found.iter().map(|&at| columns[at]));
                let all = listed(columns);
                return Err(Error::invalid(format!(
                    "any of {rivals} could be {what}; {advice}. The columns are {all}"
                )));
            }
        }
    }
    Ok(None)
}

/// Finds the column that the user named. An exact match is preferred to one in another letter case.
pub fn named(name: &str, columns: &[&str]) -> Option<usize> {
    let loosely = || columns.iter().position(|column| column.trim().to_lowercase() == name.to_lowercase());
    columns.iter().position(|column| *column == name).or_else(loosely)
}

/// The error for a column that the user named, and that is not among `columns`.
pub fn no_column(name: &str, columns: &[&str]) -> Error {
    Error::invalid(format!("there is no column {}; the columns are {}", quoted(name), listed(columns)))
}

pub(crate) fn refuse_repeats(columns: &[&str]) -> Result<()> {
    match columns.iter().duplicates().min() {
        Some(name) => Err(Error::invalid(format!("there are two columns or fields named {}", quoted(name)))),
        None => Ok(()),
    }
}

/// Which columns became what, for a preview: `ID: "docid"; text: "contents"`.
pub fn describe_choices(columns: &[&str], choices: &[(&[usize], &str)]) -> String {
    let mut clauses = Vec::new();
    for (positions, meaning) in choices.iter().filter(|(positions, _)| !positions.is_empty()) {
        clauses.push(format!("{meaning}: {}", listed(positions.iter().map(|&at| columns[at]))));
    }
    let is_unused = |at: &usize| !choices.iter().any(|(positions, _)| positions.contains(at));
    let unused: Vec<_> = (0..columns.len()).filter(is_unused).map(|at| columns[at]).collect();
    if !unused.is_empty() {
        clauses.push(format!("not used: {}", listed(unused)));
    }
    clauses.join("; ")
}

/// Caches which columns mean what, until the columns change, as they may from one JSON record to the next.
pub struct MappingCache<T> {
    names: Vec<String>,
    mapping: Option<T>,
}

impl<T> Default for MappingCache<T> {
    fn default() -> Self {
        Self { names: Vec::new(), mapping: None }
    }
}

impl<T> MappingCache<T> {
    /// The mapping for a row. `make_mapping` is called if the row's columns differ from the last row's.
    #[inline]
    pub fn get(
        &mut self,
        fields: &[super::record::Field<'_>],
        make_mapping: impl FnOnce(&[&str]) -> Result<T>,
    ) -> Result<&T> {
        let names = fields.iter().map(|(name, _)| &**name);
        let mapping = match self.mapping.take().filter(|_| names.clone().eq(self.names.iter().map(String::as_str))) {
            Some(mapping) => mapping,
            None => {
                let names: Vec<_> = names.collect();
                refuse_repeats(&names)?;
                self.names = names.iter().map(|&name| name.into()).collect();
                make_mapping(&names)?
            }
        };
        Ok(self.mapping.insert(mapping))
    }
}
