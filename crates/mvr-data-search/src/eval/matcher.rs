//! Finds judged IDs that miss those of a run or of a package only by their spelling.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use mvr_data::text::quoted;
use mvr_data::{Doubt, Notice, Result, spelling};

use super::respelled::{Likeness, differ_only_in_digits, likeness, parts, plain};

/// IDs that are only possibly the same are a doubt if there is such a pair for this many that match exactly.
const MATCHES_PER_POSSIBLE: usize = 10;

/// Compares the IDs that one side misses with those that the other side has.
#[derive(Debug, Default)]
pub(super) struct IdMatcher<'a> {
    missed: Vec<&'a str>,
    /// Whether the missed IDs differ only in their digits. Most other IDs then do too, which is quick to see.
    are_alike: bool,
    /// The missed IDs by their plain spellings. This and the next are filled when they are first needed.
    by_spelling: HashMap<Cow<'a, str>, &'a str>,
    /// The missed IDs by the others that they may stand for.
    by_part: HashMap<String, (&'a str, Likeness)>,
    /// The likeliest pair of a missed ID and one of the other side.
    best: Option<(Likeness, &'a str, String)>,
    /// The missed IDs that have a pair. A document counts once, however many of its chunks the other side has.
    paired: HashSet<&'a str>,
}

impl<'a> IdMatcher<'a> {
    /// Takes the IDs that are looked for from now on. The pairs that were found before are kept.
    pub(super) fn look_for(&mut self, missed: impl IntoIterator<Item = &'a str>) {
        self.by_spelling.clear();
        self.by_part.clear();
        self.missed.clear();
        self.missed.extend(missed);
        self.are_alike = self.missed.iter().all(|id| differ_only_in_digits(self.missed[0], id));
    }

    fn index_missed(&mut self) {
        for &id in &self.missed {
            let spelling = plain(id);
            parts(&spelling, |part, likeness| _ = self.by_part.insert(part.into_owned(), (id, likeness)));
            self.by_spelling.insert(spelling, id);
        }
    }

    /// Whether no ID is looked for.
    pub(super) fn is_idle(&self) -> bool {
        self.missed.is_empty()
    }

    /// Compares one of the other side's IDs. `are_distinct` says whether a side is known to have both it and a missed ID.
    pub(super) fn compare(&mut self, other: &str, are_distinct: impl Fn(&str) -> bool) {
        if self.is_idle() || (self.are_alike && differ_only_in_digits(self.missed[0], other)) {
            return;
        }
        if self.by_spelling.is_empty() {
            self.index_missed();
        }
        let spelling = plain(other);
        let same = self.by_spelling.get(&*spelling).map(|&missed| (missed, likeness(missed, other)));
        let mut found = same.or_else(|| self.by_part.get(&*spelling).copied());
        if found.is_none() {
            parts(&spelling, |part, likeness| found = found.or(self.by_spelling.get(&*part).map(|&id| (id, likeness))));
        }
        let is_pair = |&(missed, likeness): &(&str, Likeness)| {
            missed != other && (likeness == Likeness::Sure || !are_distinct(missed))
        };
        let Some((missed, likeness)) = found.filter(is_pair) else { return };
        self.paired.insert(missed);
        if self.best.as_ref().is_none_or(|(best, ..)| likeness > *best) {
            self.best = Some((likeness, missed, other.into()));
        }
    }

    /// A doubt that names a pair of spellings. `matches` is the number of IDs that did match.
    pub(super) fn doubt(&self, sides: Sides<'_>, matches: usize) -> Option<Notice> {
        let (likeness, missed, other) = self.best.as_ref()?;
        if *likeness == Likeness::Possible && self.paired.len() * MATCHES_PER_POSSIBLE < matches {
            return None;
        }
        let cure = if missed.contains([';', '|', ',']) && plain(missed) != plain(other) {
            "if a cell joins several IDs, give its column the role objects, or each ID a row"
        } else if [*missed, other.as_str()].iter().any(|id| id.contains("E+") || id.contains("e+")) {
            "a spreadsheet has rounded the number, so save the IDs again as text"
        } else {
            "if they are one, spell them alike"
        };
        let scoring = separator_before_number(missed, other).filter(|_| sides.other == OF_RUN).map(|separator| {
            format!(
                "; to score documents by their passages, give {} {}",
                spelling::option("passages"),
                quoted(separator)
            )
        });
        let rest = format!(", since IDs are exact text; {cure}{}", scoring.unwrap_or_default());
        Some(sides.doubt(missed, other, "would count as different", &rest))
    }
}

/// The `#` of `d7#2`, given the document `d7`.
fn separator_before_number<'a>(document: &str, passage: &'a str) -> Option<&'a str> {
    let rest = passage.strip_prefix(document)?;
    Some(rest.trim_end_matches(|last: char| last.is_ascii_digit()))
        .filter(|separator| (1..rest.len()).contains(&separator.len()))
}

/// How [`Sides`] names a run that is scored.
pub(super) const OF_RUN: &str = "the run's";

/// What messages call the owners of the IDs, and what the IDs are of.
#[derive(Debug, Clone, Copy)]
pub struct Sides<'a> {
    /// Goes before a missed ID, as `the judged` does.
    pub missed: &'a str,
    /// Goes before an ID of the other side, as `the run's` does.
    pub other: &'a str,
    /// `objects` or `queries`.
    pub nouns: &'a str,
}

impl Sides<'_> {
    fn doubt(self, missed: &str, other: &str, outcome: &str, rest: &str) -> Notice {
        let pair = format!("{} {} and {} {}", self.other, quoted(other), self.missed, quoted(missed));
        Notice::new(Doubt::IdsMisspelled, format!("{pair} {outcome} {}{rest}", self.nouns))
    }

    /// A doubt if the other side counts up without a gap, and one side starts at 0 where the other starts at 1.
    ///
    /// `missed` are the IDs that the other side lacks, and `is_shared` says whether both sides have an ID.
    fn doubt_off_by_one(self, missed: &[&str], others: &Counting, is_shared: impl Fn(&str) -> bool) -> Option<Notice> {
        let (&[missed], Some((first, last))) = (missed, others.range()) else { return None };
        let (unmatched, expected) = match first {
            0 => (0, last + 1),
            1 => (last, 0),
            _ => return None,
        };
        let unmatched = unmatched.to_string();
        let rest =
            ": one side seems to count from 0 and the other from 1, so every ID would be off by one; number both alike";
        (missed == expected.to_string() && !is_shared(&unmatched))
            .then(|| self.doubt(missed, &unmatched, "match no", rest))
    }

    /// A doubt if a package has the `missed` objects under other IDs. `visit_all` calls its argument with each of those.
    ///
    /// `matches` is the number of IDs that the package does have, and `is_shared` says whether an ID is one of them.
    pub fn doubt_objects(
        self,
        missed: &[&str],
        matches: usize,
        is_shared: impl Fn(&str) -> bool,
        visit_all: impl FnOnce(&mut dyn FnMut(&str)) -> Result<()>,
    ) -> Result<Option<Notice>> {
        if missed.is_empty() {
            return Ok(None);
        }
        let mut matcher = IdMatcher::default();
        let mut counting = Counting::default();
        matcher.look_for(missed.iter().copied());
        visit_all(&mut |other| {
            matcher.compare(other, |_| false);
            counting.add(other);
        })?;
        Ok(matcher.doubt(self, matches).or_else(|| self.doubt_off_by_one(missed, &counting, is_shared)))
    }

    /// A doubt if the two sides name their queries differently. `all` are those of the side that misses some.
    ///
    /// `is_own` says whether an ID is among `all`, and `is_other` whether it is among `others`.
    pub fn doubt_queries(
        self,
        all: &[&str],
        others: &[&str],
        is_own: impl Fn(&str) -> bool,
        is_other: impl Fn(&str) -> bool,
    ) -> Option<Notice> {
        let missed: Vec<_> = all.iter().copied().filter(|id| !is_other(id)).collect();
        if missed.is_empty() {
            return None;
        }
        let mut matcher = IdMatcher::default();
        let mut counting = Counting::default();
        matcher.look_for(missed.iter().copied());
        for other in others {
            matcher.compare(other, |_| is_own(other));
            counting.add(other);
        }
        let is_text = |id: &&str| id.split_whitespace().nth(2).is_some();
        let text_beside_id = || {
            let unmatched = || others.iter().copied().filter(|id| !is_own(id));
            let pair = match (all.iter().any(is_text), others.iter().any(is_text)) {
                (true, false) => missed.iter().copied().find(is_text).zip(unmatched().next()),
                (false, true) => Some(missed[0]).zip(unmatched().find(is_text)),
                _ => None,
            };
            let rest = ": one is a query's text, and the other an ID; give both sides the queries' IDs";
            pair.map(|(missed, other)| self.doubt(missed, other, "match no", rest))
        };
        let respelled = matcher.doubt(self, all.len() - missed.len());
        respelled.or_else(|| self.doubt_off_by_one(&missed, &counting, &is_own)).or_else(text_beside_id)
    }
}

/// Whether some distinct IDs are all the whole numbers of a range, as row numbers are.
#[derive(Debug, Default)]
struct Counting {
    bounds: Option<(u64, u64)>,
    count: u64,
    has_other_id: bool,
}

impl Counting {
    fn add(&mut self, id: &str) {
        self.count += 1;
        match id.parse::<u32>().map(u64::from) {
            Ok(number) => {
                self.bounds =
                    Some(self.bounds.map_or((number, number), |(low, high)| (low.min(number), high.max(number))))
            }
            Err(_) => self.has_other_id = true,
        }
    }

    fn range(&self) -> Option<(u64, u64)> {
        self.bounds.filter(|(first, last)| !self.has_other_id && self.count > 1 && last - first + 1 == self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIDES: Sides<'_> = Sides { missed: "the judged", other: "the run's", nouns: "objects" };

    fn doubt(missed: &str, other: &str, matches: usize) -> Option<Notice> {
        let mut matcher = IdMatcher::default();
        matcher.look_for([missed]);
        matcher.compare(other, |_| false);
        matcher.doubt(SIDES, matches)
    }

    #[test]
    fn each_respelling_is_found_from_either_side() {
        for (id, respelled) in [
            ("31", "31.0"),
            ("31", "31,0"),
            ("0031", "31"),
            ("0031", "31.0"),
            ("4031", "4,031"),
            ("100000", "1e+05"),
            ("918273645546372819", "9.18274E+17"),
            ("918273645546372819", "9,2E+17"),
            ("918273645546372819", "918273645546372000"),
            ("kelp", " kelp"),
            ("kelp", "KELP"),
            ("kelp", "b'kelp'"),
            ("kelp", "kelp#2"),
            ("kelp", "kelp_chunk_2"),
            ("kelp", "kelp-2"),
            ("kelp", "notes/kelp.txt"),
            ("kelp", "reed; kelp"),
            ("kelp", "reed|kelp"),
            ("31", "doc_31"),
        ] {
            for (missed, other) in [(id, respelled), (respelled, id)] {
                let message = doubt(missed, other, 1).unwrap().message;
                assert!(message.contains(&quoted(id)) && message.contains(&quoted(respelled)), "{message}");
            }
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::fixtures::seeded_cases(20_000))]

        #[test]
        fn ids_that_differ_only_in_digits_are_no_pair_by_the_full_rules(
            pieces in proptest::collection::vec(proptest::sample::select(&["", "p", "D", "_", "-", "chunk"][..]), 0..3),
            digits in proptest::array::uniform8(proptest::sample::select(&["", "0", "1", "10", "100000"][..])),
        ) {
            let id = |digits: &[&str]| String::from_iter((0..4).flat_map(|at| [digits[at], pieces.get(at).unwrap_or(&"")]));
            let (missed, other) = (id(&digits[..4]), id(&digits[4..]));
            let mut matcher = IdMatcher { missed: vec![&missed], are_alike: false, ..IdMatcher::default() };
            matcher.compare(&other, |_| false);
            let is_skipped = differ_only_in_digits(&missed, &missed) && differ_only_in_digits(&missed, &other);
            proptest::prop_assert!(!is_skipped || matcher.best.is_none());
        }
    }

    #[test]
    fn neighbours_and_rare_lookalikes_are_no_doubt() {
        for (missed, other) in
            [("kelp#1", "kelp#2"), ("d1", "d12"), ("12e3", "12000"), ("a.txt", "a.png"), ("31", "310")]
        {
            assert_eq!(doubt(missed, other, 0), None, "{missed}");
        }
        assert_eq!(doubt("Kelp", "KELP", 100), None);
        assert!(doubt("31", "031", 100).is_some());
    }

    #[test]
    fn one_document_in_many_chunks_is_no_doubt_among_many_that_match() {
        let mut matcher = IdMatcher::default();
        matcher.look_for(["kelp"]);
        (0..9).for_each(|chunk| matcher.compare(&format!("kelp_chunk_{chunk}"), |_| false));
        assert_eq!(matcher.doubt(SIDES, 40), None);
        assert!(matcher.doubt(SIDES, 4).is_some());
    }

    #[test]
    fn queries_that_count_from_another_start_or_go_by_text_are_a_doubt() {
        let doubt = |all: &[&str], others: &[&str]| {
            SIDES
                .doubt_queries(all, others, |id| all.contains(&id), |id| others.contains(&id))
                .map(|doubt| doubt.message)
        };
        let (from_zero, from_one) = (["0", "1", "2"], ["1", "2", "3"]);
        assert!(doubt(&from_zero, &from_one).unwrap().contains("off by one"));
        assert!(doubt(&from_one, &from_zero).unwrap().contains("off by one"));
        assert!(doubt(&["how tall is kelp"], &from_one).unwrap().contains("query's text"));
        assert!(doubt(&from_one, &["how tall is kelp"]).unwrap().contains("query's text"));
        assert_eq!(doubt(&["0", "1", "2", "3"], &from_zero), None);
    }
}
