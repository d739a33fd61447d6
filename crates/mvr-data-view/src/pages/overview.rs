//! The first page: counts, charts, and each package's manifest and provenance.

use std::time::Duration;

use askama::Template;
use indicatif::DecimalBytes;
use mvr_data::inspect::Bytes;
use mvr_data::text::shortened;
use mvr_data::{DataReader, Notice, PackageKind, Provenance, Result, TableRole, VectorDtypes};

use super::counts::{ObjectCounts, relevant_per_query};
use super::page::FetchRequest;
use super::{Failure, Page, Section};
use crate::links::{Link, ListLink, OverviewLink, RunsLink, Side};
use crate::site::{Collection, Site, within};
use crate::widgets::{Bars, Histogram, count_of, fields_as_text, shown_id, thousands};

const MOST_MANIFEST_CHARS: usize = 50_000;
/// A package of very many files is measured only on request.
const MEASURING_TIME: Duration = Duration::from_millis(200);

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    name: String,
    description: Option<&'a str>,
    warnings: &'a [Notice],
    /// The model, licence and size.
    key_facts: Vec<(&'static str, String)>,
    tiles: Vec<Tile>,
    /// The judgments that the tiles and bars leave out, if there are any.
    set_aside: Option<String>,
    charts: Charts,
    packages: Vec<Package>,
}

struct Tile {
    count: String,
    name: &'static str,
    href: String,
}

#[derive(Default)]
struct Charts {
    histograms: Vec<Histogram>,
    bars: Vec<Bars>,
    /// If some charts leave objects out: the address at which they count all.
    count_all: Option<String>,
    needs_fetch: Option<FetchRequest>,
    /// Why some texts are left out.
    unreadable: Option<String>,
}

struct Package {
    kind: &'static str,
    facts: Vec<(String, String)>,
    provenance: Vec<(String, String)>,
    manifest: String,
}

pub(crate) fn overview(site: &Site, link: OverviewLink) -> Result<Page, Failure> {
    let collection = &site.collection;
    let judgments = &site.judgments.rows;
    let counts_all = link.all == Some(true);
    let mut charts = Charts::default();
    for package in &collection.packages {
        charts.add_package(site, package, counts_all)?;
    }
    let has_read_all = counts_all && charts.needs_fetch.is_none();

    let mut tiles = Vec::new();
    for (name, side) in [("Objects", Side::Objects), ("Queries", Side::Queries)] {
        let package = collection.main();
        let rows =
            if has_read_all { Some(package.row_count(side.role())?) } else { package.known_row_count(side.role())? };
        let count = rows.map_or("Uncounted".into(), thousands);
        tiles.push(Tile { count, name, href: ListLink::to(side).href() });
    }
    let judged = thousands(judgments.by_split.values().sum::<u64>());
    tiles.push(Tile { count: judged, name: "Judgments", href: ListLink::to(Side::Queries).href() });
    tiles.push(Tile { count: thousands(site.runs.all.len()), name: "Runs", href: RunsLink::default().href() });

    charts.histograms.extend(Histogram::new("Relevant objects per judged query", &relevant_per_query(&site.judgments)));
    charts.bars.extend(Bars::new("Judgments by label", &judgments.by_label));
    charts.bars.extend(Bars::new("Judgments by split", &judgments.by_split));
    let page = Overview {
        name: shown_id(collection.name()),
        description: collection.main().manifest().description(),
        warnings: &site.warnings,
        key_facts: key_facts(collection, counts_all)?,
        tiles,
        set_aside: (judgments.set_aside > 0).then(|| count_of(judgments.set_aside, "further judgment")),
        charts,
        packages: collection.packages.iter().map(Package::of).collect::<Result<_>>()?,
    };
    Page::new("Overview", Section::Overview, &page)
}

fn key_facts(collection: &Collection, counts_all: bool) -> Result<Vec<(&'static str, String)>> {
    let or_unknown = |value: Option<String>| value.map_or("Not recorded".into(), |value| shown_id(&value));
    let model = collection.embedded().map(|embedded| ("Model", or_unknown(Provenance::of(embedded.manifest()).model)));
    let mut licences: Vec<_> = collection.packages.iter().filter_map(|package| package.manifest().license()).collect();
    licences.dedup();
    let mut sizes = Vec::new();
    for package in &collection.packages {
        let bytes =
            if counts_all { Bytes::of(package)? } else { within(MEASURING_TIME, || Bytes::of(package))?.flatten() };
        let size = bytes.map_or("not measured".into(), |bytes| DecimalBytes(bytes.total).to_string());
        sizes.push(format!("{} {size}", kind_of(package)));
    }
    let licence = or_unknown((!licences.is_empty()).then(|| licences.join("; ")));
    Ok(model.into_iter().chain([("Licence", licence), ("Size", sizes.join(", "))]).collect())
}

fn kind_of(package: &DataReader) -> &'static str {
    if package.manifest().package_kind() == PackageKind::Raw { "Raw" } else { "Embedded" }
}

impl Charts {
    fn add_package(&mut self, site: &Site, package: &DataReader, counts_all: bool) -> Result<()> {
        let count_all = OverviewLink { all: Some(true) };
        // Even a sample costs a request for each payload, or a batch of vectors for each stretch.
        if package.files().reads_are_costly() && !counts_all {
            self.count_all = Some(count_all.href());
            return Ok(());
        }
        if let Some(fetch) = site.collection.fetch_to_scan(package) {
            self.needs_fetch = Some(FetchRequest::new(fetch, &count_all.address()));
            return Ok(());
        }
        let unit = if package.manifest().package_kind() == PackageKind::Raw { "Words" } else { "Vectors" };
        for side in [Side::Objects, Side::Queries] {
            let counts = ObjectCounts::of(package, side, counts_all)?;
            let mut basis = String::new();
            if let Some(size) = counts.sample_size {
                basis = format!(", in a sample of {}", thousands(size));
                self.count_all = Some(count_all.href());
            }
            self.unreadable = counts.unreadable.map(|error| error.to_string()).or(self.unreadable.take());
            let noun = side.noun();
            self.histograms.extend(Histogram::new(&format!("{unit} per {noun}{basis}"), &counts.lengths));
            self.bars.extend(Bars::new(&format!("Components of {}{basis}", side.plural()), &counts.components));
        }
        Ok(())
    }
}

impl Package {
    fn of(package: &DataReader) -> Result<Self> {
        let manifest = package.manifest();
        let mut facts = Vec::new();
        let mut add = |name: &str, value: Option<String>| facts.extend(value.map(|value| (name.into(), value)));
        add("Location", Some(package.root_path().display().to_string()));
        add("Name", Some(format!("{}, version {}", manifest.data_name(), manifest.data_version())));
        add("Licence", manifest.license().map(String::from));
        add("Source", manifest.source().map(String::from));
        add("Objects", package.known_row_count(TableRole::base())?.map(thousands));
        if let Some(vector) = manifest.vector_config() {
            add("Vectors", Some(format!("{} × {}", vector.dimension, VectorDtypes::name(&vector.dtype)?)));
            let encoding = manifest.encoding(TableRole::base()).ok().flatten();
            add("Encoding", encoding.filter(|encoding| encoding.quantization().is_some()).map(ToString::to_string));
            add("Scoring", Some(vector.scoring.clone()));
            add("Tokens", Some(if package.has_tokens(TableRole::base())? { "Stored" } else { "Not stored" }.into()));
        }
        add("Digest", Some(package.stored_digest()?.unwrap_or("None".into())));
        Ok(Self {
            kind: kind_of(package),
            facts,
            provenance: provenance_fields(&Provenance::of(manifest)),
            manifest: shortened(&String::from_utf8_lossy(manifest.as_bytes()), MOST_MANIFEST_CHARS),
        })
    }
}

fn provenance_fields(provenance: &Provenance) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    let mut add = |name: &str, values: Vec<String>| fields.extend(values.into_iter().map(|value| (name.into(), value)));
    add("Model", Vec::from_iter(provenance.model.clone()));
    add("Library", Vec::from_iter(provenance.library.clone()));
    add("Derived from", provenance.derived_from.clone());
    add("Embedded from", provenance.embedded_from.clone());
    add("Sample", provenance.sample.iter().map(ToString::to_string).collect());
    add("Transform", provenance.transforms.iter().map(ToString::to_string).collect());
    add("Top 10 kept", provenance.top_10_kept.iter().map(ToString::to_string).collect());
    fields.extend(provenance.settings.iter().flat_map(fields_as_text));
    fields
}
