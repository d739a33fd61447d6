//! The widgets that several pages share. Each has a template in `templates/widgets`, which escapes all that it is
//! given.

mod card;
mod chart;
mod content;
mod highlight;
mod marks;
mod medium;
mod navigation;
mod numbers;
mod token_words;
mod words;

pub(crate) use card::{Card, Label};
pub(crate) use chart::{Bars, Histogram};
pub(crate) use content::{Content, metadata_fields, picture_source};
pub(crate) use marks::{Mark, Piece, marked_pieces};
pub(crate) use medium::{Medium, media_type_of};
pub(crate) use navigation::{Choice, Pager};
pub(crate) use numbers::{count_of, decimal, thousands, value_in_file};
pub(crate) use token_words::{Word, Words, tokens_as_text};
pub(crate) use words::{fields_as_text, shown_id};
