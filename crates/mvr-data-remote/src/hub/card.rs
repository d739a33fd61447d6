//! The dataset card that a push writes. It does not belong to the package.

use std::path::Path;

use mvr_data::checksum::sha256;
use mvr_data::format::names::SET_ASIDE;
use mvr_data::text::markdown;
use mvr_data::{DataReader, Error, Result, TableRole, VectorDtypes, inspect};
use serde::Serialize;

use crate::address::HubFolder;

/// The start of a card's last line, which has the digest of the rest. That shows whether someone has edited the card.
const SIGNATURE: &str = "<!-- Written by mvrdata push. It is renewed at each push, unless you edit it. ";
const SET_ASIDE_CONFIG: &str = "set_aside_judgments";
const DIGEST_LABEL: &str = "Package digest";
/// The licences that the Hub knows. It refuses a card with any other, so that is given as `other`, and named in the
/// text.
const HUB_LICENSES: [&str; 20] = [
    "apache-2.0",
    "mit",
    "bsd-2-clause",
    "bsd-3-clause",
    "cc0-1.0",
    "cc-by-2.0",
    "cc-by-3.0",
    "cc-by-4.0",
    "cc-by-sa-3.0",
    "cc-by-sa-4.0",
    "cc-by-nc-2.0",
    "cc-by-nc-3.0",
    "cc-by-nc-4.0",
    "cc-by-nd-4.0",
    "cc-by-nc-nd-4.0",
    "cc-by-nc-sa-4.0",
    "gpl-3.0",
    "odbl",
    "odc-by",
    "pddl",
];

fn signed(body: &str) -> String {
    format!("{body}{SIGNATURE}{} -->\n", hex::encode(&sha256(body.as_bytes())[..8]))
}

/// Whether a push wrote this card, and nobody has changed it since.
pub(super) fn is_generated(card: &str) -> bool {
    card.rfind(SIGNATURE).is_some_and(|end| signed(&card[..end]) == card)
}

/// Whether a card that a push once wrote names another package than the one with this digest.
pub(super) fn gives_other_digest(card: &str, digest: &str) -> bool {
    card.contains(DIGEST_LABEL) && !card.contains(digest)
}

/// The YAML at the top of a card, which the Hub and `datasets` read.
#[derive(Serialize)]
struct Metadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    license: Option<&'static str>,
    tags: [&'static str; 3],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    configs: Vec<Config>,
}

#[derive(Serialize)]
struct Config {
    config_name: &'static str,
    data_files: String,
}

fn metadata(reader: &DataReader, has_set_aside: bool) -> Metadata {
    let on_hub = |license: &str| HUB_LICENSES.into_iter().find(|known| known.eq_ignore_ascii_case(license.trim()));
    let license = reader.manifest().license().map(|license| on_hub(license).unwrap_or("other"));
    let tables = TableRole::all().into_iter().filter(|&role| !reader.table_info(role).shards.is_empty());
    let mut configs: Vec<_> =
        tables.map(|role| Config { config_name: role.name(), data_files: format!("{role}/part-*.arrow") }).collect();
    if has_set_aside {
        configs.push(Config { config_name: SET_ASIDE_CONFIG, data_files: SET_ASIDE.into() });
    }
    Metadata { license, tags: ["mvr-data", "multi-vector", "retrieval"], configs }
}

fn facts(reader: &DataReader, digest: &str) -> Result<Vec<(&'static str, Option<String>)>> {
    let manifest = reader.manifest();
    let summary = inspect(reader, false)?;
    let rows = |role| summary.tables[&role].rows.map(|rows| rows.to_string());
    let set_aside = summary.set_aside_judgments;
    let contents = match manifest.vector_config() {
        Some(vector) => {
            let dtype = VectorDtypes::name(&vector.dtype)?;
            format!("Token vectors: {} x {dtype}, scoring {}", vector.dimension, markdown(&vector.scoring))
        }
        None => "Raw content".into(),
    };
    // A stored package may have the absolute path of a model's folder, of which only the name is of use to others.
    let without_folders = |model: String| match Path::new(&model).file_name().filter(|_| model.starts_with('/')) {
        Some(name) => name.to_string_lossy().into_owned(),
        None => model,
    };
    let model = mvr_data::Provenance::of(manifest).model.map(without_folders);
    let encoding = summary.encodings.get(&TableRole::base()).filter(|encoding| encoding.quantization().is_some());
    Ok(vec![
        ("Description", manifest.description().map(markdown)),
        ("Contents", Some(contents)),
        ("Encoding of `base`", encoding.map(|encoding| format!("{encoding}. Its shards hold codes, not vectors."))),
        ("Model", model.as_deref().map(markdown)),
        ("Objects (`base`)", rows(TableRole::base())),
        ("Queries (`query`)", rows(TableRole::query())),
        ("Judgments (`ground_truth`)", rows(TableRole::ground_truth())),
        ("Judgments set aside", (set_aside > 0).then(|| set_aside.to_string())),
        ("Version", Some(markdown(manifest.data_version()))),
        ("Licence", manifest.license().map(markdown)),
        ("Source", manifest.source().map(markdown)),
        (DIGEST_LABEL, Some(format!("`{digest}`"))),
    ])
}

/// The card of the package with this digest, for a folder of a repository.
pub(super) fn generate(reader: &DataReader, digest: &str, folder: &HubFolder) -> Result<String> {
    let has_set_aside = reader.set_aside_count()? > 0;
    let yaml = serde_norway::to_string(&metadata(reader, has_set_aside)).map_err(Error::external)?;
    let mut card = format!("---\n{yaml}---\n\n# {}\n\n", markdown(reader.manifest().data_name()));
    card += "An MVR-Data package: multi-vector retrieval data in Apache Arrow, under checked IDs and one checksum.\n\n";
    card += "| | |\n|---|---|\n";
    for (name, value) in facts(reader, digest)? {
        if let Some(value) = value {
            card += &format!("| {name} | {value} |\n");
        }
    }
    if has_set_aside {
        card += &format!(
            "\nThe judgments that are set aside count in every score. Whoever reads the tables without MVR-Data needs \
             the config `{SET_ASIDE_CONFIG}` beside `ground_truth`.\n"
        );
    }
    let address = format!("'{}'", folder.to_string().replace('\'', r"'\''"));
    card += &format!(
        "\nTo score a run against it, look at an object, or copy it, with every byte checked:\n\n\
         ```sh\n\
         mvrdata eval {address} run.trec\n\
         mvrdata show {address}\n\
         mvrdata pull {address} local-copy\n\
         ```\n\n"
    );
    Ok(signed(&card))
}

#[cfg(test)]
mod tests {
    use mvr_data::{DatasetPackage, Manifest};

    use super::*;

    fn card_of(manifest: Manifest) -> String {
        let folder = tempfile::tempdir().unwrap();
        let package = DatasetPackage::create(folder.path().join("toy"), manifest, Default::default()).unwrap();
        package.finish().unwrap();
        generate(package.reader().unwrap(), "0a1b", &HubFolder::parse("lab/toy").unwrap()).unwrap()
    }

    #[test]
    fn any_edit_makes_a_card_the_users() {
        let card = card_of(Manifest::raw("toy").unwrap());
        assert!(is_generated(&card));
        for edited in [card.replace("# toy", "# Toy"), format!("{card}Thanks.\n"), "# Mine\n".into()] {
            assert!(!is_generated(&edited));
        }
    }

    #[test]
    fn a_card_lists_set_aside_judgments_and_no_local_path() {
        let frozen =
            DataReader::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/frozen/raw-set-aside")).unwrap();
        let card = generate(&frozen, "0a1b", &HubFolder::parse("lab/toy").unwrap()).unwrap();
        assert!(card.contains("- config_name: set_aside_judgments\n  data_files: extras/set_aside_judgments.arrow\n"));
        assert!(card.contains("count in every score"));

        let record = serde_json::json!({"mvr-data": {"model": "/data/project/checkpoint"}});
        let card = card_of(Manifest::raw("toy").unwrap().with_key("extensions", record).unwrap());
        assert!(card.contains("| Model | checkpoint |") && !card.contains("set_aside"), "{card}");
    }

    #[test]
    fn the_manifests_text_stays_text() {
        let hostile = "<img src=x>\n---\n[a](b) | c";
        let card = card_of(Manifest::raw(hostile).unwrap().with_key("license", hostile).unwrap());
        assert!(card.starts_with("---\nlicense: other\ntags:"), "{card}");
        assert!(card.contains(r"| Licence | \<img src=x\> --- \[a\]\(b\) \| c |"), "{card}");
        assert_eq!(card.lines().filter(|line| *line == "---").count(), 2);
    }
}
