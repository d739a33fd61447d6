//! Text as words that are compared without regard to case, accents or punctuation.

use std::ops::Range;

use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup, LineBreak};

/// A text's words in lower case and without optional marks. Each has a space before it and after it: ` il 6 `.
pub(super) fn folded(text: &str) -> String {
    fold(text, |_| {})
}

/// As [`folded`], with the characters of `text` that each byte stands for.
pub(super) fn folded_with_places(text: &str) -> (String, Vec<Range<usize>>) {
    let mut ends = Vec::new();
    let folded = fold(text, |length| ends.push(length));
    let mut places = vec![Range::default()];
    for (position, end) in ends.into_iter().enumerate() {
        if end > places.len() {
            places.resize(end, position..position + 1);
        } else {
            // A character that was dropped, such as an accent, belongs to the one before it.
            places[end - 1].end = position + 1;
        }
    }
    places.resize(folded.len(), 0..0);
    (folded, places)
}

/// Calls `after_each` for each character of `text`, with the length of the result so far.
fn fold(text: &str, mut after_each: impl FnMut(usize)) -> String {
    let mut folded = String::with_capacity(text.len() + 2);
    folded.push(' ');
    for character in text.chars() {
        if character.is_ascii_alphanumeric() {
            folded.push(character.to_ascii_lowercase());
        } else if character.is_ascii() {
            end_word(&mut folded);
        } else {
            push_other(&mut folded, character);
        }
        after_each(folded.len());
    }
    end_word(&mut folded);
    folded
}

fn end_word(folded: &mut String) {
    if !folded.ends_with(' ') {
        folded.push(' ');
    }
}

fn push_other(folded: &mut String, character: char) {
    for part in DecomposingNormalizerBorrowed::new_nfkd().normalize_iter([character].into_iter()) {
        let category = CodePointMapData::<GeneralCategory>::new().get(part);
        let is_mark = GeneralCategoryGroup::Mark.contains(category);
        if category == GeneralCategory::Format || part == TATWEEL || (is_mark && is_optional_mark(part)) {
            continue;
        }
        if is_written_without_spaces(part) || matches!(part, KANA_VOICED | KANA_SEMI_VOICED) {
            end_word(folded);
            folded.extend([part, ' ']);
        } else if is_mark || part.is_alphanumeric() {
            // By way of upper case, ß equals ss, and a final sigma any other.
            folded.extend(part.to_uppercase().flat_map(char::to_lowercase).map(as_typed));
        } else {
            end_word(folded);
        }
    }
}

/// What people type for a letter or digit that Unicode does not decompose.
fn as_typed(lower_case: char) -> char {
    match lower_case {
        'ł' => 'l',
        'ø' => 'o',
        'đ' => 'd',
        'ة' => 'ه',
        'ى' => 'ي',
        // Arabic and Persian digits. The last four bits are the value.
        '٠'..='٩' | '۰'..='۹' => char::from(b'0' + (lower_case as u32 % 16) as u8),
        other => other,
    }
}

/// Stretches an Arabic word.
const TATWEEL: char = '\u{640}';
const KANA_VOICED: char = '\u{3099}';
const KANA_SEMI_VOICED: char = '\u{309a}';

/// Whether people leave this mark out when they type: an accent, a Hebrew or Arabic vowel, or a variation selector.
/// In other scripts, a mark makes another word.
fn is_optional_mark(mark: char) -> bool {
    matches!(mark, '\u{300}'..='\u{6ff}' | '\u{8a0}'..='\u{8ff}' | '\u{fe00}'..='\u{fe0f}')
}

/// Whether nothing shows where this character's word ends, as in Chinese or Thai. It then counts as a word itself.
pub(crate) fn is_written_without_spaces(character: char) -> bool {
    let class = CodePointMapData::<LineBreak>::new().get(character);
    [LineBreak::Ideographic, LineBreak::ConditionalJapaneseStarter, LineBreak::ComplexContext].contains(&class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_that_a_reader_takes_for_one_are_equal() {
        for (typed, stored) in [
            ("jose", "José"),
            ("jose", "JOSE\u{301}"),
            ("lodz orsted", "Łódź, Ørsted"),
            ("حمزه 1952", "حمزة ١٩٥٢"),
            ("strasse", "Straße"),
            ("ΟΔΟΣ", "οδός"),
            ("final", "ﬁ\u{ad}nal"),
            ("il 6", "(IL‑6)"),
            ("احمد", "أَحْـمَدُ"),
            ("שלום", "שָׁלוֹם"),
            ("ガス", "ｶﾞｽ"),
        ] {
            assert_eq!(folded(typed), folded(stored));
        }
    }

    #[test]
    fn marks_that_make_another_word_are_kept() {
        assert_ne!(folded("कम"), folded("काम"));
        assert_ne!(folded("かす"), folded("がす"));
        assert_eq!(folded("The 東京, ok"), " the 東 京 ok ");
    }
}
