//! What the user has typed into Find: words, "phrases", and `name: value`.

use std::ops::Range;

use super::Field;
use super::folding::{folded, folded_with_places};

/// Keyboards and word processors give all of these for a quotation mark.
const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];

/// Terms that an object must all have.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pattern(Vec<Term>);

/// Words that must follow one another. `IL-6` is such a phrase too. All strings are folded.
#[derive(Debug, Clone, PartialEq)]
struct Term {
    phrase: String,
    /// For `name: value`, the name and the value. In a field of that name, the value alone is enough.
    named: Option<(String, String)>,
    /// The value, if it is a number. Folding would drop its sign and its point.
    number: Option<f64>,
}

impl Term {
    /// Whether the field has the term's name and a number, and that equals the term's. `None` if they are not numbers.
    fn is_number_in(&self, field: &Field) -> Option<bool> {
        let (name, _) = self.named.as_ref()?;
        let (wanted, found) = (self.number?, field.text.parse::<f64>().ok()?);
        (*name == folded(&field.name)).then_some(wanted == found)
    }

    /// What a field must hold.
    fn sought_in(&self, field: &Field) -> &str {
        match &self.named {
            Some((name, value)) if *name == folded(&field.name) => value,
            _ => &self.phrase,
        }
    }
}

impl Pattern {
    /// With `in_longer_words`, a term may start and end inside a word.
    pub(crate) fn new(typed: &str, in_longer_words: bool) -> Self {
        let sought = |text: &str| if in_longer_words { folded(text).trim().into() } else { folded(text) };
        let mut pieces = Vec::new();
        for (position, stretch) in typed.split(QUOTES).enumerate() {
            if position % 2 == 1 { pieces.push(stretch) } else { pieces.extend(stretch.split_whitespace()) }
        }
        let mut pieces = pieces.into_iter().filter(|piece| folded(piece) != " ");
        let mut terms = Vec::new();
        while let Some(piece) = pieces.next() {
            let named = piece
                .split_once(':')
                .and_then(|(name, value)| Some((name, if folded(value) == " " { pieces.next()? } else { value })));
            terms.push(match named {
                Some((name, value)) => {
                    // A float would round a longer number, which is probably an ID.
                    let number = value.parse().ok().filter(|number: &f64| number.abs() < 1e15);
                    Term {
                        phrase: sought(&format!("{name} {value}")),
                        named: Some((folded(name), sought(value))),
                        number,
                    }
                }
                None => Term { phrase: sought(piece), named: None, number: None },
            });
        }
        Self(terms)
    }

    pub(crate) fn term_count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn matches(&self, fields: &[Field]) -> bool {
        let texts: Vec<_> = fields.iter().map(|field| folded(&field.text)).collect();
        let is_found = |term: &Term| {
            let is_in = |(field, text): (_, &String)| {
                term.is_number_in(field).unwrap_or_else(|| text.contains(term.sought_in(field)))
            };
            fields.iter().zip(&texts).any(is_in)
        };
        !self.0.is_empty() && self.0.iter().all(is_found)
    }

    /// For each term, the characters of a field at which it is found.
    pub(crate) fn places_in(&self, field: &Field) -> Vec<Vec<Range<usize>>> {
        let (text, places) = folded_with_places(&field.text);
        let places_of = |term: &Term| {
            let sought = term.sought_in(field);
            let words = sought.trim();
            let margin = usize::from(sought.starts_with(' '));
            // Neighbouring matches share a space, so the words are sought without theirs.
            let starts = text.match_indices(words).map(|(start, _)| start);
            let starts = starts.filter(|start| text.as_bytes()[start - margin..].starts_with(sought.as_bytes()));
            starts.map(|start| places[start].start..places[start + words.len() - 1].end).collect()
        };
        self.0.iter().map(places_of).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields() -> [Field; 3] {
        let metadata = |name: &str, text: &str| Field { name: name.into(), text: text.into(), is_metadata: true };
        [
            Field::text("text", "Aim: José’s IL-6 rises; IL-10 falls 6 times"),
            metadata("label", "17"),
            metadata("take", "7"),
        ]
    }

    #[test]
    fn words_phrases_and_named_values_are_found() {
        for (typed, is_found) in [
            ("falls JOSE", true),
            ("falls absent", false),
            ("IL-6", true),
            ("IL-1", false),
            ("IL-times", false),
            ("“6 rises”", true),
            ("\"rises 6\"", false),
            ("label: 17", true),
            ("take:7", true),
            ("label: 7", false),
            ("label", false),
            ("aim: jose", true),
            ("text: \"falls 6\"", true),
            ("?!", false),
        ] {
            assert_eq!(Pattern::new(typed, false).matches(&fields()), is_found, "{typed}");
        }
        assert!(Pattern::new("IL-1 ise", true).matches(&fields()));
    }

    #[test]
    fn a_named_number_must_be_equal() {
        let finds = |typed, text: &str| Pattern::new(typed, false).matches(&[Field::text("label", text)]);
        assert!(finds("label: -7", "-7") && finds("label: 7", "7.0") && finds("label: 7", "[3, 7]"));
        assert!(!finds("label: 7", "-7") && !finds("label: -7", "7") && !finds("label: 7", "7.5"));
    }

    #[test]
    fn places_are_those_of_the_text_as_it_is_stored() {
        let text = "ﬁne Jose\u{301} josef, JOSÉ José 東京都";
        let marked = |typed, in_longer_words| -> Vec<String> {
            let places = Pattern::new(typed, in_longer_words).places_in(&Field::text("text", text)).concat();
            places.into_iter().map(|place| text.chars().take(place.end).skip(place.start).collect()).collect()
        };
        assert_eq!(marked("jose fine", false), ["Jose\u{301}", "JOSÉ", "José", "ﬁne"]);
        assert_eq!(marked("京都", false), ["京都"]);
        assert_eq!(marked("sef", true), ["sef"]);
    }
}
