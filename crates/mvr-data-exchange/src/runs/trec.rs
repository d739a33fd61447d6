//! A run as TREC text.

use std::fmt::Write as _;
use std::io::Write;

use itertools::Itertools;
use mvr_data::threads::{for_each_here, on_all_cores};
use mvr_data::{Result, progress};
use mvr_data_files::output::trec_word;
use mvr_data_search::{Coverage, Ranking, Run};

/// The last column of a TREC run that `search` wrote. Its [`Coverage`] follows after a hyphen, if it has one.
const RUN_NAME: &str = "mvrdata";
/// About how many lines are formatted before any is written. Fewer than this are not worth threads.
const LINES_AT_ONCE: usize = 1 << 16;

/// The run's name in a line of a TREC run, if `search` wrote the line.
pub(super) fn search_run_name(line: &str) -> Option<&str> {
    line.trim_end().split(' ').nth(5).filter(|&name| name == RUN_NAME || coverage_in_name(name).is_some())
}

pub(super) fn coverage_in_name(name: &str) -> Option<Coverage> {
    name.strip_prefix(RUN_NAME)?.strip_prefix('-')?.parse().ok()
}

pub(super) fn write_trec(run: &Run, out: &mut (impl Write + Send)) -> Result<()> {
    let name = run.coverage.map_or(RUN_NAME.into(), |coverage| format!("{RUN_NAME}-{}", <&str>::from(coverage)));
    let rows = run.num_rows();
    let queries_at_once = (LINES_AT_ONCE * run.rankings().count()).div_ceil(rows.max(1)).max(1);
    let mut write = || {
        for queries in &run.rankings().chunks(queries_at_once) {
            progress::check_cancelled()?;
            let mut texts = Vec::from_iter(queries.map(|query| (query, Ok(String::new()))));
            for_each_here(texts.iter_mut().collect(), |(), ((query, ranking), text)| {
                *text = lines_of(query, *ranking, &name);
                Ok(())
            })?;
            // In order, so that the first ID that TREC cannot hold is the one that is named.
            texts.into_iter().try_for_each(|(_, text)| -> Result<()> { Ok(out.write_all(text?.as_bytes())?) })?;
        }
        Ok(())
    };
    if rows > LINES_AT_ONCE { on_all_cores(write) } else { write() }
}

fn lines_of(query: &str, ranking: Ranking<'_>, name: &str) -> Result<String> {
    let (start, end) = (format!("{} Q0 ", trec_word("query", query, true)?), format!(" {name}\n"));
    let mut text = String::with_capacity(ranking.scores.len() * (start.len() + end.len() + 40));
    for ((score, object), rank) in ranking.results().zip(1u64..) {
        text.extend([&start, trec_word("object", object, false)?, " ", itoa::Buffer::new().format(rank), " "]);
        push_score(&mut text, score);
        text.push_str(&end);
    }
    Ok(text)
}

/// Appends what `{score:?}` gives, in a third of the time.
fn push_score(text: &mut String, score: f64) {
    // Elsewhere, Ryū and the standard library start to use exponents at different sizes.
    if (1e-4..1e15).contains(&score.abs()) {
        let mut buffer = ryu::Buffer::new();
        let shortest = buffer.format_finite(score);
        let decimals = shortest.bytes().rev().take_while(u8::is_ascii_digit).count() as i32;
        // A number with n binary places has n decimal ones, of which the last is 5. Ryū rounds that tie to even.
        let bits = score.abs().to_bits();
        let places = 1075 - (bits >> 52) as i32 - (bits | 1 << 52).trailing_zeros() as i32;
        if places != decimals + 1 {
            return text.push_str(shortest);
        }
    }
    // Writing to a string cannot fail.
    let _ = write!(text, "{score:?}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_spelled_as_the_standard_library_does() {
        let mut state = 1u64;
        for _ in 0..100_000 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let wide = (state as i64 as f64) * 2f64.powi((state >> 20 & 127) as i32 - 120);
            for score in [wide, f64::from(wide as f32), wide.round(), 1e-4, 0.0] {
                let mut text = String::new();
                push_score(&mut text, score);
                assert_eq!(text, format!("{score:?}"));
            }
        }
    }
}
