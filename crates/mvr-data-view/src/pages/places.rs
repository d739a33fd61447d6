//! Where in an object the matches lie: in its text, on its picture, among its tokens, or only by position.

use std::ops::Range;

use askama::Template;
use mvr_data::text::shortened;
use mvr_data::{ErrorKind, RawObject, Result, Tokens};

use super::matches::Matches;
use crate::links::{PayloadLink, Side};
use crate::site::Collection;
use crate::widgets::{Mark, Medium, Piece, Words, marked_pieces, picture_source, shown_id};

/// The most characters that are shown after the last token.
const UNREAD_CHARS: usize = 2000;

#[derive(Template)]
#[template(path = "widgets/places.html")]
pub(super) struct Places {
    /// What the HTML IDs of the places start with.
    anchor: &'static str,
    passages: Vec<Passage>,
    /// Whether some words come after the last token.
    is_cut: bool,
    picture: Option<Picture>,
    /// Why the object's text cannot be read, if it cannot.
    unreadable: Option<String>,
    /// How many vectors the object has.
    vectors: usize,
    marks: Vec<Mark>,
}

impl askama::filters::HtmlSafe for Places {}

/// One text component, or all the tokens.
struct Passage {
    name: String,
    pieces: Vec<Piece>,
    /// The text after the last token, which the model did not read.
    unread: String,
}

struct Picture {
    /// The picture's address. Without the Raw package there is none, and the boxes lie on a blank page.
    source: Option<String>,
    /// Each mark with its box: left, top, right and bottom, in percent.
    boxes: Vec<([f32; 4], Mark)>,
}

impl Places {
    pub(super) fn of(
        collection: &Collection,
        id: &str,
        tokens: &Tokens,
        words: &Words,
        matches: &Matches,
    ) -> Result<Self> {
        let marks = matches.marks.clone();
        let object = collection.content(Side::Objects, id)?;
        let picture = Picture::of(object.as_ref(), tokens, &marks);
        let (mut passages, unreadable) =
            match object.map(|object| passages_of_text(&object, tokens, &marks)).transpose() {
                Err(error) if error.kind() != ErrorKind::Cancelled => (Vec::new(), Some(error.to_string())),
                passages => (passages?.unwrap_or_default(), None),
            };
        if passages.is_empty() && picture.is_none() && tokens.tokens.is_some() {
            passages.push(passage_of_tokens(words, &marks));
        }
        let is_cut = passages.iter().any(|passage| !passage.unread.is_empty());
        let vectors = words.0.last().map_or(0, |word| word.vectors.end);
        Ok(Self { anchor: matches.anchor, passages, is_cut, picture, unreadable, vectors, marks })
    }

    /// Whether a mark is drawn in the text or on the picture, so that its row can link to it.
    fn has_place(&self, mark: &Mark) -> bool {
        let in_text = self.passages.iter().flat_map(|passage| &passage.pieces).flat_map(|piece| &piece.marks);
        let on_picture = self.picture.iter().flat_map(|picture| &picture.boxes).map(|(_, mark)| mark);
        in_text.chain(on_picture).any(|placed| placed.vectors == mark.vectors)
    }

    /// A mark's left edge and width along the object's vectors, in percent.
    fn stripe(&self, mark: &Mark) -> (f64, f64) {
        let width = 100.0 / self.vectors as f64;
        (mark.vectors.start as f64 * width, (width * (mark.vectors.len() as f64 - 0.1)).max(0.4))
    }
}

/// The text components with their marks. There are none if the tokens have no spans, or have spans of another text.
fn passages_of_text(object: &RawObject, tokens: &Tokens, marks: &[Mark]) -> Result<Vec<Passage>> {
    let Some(spans) = &tokens.spans else { return Ok(Vec::new()) };
    let mut text = Vec::new();
    let mut components = Vec::new();
    for component in object.components.iter().filter(|component| Medium::of(component) == Medium::Text) {
        // Spans count in the components as joined by one space.
        if !components.is_empty() {
            text.push(' ');
        }
        let start = text.len();
        text.extend(component.read_text()?.chars());
        components.push((&component.component_id, start..text.len()));
    }
    let last_token_end = spans.iter().map(|[_, end]| *end as usize).max().unwrap_or(0);
    if last_token_end == 0 || last_token_end > text.len() {
        return Ok(Vec::new());
    }
    // Models drop punctuation, so punctuation alone after the last token does not mean that the text was cut.
    let is_cut = text[last_token_end..].iter().any(|character| character.is_alphanumeric());
    let read_end = if is_cut { last_token_end } else { text.len() };

    let place_of = |mark: &Mark| spans[mark.vectors.start][0] as usize..spans[mark.vectors.end - 1][1] as usize;
    let placed: Vec<_> = marks.iter().map(|mark| (place_of(mark), mark.clone())).collect();
    let passage = |(name, place): (&String, Range<usize>)| {
        let cut = read_end.clamp(place.start, place.end);
        let unread = shortened(&String::from_iter(text[cut..place.end].iter().take(UNREAD_CHARS + 1)), UNREAD_CHARS);
        Passage { name: shown_id(name), pieces: marked_pieces(&text, place.start..cut, &placed), unread }
    };
    Ok(components.into_iter().map(passage).collect())
}

fn passage_of_tokens(words: &Words, marks: &[Mark]) -> Passage {
    let mut text = Vec::new();
    let mut placed = Vec::new();
    for word in &words.0 {
        let start = text.len();
        text.extend(word.name.chars());
        placed.extend(
            marks.iter().find(|mark| mark.vectors == word.vectors).map(|mark| (start..text.len(), mark.clone())),
        );
        text.push(' ');
    }
    Passage { name: "tokens".into(), pieces: marked_pieces(&text, 0..text.len(), &placed), unread: String::new() }
}

impl Picture {
    /// The object's picture with its marks, or `None` if no token has a box.
    fn of(object: Option<&RawObject>, tokens: &Tokens, marks: &[Mark]) -> Option<Self> {
        const NO_PLACE: [f32; 4] = [0.0; 4];
        let boxes = tokens.boxes.as_ref().filter(|boxes| boxes.iter().any(|place| *place != NO_PLACE))?;
        let source = object.and_then(|object| {
            let position = object.components.iter().position(|component| Medium::of(component) == Medium::Picture)?;
            let link = PayloadLink { of: Side::Objects, id: object.object_id.clone(), component: position, size: None };
            Some(picture_source(link))
        });
        let placed = marks.iter().filter(|mark| boxes[mark.vectors.start] != NO_PLACE);
        let in_percent = |mark: &Mark| (boxes[mark.vectors.start].map(|fraction| 100.0 * fraction), mark.clone());
        Some(Self { source, boxes: placed.map(in_percent).collect() })
    }
}
