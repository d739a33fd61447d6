//! An object's whole content.

use askama::Template;
use mvr_data::text::shortened;
use mvr_data::{Component, Error, ErrorKind, Result};

use super::{Medium, count_of, fields_as_text, shown_id, tokens_as_text};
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
    Text {
        text: String,
        is_cut: bool,
    },
    Fields(Vec<(String, String)>),
    Picture(String),
    Sound,
    Video,
    Download,
    /// The cause. The object's other components are still shown.
    Unreadable(String),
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
        let body = match Body::of(component, link) {
            Err(error) if error.kind() != ErrorKind::Cancelled => Body::Unreadable(error.to_string()),
            body => body?,
        };
        Ok(Self { name: shown_id(&component.component_id), media_type: shown_id(&component.media_type), href, body })
    }
}

/// The address of a picture at full size, upright and in a format that browsers show.
pub(crate) fn picture_source(link: PayloadLink) -> String {
    PayloadLink { size: Some(Size::Large), ..link }.href()
}

impl Body {
    fn of(component: &Component, link: PayloadLink) -> Result<Self> {
        // A browser does not say why a picture or sound fails to load. A video may be too large to read for that.
        let if_readable = |body| component.read().map(|_| body);
        match Medium::of(component) {
            Medium::Text => Ok(Self::text(&component.read()?)),
            Medium::Metadata => Ok(Self::metadata(&component.read()?)),
            Medium::Picture => if_readable(Self::Picture(picture_source(link))),
            Medium::Sound => if_readable(Self::Sound),
            Medium::Video => Ok(Self::Video),
            Medium::Other => Ok(Self::Download),
        }
    }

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
pub(crate) fn metadata_fields(bytes: &[u8]) -> Option<Vec<(String, String)>> {
    let fields = serde_json::from_slice(&bytes[..bytes.len().min(SHOWN_BYTES)]).ok()?;
    Some(fields_as_text(&fields))
}
