//! Why an object has its score: the best match of each query vector.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use mvr_data::error::InFile;
use mvr_data::{DataReader, Error, Matrix, ObjectVectors, PackageKind, Result, TableRole, Tokens};

use crate::Metric;

/// One query vector's share of a score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Match {
    /// The query vector's position, from 0.
    pub query_vector: usize,
    /// The position of the object's vector that is most like it. Of equals, it is the first.
    pub object_vector: usize,
    /// The similarity of the two vectors.
    pub similarity: f64,
    /// The query vector's token, if that is stored.
    pub query_token: Option<String>,
    /// The object vector's token, if that is stored.
    pub object_token: Option<String>,
}

/// The matches of a query's vectors with an object's, in order. Their similarities sum to the object's score.
///
/// They are computed in float64, so the sum differs from a search's by the search's rounding. `metric` is by default
/// the one that the manifest's scoring stands for. What is read of the package is verified.
pub fn explain(package: &DataReader, query_id: &str, object_id: &str, metric: Option<Metric>) -> Result<Vec<Match>> {
    let (package, _) = &package.verified_for(TableRole::base(), [object_id])?;
    package.require_kind(PackageKind::Embedded)?;
    let metric = Metric::chosen_or_of(metric, package)?;
    let (query, tokens) = read(package, TableRole::query(), query_id)?;
    best_matches(package, query.as_matrix(), &tokens, object_id, metric)
}

/// As [`explain`], for a query that is given as its vectors and their tokens.
pub fn explain_vectors(
    package: &DataReader,
    query: Matrix<'_>,
    tokens: &Tokens,
    object_id: &str,
    metric: Option<Metric>,
) -> Result<Vec<Match>> {
    let (package, _) = &package.verified_for(TableRole::base(), [object_id])?;
    package.require_kind(PackageKind::Embedded)?;
    tokens.check(query.rows())?;
    best_matches(package, query, tokens, object_id, Metric::chosen_or_of(metric, package)?)
}

fn read(package: &DataReader, role: TableRole, id: &str) -> Result<(ObjectVectors, Tokens)> {
    Ok((package.vectors(role, id).in_file(package.root_path())?, package.tokens(role, id)?.unwrap_or_default()))
}

fn best_matches(
    package: &DataReader,
    query: Matrix<'_>,
    query_tokens: &Tokens,
    object_id: &str,
    metric: Metric,
) -> Result<Vec<Match>> {
    let (object, object_tokens) = read(package, TableRole::base(), object_id)?;
    let dimension = object.dimension();
    if query.dimension() != dimension {
        let found = query.dimension();
        return Err(Error::invalid(format!("the query has dimension {found}, but the package has {dimension}")));
    }
    let (query, object) = (query.to_float64(), object.as_matrix().to_float64());

    let mut matches = Vec::new();
    for (query_vector, query_values) in query.chunks(dimension).enumerate() {
        let similarities = object.chunks(dimension).map(|values| similarity(metric, query_values, values));
        let best = similarities.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
        let Some((object_vector, similarity)) = best else { break };
        matches.push(Match {
            query_vector,
            object_vector,
            similarity,
            query_token: query_tokens.tokens.as_ref().map(|tokens| tokens[query_vector].clone()),
            object_token: object_tokens.tokens.as_ref().map(|tokens| tokens[object_vector].clone()),
        });
    }
    Ok(matches)
}

fn similarity(metric: Metric, left: &[f64], right: &[f64]) -> f64 {
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f64>();
    match metric {
        Metric::Dot => dot(left, right),
        Metric::Cosine => {
            let lengths = dot(left, left).sqrt() * dot(right, right).sqrt();
            if lengths == 0.0 { 0.0 } else { dot(left, right) / lengths }
        }
        Metric::L2 => -left.iter().zip(right).map(|(left, right)| (left - right).powi(2)).sum::<f64>().sqrt(),
    }
}

/// A row for each match, and a column for each of its fields.
pub fn matches_to_batch(matches: &[Match]) -> Result<RecordBatch> {
    let positions = |field: fn(&Match) -> usize| -> ArrayRef {
        Arc::new(Int64Array::from_iter_values(matches.iter().map(|found| field(found) as i64)))
    };
    let tokens =
        |field: fn(&Match) -> Option<&str>| -> ArrayRef { Arc::new(StringArray::from_iter(matches.iter().map(field))) };
    let similarities: ArrayRef = Arc::new(Float64Array::from_iter_values(matches.iter().map(|found| found.similarity)));
    Ok(RecordBatch::try_from_iter_with_nullable([
        ("query_vector", positions(|found| found.query_vector), false),
        ("object_vector", positions(|found| found.object_vector), false),
        ("similarity", similarities, false),
        ("query_token", tokens(|found| found.query_token.as_deref()), true),
        ("object_token", tokens(|found| found.object_token.as_deref()), true),
    ])?)
}

#[cfg(test)]
mod tests {
    use mvr_data::arrow_schema::DataType;
    use mvr_data::{DatasetPackage, Manifest, Matrix, Tokens, Vectors};

    use super::*;

    #[test]
    fn each_metric_has_its_own_best_match_and_a_tie_goes_to_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = Manifest::embedded("toy", 2, &DataType::Int8, "chamfer").unwrap();
        let package = DatasetPackage::create(folder.path().join("toy"), manifest, Default::default()).unwrap();
        let mut tokens = Tokens::default();
        tokens.tokens = Some(["long", "aligned", "near", "again"].map(String::from).into());
        let object = Matrix::new(&[12i8, 5, 6, 8, 3, 3, 12, 5], 2).unwrap();
        let table = package.base_table();
        table.append_vectors_with_tokens(&["a"], Vectors::Padded(object), &[tokens]).unwrap();
        let query = Matrix::new(&[3i8, 4], 2).unwrap();
        package.query_table().append_vectors(&["q"], Vectors::Padded(query)).unwrap();
        package.finish().unwrap();

        let cases =
            [(None, 0, 56.0, "long"), (Some(Metric::Cosine), 1, 1.0, "aligned"), (Some(Metric::L2), 2, -1.0, "near")];
        for (metric, object_vector, similarity, token) in cases {
            let object_token = Some(token.into());
            let expected = Match { query_vector: 0, object_vector, similarity, query_token: None, object_token };
            assert_eq!(explain(package.reader().unwrap(), "q", "a", metric).unwrap(), [expected]);
        }
    }
}
