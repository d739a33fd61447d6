//! Numbers, IDs and tokens as a page shows them.

use mvr_data::Tokens;
use mvr_data::text::{noun_for, printable};
use serde_json::{Map, Value};

/// A number with commas between its thousands: `1,234,567`.
pub(crate) fn thousands(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A count with its noun: `1 query`, `1,109 queries`.
pub(crate) fn count_of(count: usize, noun: &str) -> String {
    format!("{} {}", thousands(count), noun_for(count as u64, noun))
}

/// At most `most` characters, and an ellipsis if there are more.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An ID or name, with escapes for the characters that cannot be seen or that would reorder the text around it.
pub(crate) fn shown_id(id: &str) -> String {
    printable(&shortened(id, 200)).into_owned()
}

/// Each field's name and value. A string loses its quotes.
pub(crate) fn fields_as_text(fields: &Map<String, Value>) -> Vec<(String, String)> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    fields.iter().map(|(name, value)| (shown_id(name), as_text(value))).collect()
}

/// Tokens joined into words, by the marks of WordPiece, SentencePiece and byte-level BPE.
pub(crate) fn tokens_as_text(tokens: &Tokens) -> String {
    const WORD_STARTS: [char; 2] = ['▁', 'Ġ'];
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped() {
        let counts = [0, 1, 999, 1109, 1_000_000].map(|count| count_of(count, "query"));
        assert_eq!(counts, ["0 queries", "1 query", "999 queries", "1,109 queries", "1,000,000 queries"]);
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
