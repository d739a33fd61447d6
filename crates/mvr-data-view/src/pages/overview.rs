//! The first page: counts, charts, and each package's manifest and provenance.

use askama::Template;
use mvr_data::{DataReader, Notice, PackageKind, Provenance, Result, TableRole, VectorDtypes};

use super::counts::{JudgmentCounts, ObjectCounts};
use super::page::FetchRequest;
use super::{Failure, Page, Section};
use crate::links::{Link, ListLink, OverviewLink, RunsLink, Side};
use crate::site::Site;
use crate::widgets::{Bars, Histogram, fields_as_text, shortened, shown_id, thousands};

const MOST_MANIFEST_CHARS: usize = 50_000;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    name: String,
    description: Option<&'a str>,
    warnings: &'a [Notice],
    tiles: Vec<Tile>,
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
}

struct Package {
    kind: &'static str,
    facts: Vec<(String, String)>,
    provenance: Vec<(String, String)>,
    manifest: String,
}

pub(crate) fn overview(site: &Site, link: OverviewLink) -> Result<Page, Failure> {
    let collection = &site.collection;
    let judgments = JudgmentCounts::of(&site.judgments);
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
    tiles.push(Tile { count: judged, name: "Judged pairs", href: ListLink::to(Side::Queries).href() });
    tiles.push(Tile { count: thousands(site.runs.len()), name: "Runs", href: RunsLink::default().href() });

    charts.histograms.extend(Histogram::new("Relevant objects per judged query", &judgments.relevant_per_query));
    charts.bars.extend(Bars::new("Judged pairs by label", &judgments.by_label));
    charts.bars.extend(Bars::new("Judged pairs by split", &judgments.by_split));
    let page = Overview {
        name: shown_id(collection.name()),
        description: collection.main().manifest().description(),
        warnings: &site.warnings,
        tiles,
        charts,
        packages: collection.packages.iter().map(Package::of).collect::<Result<_>>()?,
    };
    Page::new("Overview", Section::Overview, &page)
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
            self.needs_fetch = Some(FetchRequest::new(fetch, &count_all));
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
            kind: if manifest.package_kind() == PackageKind::Raw { "Raw" } else { "Embedded" },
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
