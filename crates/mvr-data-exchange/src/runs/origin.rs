//! Which package a search's run is of. A table and a Parquet file carry that in their schema's metadata.

use std::collections::HashSet;

use mvr_data::{DataReader, Doubt, Notice, PackageKind, Provenance, Result};
use mvr_data_search::{ExpectedRecall, Found, Metric, Run, SearchOptions};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The digest of the searched package.
    digest: String,
    metric: String,
    k: usize,
    /// The digest of the package whose queries were taken instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queries_digest: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    exclude_self: bool,
    /// The number of objects to which the search was restricted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    only: Option<usize>,
    /// What an approximate search expected to find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    recall: Option<ExpectedRecall>,
    /// The run's rows. Libraries keep a table's metadata when its rows are filtered, and this shows that.
    results: usize,
    /// The provenance of the searched package.
    #[serde(default)]
    provenance: Provenance,
    /// The codes of the doubts that the search was allowed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    allowed: Vec<String>,
}

/// The metric of the search that made a run, if the run records it.
pub fn recorded_metric(run: &Run) -> Option<Metric> {
    Origin::of_run(run)?.metric.parse().ok()
}

impl Origin {
    /// `None` if the package has no digest.
    pub(crate) fn of_search(package: &DataReader, options: &SearchOptions, metric: Metric) -> Result<Option<Self>> {
        let Some(digest) = package.stored_digest()? else { return Ok(None) };
        let queries_digest = options.queries_from.as_ref().map(DataReader::stored_digest).transpose()?.flatten();
        Ok(Some(Self {
            digest,
            metric: <&str>::from(metric).into(),
            k: options.k,
            queries_digest,
            exclude_self: options.exclude_self,
            only: options.only.as_ref().map(|ids| HashSet::<_>::from_iter(ids).len()),
            recall: None,
            results: 0,
            provenance: Provenance::of(package.manifest()),
            allowed: options.allow.iter().map(|doubt| doubt.to_string()).collect(),
        }))
    }

    pub(crate) fn of_run(run: &Run) -> Option<Self> {
        serde_json::from_str(run.origin.as_ref()?).ok()
    }

    pub(super) fn is_of_all_rows(&self, run: &Run) -> bool {
        self.results == run.num_rows()
    }

    pub(crate) fn record_in(self, found: &mut Found) {
        let origin = Self { results: found.run.num_rows(), recall: found.recall, ..self };
        found.run.origin = Some(serde_json::json!(origin).to_string());
    }

    /// Whether `package` is the one that was searched, or the Raw one behind that.
    fn is_of(&self, package: &DataReader) -> Result<bool> {
        if package.manifest().package_kind() == PackageKind::Raw {
            // Vectors that name no source may be of any Raw package that has the run's objects.
            let may_be_of_any = !self.provenance.names_raw_sources();
            let is_same_sample = self.provenance.sample == Provenance::of(package.manifest()).sample;
            return Ok((may_be_of_any && is_same_sample) || self.is_of_same_collection(package)?);
        }
        let digest = Some(self.digest.clone());
        Ok(digest == package.stored_digest()? || digest == package.digest_before_index()?)
    }

    /// Whether `package` has the same objects and judgments, as a compressed copy has.
    fn is_of_same_collection(&self, package: &DataReader) -> Result<bool> {
        let theirs = Provenance::of(package.manifest());
        let searched = std::slice::from_ref(&self.digest);
        let sources = self.provenance.raw_sources();
        let has_common_source =
            !sources.is_empty() && (sources == theirs.raw_sources() || package.has_content_of(sources)?);
        let is_parent = package.stored_digest()?.is_some_and(|digest| self.provenance.derived_from == [digest]);
        Ok(self.provenance.sample == theirs.sample
            && (has_common_source || is_parent || package.has_content_of(searched)?))
    }

    /// A doubt if a run that stands for the true neighbours is not this package's.
    pub(crate) fn doubt_unless_of(run: &Run, package: &DataReader) -> Result<Option<Notice>> {
        let Some(origin) = Self::of_run(run) else { return Ok(None) };
        if !origin.is_of(package)? {
            return Ok(Some(origin.doubt_of_other(package)));
        }
        let other_queries = origin.queries_digest.as_ref().filter(|&digest| *digest != origin.digest);
        Ok(other_queries.map(|digest| {
            let message =
                format!("was made with the queries of another package, {digest}; search this one with its own");
            Notice::new(Doubt::RunUnrelated, message)
        }))
    }

    /// A doubt if a run is of another collection, or another sample of it.
    pub(crate) fn doubt_unless_related(run: &Run, package: &DataReader) -> Result<Option<Notice>> {
        let Some(origin) = Self::of_run(run) else { return Ok(None) };
        let is_related = origin.is_of(package)? || origin.is_of_same_collection(package)?;
        Ok((!is_related).then(|| origin.doubt_of_other(package)))
    }

    /// A doubt if two runs say that they come from different objects or models, so that they have other neighbours.
    pub(crate) fn doubt_unless_comparable(exact: &Run, run: &Run) -> Option<Notice> {
        let [exact, run] = [Self::of_run(exact)?, Self::of_run(run)?];
        let differ = if exact.provenance.sample != run.provenance.sample {
            "sample"
        } else if exact.only != run.only {
            "list of objects"
        } else {
            exact.provenance.model.zip(run.provenance.model).filter(|(exact, run)| exact != run).map(|_| "model")?
        };
        let message =
            format!("comes from a search of another {differ} than the exact run; make both from the same one");
        Some(Notice::new(Doubt::RunUnrelated, message))
    }

    fn doubt_of_other(&self, package: &DataReader) -> Notice {
        let theirs = Provenance::of(package.manifest());
        let differences = [
            ("sample", self.provenance.sample != theirs.sample),
            ("model", theirs.model.is_some() && self.provenance.model != theirs.model),
            ("compression", theirs.model.is_some() && self.provenance.transforms != theirs.transforms),
        ];
        let difference =
            differences.iter().find(|(_, differs)| *differs).map(|(what, _)| format!("another {what} and "));
        let other = package.root_path().display();
        let message = format!(
            "comes from a search of another package than {other}, with {}the digest {}; name that package, or search this one",
            difference.unwrap_or_default(),
            self.digest
        );
        Notice::new(Doubt::RunUnrelated, message)
    }
}
