//! An object or a query in a list: its ID and the start of what it holds.

use askama::Template;
use mvr_data::text::shortened;
use mvr_data::{ErrorKind, RawObject, Result};

use super::highlight::Highlighted;
use super::{Medium, count_of, metadata_fields, shown_id, tokens_as_text};
use crate::links::{Link, PayloadLink, Side, Size};
use crate::site::{Collection, Field, Pattern, is_relevant};

const TITLE: &str = "title";
const EXCERPT_CHARS: usize = 240;
/// The bytes that surely hold one character more than an excerpt shows.
const EXCERPT_BYTES: usize = (EXCERPT_CHARS + 1) * 4;

#[derive(Template, Default)]
#[template(path = "widgets/card.html")]
pub(crate) struct Card {
    id: String,
    /// The object's page, or `None` if the package lacks the object.
    pub(crate) href: Option<String>,
    title: Highlighted,
    excerpt: Highlighted,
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

    /// Shows where in the object's fields a pattern is found, in place of the start of its text.
    pub(crate) fn highlight(&mut self, pattern: &Pattern, fields: &[Field]) {
        let mut excerpt = Highlighted::default();
        let mut is_shown = vec![false; pattern.term_count()];
        for field in fields {
            let places = pattern.places_in(field);
            let text: Vec<_> = field.text.chars().collect();
            if field.name == TITLE && !field.is_metadata && text.len() <= EXCERPT_CHARS {
                self.title = Highlighted::default();
                self.title.push(&text, 0..text.len(), &places.concat());
            } else if places.iter().zip(&is_shown).any(|(of_term, is_shown)| !of_term.is_empty() && !is_shown) {
                excerpt.push_plain(if excerpt.is_empty() { "" } else { " · " });
                excerpt.push_plain(&if field.is_metadata { format!("{}: ", field.name) } else { String::new() });
                excerpt.push_around(&text, &places);
                is_shown.iter_mut().zip(&places).for_each(|(is_shown, of_term)| *is_shown |= !of_term.is_empty());
            }
        }
        if !excerpt.is_empty() {
            self.excerpt = excerpt;
        }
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
            self.excerpt = Highlighted::plain(shortened(&text.unwrap_or_default(), EXCERPT_CHARS));
            self.remark = count_of(package.stored_vectors(side.role(), id)?.rows(), "vector");
        }
        Ok(())
    }

    fn fill_with_content(&mut self, side: Side, object: &RawObject) -> Result<()> {
        let mut others = Vec::new();
        let mut excerpt = String::new();
        for (position, component) in object.components.iter().enumerate() {
            let href =
                |size| Some(PayloadLink { of: side, id: object.object_id.clone(), component: position, size }.href());
            match Medium::of(component) {
                Medium::Text if excerpt.len() < EXCERPT_BYTES => {
                    let bytes = component.read()?;
                    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT_BYTES)]);
                    if component.component_id == TITLE {
                        self.title = Highlighted::plain(shortened(&start, EXCERPT_CHARS));
                    } else {
                        excerpt = format!("{excerpt} {start}");
                    }
                }
                Medium::Picture if self.thumbnail.is_none() => self.thumbnail = href(Some(Size::Thumbnail)),
                Medium::Sound if self.sound.is_none() => self.sound = href(None),
                Medium::Video | Medium::Other => others.push(component.media_type.as_str()),
                _ => {}
            }
        }
        if self.title.is_empty() && excerpt.is_empty() {
            excerpt = metadata_in_one_line(object)?;
        }
        self.excerpt = Highlighted::plain(shortened(excerpt.trim(), EXCERPT_CHARS));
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
