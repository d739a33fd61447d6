//! What `inspect` prints.

use std::collections::BTreeMap;
use std::fmt::Display;

use indicatif::DecimalBytes;
use mvr_data::text::counted;
use mvr_data::{Distribution, Provenance, Result, VectorDtypes};
use mvr_data_exchange::commands::Inspect;
use mvr_data_exchange::{Command, Host};

use crate::outcome::Outcome;

const BAR_WIDTH: u64 = 40;

pub(crate) fn inspect(request: Inspect, host: &Host<'_>) -> Result<Outcome> {
    let as_json = request.json;
    let (summary, manifest) = request.run(host)?;
    let warnings = summary.warnings.clone();
    if as_json {
        return Ok(Outcome { warnings, ..Outcome::json(&summary)? });
    }
    let mut outcome = Outcome { warnings, ..Outcome::default() };
    outcome.line(format!("{}, version {} ({})", summary.data_name, summary.data_version, summary.kind));
    for (key, text) in
        [("description", manifest.description()), ("license", manifest.license()), ("source", manifest.source())]
    {
        if let Some(text) = text {
            outcome.line(format!("{key:<14}{text}"));
        }
    }
    if let Some(vector) = &summary.vector {
        let dtype = VectorDtypes::name(&vector.dtype)?;
        outcome.line(format!("{:<14}{} x {dtype}, scoring {}", "vector", vector.dimension, vector.scoring));
    }
    for (role, encoding) in &summary.encodings {
        outcome.line(format!("{:<14}{role}: {encoding}", "encoding"));
    }
    add_provenance(&mut outcome, &summary.provenance);
    outcome.line(format!("{:<14}{}", "digest", summary.digest.as_deref().unwrap_or("none")));
    if let Some(bytes) = summary.bytes {
        let parts = [("vectors", bytes.vectors), ("tokens", bytes.tokens), ("indexes", bytes.indexes)];
        let parts = parts.into_iter().filter(|(_, bytes)| *bytes > 0);
        let parts: String = parts.map(|(name, bytes)| format!(", {name} {}", DecimalBytes(bytes))).collect();
        outcome.line(format!("{:<14}{} in all{parts}", "size", DecimalBytes(bytes.total)));
    }
    for (role, table) in &summary.tables {
        let rows = table.rows.map_or("uncounted rows".into(), |rows| counted(rows, "row"));
        let tokens = if table.tokens { ", with tokens" } else { "" };
        outcome.line(format!("{role:<14}{rows} in {}{tokens}", counted(table.shards, "shard")));
        if let Some(vectors) = &table.vectors {
            add_histogram(&mut outcome, vectors);
        }
        add_counts(&mut outcome, "modalities", &table.modalities);
        add_counts(&mut outcome, "labels", &table.labels);
        add_counts(&mut outcome, "splits", &table.splits);
    }
    if summary.set_aside_judgments > 0 {
        outcome.line(format!("{:<14}{}", "set aside", counted(summary.set_aside_judgments, "judgment")));
    }
    Ok(outcome)
}

fn add_provenance(outcome: &mut Outcome, provenance: &Provenance) {
    for (key, text) in [("model", &provenance.model), ("library", &provenance.library)] {
        if let Some(text) = text {
            outcome.line(format!("{key:<14}{text}"));
        }
    }
    let mut heading = "settings";
    for (key, value) in provenance.settings.iter().flatten() {
        outcome.line(format!("{heading:<14}{key}: {value}"));
        heading = "";
    }
    for (key, steps) in [("sample", &provenance.sample), ("transforms", &provenance.transforms)] {
        if !steps.is_empty() {
            let steps: Vec<_> = steps.iter().map(ToString::to_string).collect();
            outcome.line(format!("{key:<14}{}", steps.join(", then ")));
        }
    }
    if let Some(encoded) = &provenance.encoded {
        outcome.line(format!("{:<14}{}", "encoded", serde_json::json!(encoded)));
    }
    for kept in &provenance.top_10_kept {
        outcome.line(format!("{:<14}{kept}", "top 10 kept"));
    }
    if !provenance.allowed.is_empty() {
        let codes: Vec<_> = provenance.allowed.iter().map(String::as_str).collect();
        outcome.line(format!("{:<14}{}", "allowed", codes.join(", ")));
    }
    if !provenance.derived_from.is_empty() {
        outcome.line(format!("{:<14}{}", "derived from", provenance.derived_from.join(", ")));
    }
}

fn add_counts(outcome: &mut Outcome, name: &str, counts: &BTreeMap<impl Display, u64>) {
    if !counts.is_empty() {
        let counts: Vec<_> = counts.iter().map(|(key, count)| format!("{key}: {count}")).collect();
        outcome.line(format!("  {name:<12}{}", counts.join(", ")));
    }
}

fn add_histogram(outcome: &mut Outcome, vectors: &Distribution) {
    let Distribution { total, min, median, mean, max, histogram, .. } = vectors;
    outcome.line(format!("  {:<12}{total}; each row has {min} to {max}, median {median}, mean {mean:.1}", "vectors"));
    if min == max {
        return;
    }
    let largest_bin = histogram.iter().map(|bin| bin.objects).max().unwrap_or(1);
    for bin in histogram {
        let bar = "█".repeat((bin.objects * BAR_WIDTH).div_ceil(largest_bin) as usize);
        outcome.line(format!("  {:>10}  {bar} {}", format!("{}-{}", bin.from, bin.to), bin.objects));
    }
}
