//! The queries of a search, as the values that are scored, and whether they fit the objects.

use mvr_data::arrow_buffer::Buffer;
use mvr_data::format::rows::{VectorColumn, object_ids};
use mvr_data::numbers::Dtype;
use mvr_data::text::{counted, quoted};
use mvr_data::{DataReader, Doubt, Error, Matrix, Notice, PackageKind, Provenance, Result, TableRole};

pub(super) struct Query<'a> {
    pub(super) id: String,
    vectors: QueryVectors<'a>,
}

enum QueryVectors<'a> {
    /// Passed by the caller.
    Given(Matrix<'a>),
    /// A view of a package's shard, or values of its own.
    Loaded { values: Buffer, dtype: Dtype, dimension: usize },
}

impl<'a> Query<'a> {
    /// Queries that the caller passed. Without `ids`, their IDs are their positions.
    pub(super) fn all_given(given: &[Matrix<'a>], ids: Option<&[String]>) -> Result<Vec<Self>> {
        if let Some(ids) = ids.filter(|ids| ids.len() != given.len()) {
            return Err(Error::invalid(format!("{} for {}", counted(ids.len(), "ID"), counted(given.len(), "query"))));
        }
        let query = |(position, matrix): (usize, &Matrix<'a>)| Self {
            id: ids.map_or_else(|| position.to_string(), |ids| ids[position].clone()),
            vectors: QueryVectors::Given(*matrix),
        };
        Ok(given.iter().enumerate().map(query).collect())
    }

    pub(super) fn copy_of(id: String, matrix: Matrix<'_>) -> Self {
        let values = Buffer::from_slice_ref(matrix.bytes());
        Self { id, vectors: QueryVectors::Loaded { values, dtype: matrix.dtype(), dimension: matrix.dimension() } }
    }

    pub(super) fn all_in(package: &DataReader) -> Result<Vec<Self>> {
        package.require_kind(PackageKind::Embedded)?;
        let codec = package.codec(TableRole::query())?;
        let mut queries = Vec::new();
        let mut scratch = Vec::new();
        for batch in package.get_batched_scanner(TableRole::query())? {
            let batch = batch?;
            let column = VectorColumn::of(&batch)?;
            for (row, id) in object_ids(&batch).iter().flatten().enumerate() {
                let matrix = codec.decode(column.matrix(row), &mut scratch)?;
                let values = if codec.is_plain() { column.buffer(row) } else { Buffer::from_slice_ref(matrix.bytes()) };
                let vectors = QueryVectors::Loaded { values, dtype: matrix.dtype(), dimension: matrix.dimension() };
                queries.push(Self { id: id.into(), vectors });
            }
        }
        if queries.is_empty() {
            return Err(Error::invalid("holds no query to search with").in_file(package.root_path()));
        }
        Ok(queries)
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        match &self.vectors {
            QueryVectors::Given(matrix) => *matrix,
            QueryVectors::Loaded { values, dtype, dimension } => Matrix::from_parts(values, *dtype, *dimension),
        }
    }

    /// Requires vectors that can be scored against objects of this dimension.
    pub(super) fn check(&self, dimension: usize) -> Result<()> {
        let matrix = self.matrix();
        let fault = if matrix.rows() == 0 {
            "has no vector".into()
        } else if matrix.dimension() != dimension {
            format!("has dimension {}, but the package has {dimension}", matrix.dimension())
        } else if matrix.value_faults().first_not_finite.is_some() {
            "holds NaN or an infinity".into()
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("query {} {fault}", quoted(&self.id))))
    }
}

/// Settings that change which vectors there are, and not what they mean.
const SHAPE_SETTINGS: [&str; 3] = ["document_length", "query_length", "pool_factor"];

/// A doubt if the manifests say that another package's queries do not lie in the space of the objects.
pub(super) fn doubt_unlike_queries(objects: &DataReader, queries: &DataReader) -> Option<Notice> {
    let evidence = difference(&Provenance::of(objects.manifest()), &Provenance::of(queries.manifest()))?;
    let message =
        format!("{evidence}, so the scores would mean nothing; take queries that were made as the objects were");
    Some(Notice::new(Doubt::ModelsDiffer, message).in_file(queries.root_path()))
}

fn difference(of_objects: &Provenance, of_queries: &Provenance) -> Option<String> {
    if let (Some(object_model), Some(query_model)) = (&of_objects.model, &of_queries.model)
        && object_model != query_model
    {
        return Some(format!(
            "the queries come from the model {}, and the objects from {}",
            quoted(query_model),
            quoted(object_model)
        ));
    }
    for (key, for_objects) in
        of_objects.settings.iter().flatten().filter(|(key, _)| !SHAPE_SETTINGS.contains(&key.as_str()))
    {
        if let Some(for_queries) = of_queries.settings.as_ref().and_then(|settings| settings.get(key))
            && for_queries != for_objects
        {
            return Some(format!(
                "the queries' model has the {key} {for_queries}, and that of the objects {for_objects}"
            ));
        }
    }
    let functions_on_queries = |provenance: &Provenance| {
        let mut steps = provenance.transforms.clone();
        steps.retain(|step| step["roles"].as_array().is_some_and(|roles| roles.contains(&"query".into())));
        steps
    };
    (functions_on_queries(of_objects) != functions_on_queries(of_queries))
        .then(|| "the two packages' queries have not gone through the same functions".into())
}

#[cfg(test)]
mod tests {
    use mvr_data::Manifest;
    use serde_json::{Value, json};

    use super::*;

    fn provenance(record: Value) -> Provenance {
        Provenance::of(&Manifest::raw("toy").unwrap().with_key("extensions", json!({"mvr-data": record})).unwrap())
    }

    #[test]
    fn a_model_a_revision_or_a_function_moves_the_space_and_a_length_does_not() {
        let objects = provenance(json!({"model": "m", "settings": {"revision": "1", "query_length": 32}}));
        for (queries, evidence) in [
            (json!({"model": "other"}), Some("model \"other\"")),
            (json!({"model": "m", "settings": {"revision": "2"}}), Some("revision \"2\"")),
            (json!({"model": "m", "transforms": [{"function": "whiten", "roles": ["query"]}]}), Some("functions")),
            (json!({"model": "m", "settings": {"revision": "1", "query_length": 64}}), None),
        ] {
            let found = difference(&objects, &provenance(queries));
            assert_eq!(found.is_some(), evidence.is_some(), "{found:?}");
            assert!(found.unwrap_or_default().contains(evidence.unwrap_or_default()));
        }
    }
}
