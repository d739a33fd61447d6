//! The judgments of every split.

use std::collections::{BTreeMap, BTreeSet};

use mvr_data::index::QrelsBuilder;
use mvr_data::inspect::inspect_table;
use mvr_data::read::choose_split;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, Labels, Qrels, Result, TableRole, progress};
use mvr_data_search::EvalOptions;

pub(crate) fn is_relevant(label: i16) -> bool {
    label >= EvalOptions::default().min_relevance
}

pub(crate) struct Judgments {
    /// Each split with its name, and with the judgments that are set aside. The one that is shown by default is first.
    splits: Vec<(String, Qrels)>,
    pub(crate) rows: JudgmentRows,
}

/// The counts that `inspect` gives.
#[derive(Default)]
pub(crate) struct JudgmentRows {
    /// The rows of `ground_truth`.
    pub(crate) by_label: BTreeMap<i16, u64>,
    pub(crate) by_split: BTreeMap<String, u64>,
    /// The judgments that are kept apart from those.
    pub(crate) set_aside: usize,
}

impl JudgmentRows {
    fn of(package: &DataReader) -> Result<Self> {
        let table = inspect_table(package, TableRole::ground_truth(), true)?;
        Ok(Self { by_label: table.labels, by_split: table.splits, set_aside: package.set_aside_count()? })
    }
}

impl Judgments {
    /// Reads the judgments of the first package that has any. `runs_without` counts the runs that lack a split's queries.
    pub(super) fn load(
        packages: &[DataReader],
        runs_without: impl Fn(&Qrels) -> usize,
        first_split: Option<&str>,
    ) -> Result<Self> {
        let mut by_split = BTreeMap::<String, QrelsBuilder>::new();
        let mut rows = JudgmentRows::default();
        for package in packages {
            progress::begin("reading", "judgments", None);
            package.visit_judgments(|judgment| {
                by_split.entry(judgment.split_type.into()).or_default().add(&judgment);
                progress::advance(1)
            })?;
            if !by_split.is_empty() {
                rows = JudgmentRows::of(package)?;
                break;
            }
        }
        if first_split.is_some() {
            choose_split(&BTreeSet::from_iter(by_split.keys().cloned()), first_split)?;
        }
        let mut splits: Vec<_> = by_split.into_iter().map(|(name, builder)| (name, builder.finish())).collect();
        splits.sort_by_cached_key(|(name, qrels)| (first_split != Some(name), runs_without(qrels), name != "test"));
        Ok(Self { splits, rows })
    }

    pub(crate) fn splits(&self) -> impl Iterator<Item = (&str, &Qrels)> {
        self.splits.iter().map(|(name, qrels)| (name.as_str(), qrels))
    }

    pub(crate) fn of_split(&self, wanted: &str) -> Result<&Qrels> {
        let found = self.splits().find(|(name, _)| *name == wanted);
        found.map(|(_, qrels)| qrels).ok_or_else(|| Error::invalid(format!("there is no split {}", quoted(wanted))))
    }

    /// The splits that judge a query, each with its labels.
    pub(crate) fn of_query(&self, query_id: &str) -> Vec<(&str, &Labels)> {
        self.splits().filter_map(|(name, qrels)| Some((name, qrels.get(query_id)?))).collect()
    }

    /// A query's labels in the wanted split, or else in the first that judges it.
    pub(crate) fn labels(&self, query_id: &str, wanted: Option<&str>) -> Option<(&str, &Labels)> {
        self.of_query(query_id).into_iter().find(|(name, _)| wanted.is_none_or(|wanted| *name == wanted))
    }

    /// The split, query and label of each judgment of an object.
    pub(crate) fn of_object(&self, object_id: &str) -> Vec<(&str, &str, i16)> {
        let mut found = Vec::new();
        for (split, qrels) in self.splits() {
            for (query, labels) in qrels.iter() {
                found.extend(labels.get(object_id).map(|&label| (split, query.as_str(), label)));
            }
        }
        found
    }
}
