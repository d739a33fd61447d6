"""Published collections, with the counts and scores that their source notes give."""

import csv
import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import ROLES, contents_in, doubting, labels_in, rows, texts_in, vectors_in, written


def counts(report):
    return [*(report.rows[role] for role in ROLES), report.set_aside]


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_dbpedia_reads_back_byte_for_byte(data, out):
    assert counts(mvr_data.import_beir(data / "dbpedia-entity-5k", out)) == [5000, 50, 3709, 0]
    for role, name in {"base": "corpus", "query": "queries"}.items():
        found = [(key, parts.get("title", b""), parts["text"]) for key, parts in contents_in(out, role).items()]
        records = json_lines(data / f"dbpedia-entity-5k/{name}.jsonl")
        assert found == [(row["_id"], row.get("title", "").encode(), row["text"].encode()) for row in records]
    assert mvr_data.validate(out, detail=True).valid


def test_arcd_sets_its_unresolved_judgments_aside_under_one_warning(data, out):
    with pytest.warns(UserWarning, match="653 judgments set aside.*652 rows.*18 rows") as caught:
        assert counts(mvr_data.import_beir(data / "arcd", out)) == [255, 50, 49, 653]
    assert len(caught) <= 2


def test_nanofiqa_is_stored_bit_for_bit_and_gives_the_reference_scores(data, tmp_path, out):
    folder = data / "nanofiqa-colbertv2"
    files = {name: folder / f"flat/{name}.npy" for name in ("base", "base_lengths", "query")}
    files |= {name: folder / f"flat/{name}.txt" for name in ("base_ids", "query_ids", "qrels")}
    assert counts(mvr_data.import_vectors(out, **files)) == [35, 5, 35, 0]
    assert np.vstack(list(vectors_in(out).values()), dtype=np.float32).tobytes() == np.load(files["base"]).tobytes()
    best = {row["query_id"]: (row["object_id"], round(row["score"], 4)) for row in mvr_data.search(out, 1).to_pylist()}
    assert best == {
        "10447": ("382236", 16.8428),
        "11039": ("91183", 20.8093),
        "1736": ("562896", 23.1816),
        "2296": ("400009", 22.1954),
        "2348": ("447619", 20.7022),
    }
    assert round(mvr_data.evaluate(out, mvr_data.search(out)).measures["ndcg@10"], 6) == 0.936345

    archives, ids = tmp_path / "archives", folder / "ids.json"
    mvr_data.import_vectors(
        archives,
        folder / "documents.npz",
        base_ids=ids,
        query=folder / "queries.npz",
        query_ids=ids,
        qrels=folder / "qrels.json",
    )
    assert (rows(archives, "base"), rows(archives, "query"), labels_in(archives)) == (
        rows(out, "base"),
        rows(out, "query"),
        labels_in(out),
    )


def test_scifact(data, out):
    folder = data / "scifact"
    qrels = {split: folder / f"qrels/{split}.tsv" for split in ("test", "train")}
    report = mvr_data.import_collection(
        out, folder / "corpus_train.csv", folder / "queries.jsonl", qrels, pack_payloads=True
    )
    assert counts(report) == [5183, 1109, 339 + 919, 0]
    with (folder / "corpus_train.csv").open(encoding="utf-8") as file:
        assert texts_in(out) == {row["doc_id"]: row["abstract"] for row in csv.DictReader(file)}
    assert len(mvr_data.DatasetPackage.open(out).ground_truth_table.qrels("train")) == 809


@pytest.mark.filterwarnings("ignore:.*set aside")
def test_cranfields_judgments_do_not_fit_its_queries(data, out):
    files = [data / "cranfield/trec-xml" / name for name in ("cran.all.1400.xml", "cran.qry.xml", "cranqrel.trec.txt")]
    with doubting("judgments-miss"):
        mvr_data.import_collection(out, *files)
    with pytest.warns(UserWarning, match="do not fit the queries"):
        objects, queries, judgments, set_aside = counts(mvr_data.import_collection(out, *files, allow="judgments-miss"))
    assert (objects, queries, judgments + set_aside) == (1400, 225, 1837)
    assert texts_in(out)["471"] == ""


def test_cisis_labels_are_all_zero(data):
    with doubting("labels-implausible", "3114 judgments are 0"):
        mvr_data.evaluate(data / "cisi/CISI.REL", {"1": {"28": 1.0}})


def test_spoken_digits(data, out):
    with pytest.warns(UserWarning, match="numbered from 0"):
        mvr_data.import_collection(out, data / "spoken-digits-parquet")
    source = pq.read_table(data / "spoken-digits-parquet").to_pylist()
    assert list(contents_in(out).values()) == [
        {"audio": row["audio"]["bytes"], "metadata": b'{"label":%d}' % row["label"]} for row in source
    ]
    assert (len(source), rows(out, "base")[0]["components"][0]["modality"]) == (300, "audio")


def test_media(data, out):
    mvr_data.import_collection(out, data / "media")
    assert contents_in(out) == {path.stem: {path.suffix[1:]: path.read_bytes()} for path in (data / "media").iterdir()}
    assert sorted(row["components"][0]["modality"] for row in rows(out, "base")) == ["audio"] * 8 + ["image"] * 2


def trec_rows(path):
    return sorted((query, name, int(label)) for query, _, name, label in map(str.split, path.read_text().splitlines()))


@pytest.mark.filterwarnings("ignore:.*set aside")
@pytest.mark.parametrize(
    "name",
    [
        "trec-qrels/qrels.beir-v1.0.0-arguana.test.txt",
        "trec-qrels/qrels.covid-round5.txt",
        "trec-qrels/qrels.dl19-passage.txt",
        "trec-qrels/qrels.mmeb-visdoc-ViDoRe_tabfquad.test.txt",
        "trec-qrels/qrels.msmarco-passage.dev-subset.txt",
        "trec-qrels/qrels.web.201-250.txt",
        "trec-eval-test/qrels.123",
        "lotte-qas/lotte_pooled_qas.search.jsonl",
    ],
)
def test_judgments_come_out_as_they_went_in(data, tmp_path, out, name):
    if name.endswith("jsonl"):
        expected = sorted(
            (str(row["qid"]), str(pid), 1) for row in json_lines(data / name) for pid in row["answer_pids"]
        )
    else:
        expected = trec_rows(data / name)
    queries, corpus = (
        written(tmp_path / f"{at}.tsv", "id\ttext\n" + "".join(f"{key}\tx\n" for key in {row[at] for row in expected}))
        for at in (0, 1)
    )
    report = mvr_data.import_collection(out, corpus, queries, data / name)
    assert report.set_aside == sum(label < 0 for *_, label in expected)
    assert trec_rows(mvr_data.export(out, tmp_path / "qrels", "qrels").path) == expected
