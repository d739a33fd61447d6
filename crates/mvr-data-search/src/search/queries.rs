//! The queries of a search, as the values that are scored.

use mvr_data::arrow_buffer::Buffer;
use mvr_data::format::rows::{VectorColumn, object_ids};
use mvr_data::numbers::Dtype;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Error, Matrix, PackageKind, Result, TableRole};

pub(super) struct Query<'a> {
    pub(super) id: String,
    vectors: QueryVectors<'a>,
}

enum QueryVectors<'a> {
    /// Passed by the caller.
    Given(Matrix<'a>),
    /// Read from a package: a view of its shard, or decoded values.
    Loaded { values: Buffer, dtype: Dtype, dimension: usize },
}

impl<'a> Query<'a> {
    /// Queries that the caller passed, whose IDs are their positions.
    pub(super) fn all_given(given: &[Matrix<'a>]) -> Vec<Self> {
        let query = |(index, matrix): (usize, &Matrix<'a>)| Self {
            id: index.to_string(),
            vectors: QueryVectors::Given(*matrix),
        };
        given.iter().enumerate().map(query).collect()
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
