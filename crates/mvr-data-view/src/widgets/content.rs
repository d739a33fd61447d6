//! An object's whole content.

use askama::Template;
use mvr_data::{Component, Error, ErrorKind, Result};

use super::{Medium, count_of, fields_as_text, media_type_of, shortened, shown_id, tokens_as_text};
use crate::links::{Link, PayloadLink, Side, Size};
use crate::site::Collection;

/// A longer text is cut, and has a link to the whole.
const SHOWN_BYTES: usize = 100_000;

#[derive(Template)]
#[template(path = "widgets/content.html")]
pub(crate) struct Content {
    components: Vec<ShownComponent>,
    /// The object's number of vectors, if an Embedded package is given.
    vectors: Option<String>,
    /// The object's tokens as text, if there is no Raw content to show.
    tokens: String,
}

impl askama::filters::HtmlSafe for Content {}

struct ShownComponent {
    name: String,
    media_type: String,
    /// The address of the component's bytes, as they are stored.
    href: String,
    body: Body,
}

enum Body {
    Text { text: String, is_cut: bool },
    Fields(Vec<(String, String)>),
    Picture(String),
    Sound,
    Video,
    Download,
}

impl Content {
    /// Reads an object's content. Fails if no package has the object.
    pub(crate) fn of(collection: &Collection, side: Side, id: &str) -> Result<Self> {
        let mut content = Self { components: Vec::new(), vectors: None, tokens: String::new() };
        let object = collection.content(side, id)?;
        for (position, component) in object.iter().flat_map(|object| &object.components).enumerate() {
            let link = PayloadLink { of: side, id: id.into(), component: position, size: None };
            content.components.push(ShownComponent::of(component, link)?);
        }
        // Vectors are not fetched from a server just to be counted.
        let embedded =
            collection.embedded().filter(|embedded| object.is_none() || !embedded.files().reads_are_costly());
        let mut is_found = object.is_some();
        if let Some(embedded) = embedded {
            let vectors = collection.vectors(side, id)?;
            is_found |= vectors.is_some();
            content.vectors = Some(count_of(vectors.as_ref().map_or(0, |vectors| vectors.rows()), "vector"));
            if object.is_none() && vectors.is_some() {
                let text = embedded.tokens(side.role(), id)?.map(|tokens| tokens_as_text(&tokens));
                content.tokens = shortened(&text.unwrap_or_default(), SHOWN_BYTES);
            }
        }
        if !is_found {
            let message = format!("the package has no {} \"{}\"", side.noun(), shown_id(id));
            return Err(Error::new(ErrorKind::UnknownId, message));
        }
        Ok(content)
    }
}

impl ShownComponent {
    fn of(component: &Component, link: PayloadLink) -> Result<Self> {
        let href = link.href();
        let body = match Medium::of(component) {
            Medium::Text => Body::text(&component.read()?),
            Medium::Metadata => Body::metadata(&component.read()?),
            Medium::Picture => Body::Picture(picture_source(component, link)),
            Medium::Sound => Body::Sound,
            Medium::Video => Body::Video,
            Medium::Other => Body::Download,
        };
        Ok(Self { name: shown_id(&component.component_id), media_type: shown_id(&component.media_type), href, body })
    }
}

/// The address of a picture at full size, in a format that browsers show.
pub(crate) fn picture_source(component: &Component, link: PayloadLink) -> String {
    let size = (media_type_of(component) == "image/tiff").then_some(Size::Large);
    PayloadLink { size, ..link }.href()
}

impl Body {
    fn text(bytes: &[u8]) -> Self {
        let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
        Self::Text { text: String::from_utf8_lossy(shown).into(), is_cut: shown.len() < bytes.len() }
    }

    /// The fields of a JSON object, or else the text.
    fn metadata(bytes: &[u8]) -> Self {
        metadata_fields(bytes).map_or_else(|| Self::text(bytes), Self::Fields)
    }
}

/// Each field's name and value. `None` unless the bytes are a JSON object that is short enough to show.
pub(super) fn metadata_fields(bytes: &[u8]) -> Option<Vec<(String, String)>> {
    let fields = serde_json::from_slice(&bytes[..bytes.len().min(SHOWN_BYTES)]).ok()?;
    Some(fields_as_text(&fields))
}
