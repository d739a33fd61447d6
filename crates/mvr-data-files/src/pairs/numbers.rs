//! Numbers as spreadsheets write them.

use std::borrow::Cow;
use std::collections::HashMap;

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

/// False and true, as programs write them, and as spreadsheets do in German, French, Spanish and Italian.
const TRUTH_WORDS: [&[&str]; 2] =
    [&["false", "falsch", "faux", "falso"], &["true", "wahr", "vrai", "verdadero", "vero"]];

/// 1 for true and 0 for false, in any letter case.
pub fn truth_value(text: &str) -> Option<i16> {
    let is_among = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    TRUTH_WORDS.into_iter().zip(0..).find(|(words, _)| is_among(words)).map(|(_, value)| value)
}

/// A cell as a number, for telling what its column holds. It takes a decimal comma and a percent sign unchecked.
pub fn loose_number(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('%').trim_end();
    text.parse().or_else(|_| text.replacen(',', ".", 1).parse()).ok().filter(|number: &f64| !number.is_nan())
}

/// Whether a cell is true, false, or a whole number that is at most `highest` from zero.
pub fn is_grade(text: &str, highest: f64) -> bool {
    truth_value(text).is_some()
        || loose_number(text).is_some_and(|number| number.fract() == 0.0 && number.abs() <= highest)
}

/// Whether the values start at 0 or 1 for each query, and rise from row to row.
pub fn are_ranks<'a>(queries_and_values: impl IntoIterator<Item = (&'a str, &'a str)>) -> bool {
    let mut last_ranks = HashMap::new();
    queries_and_values.into_iter().all(|(query, value)| {
        let Ok(rank) = value.trim().parse::<u64>() else { return false };
        last_ranks.insert(query, rank).map_or(rank <= 1, |last| rank > last)
    })
}

/// Whether a text is a whole number with `mark` between its thousands, as `1,234` may be.
fn has_thousands(text: &str, mark: impl Fn(char) -> bool) -> bool {
    let mut groups = text.trim_start_matches(['-', '+']).split(mark).peekable();
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0'))
        && groups.peek().is_some()
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn has_one_comma(text: &str) -> bool {
    text.contains(',') && text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// What a column's first values show of its decimal mark.
#[derive(Debug, Clone, Copy, Default)]
pub struct DecimalMarks {
    are_commas: bool,
}

impl DecimalMarks {
    pub(super) fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let is_decimal = |text: &str| has_one_comma(text) && !has_thousands(text, |mark| mark == ',');
        Self { are_commas: texts.into_iter().map(str::trim).any(is_decimal) }
    }

    /// Reads a value with `parse`, which takes a decimal point. It gives `None` for a text that is no number at all.
    #[inline]
    pub fn read<T>(self, text: &str, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        if !self.are_commas
            && let Some(number) = parse(text)
        {
            return Ok(Some(number));
        }
        Ok(parse(&self.with_point(text).map_err(|cause| {
            let cure = "save the numbers plainly, as in 1234.5";
            Error::invalid(format!("the {what} {} {cause}; {cure}", quoted(text)))
        })?))
    }

    fn with_point(self, text: &str) -> Result<Cow<'_, str>, &'static str> {
        let is_mark = |c: char| matches!(c, ',' | '.' | '\'' | '’') || c.is_whitespace();
        if text.ends_with('%') && loose_number(text).is_some() {
            return Err("has a percent sign");
        }
        let unsure_mark = if self.are_commas { '.' } else { ',' };
        if has_thousands(text, |mark| mark == unsure_mark) && text.matches(unsure_mark).count() == 1 {
            return Err(if self.are_commas {
                "may have a thousands mark, since other rows have decimal commas"
            } else {
                "could have a decimal comma or a thousands mark"
            });
        }
        if has_one_comma(text) {
            return Ok(text.replacen(',', ".", 1).into());
        }
        let whole = text.rsplit_once([',', '.']).map_or(text, |(whole, _)| whole);
        if text.parse::<f64>().is_err() && (has_thousands(text, is_mark) || has_thousands(whole, is_mark)) {
            return Err("has a thousands mark");
        }
        Ok(text.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(column: &[&str]) -> Result<Option<f64>> {
        DecimalMarks::of(column.iter().copied()).read(column[0], "score", |text| text.parse().ok())
    }

    #[test]
    fn a_comma_is_decimal_where_the_value_or_its_column_shows_it() {
        for (column, number) in [(&["0,125"][..], 0.125), (&["-1,5E-3"], -0.0015), (&["1,234", "2,5"], 1.234)] {
            assert_eq!(read(column).unwrap(), Some(number));
        }
        assert_eq!(read(&["1.234"]).unwrap(), Some(1.234));
        assert_eq!(read(&["high"]).unwrap(), None);
    }

    #[test]
    fn other_marks_are_named() {
        for (column, cause) in [
            (&["1,234", "12,500"][..], "decimal comma or a thousands mark"),
            (&["1.234", "2,5"], "may have a thousands mark"),
            (&["1,234.5"], "has a thousands mark"),
            (&["1\u{a0}234,5"], "has a thousands mark"),
            (&["93,5 %"], "percent sign"),
        ] {
            assert!(read(column).unwrap_err().to_string().contains(cause), "{column:?}");
        }
    }
}
