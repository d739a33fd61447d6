//! The parts of an object in which words are found: those that its page shows.

use mvr_data::read::TokenReader;
use mvr_data::{DataReader, PackageKind, RawObject, Result};

use crate::links::Side;
use crate::widgets::{Medium, metadata_fields, tokens_as_text};

/// A text component, a field of metadata, or the tokens.
#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) is_metadata: bool,
}

impl Field {
    pub(crate) fn text(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), is_metadata: false }
    }

    pub(crate) fn all_of_id(package: &DataReader, side: Side, id: &str) -> Result<Vec<Self>> {
        match package.manifest().package_kind() {
            PackageKind::Raw => Self::all_of(&package.object(side.role(), id)?),
            PackageKind::Embedded => Self::of_tokens(&mut TokenReader::new(package, side.role()), id),
        }
    }

    pub(super) fn all_of(object: &RawObject) -> Result<Vec<Self>> {
        let mut fields = Vec::new();
        for component in &object.components {
            let medium = Medium::of(component);
            if !matches!(medium, Medium::Text | Medium::Metadata) {
                continue;
            }
            let bytes = component.read()?;
            match (medium == Medium::Metadata).then(|| metadata_fields(&bytes)).flatten() {
                Some(named) => {
                    fields.extend(named.into_iter().map(|(name, text)| Self { name, text, is_metadata: true }))
                }
                None => fields.push(Self::text(&component.component_id, String::from_utf8_lossy(&bytes))),
            }
        }
        Ok(fields)
    }

    pub(super) fn of_tokens(reader: &mut TokenReader<'_>, id: &str) -> Result<Vec<Self>> {
        Ok(Vec::from_iter(reader.read(id)?.map(|tokens| Self::text("tokens", tokens_as_text(&tokens)))))
    }
}
