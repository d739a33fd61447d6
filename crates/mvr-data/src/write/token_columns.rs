//! Tokens from Arrow columns, as other libraries make them.

use arrow_array::Array;
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::filter;

use super::normalise::{flatten, integers, require_no_nulls, text_column};
use crate::error::{Error, Result, RuleCode};
use crate::format::Tokens;
use crate::numbers::{Dtype, widen};
use crate::text::{counted, listed, quoted};

fn refuse(message: impl std::fmt::Display) -> Error {
    Error::refused(RuleCode::TokensInvalid, message)
}

/// Reads the column `name`, which has an entry for each vector. A null span or box is one of zeros.
pub fn tokens_of_column(name: &str, column: &dyn Array) -> Result<Tokens> {
    let mut tokens = Tokens::default();
    let read = match name {
        "token_id" => token_ids(column).map(|token_ids| tokens.token_ids = Some(token_ids)),
        "token" => texts(column).map(|texts| tokens.tokens = Some(texts)),
        "span" => places(column, positions).map(|spans| tokens.spans = Some(spans)),
        "box" => places(column, fractions).map(|boxes| tokens.boxes = Some(boxes)),
        _ => Err(refuse(format!("is none of {}", listed(Tokens::COLUMNS)))),
    };
    read.map(|()| tokens).map_err(|error| refuse(format!("column {}: {}", quoted(name), error.message())))
}

fn token_ids(column: &dyn Array) -> Result<Vec<i64>> {
    integers(column, |value| format!("{value} does not fit in int64"))
}

fn texts(column: &dyn Array) -> Result<Vec<String>> {
    if column.data_type().is_integer() {
        return Err(refuse("holds integers, but must hold text; numbers are token IDs"));
    }
    Ok(text_column(column)?.iter().flatten().map(String::from).collect())
}

fn positions(values: &dyn Array) -> Result<Vec<u32>> {
    integers(values, |value| format!("{value} is not a position in a text"))
}

fn fractions(values: &dyn Array) -> Result<Vec<f32>> {
    require_no_nulls(values)?;
    let (dtype, bytes) = Dtype::values_of(values)?;
    let mut wide = Vec::new();
    widen(&bytes, dtype, &mut wide);
    Ok(wide.into_iter().map(|value| value as f32).collect())
}

/// A column of lists of `N` numbers, which `read` converts.
fn places<T: Copy + Default, const N: usize>(
    column: &dyn Array,
    read: fn(&dyn Array) -> Result<Vec<T>>,
) -> Result<Vec<[T; N]>> {
    let mut places = vec![[T::default(); N]; column.len()];
    let is_given = column.logical_nulls().map_or(BooleanBuffer::new_set(column.len()), |nulls| nulls.into_inner());
    if is_given.count_set_bits() == 0 {
        return Ok(places);
    }
    let (lengths, values) = flatten(&filter(column, &is_given.clone().into())?)?;
    if let Some(&length) = lengths.iter().find(|&&length| length != N) {
        return Err(refuse(format!("an entry has {}, but must have {N}", counted(length, "number"))));
    }
    for (row, place) in is_given.set_indices().zip(read(&values)?.as_chunks().0) {
        places[row] = *place;
    }
    Ok(places)
}

#[cfg(test)]
mod tests {
    use arrow_array::types::{Float64Type, Int64Type};
    use arrow_array::{Float64Array, ListArray, NullArray, UInt16Array};

    use super::*;

    fn spans(rows: &[Option<&[i64]>]) -> Result<Tokens> {
        let lists = rows.iter().map(|row| row.map(|values| values.iter().copied().map(Some)));
        tokens_of_column("span", &ListArray::from_iter_primitive::<Int64Type, _, _>(lists))
    }

    #[test]
    fn any_type_that_holds_the_values_is_taken_and_a_null_place_is_zeros() {
        let token_ids = tokens_of_column("token_id", &UInt16Array::from(vec![101, 65535])).unwrap().token_ids;
        assert_eq!(token_ids.unwrap(), [101, 65535]);
        assert_eq!(spans(&[None, Some(&[3, 7]), None]).unwrap().spans.unwrap(), [[0, 0], [3, 7], [0, 0]]);
        assert_eq!(tokens_of_column("box", &NullArray::new(1)).unwrap().boxes.unwrap(), [[0.0; 4]]);
        let boxes = ListArray::from_iter_primitive::<Float64Type, _, _>([Some([0.0, 0.25, 0.5, 1.0].map(Some))]);
        assert_eq!(tokens_of_column("box", &boxes).unwrap().boxes.unwrap(), [[0.0, 0.25, 0.5, 1.0]]);
    }

    #[test]
    fn values_that_would_be_misread_are_refused() {
        let numbers = UInt16Array::from(vec![Some(1), None]);
        let refusals = [
            (spans(&[Some(&[1, 2, 3]), Some(&[4])]), "has 3 numbers, but must have 2"),
            (spans(&[Some(&[-1, 2])]), "-1 is not a position"),
            (tokens_of_column("token_id", &Float64Array::from(vec![1.5])), "must hold integers"),
            (tokens_of_column("token_id", &numbers), "holds a null"),
            (tokens_of_column("token", &numbers.slice(0, 1)), "must hold text"),
            (tokens_of_column("tokens", &numbers), "is none of"),
        ];
        for (result, cause) in refusals {
            let error = result.unwrap_err();
            assert!(error.message().contains(cause), "{error}");
        }
    }
}
