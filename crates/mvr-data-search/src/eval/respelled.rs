//! The spellings that tools give an ID: `12.0` or `12` for `012`, `ebb#0` for `ebb`.

use std::borrow::Cow;

/// How sure it is that two IDs which differ in some way are one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// Collections do tell IDs apart in this way, as by letter case.
    Possible,
    /// Only leading zeros differ.
    Likely,
    /// Nobody tells IDs apart in this way.
    Sure,
}

/// Excel shows a number of this many digits with an exponent.
const LONG_NUMBER: usize = 12;
/// The digits that Excel keeps of a number.
const EXCEL_DIGITS: usize = 15;
/// The most decimals of a mantissa that are compared, which is what Excel writes.
const MOST_DECIMALS: usize = 5;

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn without_zeros(digits: &str) -> &str {
    &digits[(digits.len() - digits.trim_start_matches('0').len()).min(digits.len() - 1)..]
}

/// Whether `other` is a number that has only one spelling, or a word with the same letters, `-` and `_` as `id`.
///
/// If that holds for `id` itself too, neither stands for the other: each of their [`parts`] lacks one of those.
pub(super) fn differ_only_in_digits(id: &str, other: &str) -> bool {
    let is_no_digit = |byte: &u8| !byte.is_ascii_digit();
    let mut wanted = id.bytes().filter(is_no_digit);
    let mut is_word = false;
    for byte in other.bytes().filter(is_no_digit) {
        if wanted.next() != Some(byte) || !(byte.is_ascii_alphabetic() || matches!(byte, b'-' | b'_')) {
            return false;
        }
        is_word = true;
    }
    wanted.next().is_none() && (is_word || (other.len() < LONG_NUMBER && !other.starts_with('0')))
}

/// An ID without the spaces, quotes, brackets, decimals and thousands marks that saving it has added.
fn cleaned(id: &str) -> Cow<'_, str> {
    let id = id.strip_prefix("b'").unwrap_or(id);
    let id = id.trim_matches(|c: char| c.is_whitespace() || "'\"[]{}=\u{feff}\u{200b}".contains(c));
    if let Some((whole, decimals)) = id.rsplit_once(['.', ','])
        && matches!(decimals, "0" | "00" | "000000")
    {
        return whole.into();
    }
    let mut groups = id.split(',');
    if id.contains(',')
        && groups.next().is_some_and(is_digits)
        && groups.all(|group| group.len() == 3 && is_digits(group))
    {
        return id.replace(',', "").into();
    }
    with_exponent(id).map_or(id.into(), Into::into)
}

/// The number in `4.1E+17` or `1e+05`: its digits if it is short, and otherwise as [`parts`] rounds a long one.
fn with_exponent(id: &str) -> Option<String> {
    let (mantissa, _) = id.split_once('+').filter(|(mantissa, _)| mantissa.ends_with(['e', 'E']))?;
    let number: f64 = id.replacen(',', ".", 1).parse().ok()?;
    let decimals = mantissa.len().saturating_sub("4.E".len()).min(MOST_DECIMALS);
    let digits = format!("{number:.0}");
    Some(if digits.len() < LONG_NUMBER { digits } else { format!("{number:.decimals$e}") })
}

/// What is left of an ID once nothing of its spelling is.
pub(super) fn plain(id: &str) -> Cow<'_, str> {
    if is_digits(id) {
        return without_zeros(id).into();
    }
    match cleaned(id) {
        id if is_digits(&id) => without_zeros(&id).to_owned().into(),
        id if id.contains(char::is_uppercase) => id.to_lowercase().into(),
        id => id,
    }
}

/// The likeness of two IDs that have the same [`plain`] spelling.
pub(super) fn likeness(left: &str, right: &str) -> Likeness {
    match (cleaned(left), cleaned(right)) {
        (left, right) if left == right => Likeness::Sure,
        (left, _) if is_digits(&left) => Likeness::Likely,
        _ => Likeness::Possible,
    }
}

/// Calls `visit` with each other ID that a [`plain`] one may stand for: its document, its rounded number, or one of the
/// IDs that are joined in it.
pub(super) fn parts(id: &str, mut visit: impl FnMut(Cow<'_, str>, Likeness)) {
    if is_digits(id) {
        if let Some(number) = (id.len() >= LONG_NUMBER).then(|| id.parse::<f64>().ok()).flatten() {
            (0..=MOST_DECIMALS).for_each(|decimals| visit(format!("{number:.decimals$e}").into(), Likeness::Sure));
            if id.len() > EXCEL_DIGITS {
                visit(format!("{number:.0}").into(), Likeness::Possible);
                visit(format!("{:0<1$}", &id[..EXCEL_DIGITS], id.len()).into(), Likeness::Possible);
            }
        }
        return;
    }
    let mut visit_part = |part: &str, likeness| visit(plain(part), likeness);
    if id.contains([';', '|', ',']) || id.split(' ').all(|word| word.contains(|c: char| c.is_ascii_digit())) {
        let likeness = if id.contains(';') { Likeness::Likely } else { Likeness::Possible };
        id.split([';', '|', ',', ' ']).filter(|part| part.len() < id.len()).for_each(|part| visit_part(part, likeness));
    }
    let file_name = id.rsplit(['/', '\\']).next().unwrap_or(id);
    for name in [id, file_name] {
        let is_extension = |end: &str| end.len() <= 4 && end.starts_with(char::is_alphabetic);
        let stem = name.rsplit_once('.').filter(|(_, end)| is_extension(end)).map_or(name, |(stem, _)| stem);
        [stem, name]
            .into_iter()
            .filter(|part| part.len() < id.len())
            .for_each(|part| visit_part(part, Likeness::Possible));
    }
    if let Some((document, _)) = id.split_once('#') {
        visit_part(document, Likeness::Possible);
    }
    let unnumbered = id.trim_end_matches(|c: char| c.is_ascii_digit());
    if unnumbered.len() < id.len() {
        let is_mark = |c: char| "_-:./".contains(c);
        let bare = unnumbered.trim_end_matches(is_mark);
        let unnamed = ["chunk", "passage", "page", "part", "p", "c"].iter().find_map(|word| bare.strip_suffix(word));
        let document =
            unnamed.filter(|rest| rest.ends_with(is_mark)).map_or(bare, |rest| rest.trim_end_matches(is_mark));
        if document.len() < unnumbered.len() {
            visit_part(document, Likeness::Possible);
        }
        if bare.chars().all(char::is_alphabetic) {
            visit_part(&id[unnumbered.len()..], Likeness::Possible);
        }
    }
}
