"""Collections by name: from a mock of the Hub, and from ir_datasets."""

import importlib
import io
import json
import os
import sys
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import command, contents_in, files_in, labels_in, rows, run_python, texts_in, written

PNG = b"\x89PNG\r\n\x1a\n" + bytes(3000)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def parquet(*records):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), file)
    return file.getvalue()


def card(**configs):
    listed = [
        {
            "config_name": name.replace("_", "-"),
            "data_files": [{"split": split, "path": path} for split, path in splits.items()],
        }
        for name, splits in configs.items()
    ]
    return f"---\nlicense: cc-by-4.0\nconfigs: {json.dumps(listed)}\n---\n# A collection\n".encode()


MTEB = {
    "README.md": card(
        default={"train": "qrels/train.jsonl", "test": "qrels/test.jsonl"},
        corpus={"corpus": "corpus.jsonl"},
        queries={"queries": "queries.jsonl"},
    ),
    "corpus.jsonl": lines({"_id": "007", "title": "Tides", "text": "High"}, {"_id": "8", "title": "", "text": "Low"}),
    "queries.jsonl": lines({"_id": "q", "text": "when"}),
    "qrels/train.jsonl": lines({"query-id": "q", "corpus-id": "007", "score": 1.0}),
    "qrels/test.jsonl": lines({"query-id": "q", "corpus-id": "8", "score": "2"}),
}


def test_mtebs_layout_with_its_splits_licence_and_commit(hub, out):
    commit = hub.add("mteb/toy", MTEB)
    hub.add("mteb/toy", MTEB | {"queries.jsonl": lines({"_id": "q", "text": "changed"})})
    preview = command("import", "hub", "mteb/toy", out, "--dry-run").stdout
    assert "hf://datasets/mteb/toy/corpus.jsonl: base" in preview and not list(out.parent.iterdir())

    command("import", "hub", "mteb/toy", out, "--revision", commit)
    assert contents_in(out) == {"007": {"title": b"Tides", "text": b"High"}, "8": {"text": b"Low"}}
    assert texts_in(out, "query") == {"q": "when"}
    assert {row["split_type"]: row["relevance"] for row in rows(out, "ground_truth")} == {"train": 1, "test": 2}
    manifest = mvr_data.Manifest.load(out)
    assert (manifest.license(), manifest.source()) == ("cc-by-4.0", f"hf://datasets/mteb/toy@{commit}")
    assert list(out.parent.iterdir()) == [out]


def test_a_subset_whose_splits_repeat_the_corpus(hub, out):
    corpus = parquet({"id": "a", "text": "Ebbe"})
    files = {
        "README.md": card(
            de_corpus={"dev": "de-corpus/dev-*", "test": "de-corpus/test-*"},
            de_queries={"test": "de-queries/test-*"},
            de_qrels={"test": "de-qrels/test-*"},
            fr_corpus={"test": "fr-corpus/test-*"},
        ),
        "de-corpus/dev-00000-of-00001.parquet": corpus,
        "de-corpus/test-00000-of-00001.parquet": corpus,
        "de-queries/test-00000-of-00001.parquet": parquet({"id": "q", "text": "wann"}),
        "de-qrels/test-00000-of-00001.parquet": parquet({"query-id": "q", "corpus-id": "a", "score": 1}),
    }
    hub.add("mteb/many", files)
    with pytest.raises(ValueError, match='"de", "fr" with subset='):
        mvr_data.import_hub("mteb/many", out)
    mvr_data.import_hub("mteb/many", out, subset="de")
    assert (texts_in(out), labels_in(out)) == ({"a": "Ebbe"}, [("q", "a", 1)])


@pytest.mark.parametrize("separator", ["-", "_"])
def test_vidores_pages(hub, out, separator):
    corpus_id = f"corpus{separator}id"
    query_id = f"query{separator}id"
    pages = [{corpus_id: number, "image": {"bytes": PNG + bytes(number), "path": None}} for number in range(2)]
    if separator == "_":
        pages = [page | {"doc_id": "report", "markdown": "# A page", "page_number_in_doc": 1} for page in pages]
    files = {
        "README.md": card(corpus={"test": "corpus/test-*"}, queries={"test": "queries/*"}, qrels={"test": "qrels/*"}),
        "corpus/test-00000-of-00002.parquet": parquet(pages[0]),
        "corpus/test-00001-of-00002.parquet": parquet(pages[1]),
        "queries/test.parquet": parquet({query_id: 0, "query": "which page", "answer": "the second"}),
        "qrels/test.parquet": parquet({query_id: 0, corpus_id: 1, "score": 2}),
    }
    hub.add("vidore/toy", files)
    command("import", "hub", "vidore/toy", out)
    assert {name: parts["image"] for name, parts in contents_in(out).items()} == {"0": PNG, "1": PNG + bytes(1)}
    assert (texts_in(out, "query"), labels_in(out)) == ({"0": "which page"}, [("0", "1", 2)])


def test_corpora_of_several_splits_and_lost_shards_are_doubts(hub, out):
    files = {
        "README.md": card(corpus={"dev": "corpus/dev-*", "test": "corpus/test-*"}),
        "corpus/dev-00000-of-00002.jsonl": lines({"id": "a", "text": "Ebb"}),
        "corpus/test-00000-of-00002.jsonl": lines({"id": "b", "text": "Flood"}),
        "corpus/test-00001-of-00002.jsonl": lines({"id": "c", "text": "Slack"}),
    }
    hub.add("mteb/splits", files)
    doubts = command("import", "hub", "mteb/splits", out, code=2).stderr
    assert "--split test" in doubts and "corpus/dev-00001-of-00002.jsonl" in doubts
    command("import", "hub", "mteb/splits", out, "--split", "test", "--dry-run")
    command("import", "hub", "mteb/splits", out, "--split", "test")
    assert texts_in(out) == {"b": "Flood", "c": "Slack"}


def npy(values, dtype):
    file = io.BytesIO()
    np.save(file, np.array(values, dtype))
    return file.getvalue()


def test_a_repository_of_npy_files_becomes_an_embedded_package(hub, out):
    files = {
        "README.md": b"---\nlicense: mit\n---\n",
        "documents.npy": npy([[1, 0], [0, 1], [0, -1]], "f2"),
        "doclens.npy": npy([2, 1], "i4"),
        "doc_ids.npy": npy(["a", "b"], "U"),
        "queries.npy": npy([[[0, 1], [0, 0]]], "f4"),
        "query_lens.npy": npy([1], "i4"),
        "queries_ids.npy": npy(["q"], "U"),
        "qrels.dev.tsv": b"q\t0\tb\t1\n",
        "qrels.test.tsv": b"q\t0\ta\t1\n",
        "index/centroids.npy": b"never fetched",
    }
    hub.add("lab/vectors", files)
    assert "hf://datasets/lab/vectors/doclens.npy" in command("import", "hub", "lab/vectors", out, "--dry-run").stdout
    assert "centroids.npy" in command("import", "hub", "lab/vectors", out, "--split", "test").stderr
    assert {row["object_id"]: row["vectors"] for row in rows(out, "base")} == {"a": [[1, 0], [0, 1]], "b": [[0, -1]]}
    assert (labels_in(out), mvr_data.Manifest.load(out).license()) == ([("q", "a", 1)], "mit")
    assert list(out.parent.iterdir()) == [out]


def test_faults_name_the_file_on_the_hub_and_keep_only_intact_downloads(hub, out):
    assert "no such repository" in command("import", "hub", "mteb/absent", out, code=2).stderr
    hub.add("mteb/toy", MTEB | {"queries.jsonl": MTEB["queries.jsonl"] * 2})
    assert "hf://datasets/mteb/toy/queries.jsonl, line 2" in command("import", "hub", "mteb/toy", out, code=2).stderr

    large = lines(*({"_id": str(number), "text": "High"} for number in range(200)))
    hub.add("mteb/toy", MTEB | {"corpus.jsonl": large})
    blobs = hub.blob_server.blobs
    blobs.update({oid: large.replace(b"High", b"Sigh") for oid, content in blobs.items() if content == large})
    assert "toy/corpus.jsonl: has other bytes" in command("import", "hub", "mteb/toy", out, code=1).stderr
    kept = files_in(out.parent).values()
    assert not out.exists() and MTEB["queries.jsonl"] in kept and not any(b"Sigh" in content for content in kept)


@pytest.fixture
def ir_datasets(tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "IR_DATASETS_HOME", str(tmp_path / "ir_datasets"))
    return importlib.import_module("ir_datasets")


def test_ir_datasets_through_the_command(ir_datasets, tmp_path, out):
    files = {
        "docs_tsv": written(tmp_path / "docs.tsv", "007\tHigh tide\n8\tLow tide é\n"),
        "queries_tsv": written(tmp_path / "queries.tsv", "q\twhen\n"),
        "qrels_trec": written(tmp_path / "qrels.txt", "q 0 007 2\n"),
    }
    arguments = {key: str(path) for key, path in files.items()}
    program = f"""
import sys, ir_datasets
from mvr_data.__main__ import main
ir_datasets.registry.register("local/toy/dev", ir_datasets.create_dataset(**{arguments}))
sys.exit(main())
"""
    assert (
        "local/toy/dev/docs.jsonl"
        in run_python(program, "import", "ir-datasets", "local/toy/dev", out, "--dry-run").stdout
    )
    assert (
        "no dataset 'local/absent'" in run_python(program, "import", "ir-datasets", "local/absent", out, code=2).stderr
    )
    run_python(program, "import", "ir-datasets", "local/toy/dev", out)
    assert texts_in(out) == {"007": "High tide", "8": "Low tide é"}
    assert [(row["object_id"], row["split_type"]) for row in rows(out, "ground_truth")] == [("007", "dev")]
    assert list(out.parent.iterdir()) == [out]


class Page(NamedTuple):
    doc_id: str
    title: str
    text: str
    url: str
    http_headers: bytes


class Topic(NamedTuple):
    query_id: str
    title: str
    description: str
    gold_answer: str

    def default_text(self):
        return self.title


class SubtopicJudgment(NamedTuple):
    query_id: str
    doc_id: str
    relevance: int
    subtopic_id: str


def handler(kind, records):
    """What ir_datasets joins into a dataset."""
    members = {f"{kind}_iter": lambda self: iter(records), f"{kind}_handler": lambda self: self}
    return type(kind, (), members)()


def test_ir_datasets_fields_of_every_kind(ir_datasets, out):
    docs = handler("docs", [Page("a", "Tides", "High", "http://a", b"\xff")])
    queries = handler("queries", [Topic("1", "tides", "Find tides.", "the moon")])
    qrels = handler("qrels", [SubtopicJudgment("1", "a", 1, "1"), SubtopicJudgment("1", "a", 2, "2")])
    ir_datasets.registry.register("local/web", ir_datasets.Dataset(docs))
    ir_datasets.registry.register("local/web/diverse", ir_datasets.Dataset(docs, queries, qrels))
    with pytest.warns(UserWarning) as caught:
        mvr_data.import_ir_datasets("local/web", out, dry_run=True)
    assert "these have: local/web/diverse" in str(caught[0].message)

    with pytest.warns(UserWarning, match="raw bytes: http_headers"):
        mvr_data.import_ir_datasets("local/web/diverse", out)
    package = mvr_data.DatasetPackage.open(out)
    assert (package.base_table.object("a").text, package.query_table.object("1").text) == ("Tides High", "tides")
    assert b"the moon" in contents_in(out, "query")["1"]["metadata"]
    assert labels_in(out) == [("1", "a", 1), ("1", "a", 2)]


def test_without_the_library_the_extra_is_named(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "ir_datasets", None)
    with pytest.raises(ImportError, match=r"mvr-data\[ir-datasets\]"):
        mvr_data.import_ir_datasets("beir/scifact/test", out)


def test_ir_datasets_gives_the_librarys_text_or_the_named_fields(ir_datasets, tmp_path, out):
    from ir_datasets.datasets.beir import BeirTitleDoc
    from ir_datasets.datasets.natural_questions import NqPassageDoc
    from ir_datasets.datasets.nyt import NytDoc

    docs = [
        BeirTitleDoc("a", "High", "Tides"),
        NqPassageDoc("b", "Low", "<p>", 0, 1, 0, 1, "The moon", "http://b", "p"),
        NytDoc("c", "Storm ahead", "Waves", "<xml>"),
    ]
    queries = handler("queries", [Topic("1", "tides", "Find tides.", "the moon")])
    ir_datasets.registry.register("local/mixed", ir_datasets.Dataset(handler("docs", docs), queries))
    ir_datasets.registry.register("local/news", ir_datasets.Dataset(handler("docs", docs[2:]), queries))
    with pytest.warns(UserWarning, match="no judgments"):
        mvr_data.import_ir_datasets("local/mixed", out)
        named = mvr_data.import_ir_datasets(
            "local/news", tmp_path / "named", text_column="body", query_text_column=["title", "description"]
        )
    table = mvr_data.DatasetPackage.open(out).base_table
    assert [table.object(doc.doc_id).text for doc in docs] == [doc.default_text() for doc in docs]
    assert (texts_in(named.path), texts_in(named.path, "query")) == ({"c": "Waves"}, {"1": "tides Find tides."})
    with pytest.raises(ValueError, match=r"no text 'bodi'.*headline, body"):
        mvr_data.import_ir_datasets("local/news", tmp_path / "mistyped", text_column="bodi")
