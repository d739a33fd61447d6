//! Tokens as the words that they spell.

use std::ops::Range;

use mvr_data::Tokens;

use super::shown_id;
use crate::site::is_written_without_spaces;

/// How SentencePiece and byte-level BPE begin a word. WordPiece marks the other pieces instead.
const WORD_STARTS: [char; 2] = ['▁', 'Ġ'];
const CONTINUATION: &str = "##";

/// Tokens joined into words, by the marks of WordPiece, SentencePiece and byte-level BPE.
pub(crate) fn tokens_as_text(tokens: &Tokens) -> String {
    // Markers and padding such as [MASK] have an empty span, and are left out. For a picture, all spans are empty.
    let spans = tokens.spans.as_deref().filter(|spans| spans.iter().any(|span| *span != [0, 0]));
    let is_text = |vector: usize| spans.is_none_or(|spans| spans[vector] != [0, 0]);
    let numbered = tokens.tokens.iter().flatten().enumerate();
    let tokens: Vec<_> = numbered.filter(|(vector, _)| is_text(*vector)).map(|(_, token)| token.as_str()).collect();
    if tokens.iter().any(|token| token.starts_with(WORD_STARTS)) {
        tokens.concat().replace(WORD_STARTS, " ").trim_start().into()
    } else {
        tokens.join(" ").replace(" ##", "")
    }
}

/// The vectors of one word's pieces, or a single vector that is no such piece.
#[derive(Debug, PartialEq)]
pub(crate) struct Word {
    pub(crate) vectors: Range<usize>,
    /// The spelling, or else the token's number in the vocabulary. It is empty if neither is stored.
    pub(crate) name: String,
    /// Whether it stands for no part of the text, as `[CLS]` and `[MASK]` do.
    pub(crate) is_marker: bool,
}

/// All of an object's or a query's vectors, word by word.
pub(crate) struct Words(pub(crate) Vec<Word>);

impl Words {
    pub(crate) fn of(tokens: &Tokens, vectors: usize) -> Self {
        let Some(spelled) = &tokens.tokens else {
            let name = |vector: usize| tokens.token_ids.as_ref().map(|ids| format!("token {}", ids[vector]));
            let word =
                |vector| Word { vectors: vector..vector + 1, name: name(vector).unwrap_or_default(), is_marker: false };
            return Self((0..vectors).map(word).collect());
        };
        let marks_starts = spelled.iter().any(|token| token.starts_with(WORD_STARTS));
        let spans = tokens.spans.as_deref().filter(|spans| spans.iter().any(|span| *span != [0, 0]));
        let mut words: Vec<Word> = Vec::new();
        for (vector, token) in spelled.iter().enumerate() {
            let is_marker = spans.map_or_else(|| looks_like_marker(token), |spans| spans[vector] == [0, 0]);
            let piece = if marks_starts { Some(&**token) } else { token.strip_prefix(CONTINUATION) };
            // Pooling and dropped punctuation leave gaps, across which no word goes on.
            let is_adjacent = || spans.is_none_or(|spans| spans[vector - 1][1] >= spans[vector][0]);
            match (words.last_mut(), piece) {
                (Some(word), Some(piece))
                    if !is_marker && !word.is_marker && is_adjacent() && continues(&word.name, piece) =>
                {
                    word.vectors.end = vector + 1;
                    word.name.push_str(piece);
                }
                _ => {
                    let name = Some(token.trim_start_matches(WORD_STARTS)).filter(|name| !name.is_empty());
                    words.push(Word { vectors: vector..vector + 1, name: name.unwrap_or(token).into(), is_marker });
                }
            }
        }
        words.iter_mut().for_each(|word| word.name = shown_id(&word.name));
        Self(words)
    }

    /// The word that a vector belongs to.
    pub(crate) fn at(&self, vector: usize) -> &Word {
        &self.0[self.0.partition_point(|word| word.vectors.end <= vector)]
    }
}

fn looks_like_marker(token: &str) -> bool {
    token.len() > 2
        && [('[', ']'), ('<', '>')].iter().any(|&(open, close)| token.starts_with(open) && token.ends_with(close))
}

fn continues(word: &str, piece: &str) -> bool {
    let is_letter = |character: char| {
        character.is_alphanumeric() && !WORD_STARTS.contains(&character) && !is_written_without_spaces(character)
    };
    word.ends_with(is_letter) && piece.starts_with(is_letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(spelled: &[&str], spans: Option<&[[u32; 2]]>) -> Vec<(String, Range<usize>)> {
        let mut tokens = Tokens::default();
        tokens.tokens = Some(spelled.iter().map(ToString::to_string).collect());
        tokens.spans = spans.map(Vec::from);
        Words::of(&tokens, spelled.len()).0.into_iter().map(|word| (word.name, word.vectors)).collect()
    }

    #[test]
    fn a_word_has_the_vectors_of_its_pieces() {
        let expected =
            [("<s>", 0..1), ("sourdough", 1..3), ("?", 3..4), ("yes", 4..5)].map(|(name, at)| (name.into(), at));
        assert_eq!(words(&["<s>", "sour", "##dough", "?", "yes"], None), expected);
        assert_eq!(words(&["<s>", "Ġsour", "dough", "?", "Ġyes"], None), expected);
        assert_eq!(words(&["sour", "##dough"], Some(&[[0, 4], [20, 25]])).len(), 2);
    }

    #[test]
    fn pieces_of_words_are_joined() {
        for pieces in [["sour", "##dough", "bread"], ["▁sour", "dough", "▁bread"], ["sour", "dough", "Ġbread"]] {
            let mut tokens = Tokens::default();
            tokens.tokens = Some(pieces.map(String::from).into());
            assert_eq!(tokens_as_text(&tokens), "sourdough bread");
        }
    }

    #[test]
    fn markers_are_left_out() {
        let mut tokens = Tokens::default();
        tokens.tokens = Some(["[CLS]", "bread", "[MASK]"].map(String::from).into());
        tokens.spans = Some(vec![[0, 0], [0, 5], [0, 0]]);
        assert_eq!(tokens_as_text(&tokens), "bread");
    }
}
