//! Query IDs as TREC's topic numbers: topics say `051` or `MB051` where their judgments say `51`.

use std::cell::Cell;

use mvr_data::text::quoted;
use mvr_data::{Error, Result, TableRole, spelling};

/// The one number in an ID, without leading zeros. `None` if it has none, or several.
pub(super) fn topic_number(id: &str) -> Option<&str> {
    let digits = id.trim_matches(|c: char| !c.is_ascii_digit());
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let zeros = digits.len() - digits.trim_start_matches('0').len();
    Some(&digits[zeros.min(digits.len() - 1)..])
}

/// Applies the `topic-numbers` option to each ID, and remembers whether it changed any.
pub(crate) struct TopicNumbers {
    is_wanted: bool,
    has_changed_an_id: Cell<bool>,
}

impl TopicNumbers {
    pub(crate) fn new(is_wanted: bool) -> Self {
        Self { is_wanted, has_changed_an_id: Cell::new(false) }
    }

    /// The ID to store for an object of `role`.
    pub(super) fn stored_id<'a>(&self, role: TableRole, id: &'a str) -> Result<&'a str> {
        if !self.is_wanted || role != TableRole::query() {
            return Ok(id);
        }
        let number = topic_number(id).ok_or_else(|| {
            let option = spelling::switch("topic-numbers");
            Error::invalid(format!(
                "the query ID {} does not hold exactly one number, which {option} needs",
                quoted(id)
            ))
        })?;
        self.has_changed_an_id.set(self.has_changed_an_id.get() || number != id);
        Ok(number)
    }

    pub(super) fn refuse_if_unused(&self) -> Result<()> {
        if self.is_wanted && !self.has_changed_an_id.get() {
            return Err(Error::unused_option("topic-numbers", "every query ID is a plain number already"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_with_one_number_is_reduced_to_it() {
        let reduced = ["051", "MB051", "51", "000", "10.b", "2024-145", "topic", ""].map(topic_number);
        assert_eq!(reduced, [Some("51"), Some("51"), Some("51"), Some("0"), Some("10"), None, None, None]);
    }
}
