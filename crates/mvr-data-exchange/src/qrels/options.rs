//! How files of judgments are read.

use std::collections::BTreeMap;

use mvr_data::options::Kind;
use mvr_data::{Error, Result, options};

options! {
    /// How files of judgments are read, where their own form does not say it.
    #[derive(Debug, Clone)]
    pub struct QrelsOptions {
        /// What each column of the judgments is, in order: query, object, label, pool, or - to skip it.
        #[option(name = "qrels_columns", value_name = "ROLES", kind = Kind::ColumnRoles)]
        pub columns: Option<String>,
        /// Numbers for labels that are words, such as Exact=2,Irrelevant=0.
        #[option(value_name = "WORD=N,…")]
        pub labels: BTreeMap<String, i16>,
    }
}

impl QrelsOptions {
    /// Refuses an option that is set, where no file of judgments is read.
    pub(crate) fn refuse_if_set(&self) -> Result<()> {
        let given = [("qrels-columns", self.columns.is_some()), ("labels", !self.labels.is_empty())];
        match given.into_iter().find(|(_, is_set)| *is_set) {
            Some((option, _)) => Err(Error::unused_option(option, "no file of judgments is read")),
            None => Ok(()),
        }
    }
}
