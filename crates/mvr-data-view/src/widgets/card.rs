//! An object or a query in a list: its ID and the start of what it holds.

use askama::Template;
use mvr_data::{ErrorKind, RawObject, Result};

use super::content::metadata_fields;
use super::{Medium, count_of, shortened, shown_id, tokens_as_text};
use crate::links::{Link, PayloadLink, Side, Size};
use crate::site::{Collection, is_relevant};

const EXCERPT_CHARS: usize = 240;
/// The bytes that surely hold one character more than an excerpt shows.
const EXCERPT_BYTES: usize = (EXCERPT_CHARS + 1) * 4;

#[derive(Template, Default)]
#[template(path = "widgets/card.html")]
pub(crate) struct Card {
    id: String,
    /// The object's page, or `None` if the package lacks the object.
    pub(crate) href: Option<String>,
    title: String,
    excerpt: String,
    /// What is said in place of content that is not shown.
    remark: String,
    thumbnail: Option<String>,
    sound: Option<String>,
}

impl askama::filters::HtmlSafe for Card {}

impl Card {
    /// Makes an object's card. If the object cannot be read, the card says why, so that the rest of its list is still
    /// shown.
    pub(crate) fn of(collection: &Collection, side: Side, id: &str) -> Result<Self> {
        let mut card = Self { id: shown_id(id), href: Some(side.href_of(id)), ..Self::default() };
        match card.fill(collection, side, id) {
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            Err(error) => card.remark = format!("Cannot be read: {error}"),
            Ok(()) => {}
        }
        Ok(card)
    }

    pub(crate) fn leading_to(self, href: String) -> Self {
        Self { href: Some(href), ..self }
    }

    fn fill(&mut self, collection: &Collection, side: Side, id: &str) -> Result<()> {
        let package = collection.main();
        if side == Side::Objects && collection.fetch_to_look_up(package)?.is_some() {
            self.remark = "Not fetched".into();
        } else if !collection.lists(side, id)? {
            self.href = None;
            self.remark = "Not in the package".into();
        } else if let Some(object) = collection.content(side, id)? {
            self.fill_with_content(side, &object)?;
        } else if side == Side::Queries || !package.files().reads_are_costly() {
            // From a server, each object would cost a batch of vectors.
            let text = package.tokens(side.role(), id)?.map(|tokens| tokens_as_text(&tokens));
            self.excerpt = shortened(&text.unwrap_or_default(), EXCERPT_CHARS);
            self.remark = count_of(package.stored_vectors(side.role(), id)?.rows(), "vector");
        }
        Ok(())
    }

    fn fill_with_content(&mut self, side: Side, object: &RawObject) -> Result<()> {
        let mut others = Vec::new();
        for (position, component) in object.components.iter().enumerate() {
            let href =
                |size| Some(PayloadLink { of: side, id: object.object_id.clone(), component: position, size }.href());
            match Medium::of(component) {
                Medium::Text if self.excerpt.len() < EXCERPT_BYTES => {
                    let bytes = component.read()?;
                    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
                    if component.component_id == "title" {
                        self.title = shortened(&start, EXCERPT_CHARS);
                    } else {
                        self.excerpt = format!("{} {start}", self.excerpt);
                    }
                }
                Medium::Picture if self.thumbnail.is_none() => self.thumbnail = href(Some(Size::Thumbnail)),
                Medium::Sound if self.sound.is_none() => self.sound = href(None),
                Medium::Video | Medium::Other => others.push(component.media_type.as_str()),
                _ => {}
            }
        }
        if self.title.is_empty() && self.excerpt.is_empty() {
            self.excerpt = metadata_in_one_line(object)?;
        }
        self.excerpt = shortened(self.excerpt.trim(), EXCERPT_CHARS);
        self.remark = shortened(&others.join(", "), EXCERPT_CHARS);
        Ok(())
    }
}

/// An object's metadata as one line. It tells pictures and sounds apart, as by a label or a page's text.
fn metadata_in_one_line(object: &RawObject) -> Result<String> {
    let Some(metadata) = object.components.iter().find(|component| Medium::of(component) == Medium::Metadata) else {
        return Ok(String::new());
    };
    let fields = metadata_fields(&metadata.read()?).unwrap_or_default();
    Ok(fields.iter().map(|(name, value)| format!("{name}: {value}")).collect::<Vec<_>>().join(" · "))
}

/// A judgment's label, or `None` for a pair that is not judged.
#[derive(Template)]
#[template(path = "widgets/label.html")]
pub(crate) struct Label(pub(crate) Option<i16>);

impl askama::filters::HtmlSafe for Label {}

impl Label {
    pub(crate) fn is_relevant(&self) -> bool {
        self.0.is_some_and(is_relevant)
    }
}
