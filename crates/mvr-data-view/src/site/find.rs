//! Finding objects by words. There is no index of words, so it reads on until a page is full.

use mvr_data::format::rows::object_ids;
use mvr_data::read::TokenReader;
use mvr_data::{DataReader, PackageKind, RawObject, Result, progress};

use crate::links::Side;
use crate::widgets::{Medium, tokens_as_text};

/// The objects that a search for words found.
pub(crate) struct Found {
    pub(crate) ids: Vec<String>,
    /// The row at which the search continues, or `None` at the end of the table.
    pub(crate) next_row: Option<usize>,
}

/// The first `most` objects from `first_row` on that hold all the words, in any case, in their ID, text or tokens.
pub(crate) fn find_words(
    package: &DataReader,
    side: Side,
    words: &str,
    first_row: usize,
    most: usize,
) -> Result<Found> {
    // People put quotes around a phrase, and do not mean them to be found.
    let words = words.to_lowercase().replace('"', " ");
    let words: Vec<_> = words.split_whitespace().collect();
    let role = side.role();
    let rows = package.row_count(role)?;
    progress::begin("looking through", side.plural(), Some(rows.saturating_sub(first_row) as u64));
    let mut tokens = TokenReader::new(package, role);
    let mut ids = Vec::new();
    for row in first_row..rows {
        if ids.len() == most {
            return Ok(Found { ids, next_row: Some(row) });
        }
        let (batch, position) = package.batch_at(role, row)?;
        let id = object_ids(&batch).value(position);
        let text = match package.manifest().package_kind() {
            PackageKind::Raw => searchable_text(&RawObject::of(package, &batch, position))?,
            PackageKind::Embedded => tokens.read(id)?.map(|tokens| tokens_as_text(&tokens)).unwrap_or_default(),
        };
        let text = format!("{id} {text}").to_lowercase();
        if words.iter().all(|word| text.contains(word)) {
            ids.push(id.to_owned());
        }
        progress::advance(1)?;
    }
    Ok(Found { ids, next_row: None })
}

fn searchable_text(object: &RawObject) -> Result<String> {
    let mut text = String::new();
    for component in &object.components {
        if matches!(Medium::of(component), Medium::Text | Medium::Metadata) {
            text.push_str(&String::from_utf8_lossy(&component.read()?));
            text.push(' ');
        }
    }
    Ok(text)
}
