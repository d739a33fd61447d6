//! The widgets that several pages share. Each has a template in `templates/widgets`, which escapes all that it is
//! given.

mod card;
mod chart;
mod content;
mod marks;
mod medium;
mod navigation;
mod words;

pub(crate) use card::{Card, Label};
pub(crate) use chart::{Bars, Histogram};
pub(crate) use content::{Content, picture_source};
pub(crate) use marks::{Mark, Piece, marked_pieces};
pub(crate) use medium::{Medium, media_type_of};
pub(crate) use navigation::{Choice, Pager};
pub(crate) use words::{count_of, fields_as_text, shortened, shown_id, thousands, tokens_as_text};
