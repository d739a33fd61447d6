//! Numbers as a page shows them.

use mvr_data::text::noun_for;
use mvr_data_search::RunValues;

/// A value that is written with more characters is rounded to the precision of a float32.
const LONGEST_VALUE: usize = 12;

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

/// A score or similarity that the viewer has computed: with four decimals, unless those would hide it.
pub(crate) fn decimal(value: f64) -> String {
    // Adding zero turns -0 into 0.
    if value == 0.0 || value.abs() >= 0.01 { format!("{:.4}", value + 0.0) } else { format!("{value:.3e}") }
}

/// What a run's file says of the result that has this score. `None` if it only lists the result.
pub(crate) fn value_in_file(values: RunValues, score: f64) -> Option<String> {
    match values {
        RunValues::Scores => Some(as_written(score)),
        RunValues::Distances => Some(format!("distance {}", as_written(-score))),
        RunValues::Ranks => Some(format!("rank {} in the file", as_written(-score))),
        RunValues::Order => None,
    }
}

fn as_written(value: f64) -> String {
    let shortest = |value: f64| format!("{value:?}").trim_end_matches(".0").to_owned();
    let rounded = format!("{value:.6e}").parse().unwrap_or(value);
    let is_long = shortest(value).len() > LONGEST_VALUE && value.fract() != 0.0;
    shortest(if is_long { rounded } else { value })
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
    fn a_run_keeps_its_own_values() {
        let scores = [2.0, -0.125, 1.25e-6, 18.283456802368164, 1234567890123.0];
        let shown = scores.map(|score| value_in_file(RunValues::Scores, score).unwrap());
        assert_eq!(shown, ["2", "-0.125", "1.25e-6", "18.28346", "1234567890123"]);
        assert_eq!(value_in_file(RunValues::Distances, -0.5).unwrap(), "distance 0.5");
        assert_eq!(value_in_file(RunValues::Ranks, -0.0).unwrap(), "rank 0 in the file");
        assert_eq!([-0.0, 0.5, 1.25e-6].map(decimal), ["0.0000", "0.5000", "1.250e-6"]);
    }
}
