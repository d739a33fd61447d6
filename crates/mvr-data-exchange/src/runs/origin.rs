//! Which package an exact run is of. A table and a Parquet file carry that in their schema's metadata.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use mvr_data::{DataReader, PackageKind, Provenance, Result, Table};
use mvr_data_search::{Metric, SearchOptions};
use serde::{Deserialize, Serialize};

const METADATA_KEY: &str = "mvr-data";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The searched package's.
    digest: String,
    metric: String,
    k: usize,
    /// That of the package whose queries were taken instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    queries_digest: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    exclude_self: bool,
    /// The run's rows. Libraries keep a table's metadata when its rows are filtered, and this shows that.
    results: usize,
    /// The searched package's.
    #[serde(default)]
    provenance: Provenance,
}

impl Origin {
    /// For a search of all objects. `None` if the package has no digest.
    pub(crate) fn of_search(
        package: &DataReader,
        options: &SearchOptions,
        metric: Metric,
        run: &Table,
    ) -> Result<Option<Self>> {
        let Some(digest) = package.stored_digest()? else { return Ok(None) };
        let queries_digest = options.queries_from.as_ref().map(DataReader::stored_digest).transpose()?.flatten();
        Ok(Some(Self {
            digest,
            metric: <&str>::from(metric).into(),
            k: options.k,
            queries_digest,
            exclude_self: options.exclude_self,
            results: run.num_rows(),
            provenance: Provenance::of(package.manifest()),
        }))
    }

    pub(crate) fn of_run(run: &Table) -> Option<Self> {
        serde_json::from_str(run.schema.metadata().get(METADATA_KEY)?).ok()
    }

    pub(super) fn is_of_all_rows(&self, run: &Table) -> bool {
        self.results == run.num_rows()
    }

    pub(crate) fn record_in(&self, run: Table) -> Result<Table> {
        let metadata = HashMap::from([(METADATA_KEY.to_owned(), serde_json::json!(self).to_string())]);
        let schema = Arc::new(run.schema.as_ref().clone().with_metadata(metadata));
        let with_schema = |batch: &RecordBatch| RecordBatch::try_new(schema.clone(), batch.columns().to_vec());
        Ok(Table { batches: run.batches.iter().map(with_schema).collect::<Result<_, _>>()?, schema })
    }

    /// Whether `package` is the one that was searched, or the Raw one behind that.
    fn is_of(&self, package: &DataReader) -> Result<bool> {
        if package.manifest().package_kind() == PackageKind::Raw {
            return self.is_of_same_collection(package);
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

    /// A warning if a run that stands for the true neighbours is not this package's.
    pub(crate) fn warn_unless_of(&self, package: &DataReader, name: &str) -> Result<Option<String>> {
        if !self.is_of(package)? {
            return Ok(Some(self.describe(package, name)));
        }
        let other_queries = self.queries_digest.as_ref().filter(|&digest| *digest != self.digest);
        Ok(other_queries.map(|digest| format!("{name} was made with the queries of another package, {digest}")))
    }

    /// A warning if a run is of another collection, or another sample of it.
    pub(crate) fn warn_unless_related(&self, package: &DataReader, name: &str) -> Result<Option<String>> {
        let is_related = self.is_of(package)? || self.is_of_same_collection(package)?;
        Ok((!is_related).then(|| self.describe(package, name)))
    }

    fn describe(&self, package: &DataReader, name: &str) -> String {
        let theirs = Provenance::of(package.manifest());
        let differences = [
            ("sample", self.provenance.sample != theirs.sample),
            ("model", theirs.model.is_some() && self.provenance.model != theirs.model),
            ("compression", theirs.model.is_some() && self.provenance.transforms != theirs.transforms),
        ];
        let difference =
            differences.iter().find(|(_, differs)| *differs).map(|(what, _)| format!("another {what} and "));
        let other = package.root_path().display();
        format!(
            "{name} comes from a search of another package than {other}, with {}the digest {}",
            difference.unwrap_or_default(),
            self.digest
        )
    }
}
