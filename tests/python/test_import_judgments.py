"""Files of judgments, as people save them."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import command, labels_in, rows, written


@pytest.fixture
def imported(tmp_path, out):
    corpus = written(tmp_path / "corpus.tsv", "1\tone\ndoc#4\tfour\n")
    queries = written(tmp_path / "queries.tsv", "7\tfirst\n007\tsecond\n")

    def run(content, **options):
        mvr_data.import_collection(out, corpus, queries, written(tmp_path / "qrels", content), **options)
        return out

    return run


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "7 0 1 1\n007 0 doc#4 1\n",
        "# a comment\n  7  Q0   1 1.0 \r\n\r\n007\t0\tdoc#4\t1",
        "7\t1\t1\n007\tdoc#4\t1\n",
        "7 1\n007 doc#4\n",
        "7, 1, 1\n007, doc#4, 1\n",
        "qid, docid, label\n7, 1, 1\n007, doc#4, 1\n",
        "\ufeffquery-id\tcorpus-id\tscore\r\n7\t1\t1\r\n007\tdoc#4\t1\r\n",
        "Score;Doc ID;QID\n1;1;7\n1;doc#4;007\n",
        '{"qid": 7, "query": "x", "answer_pids": [1]}\n{"qid": "007", "query": "y", "answer_pids": ["doc#4"]}\n',
        '{"7": {"1": 1}, "007": {"doc#4": 1.0}}',
        '{\n "7": [1],\n "007": ["doc#4"]\n}',
        parquet(**{"query-id": ["7", "007"], "corpus-id": ["1", "doc#4"], "score": [1.0, 1.0]}),
    ],
)
def test_every_form_keeps_every_row(imported, content):
    root = imported(content)
    assert labels_in(root) == [("007", "doc#4", 1), ("7", "1", 1)]
    assert {tuple(row.values())[3:] for row in rows(root, "ground_truth")} == {("test", "unspecified", "default")}


def test_a_round_becomes_the_pool(imported):
    assert [row["pool_id"] for row in rows(imported("7 4.5 1 1\n7 5 1 2\n7 0 1 0"), "ground_truth")] == [
        "4.5",
        "5",
        "default",
    ]


def test_rows_that_break_the_rules_are_set_aside_and_still_count(imported):
    content = "7 0 1 1\n7 0 absent 1\n007 0 1 -2\n"
    with pytest.raises(ValueError, match=r"line 2.*absent.*strict=True"):
        imported(content, strict=True)
    with pytest.warns(UserWarning, match="2 judgments set aside") as caught:
        root = imported(content)
    assert len(caught) == 1
    assert labels_in(root, "extras") == [("007", "1", -2), ("7", "absent", 1)]
    assert mvr_data.evaluate(root, {"7": {"1": 1.0}, "007": {"1": 1.0}}, "recall@5").per_query["7"] == {"recall@5": 0.5}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("7 0 1 1\n7 0 1 1\n", "1 repeated judgment kept only once.*line 2"),
        ("7 0 1 1\n8 0 1 1\n", "1 judgment.*set aside"),
    ],
)
def test_a_repeated_judgment_or_one_of_another_query_gets_a_note(imported, content, message):
    with pytest.warns(UserWarning, match=message):
        assert len(labels_in(imported(content))) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("7 0 1 1\n\n7 0 1 2\n", r"line 3.*label 2.*1 in .*line 1"),
        ("7 0 1 0.5\n", 'line 1: the label "0.5"'),
        ("7 0 1 40000\n", '"40000"'),
        ("7 0 1 1\n007 0 1\n", "line 2: has 3 columns"),
        ("7 Q0 1 1 2.5 run\n", "like a run"),
        ("qid,docid,stars\n7,1,3\n", "stars"),
        ('{"7": {"1": 1, "1": 2}}', "label 2"),
    ],
)
def test_bad_judgments_publish_nothing(imported, out, content, message):
    with pytest.raises(ValueError, match=message):
        imported(content)
    assert not list(out.parent.iterdir())


def test_the_command_takes_several_splits(tmp_path, out):
    texts = written(tmp_path / "texts.tsv", "1\tone\n")
    dev, test = written(tmp_path / "a", "1 0 1 1"), written(tmp_path / "b", "1 0 1 2")
    command(
        "import", "collection", out, "--corpus", texts, "--queries", texts, "--qrels", f"dev={dev}", "--qrels", test
    )
    assert [(row["split_type"], row["relevance"]) for row in rows(out, "ground_truth")] == [("dev", 1), ("test", 2)]


@pytest.mark.parametrize("roles", ["object,-,query,label", ["object", "-", "query", "label"]])
def test_roles_and_labels_reach_the_reader(imported, roles):
    out = imported("1,x,7,good\ndoc#4,y,007,bad\n", qrels_columns=roles, labels={"good": 2, "bad": 0})
    assert mvr_data.DatasetPackage.open(out).ground_truth_table.qrels() == {"7": {"1": 2}, "007": {"doc#4": 0}}
