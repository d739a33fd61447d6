//! Runs commands on temporary files, without a process or a terminal.

use std::fs;
use std::path::PathBuf;

use mvr_data::arrow_schema::DataType;
use mvr_data::{DatasetPackage, Error, ErrorKind, Manifest, Matrix, Result, RuleCode, TableRole, Vectors};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::commands::{Commands, GROUPS};
use crate::exit_code;
use crate::outcome::Outcome;

/// A temporary folder. In a command line, `@name` stands for the path of `name` within it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Holds `raw`, an imported package of two documents, one query and one judgment.
    fn with_raw_package() -> Self {
        let folder = Self::new();
        folder.write("corpus.tsv", "d1\tred apples\nd2\tgreen pears\n");
        folder.write("queries.tsv", "q1\tfruit\n");
        folder.write("qrels.txt", "q1 0 d2 2\n");
        folder.output("import collection @raw --corpus @corpus.tsv --queries @queries.tsv --qrels @qrels.txt");
        folder
    }

    /// Holds `toy`, in which the query `q1` has the MaxSim scores a: 5, b: 4 and c: 1, and `b` is relevant.
    fn with_embedded_package() -> Self {
        let folder = Self::new();
        let manifest = Manifest::embedded("toy", 2, &DataType::Float32, "chamfer").unwrap();
        let package = DatasetPackage::create(folder.path("toy"), manifest, Default::default()).unwrap();
        let append = |role, id: &str, values: &[f32]| {
            let matrices = [Matrix::new(values, 2).unwrap()];
            package.table(role).append_vectors(&[id], Vectors::Each(&matrices)).unwrap();
        };
        append(TableRole::base(), "a", &[2.0, 0.0, 0.0, 3.0]);
        append(TableRole::base(), "b", &[2.0, 2.0]);
        append(TableRole::base(), "c", &[1.0, 0.0]);
        append(TableRole::query(), "q1", &[1.0, 0.0, 0.0, 1.0]);
        let qrels = [("q1".to_owned(), [("b".to_owned(), 1)].into_iter().collect())].into_iter().collect();
        package.table(TableRole::ground_truth()).append_judgments(&qrels, Default::default()).unwrap();
        package.finish().unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Result<Outcome> {
        let mut arguments = vec![PathBuf::from("mvrdata")];
        for word in line.split(' ') {
            arguments.push(match word.strip_prefix('@') {
                Some(name) => self.path(name),
                None => word.into(),
            });
        }
        let commands = Commands::new();
        commands.run(&commands.parser().try_get_matches_from(arguments).map_err(Error::invalid)?, &Default::default())
    }

    /// The standard output of a command that must succeed.
    fn output(&self, line: &str) -> String {
        let outcome = self.run(line).unwrap();
        assert!(!outcome.failed, "{line}: {}", outcome.text);
        outcome.text
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).unwrap().text).unwrap()
    }

    fn error(&self, line: &str) -> Error {
        self.run(line).expect_err(line)
    }
}

#[test]
fn the_flags_are_consistent() {
    Commands::new().parser().debug_assert();
}

/// Help is wrapped to the terminal, and a command that is broken without a backslash cannot be pasted.
#[test]
fn the_examples_fit_in_80_columns() {
    let mut commands = vec![Commands::new().parser()];
    while let Some(command) = commands.pop() {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        for line in help.lines().filter(|line| line.starts_with("  ")) {
            assert!(line.chars().count() <= 80, "{line}");
        }
        commands.extend(command.get_subcommands().cloned());
    }
}

#[test]
fn bad_arguments_are_refused_before_any_work() {
    let folder = Folder::with_embedded_package();
    for (line, expected) in [
        ("search @toy", "--output <RUN>"),
        ("search @toy -o @out --skip-unknown", "--skip-unknown has no effect"),
        ("search @toy -o @out -k -1", "-k: cannot be negative"),
        ("convert @toy @out --seed 1", "--seed has no effect"),
        ("convert @toy @out --dtype float7", "--dtype: "),
        ("convert @toy @out --dtype float16 --quantize int8", "--quantize"),
        ("eval @toy run -m ndcg@ten", "--measure: "),
        ("eval run --exact exact --split test", "--split has no effect"),
        ("eval run --exact exact --min-relevance 2", "--min-relevance has no effect"),
        ("compare @toy a b --json --format csv", "--format has no effect"),
        ("embed @toy @out --model m --pool-factor 0.5", "--pool-factor must be"),
        ("embed @toy @out --model m --query-length 3", "--query-length must be"),
        ("import collection @out --corpus @toy --dpi 72", "--dpi has no effect"),
        ("import vectors @out --base @toy --base-lengths @toy --base-mask @toy", "not both"),
        ("import vectors @out --base @toy --pack-payloads", "unexpected argument"),
    ] {
        let error = folder.error(line);
        assert!(error.message().contains(expected), "{line}: {error}");
        assert_eq!(exit_code(error.kind()), 2, "{line}");
        assert!(!folder.path("out").exists(), "{line}");
    }
}

#[test]
fn the_overview_lists_every_command_once() {
    let parser = Commands::new().parser();
    let mut defined: Vec<_> = parser.get_subcommands().map(clap::Command::get_name).collect();
    let mut listed = GROUPS.map(|(_, names)| names).concat();
    defined.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, defined);
}

#[test]
fn help_names_other_options_as_flags_and_shows_defaults() {
    let help = |name| Commands::new().parser().find_subcommand_mut(name).unwrap().render_help().to_string();
    assert!(help("convert").contains("The seed of --sample and --queries. [default: 0]"), "{}", help("convert"));
    assert!(help("pack").contains("--no-validate") && help("pack").contains("Do not validate the package"));
}

#[test]
fn the_exit_code_tells_a_bad_package_from_bad_input_and_from_a_bug() {
    for kind in [ErrorKind::Damaged, ErrorKind::Incomplete] {
        assert_eq!(exit_code(kind), 1);
    }
    for kind in [Error::invalid("").kind(), ErrorKind::NotFound, ErrorKind::AlreadyExists, ErrorKind::Io] {
        assert_eq!(exit_code(kind), 2);
    }
    assert_eq!(exit_code(ErrorKind::Internal), 70);
}

#[test]
fn an_imported_collection_is_inspected_and_shown() {
    let folder = Folder::with_raw_package();
    let summary = folder.json("inspect @raw --json");
    assert_eq!(summary["kind"], "raw");
    assert_eq!(summary["tables"]["base"], json!({"rows": 2, "shards": 1}));
    assert!(folder.output("inspect @raw").contains("base          2 rows in 1 shard\n"));
    assert_eq!(folder.output("show @raw d1"), "base d1\ntext (text, text/plain, 10 bytes)\n  red apples\n");
    assert!(folder.output("show @raw q1").ends_with("1 judgment\n   2  test  d2  green pears\n"));
    assert_eq!(folder.error("show @raw d3").kind(), ErrorKind::UnknownId);
}

#[test]
fn an_output_is_never_replaced() {
    let folder = Folder::with_raw_package();
    assert_eq!(folder.error("import collection @raw --corpus @corpus.tsv").kind(), ErrorKind::AlreadyExists);
}

#[test]
fn an_added_file_fails_the_checks_until_the_package_is_sealed_again() {
    let folder = Folder::with_raw_package();
    let digest = folder.output("checksum @raw");
    assert!(folder.read("raw/package.sha256").contains(digest.trim()));
    assert!(folder.output("validate @raw --detail").ends_with(": valid\n"));

    folder.write("raw/LICENSE", "CC0");
    assert_eq!(exit_code(folder.error("checksum @raw").kind()), 1);
    let outcome = folder.run("validate @raw --detail").unwrap();
    assert!(outcome.failed && outcome.text.ends_with(": not valid\n"));
    assert!(folder.run("validate @raw --detail --json").unwrap().failed);

    assert_ne!(folder.output("checksum @raw --refresh"), digest);
    assert_eq!(folder.json("validate @raw --detail --json")["valid"], true);
}

#[test]
fn search_writes_the_top_k_by_maxsim() {
    let folder = Folder::with_embedded_package();
    assert!(folder.output("search @toy -o @run.trec -k 2").ends_with(": 2 results for 1 query\n"));
    let run = folder.read("run.trec");
    let mut hits = Vec::new();
    for line in run.lines() {
        let fields: Vec<_> = line.split_whitespace().collect();
        hits.push((fields[0], fields[2], fields[3], fields[4].parse::<f64>().unwrap()));
    }
    assert_eq!(hits, [("q1", "a", "1", 5.0), ("q1", "b", "2", 4.0)]);
}

#[test]
fn eval_prints_measures_as_trec_eval_does() {
    let folder = Folder::with_embedded_package();
    folder.output("search @toy -o @run.trec");
    // The one relevant object is second, so nDCG is 1 / log2(3).
    let expected = ["queries     \tall\t1", "ndcg@10     \tall\t0.630930", "mrr         \tall\t0.500000"];
    assert_eq!(folder.output("eval @toy @run.trec -m ndcg@10,mrr").lines().collect::<Vec<_>>(), expected);
    assert!(folder.output("eval @toy @run.trec -m p@1 --per-query").starts_with("p@1         \tq1\t0.000000\n"));
    assert_eq!(folder.json("eval --exact @run.trec @run.trec --json")["measures"], json!({"recall@10": 1.0}));
    assert_eq!(folder.json("eval @toy -m mrr @run.trec --json")["measures"], json!({"mrr": 0.5}));
    assert_eq!(exit_code(folder.error("eval @toy @toy -m mrr @run.trec").kind()), 2);
    assert_eq!(exit_code(folder.error("eval @run.trec").kind()), 2);
}

#[test]
fn an_export_to_beir_imports_again() {
    let folder = Folder::with_raw_package();
    folder.output("export @raw @beir --to beir");
    assert!(folder.output("import beir @beir @again").contains(": 2 objects, 1 query, 1 judgment\n"));
    assert_eq!(folder.output("show @again q1"), folder.output("show @raw q1"));
}

#[test]
fn a_lost_table_stops_only_the_commands_that_read_it() {
    let folder = Folder::with_embedded_package();
    folder.output("search @toy -o @run.trec");
    fs::remove_dir_all(folder.path("toy/base")).unwrap();
    for line in ["inspect @toy", "show @toy", "show @toy a", "search @toy -o @second.trec"] {
        let error = folder.error(line);
        assert_eq!(error.code(), Some(RuleCode::FileMissing), "{line}");
        assert_eq!(exit_code(error.kind()), 1, "{line}");
    }
    assert!(!folder.path("second.trec").exists());
    assert_eq!(folder.json("eval @toy @run.trec -m mrr --json")["measures"], json!({"mrr": 0.5}));
    folder.output("export @toy @qrels.txt --to qrels");
    assert_eq!(folder.read("qrels.txt").split_whitespace().collect::<Vec<_>>(), ["q1", "0", "b", "1"]);
}

#[test]
fn embed_without_python_says_where_models_run() {
    let error = Folder::with_raw_package().error("embed @raw @out --model any");
    assert!(error.to_string().contains("models run in Python"));
}
