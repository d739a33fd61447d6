//! The measures, each as trec_eval defines it; and two that ir_measures defines in its own way.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use mvr_data::text::quoted;
use mvr_data::{Error, Result};

use super::labelled::{LabelledRanking, relevant_ranks, usable};

/// A measure without its depth. It parses from our name and from that of ir_measures, and displays as ours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
enum Kind {
    Ndcg,
    /// With the gain 2^label - 1, as in TREC's Web track and in learning to rank.
    #[strum(to_string = "ndcg-exp")]
    NdcgExp,
    #[strum(to_string = "recall", serialize = "R")]
    Recall,
    #[strum(to_string = "p")]
    Precision,
    Mrr,
    #[strum(to_string = "map", serialize = "AP")]
    Map,
    Success,
    Bpref,
    Rprec,
    #[strum(ascii_case_insensitive = false)]
    Judged,
    /// ir_measures' `RR@k`, which breaks ties the other way.
    #[strum(to_string = "RR")]
    IrMeasuresRr,
    /// ir_measures' `Judged@k`. It breaks ties so too, counts negative labels, and divides by the results that there are.
    #[strum(to_string = "Judged", ascii_case_insensitive = false)]
    IrMeasuresJudged,
}

/// trec_eval's names for measures with a depth, which follows after `_` or `.`.
const TREC_EVAL_NAMES: [(&str, &str); 5] =
    [("ndcg_cut", "ndcg"), ("recall", "recall"), ("P", "p"), ("map_cut", "map"), ("success", "success")];

/// Splits a measure, in any of its spellings, into a name that [`Kind`] knows and its depth.
fn name_and_depth(text: &str) -> (&str, Option<&str>) {
    // Without a depth, ir_measures leaves RR to trec_eval.
    if text.eq_ignore_ascii_case("recip_rank") || text.eq_ignore_ascii_case("RR") {
        return ("mrr", None);
    }
    if let Some((name, depth)) = text.rsplit_once(['_', '.'])
        && let Some((_, ours)) = TREC_EVAL_NAMES.iter().find(|(theirs, _)| theirs.eq_ignore_ascii_case(name))
    {
        return (ours, Some(depth));
    }
    text.split_once('@').map_or((text, None), |(name, depth)| (name, Some(depth)))
}

/// A measure, parsed from a name such as `ndcg@10`, `recall@100`, `p@5`, `mrr`, `map`, `bpref` or `judged@10`.
///
/// With `(rel=2)`, as in `RR(rel=2)@10`, only labels from 2 on are relevant for it.
///
/// ir_measures' names, such as `nDCG@10`, and trec_eval's, such as `ndcg_cut_10` or `P.5`, parse too, and display as the
/// first kind. Only `RR@k` and `Judged@k` are measures of their own, since ir_measures gives them other values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Measure {
    kind: Kind,
    depth: Option<usize>,
    /// The lowest relevant label, if the measure has its own.
    min_relevance: Option<i16>,
}

mvr_data::named_arguments!(Measure);

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let known = "ndcg, ndcg-exp, mrr or map, each with @K or without; recall@K, p@K, success@K or judged@K; or bpref \
                     or rprec. All but ndcg and judged take (rel=N), as in map(rel=2)";
        Self::parse(text).ok_or_else(|| Error::invalid(format!("unknown measure {}; use {known}", quoted(text))))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let relevance = self.min_relevance.map(|label| format!("(rel={label})")).unwrap_or_default();
        let depth = self.depth.map(|depth| format!("@{depth}")).unwrap_or_default();
        f.pad(&format!("{}{relevance}{depth}", self.kind))
    }
}

impl serde::Serialize for Measure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Discounted cumulative gain down to `depth`.
fn dcg(labels: &[Option<i16>], depth: usize, gain_of: impl Fn(i16) -> f64) -> f64 {
    let mut sum = 0.0;
    for (label, rank) in labels.iter().take(depth).zip(1u64..) {
        if let Some(label @ 1..) = *label {
            sum += gain_of(label) / (rank as f64 + 1.0).log2();
        }
    }
    sum
}

/// The mean, over the relevant objects, of the share of judged irrelevant ones that each is ranked above.
fn bpref(ranking: &LabelledRanking<'_>, min_relevance: i16) -> f64 {
    let are_relevant = |labels: &'_ [Option<i16>]| {
        Vec::from_iter(labels.iter().filter_map(usable).map(|label| label >= min_relevance))
    };
    let judged = are_relevant(ranking.ideal);
    let relevant = judged.iter().filter(|&&is_relevant| is_relevant).count();
    let most_above = relevant.min(judged.len() - relevant) as f64;
    let (mut above, mut sum) = (0, 0.0);
    for is_relevant in are_relevant(&ranking.labels) {
        if is_relevant {
            sum += 1.0 - ratio(relevant.min(above) as f64, most_above);
        } else {
            above += 1;
        }
    }
    ratio(sum, relevant as f64)
}

/// `part / whole`, where 0 of 0 is 0.
fn ratio(part: f64, whole: f64) -> f64 {
    if part > 0.0 { part / whole } else { 0.0 }
}

impl Measure {
    fn parse(text: &str) -> Option<Self> {
        let (text, parameter) = match text.split_once('(') {
            Some((name, rest)) => {
                rest.split_once(')').map(|(parameter, depth)| (format!("{name}{depth}"), Some(parameter)))?
            }
            None => (text.into(), None),
        };
        let (name, depth) = name_and_depth(&text);
        let mut kind = name.parse().ok()?;
        let takes_relevance = !matches!(kind, Kind::Ndcg | Kind::NdcgExp | Kind::Judged | Kind::IrMeasuresJudged);
        let mut min_relevance = None;
        match parameter.map(|parameter| parameter.replace([' ', '\'', '"'], "")).as_deref() {
            // As ir_measures writes it.
            Some("dcg=exp-log2") if kind == Kind::Ndcg => kind = Kind::NdcgExp,
            Some(parameter) if takes_relevance => {
                min_relevance = Some(parameter.strip_prefix("rel=")?.parse().ok().filter(|&label| label >= 0)?);
            }
            Some(_) => return None,
            None => {}
        }
        let has_no_depth = matches!(kind, Kind::Bpref | Kind::Rprec);
        let depth = match depth {
            Some(_) if has_no_depth => return None,
            Some(depth) => Some(depth.parse::<NonZeroUsize>().ok()?.get()),
            None if has_no_depth || matches!(kind, Kind::Ndcg | Kind::NdcgExp | Kind::Mrr | Kind::Map) => None,
            None => return None,
        };
        Some(Self { kind, depth, min_relevance })
    }

    /// The depth, if this is recall.
    pub(crate) fn recall_depth(self) -> Option<usize> {
        self.depth.filter(|_| self.kind == Kind::Recall && self.min_relevance.is_none())
    }

    /// The lowest relevant label, if the measure has its own.
    pub(super) fn min_relevance(self) -> Option<i16> {
        self.min_relevance
    }

    /// The measure's value for one query.
    pub(super) fn value(self, ranking: &LabelledRanking<'_>) -> f64 {
        let depth = self.depth.unwrap_or(usize::MAX);
        let top = &ranking.labels[..ranking.labels.len().min(depth)];
        let min_relevance = self.min_relevance.unwrap_or(ranking.min_relevance);
        let relevant_count = relevant_ranks(ranking.ideal, min_relevance).count() as f64;
        let mut ranks = relevant_ranks(top, min_relevance);
        match self.kind {
            Kind::Ndcg => ratio(dcg(top, depth, f64::from), dcg(ranking.ideal, depth, f64::from)),
            Kind::NdcgExp => {
                // As a share of the highest gain, which may be too large for a float.
                let highest = f64::from(ranking.ideal.first().copied().flatten().unwrap_or(0));
                let gain_of = |label| (f64::from(label) - highest).exp2() - (-highest).exp2();
                ratio(dcg(top, depth, gain_of), dcg(ranking.ideal, depth, gain_of))
            }
            Kind::Bpref => bpref(ranking, min_relevance),
            Kind::Rprec => ratio(ranks.take_while(|&rank| rank <= relevant_count).count() as f64, relevant_count),
            Kind::Recall => ratio(ranks.count() as f64, relevant_count),
            Kind::Precision => ranks.count() as f64 / depth as f64,
            Kind::Mrr => ranks.next().map_or(0.0, f64::recip),
            Kind::Map => {
                let precisions = ranks.zip(1u32..).map(|(rank, found)| f64::from(found) / rank);
                ratio(precisions.sum(), relevant_count)
            }
            Kind::Success => f64::from(ranks.next().is_some()),
            Kind::Judged => {
                // Ranks past the end of a short run count as judged.
                let unjudged = top.iter().filter(|label| usable(label).is_none()).count();
                1.0 - unjudged as f64 / depth as f64
            }
            Kind::IrMeasuresRr => {
                relevant_ranks(&ranking.top_with_ties_reversed(depth), min_relevance).next().map_or(0.0, f64::recip)
            }
            Kind::IrMeasuresJudged => {
                ratio(ranking.top_with_ties_reversed(depth).iter().flatten().count() as f64, top.len() as f64)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mvr_data::index::KeyIndex;

    use super::super::labelled::QueryLabels;
    use super::*;
    use crate::Run;

    fn value_in(run: &Run, name: &str, labels: &[(&str, i16)], min_relevance: i16) -> f64 {
        let mut judged = KeyIndex::default();
        let labels = labels.iter().map(|&(id, label)| (id.to_owned(), label)).collect();
        let labels = QueryLabels::new(&labels, &mut judged).unwrap();
        let ranking = LabelledRanking::new(&labels, &judged, run.ranking("q").unwrap(), min_relevance);
        name.parse::<Measure>().unwrap().value(&ranking)
    }

    /// The run below ranks an unjudged object, then labels 1, 0, 3 and -1. It misses labels 2 and 1.
    const LABELS: [(&str, i16); 6] = [("a", 1), ("b", 0), ("c", 3), ("d", -1), ("e", 2), ("f", 1)];
    const RANKED: [&str; 5] = ["x", "a", "b", "c", "d"];

    fn value(name: &str, labels: &[(&str, i16)], min_relevance: i16) -> f64 {
        let run = crate::fixtures::run_of(&Vec::from_iter(
            RANKED.iter().zip(0..).map(|(id, rank)| ("q", *id, -f64::from(rank))),
        ));
        value_in(&run, name, labels, min_relevance)
    }

    #[track_caller]
    fn check(min_relevance: i16, expected: &[(&str, f64)]) {
        for &(name, expected) in expected {
            let found = value(name, &LABELS, min_relevance);
            assert!((found - expected).abs() < 1e-5, "{name} is {found}, not {expected}");
        }
    }

    #[test]
    fn ndcg_has_linear_gains_a_log_discount_and_an_ideal_cut_at_the_depth() {
        // The discounts of ranks 1 to 4 are 1, 0.63093, 0.5 and 0.43068.
        let whole = (0.63093 + 3.0 * 0.43068) / (3.0 + 2.0 * 0.63093 + 0.5 + 0.43068);
        let at_two = 0.63093 / (3.0 + 2.0 * 0.63093);
        check(1, &[("ndcg@1", 0.0), ("ndcg@2", at_two), ("ndcg@4", whole), ("ndcg@10", whole), ("ndcg", whole)]);
        check(3, &[("ndcg", whole)]);
    }

    #[test]
    fn binary_measures_count_the_relevant_at_ranks_2_and_4_of_four() {
        check(1, &[("recall@1", 0.0), ("recall@3", 0.25), ("recall@4", 0.5), ("recall@100", 0.5)]);
        check(1, &[("p@1", 0.0), ("p@2", 0.5), ("p@5", 0.4), ("p@10", 0.2)]);
        check(1, &[("mrr", 0.5), ("mrr@1", 0.0), ("mrr@2", 0.5)]);
        check(1, &[("map", (1.0 / 2.0 + 2.0 / 4.0) / 4.0), ("map@3", (1.0 / 2.0) / 4.0)]);
        check(1, &[("success@1", 0.0), ("success@2", 1.0), ("success@5", 1.0)]);
    }

    #[test]
    fn min_relevance_decides_what_is_relevant() {
        check(2, &[("recall@5", 0.5), ("p@5", 0.2), ("mrr", 0.25), ("map", 0.125), ("success@3", 0.0)]);
        check(0, &[("recall@5", 0.6), ("p@5", 0.6), ("mrr", 0.5)]);
    }

    #[test]
    fn a_negative_label_counts_as_unjudged() {
        check(1, &[("judged@1", 0.0), ("judged@4", 0.75), ("judged@5", 0.6), ("judged@10", 0.8)]);
    }

    #[test]
    fn two_of_ir_measures_names_break_ties_the_other_way_and_count_every_label() {
        check(1, &[("Judged@1", 0.0), ("Judged@5", 0.8), ("Judged@10", 0.8), ("RR@10", 0.5)]);
        let run = crate::fixtures::run_of(&[("q", "top", 2.0), ("q", "a", 1.0), ("q", "b", 1.0), ("q", "c", 1.0)]);
        let values = ["RR@2", "mrr@4", "RR", "Judged@2", "judged@2"].map(|name| value_in(&run, name, &[("a", 1)], 1));
        assert_eq!(values, [0.5, 0.25, 0.25, 0.5, 0.0]);
    }

    #[test]
    fn a_query_with_nothing_relevant_scores_zero() {
        for name in ["ndcg", "recall@5", "p@5", "mrr", "map", "success@5"] {
            assert_eq!(value(name, &[("a", 0), ("b", -2)], 1), 0.0, "{name}");
        }
    }

    #[test]
    fn other_tools_names_display_as_ours() {
        let spellings: [(&str, &[&str]); 8] = [
            ("ndcg@10", &["nDCG@10", "ndcg_cut_10", "ndcg_cut.10"]),
            ("recall@100", &["R@100", "recall_100", "recall.100"]),
            ("p@5", &["P@5", "P_5", "P.5"]),
            ("mrr", &["RR", "recip_rank"]),
            ("mrr@10", &["MRR@10"]),
            ("map", &["AP"]),
            ("map@100", &["AP@100", "map_cut_100"]),
            ("success@5", &["Success@5", "success_5"]),
        ];
        for (ours, others) in spellings {
            for other in others {
                assert_eq!(other.parse::<Measure>().unwrap().to_string(), ours);
            }
        }
        for name in ["R", "P_0", "P_", "P.5,10", "ndcg_cut", "ndcg_cut@10", "ndcg.10", "recip_rank_10", "P_5@5"] {
            assert!(name.parse::<Measure>().is_err(), "{name}");
        }
    }

    #[test]
    fn names_display_as_they_parse() {
        for name in [
            "ndcg",
            "ndcg@10",
            "recall@100",
            "p@5",
            "mrr",
            "mrr@10",
            "map",
            "success@5",
            "judged@10",
            "RR@10",
            "Judged@10",
            "bpref",
            "rprec",
            "ndcg-exp@10",
            "RR(rel=2)@10",
        ] {
            assert_eq!(name.parse::<Measure>().unwrap().to_string(), name);
        }
        for name in ["", "recall", "p@0", "p@", "ndcg@-1", "ndcg@ten", "bpref@5", "infAP"] {
            assert!(name.parse::<Measure>().is_err(), "{name}");
        }
    }
}
