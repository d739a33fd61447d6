//! A query's best matches in one object, word by word.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use mvr_data_search::Match;

use crate::widgets::{Mark, Word, Words, decimal, shown_id};

/// A row names at most this many of the object's words.
const MOST_WORDS_IN_ROW: usize = 3;
/// Where all similarities are negative, the worst match still has this strength, so that it can be seen.
const LEAST_STRENGTH: f64 = 0.1;

#[derive(Template)]
#[template(path = "widgets/matches.html")]
pub(super) struct Matches {
    /// What the HTML IDs of the object's places start with.
    pub(super) anchor: &'static str,
    pub(super) score: f64,
    /// A row for each of the query's words, and one for each run of padding.
    rows: Vec<Row>,
    /// A row for each vector, if that is more.
    vector_rows: Vec<Row>,
    /// The object's words that hold a best match, in its order.
    pub(super) marks: Vec<Mark>,
}

impl askama::filters::HtmlSafe for Matches {}

pub(super) struct Row {
    /// The position of the row's first query vector, and how many it has.
    pub(super) first_vector: usize,
    vectors: usize,
    pub(super) query_word: String,
    is_marker: bool,
    /// The position and name of the object's words that are matched, the most frequent first.
    pub(super) object_words: Vec<(usize, String)>,
    more_words: usize,
    /// The mean over the row's vectors.
    similarity: f64,
    /// The row's share of the score, in percent, or `None` if the score is 0.
    share: Option<f64>,
    /// How good the match is, from 0 to 1.
    strength: f64,
}

/// Turns similarities into strengths, of which the best match has 1.
struct Scale {
    best: f64,
    worst: f64,
}

impl Scale {
    fn of(matches: &[Match]) -> Self {
        let similarities = || matches.iter().map(|found| found.similarity);
        Self { best: similarities().fold(f64::MIN, f64::max), worst: similarities().fold(f64::MAX, f64::min) }
    }

    /// Whether a match adds to the score. With `l2` none does, and the best is the one that costs least.
    fn is_of_gains(&self) -> bool {
        self.best > 0.0
    }

    fn strength(&self, similarity: f64) -> f64 {
        match self.best - self.worst {
            _ if self.is_of_gains() => similarity.max(0.0) / self.best,
            0.0 => 1.0,
            range => 1.0 - (1.0 - LEAST_STRENGTH) * (self.best - similarity) / range,
        }
    }
}

impl Matches {
    pub(super) fn new(matches: &[Match], query: &Words, object: &Words, anchor: &'static str) -> Self {
        let score = matches.iter().map(|found| found.similarity).sum();
        let scale = Scale::of(matches);
        let row_of = |matches: &[Match]| Row::of(matches, query.at(matches[0].query_vector), object, score, &scale);
        let share_a_row = |left: &Match, right: &Match| {
            let [left, right] = [left, right].map(|found| query.at(found.query_vector));
            left == right || (left.is_marker && right.is_marker && left.name == right.name)
        };
        let rows: Vec<_> = matches.chunk_by(share_a_row).map(row_of).collect();
        let as_vector = |found: &Match| {
            let row = row_of(std::slice::from_ref(found));
            Row { query_word: found.query_token.as_deref().map_or(row.query_word, shown_id), ..row }
        };
        let vector_rows = matches.iter().filter(|_| rows.len() < matches.len()).map(as_vector).collect();
        Self { anchor, score, rows, vector_rows, marks: marks(matches, query, object, &scale) }
    }

    /// The row of the word that matches best. Markers and padding say less, and count only if there is no word.
    pub(super) fn top(&self) -> Option<&Row> {
        let rank = |left: &&Row, right: &&Row| {
            left.is_marker.cmp(&right.is_marker).then(right.similarity.total_cmp(&left.similarity))
        };
        self.rows.iter().min_by(rank)
    }
}

impl Row {
    fn of(matches: &[Match], word: &Word, object: &Words, score: f64, scale: &Scale) -> Self {
        let mut counts = BTreeMap::<usize, usize>::new();
        for found in matches {
            *counts.entry(object.at(found.object_vector).vectors.start).or_default() += 1;
        }
        let mut starts = Vec::from_iter(counts.keys().copied());
        starts.sort_by_key(|start| Reverse(counts[start]));
        let mut names = BTreeSet::new();
        starts.retain(|&start| object.at(start).name.is_empty() || names.insert(&object.at(start).name));
        let sum: f64 = matches.iter().map(|found| found.similarity).sum();
        let similarity = sum / matches.len() as f64;
        Self {
            first_vector: matches[0].query_vector,
            vectors: matches.len(),
            query_word: word.name.clone(),
            is_marker: word.is_marker,
            object_words: starts
                .iter()
                .take(MOST_WORDS_IN_ROW)
                .map(|&start| (start, object.at(start).name.clone()))
                .collect(),
            more_words: starts.len().saturating_sub(MOST_WORDS_IN_ROW),
            similarity,
            share: (score != 0.0).then(|| 100.0 * sum / score + 0.0),
            strength: scale.strength(similarity),
        }
    }
}

fn marks(matches: &[Match], query: &Words, object: &Words, scale: &Scale) -> Vec<Mark> {
    let mut in_order: Vec<_> = matches.iter().collect();
    in_order.sort_by(|left, right| right.similarity.total_cmp(&left.similarity));
    in_order.sort_by_key(|found| query.at(found.query_vector).is_marker);
    let mut marks = BTreeMap::new();
    for found in in_order {
        let vectors = object.at(found.object_vector).vectors.clone();
        let mark = marks.entry(vectors.start).or_insert(Mark { vectors, matched_by: Vec::new(), weight: 0.0 });
        let word = &query.at(found.query_vector).name;
        let name = if word.is_empty() { format!("#{}", found.query_vector) } else { word.clone() };
        if !mark.matched_by.contains(&name) {
            mark.matched_by.push(name);
        }
        let strength = scale.strength(found.similarity);
        // Many poor matches in one place must not outweigh a close one.
        mark.weight = if scale.is_of_gains() { mark.weight + strength } else { mark.weight.max(strength) };
    }
    let heaviest = marks.values().map(|mark| mark.weight).fold(f64::MIN_POSITIVE, f64::max);
    marks.into_values().map(|mark| Mark { weight: mark.weight / heaviest, ..mark }).collect()
}
