//! Many cases of one fault, in one notice.

use mvr_data::text::{counted, quoted};

/// Counts cases of one kind and keeps a few examples, for a single notice.
#[derive(Debug, Default)]
pub struct Tally {
    /// The number of cases.
    pub count: usize,
    examples: Vec<String>,
}

impl Tally {
    const EXAMPLES: usize = 5;

    /// Counts a case.
    pub fn add(&mut self, example: &str) {
        self.count += 1;
        if self.examples.len() < Self::EXAMPLES && !self.examples.contains(&quoted(example)) {
            self.examples.push(quoted(example));
        }
    }

    /// The count and the examples, as in `2 objects ("a", "b")`, or `None` if there was no case.
    pub fn describe(&self, noun: &str) -> Option<String> {
        if self.count == 0 {
            return None;
        }
        let more = if self.examples.len() == Self::EXAMPLES && self.count > Self::EXAMPLES { ", …" } else { "" };
        Some(format!("{} ({}{more})", counted(self.count, noun), self.examples.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_counts_all_cases_and_shows_five_distinct_ones() {
        let mut tally = Tally::default();
        assert_eq!(tally.describe("row"), None);
        for example in ["a", "a", "b"] {
            tally.add(example);
        }
        assert_eq!(tally.describe("row").unwrap(), r#"3 rows ("a", "b")"#);
        for example in ["c", "d", "e", "f"] {
            tally.add(example);
        }
        assert_eq!(tally.describe("row").unwrap(), r#"7 rows ("a", "b", "c", "d", "e", …)"#);
    }
}
