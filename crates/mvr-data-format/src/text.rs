//! Text for messages: escaped, quoted, counted and sorted.

use std::borrow::Cow;

/// Escapes what a terminal would act on: control characters, line separators and direction overrides.
pub fn printable(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// One line of Markdown that shows exactly this text.
pub fn markdown(text: &str) -> String {
    let one_line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut escaped = String::new();
    for character in printable(&one_line).chars() {
        if "\\`*_[]()<>&|~#!$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Lays out rows in aligned columns, one line each. The cells must be printable already.
pub fn in_columns(rows: &[Vec<String>]) -> Vec<String> {
    let width_of = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(width_of).collect();
    let line_of = |row: &Vec<String>| {
        let padded =
            row.iter().zip(&widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line_of).collect()
}

/// At most `most` characters, and an ellipsis if there are more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An ID or value in quotes, shortened to fit a message.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&shortened(text, 200)))
}

/// A noun in the number that goes with `count`: `file`, `files`, `queries`.
pub fn noun_for(count: u64, noun: &str) -> String {
    match noun.strip_suffix("ry") {
        _ if count == 1 => noun.into(),
        Some(stem) => format!("{stem}ries"),
        None if noun.ends_with('x') => format!("{noun}es"),
        None => format!("{noun}s"),
    }
}

/// A count with its noun: `1 file`, `2 files`, `3 queries`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {}", noun_for(count, noun))
}

/// Quotes and joins names, up to a number that a message can carry.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 20;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A sort key under which `part2` comes before `part10`.
pub fn numeric_order(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit()) {
        let zeros = run.iter().take_while(|&&byte| byte == b'0').count();
        if run[0].is_ascii_digit() {
            key.extend([b'0', (run.len() - zeros).min(255) as u8]);
        }
        key.extend(&run[zeros..]);
    }
    // The name itself tells `01` from `1`.
    [&key, &[0][..], name.as_bytes()].concat()
}
