//! Columns that tell a table's real vectors from its padding.

use std::path::Path;

use mvr_data::numbers::mask_from;
use mvr_data::text::quoted;
use mvr_data::{Doubt, Matrix};
use mvr_data_files::names::{self, Aliases};
use mvr_data_files::record::Value;
use mvr_data_files::{Notes, json};

use super::cells::RowVectors;

const MASKS: Aliases = &[&["attentionmask", "mask"]];
/// The usual names of a column of lengths. It could count characters, or vectors on either side of the padding, so it
/// is applied only where the vectors that it leaves out are all zeros.
const LENGTHS: Aliases = &[&["length", "len", "doclen", "seqlen", "numvectors", "numtokens", "ntokens"]];

/// The position of the column that says most about padding.
pub(super) fn find_column(columns: &[&str]) -> Option<usize> {
    let find = |usual| columns.iter().position(|name| names::is_usual(usual, name));
    find(MASKS).or_else(|| find(LENGTHS))
}

/// Applies one file's column of masks or lengths.
#[derive(Default)]
pub(super) struct Padding {
    /// The column's name, if it shows padding in a row and does not say which vectors that is.
    unapplied_column: Option<String>,
}

/// A cell's entries, if it is a list of 0 and 1 or of booleans.
fn mask_in(cell: &Value<'_>) -> Option<Vec<bool>> {
    let as_number = |item: &Value<'_>| match item.as_text("").ok()? {
        "true" => Some(1.0),
        "false" => Some(0.0),
        number => number.parse().ok(),
    };
    let (Value::Json(list) | Value::Text(list)) = cell else { return None };
    let numbers: Option<Vec<f64>> = json::items(list).ok()?.iter().map(as_number).collect();
    mask_from(&numbers?).ok()
}

impl Padding {
    /// Removes a row's padding, if its `cell` in the column `name` says which vectors that is.
    pub(super) fn remove(&mut self, name: &str, cell: &Value<'_>, vectors: &mut RowVectors) {
        let all = Matrix::from_parts(&vectors.values, vectors.dtype, vectors.dimension);
        let real_vectors = match mask_in(cell) {
            Some(mask) if mask.len() == all.rows() => {
                vectors.values = all.select(&mask).into_owned().into();
                return;
            }
            Some(mask) => Some(mask.into_iter().filter(|&is_kept| is_kept).count()),
            None => cell.as_text(name).ok().and_then(|length| length.parse().ok()),
        };
        let Some(real) = real_vectors.filter(|&real| real < all.rows()) else { return };
        let is_padding =
            |keep: &Vec<bool>| (0..all.rows()).all(|row| keep[row] || all.slice(row..row + 1).is_all_zero());
        match all.unpadded_mask(real).ok().filter(is_padding) {
            Some(keep) => vectors.values = all.select(&keep).into_owned().into(),
            None => {
                self.unapplied_column.get_or_insert_with(|| name.to_owned());
            }
        }
    }

    pub(super) fn finish(self, path: &Path, notes: &Notes) {
        if let Some(name) = self.unapplied_column {
            let evidence =
                format!("some rows hold more vectors than their {} says, and the others are not zeros", quoted(&name));
            let advice = "to remove padding, add a column attention_mask with an entry for each vector";
            notes.add_in(path, Doubt::PaddingKept, format!("{evidence}; {advice}"));
        }
    }
}
