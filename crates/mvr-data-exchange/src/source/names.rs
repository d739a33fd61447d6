//! The names that columns usually have.

use mvr_data::internal::text::{listed, quoted};
use mvr_data::{Error, Result, TableRole};

/// Groups of names, the surest first, in the form that [`plain`] gives.
pub(crate) type Usual = &'static [&'static [&'static str]];

const BASE_IDS: Usual = &[
    &["_id"],
    &["corpusid", "objectid"],
    &["id", "ids", "docid", "docno", "documentid", "pid", "passageid", "imageid", "pageid"],
];
const QUERY_IDS: Usual =
    &[&["_id"], &["objectid", "queryid", "qid", "topicid", "questionid", "id", "ids", "num"], &["docid", "number"]];
const BASE_TEXTS: Usual = &[&["text", "contents", "content", "passage", "body", "abstract"], &["document", "html"]];
const QUERY_TEXTS: Usual = &[&["text", "query", "contents", "content", "querytext"], &["question"], &["title"]];

pub(crate) const TITLES: Usual = &[&["title"], &["headline"]];

pub(crate) fn ids(role: TableRole) -> Usual {
    if role == TableRole::query() { QUERY_IDS } else { BASE_IDS }
}

pub(crate) fn texts(role: TableRole) -> Usual {
    if role == TableRole::query() { QUERY_TEXTS } else { BASE_TEXTS }
}

/// `Doc ID`, `doc-id` and `doc_id` are one name. BEIR's `_id` stays apart from `id`.
pub(crate) fn plain(name: &str) -> String {
    let name = name.trim().to_lowercase();
    if name == "_id" { name } else { name.replace([' ', '-', '_'], "") }
}

pub(crate) fn is_usual(usual: Usual, name: &str) -> bool {
    let name = plain(name);
    usual.iter().any(|group| group.contains(&name.as_str()))
}

/// The one column with a usual name. `advice` says what to do if there are several.
pub(crate) fn find(usual: Usual, columns: &[&str], what: &str, advice: &str) -> Result<Option<usize>> {
    let plain: Vec<_> = columns.iter().map(|name| plain(name)).collect();
    for group in usual {
        let found: Vec<_> = (0..columns.len()).filter(|&at| group.contains(&plain[at].as_str())).collect();
        match found[..] {
            [] => {}
            [only] => return Ok(Some(only)),
            _ => {
                let (rivals, all) = (listed(found.iter().map(|&at| columns[at])), listed(columns));
                return Err(Error::invalid(format!(
                    "any of {rivals} could be {what}; {advice}. The columns are {all}"
                )));
            }
        }
    }
    Ok(None)
}

/// The column that the user named, by its name in any letter case.
pub(crate) fn named(name: &str, columns: &[&str]) -> Option<usize> {
    let loosely = || columns.iter().position(|column| column.trim().to_lowercase() == name.to_lowercase());
    columns.iter().position(|column| *column == name).or_else(loosely)
}

pub(crate) fn no_column(name: &str, columns: &[&str]) -> Error {
    Error::invalid(format!("there is no column {}; the columns are {}", quoted(name), listed(columns)))
}

pub(crate) fn refuse_repeats(columns: &[&str]) -> Result<()> {
    let mut sorted = columns.to_vec();
    sorted.sort_unstable();
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Error::invalid(format!("there are two columns or fields named {}", quoted(pair[0])))),
        None => Ok(()),
    }
}

/// Works something out from a row's names again only when they change, as they may in JSON Lines.
pub(crate) struct ByNames<T> {
    names: Vec<String>,
    found: Option<T>,
}

impl<T> ByNames<T> {
    pub(crate) fn new() -> Self {
        Self { names: Vec::new(), found: None }
    }

    pub(crate) fn get(
        &mut self,
        fields: &[super::record::Field<'_>],
        work_out: impl FnOnce(&[&str]) -> Result<T>,
    ) -> Result<&T> {
        let names = fields.iter().map(|(name, _)| &**name);
        let found = match self.found.take().filter(|_| names.clone().eq(self.names.iter().map(String::as_str))) {
            Some(found) => found,
            None => {
                let names: Vec<_> = names.collect();
                refuse_repeats(&names)?;
                self.names = names.iter().map(|&name| name.into()).collect();
                work_out(&names)?
            }
        };
        Ok(self.found.insert(found))
    }
}
