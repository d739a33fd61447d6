//! Which objects a search scored and listed. A run carries that in its schema's metadata.

use std::sync::Arc;

use mvr_data::arrow_array::RecordBatch;
use mvr_data::{Result, Table};
use strum::{EnumIter, EnumString, IntoStaticStr};

const METADATA_KEY: &str = "mvr-data-coverage";

/// What a run holds, if that is not simply the best k of all objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Coverage {
    /// Every object, since the package has fewer than k.
    All,
    /// The best of each query's candidates. These are not its true neighbours.
    Reranked,
}

impl Coverage {
    /// What a run says of itself.
    pub fn of(run: &Table) -> Option<Self> {
        run.schema.metadata().get(METADATA_KEY)?.parse().ok()
    }

    /// The run, marked with this coverage.
    pub fn record_in(self, run: Table) -> Result<Table> {
        with_metadata(run, METADATA_KEY, <&str>::from(self).into())
    }
}

/// The run with one more entry in its schema's metadata.
pub fn with_metadata(run: Table, key: &str, value: String) -> Result<Table> {
    let mut metadata = run.schema.metadata().clone();
    metadata.insert(key.to_owned(), value);
    let schema = Arc::new(run.schema.as_ref().clone().with_metadata(metadata));
    let with_schema = |batch: &RecordBatch| RecordBatch::try_new(schema.clone(), batch.columns().to_vec());
    Ok(Table { batches: run.batches.iter().map(with_schema).collect::<Result<_, _>>()?, schema })
}
