//! Text in which the places of matches are marked.

use std::ops::Range;

/// A word or patch of an object that holds the best match of some query vectors.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Mark {
    /// The positions of its vectors in the object.
    pub(crate) vectors: Range<usize>,
    /// The query's words that match here, best first.
    pub(crate) matched_by: Vec<String>,
    /// How much it does for the score, from 0 to 1 for the mark that does most.
    pub(crate) weight: f64,
}

impl Mark {
    /// The weight as one of the style sheet's shades, from 1 to 4.
    pub(crate) fn shade(&self) -> u8 {
        ((self.weight * 4.0).ceil() as u8).clamp(1, 4)
    }

    /// The best query word, and how many others there are.
    pub(crate) fn caption(&self) -> String {
        match &self.matched_by[..] {
            [best, others @ ..] if !others.is_empty() => format!("{best} +{}", others.len()),
            all => all.concat(),
        }
    }

    pub(crate) fn description(&self) -> String {
        format!("Vector {}, the best match of: {}", self.vectors.start, self.matched_by.join(", "))
    }
}

/// A stretch of text.
#[derive(Debug, PartialEq)]
pub(crate) struct Piece {
    pub(crate) text: String,
    /// The marks on this text, heaviest first. Several vectors can stand for the same characters, as for one emoji's
    /// bytes.
    pub(crate) marks: Vec<Mark>,
}

impl Piece {
    /// The heaviest mark's caption. It is empty if it would only repeat the text.
    pub(crate) fn caption(&self) -> String {
        let Some(mark) = self.marks.first() else { return String::new() };
        let spelling = |word: &str| word.trim().to_lowercase();
        let is_same_word = mark.matched_by.first().is_some_and(|token| spelling(token) == spelling(&self.text));
        if is_same_word { String::new() } else { mark.caption() }
    }
}

/// Cuts the `shown` range of a text at the marks. All positions count characters. Marks that overlap are joined.
pub(crate) fn marked_pieces(text: &[char], shown: Range<usize>, marks: &[(Range<usize>, Mark)]) -> Vec<Piece> {
    let clipped = |place: &Range<usize>| place.start.max(shown.start)..place.end.min(shown.end);
    let mut visible: Vec<_> = marks.iter().map(|(place, mark)| (clipped(place), mark)).collect();
    visible.retain(|(place, _)| !place.is_empty());
    visible.sort_by_key(|(place, _)| place.start);

    let mut stretches: Vec<(Range<usize>, Vec<Mark>)> = Vec::new();
    let mut end = shown.start;
    for (place, mark) in visible {
        match stretches.last_mut() {
            Some((last, marks)) if place.start < end => {
                last.end = end.max(place.end);
                marks.push(mark.clone());
                marks.sort_by(|left, right| right.weight.total_cmp(&left.weight));
            }
            _ => {
                stretches.push((end..place.start, Vec::new()));
                stretches.push((place.clone(), vec![mark.clone()]));
            }
        }
        end = end.max(place.end);
    }
    stretches.push((end..shown.end, Vec::new()));
    stretches.retain(|(place, _)| !place.is_empty());
    stretches.into_iter().map(|(place, marks)| Piece { text: text[place].iter().collect(), marks }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each piece's text, and its marks' vectors.
    fn cut(text: &str, shown: Range<usize>, places: &[Range<usize>]) -> Vec<(String, Vec<usize>)> {
        let mark = |vector: usize| Mark { vectors: vector..vector + 1, matched_by: Vec::new(), weight: 1.0 };
        let marks: Vec<_> = places.iter().cloned().zip((0..).map(mark)).collect();
        let pieces = marked_pieces(&text.chars().collect::<Vec<_>>(), shown, &marks);
        pieces
            .into_iter()
            .map(|piece| (piece.text, piece.marks.iter().map(|mark| mark.vectors.start).collect()))
            .collect()
    }

    #[test]
    fn places_count_characters_and_overlaps_are_joined() {
        let pieces = cut("é 🌊 tides", 0..9, &[4..7, 2..3, 2..3, 7..9, 0..0]);
        let expected = [("é ", vec![]), ("🌊", vec![1, 2]), (" ", vec![]), ("tid", vec![0]), ("es", vec![3])];
        assert_eq!(pieces, expected.map(|(text, vectors)| (text.to_owned(), vectors)));
    }

    #[test]
    fn a_caption_is_shown_only_where_it_differs_from_the_text() {
        let mark = Mark { vectors: 0..1, matched_by: vec!["dough".into(), "[MASK]".into()], weight: 1.0 };
        let caption = |text: &str| Piece { text: text.into(), marks: vec![mark.clone()] }.caption();
        assert_eq!(caption("Dough"), "");
        assert_eq!(caption("bread"), "dough +1");
    }

    #[test]
    fn a_place_is_cut_to_what_is_shown() {
        let pieces = cut("title body", 6..10, &[0..5, 4..8, 20..30]);
        assert_eq!(pieces, [("bo".to_owned(), vec![1]), ("dy".to_owned(), vec![])]);
    }
}
