//! Charts, drawn as SVG in percentages so that they fit any width.

use std::collections::BTreeMap;

use askama::Template;
use mvr_data::inspect::distribution;

use super::{shown_id, thousands};

/// More bars than this are summed in a last one.
const MOST_BARS: usize = 12;

struct Bar {
    name: String,
    count: String,
    /// The bar's length, in percent of the longest bar's.
    percent: f64,
}

fn bars(counts: Vec<(String, u64)>) -> Vec<Bar> {
    let largest = counts.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
    let bar = |(name, count): (String, u64)| {
        let percent = 100.0 * count as f64 / largest as f64;
        // Any count above zero stays visible.
        Bar { name, count: thousands(count), percent: if count > 0 { percent.max(1.0) } else { 0.0 } }
    };
    counts.into_iter().map(bar).collect()
}

/// A bar chart of counts by name.
#[derive(Template)]
#[template(path = "widgets/bars.html")]
pub(crate) struct Bars {
    title: String,
    bars: Vec<Bar>,
}

impl askama::filters::HtmlSafe for Bars {}

impl Bars {
    /// Makes the chart, or returns `None` if nothing was counted.
    pub(crate) fn new(title: &str, counts: &BTreeMap<impl ToString, u64>) -> Option<Self> {
        let mut named: Vec<_> = counts.iter().map(|(name, count)| (shown_id(&name.to_string()), *count)).collect();
        if named.len() > MOST_BARS {
            let rest = named.split_off(MOST_BARS - 1);
            named.push((format!("{} others", rest.len()), rest.iter().map(|(_, count)| count).sum()));
        }
        (!named.is_empty()).then(|| Self { title: title.into(), bars: bars(named) })
    }
}

/// A histogram.
#[derive(Template)]
#[template(path = "widgets/histogram.html")]
pub(crate) struct Histogram {
    title: String,
    summary: String,
    least: String,
    most: String,
    bars: Vec<Bar>,
}

impl askama::filters::HtmlSafe for Histogram {}

impl Histogram {
    /// Makes the chart from how often each value occurs, or returns `None` if none does.
    pub(crate) fn new(title: &str, counts: &BTreeMap<usize, u64>) -> Option<Self> {
        let found = distribution(counts)?;
        let range =
            |from, to| if from == to { thousands(from) } else { format!("{} to {}", thousands(from), thousands(to)) };
        let mut summary = range(found.min, found.max);
        if found.min < found.max {
            summary += &format!(", median {}, mean {:.1}", thousands(found.median), found.mean);
        }
        Some(Self {
            title: title.into(),
            summary,
            least: thousands(found.min),
            most: thousands(found.max),
            bars: bars(found.histogram.iter().map(|bin| (range(bin.from, bin.to), bin.objects)).collect()),
        })
    }
}
