//! Text in which the words that were found are highlighted.

use std::ops::Range;

use askama::Template;

/// The characters that are shown before a match, and after the matches of all terms together.
const CHARS_BEFORE: usize = 30;
const CHARS_AFTER: usize = 160;

/// Each stretch of a text, and whether it was found.
#[derive(Template, Default)]
#[template(
    ext = "html",
    source = "{% for (text, is_found) in self.0 %}{% if is_found %}<mark>{{ text }}</mark>{% else %}{{ text }}{% endif %}{% endfor %}"
)]
pub(super) struct Highlighted(Vec<(String, bool)>);

impl askama::filters::HtmlSafe for Highlighted {}

impl Highlighted {
    pub(super) fn plain(text: String) -> Self {
        Self(vec![(text, false)])
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.iter().all(|(text, _)| text.is_empty())
    }

    pub(super) fn push_plain(&mut self, text: &str) {
        self.0.push((text.into(), false));
    }

    /// Adds the `shown` characters of a text, with `places` highlighted.
    pub(super) fn push(&mut self, text: &[char], shown: Range<usize>, places: &[Range<usize>]) {
        let is_found = |position: &usize| places.iter().any(|place| place.contains(position));
        for stretch in Vec::from_iter(shown).chunk_by(|left, right| is_found(left) == is_found(right)) {
            self.0.push((stretch.iter().map(|&position| text[position]).collect(), is_found(&stretch[0])));
        }
    }

    /// Adds the surroundings of each term's first match. `places` are by term.
    pub(super) fn push_around(&mut self, text: &[char], places: &[Vec<Range<usize>>]) {
        let mut firsts: Vec<_> = places.iter().filter_map(|of_term| of_term.first()).collect();
        firsts.sort_by_key(|place| place.start);
        let all = places.concat();
        let mut end = 0;
        for place in &firsts {
            let earliest = place.start.saturating_sub(CHARS_BEFORE);
            let word_start = (earliest..place.start).find(|&at| at == 0 || text[at - 1].is_whitespace());
            let start = word_start.unwrap_or(earliest).max(end);
            if start > end {
                self.push_plain("… ");
            }
            end = text.len().min(place.end + CHARS_AFTER / firsts.len()).max(start);
            self.push(text, start..end, &all);
        }
        if end < text.len() {
            self.push_plain("…");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_that_lie_far_apart_are_each_shown_and_escaped() {
        let text: Vec<_> = format!("<b> {}last", "filler ".repeat(100)).chars().collect();
        let mut shown = Highlighted::default();
        shown.push_around(&text, &[Vec::from_iter(Some(704..708)), Vec::from_iter(Some(1..2))]);
        let html = shown.render().unwrap();
        assert!(
            html.starts_with("&#60;<mark>b</mark>&#62; filler") && html.ends_with("filler <mark>last</mark>"),
            "{html}"
        );
        assert!(html.contains("… filler") && html.len() < 200, "{html}");
    }
}
