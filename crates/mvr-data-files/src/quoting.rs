//! What the user says that quotes mean in a TSV file.

use std::cell::Cell;

use mvr_data::text::quoted;
use mvr_data::{Error, Result};
use strum::EnumString;

use super::cells::Dialect;
use super::delimited::{Layout, Quotes};

/// What quotes mean in a TSV file of objects or queries.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_quoting)]
#[non_exhaustive]
pub enum Quoting {
    /// Quotes are part of the text, as in MS MARCO's files.
    None,
    /// Quotes enclose a cell, in which a quote is doubled, as pandas and Excel write it.
    Csv,
}

mvr_data::named_arguments!(Quoting);

fn unknown_quoting(name: &str) -> Error {
    Error::invalid(format!("unknown quoting {}; use none or csv", quoted(name)))
}

/// Applies the `quoting` option to each file, and remembers whether any was TSV.
pub struct GivenQuoting {
    given: Option<Quoting>,
    was_used: Cell<bool>,
}

impl GivenQuoting {
    /// `given` is the option's value.
    pub fn new(given: Option<Quoting>) -> Self {
        Self { given, was_used: Cell::new(false) }
    }

    /// The dialect to read a file in, if its own lines suggest `guessed`.
    pub fn dialect(&self, guessed: Dialect) -> Dialect {
        match (self.given, guessed) {
            (Some(Quoting::Csv), Dialect::Tabs) => Dialect::Quoted(b'\t'),
            (Some(Quoting::None), Dialect::Quoted(b'\t')) => Dialect::Tabs,
            _ => guessed,
        }
    }

    /// Changes a TSV layout to the given quoting. Any other layout stays as it is.
    pub fn apply(&self, layout: Layout) -> Layout {
        if self.given.is_none() || !matches!(layout.dialect, Dialect::Tabs | Dialect::Quoted(b'\t')) {
            return layout;
        }
        self.was_used.set(true);
        Layout { dialect: self.dialect(layout.dialect), quotes: Quotes::Text, ..layout }
    }

    /// Fails if the option was given, and no file was TSV.
    pub fn refuse_if_unused(&self) -> Result<()> {
        if self.given.is_some() && !self.was_used.get() {
            return Err(Error::unused_option("quoting", "no file of objects or queries is TSV"));
        }
        Ok(())
    }
}
