"""Questions in words, with a function for a model. Real models are in tests/models."""

from types import SimpleNamespace

import numpy as np
import pytest

import mvr_data
from support import command, doubting, embedded, hashed_tokens, hashed_words, raw, sentences, vectors_in, written

TEXTS = sentences(60)
QUESTIONS = ["w3 w17 w40", "w8"]


def encode(texts):
    return list(hashed_tokens([SimpleNamespace(text=text) for text in texts], "query"))


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("asked")
    source = raw(folder / "raw", TEXTS, {f"q{number}": text for number, text in enumerate(QUESTIONS)})
    return source, mvr_data.embed(source, folder / "embedded", hashed_tokens, dtype="float16").path


def best_by_numpy(root, question, k, among=TEXTS):
    (query,) = hashed_words([SimpleNamespace(text=question)], "query")
    base = vectors_in(root)
    scores = {name: (query.astype(float) @ np.array(base[name], float).T).max(axis=1).sum() for name in among}
    best = sorted(scores, key=lambda name: (scores[name], name), reverse=True)[:k]
    return [
        {"query": question, "rank": rank, "object_id": name, "score": pytest.approx(scores[name]), "text": TEXTS[name]}
        for rank, name in enumerate(best, 1)
    ]


def test_a_searcher_answers_one_question_or_many(packages):
    searcher = mvr_data.Searcher(*packages, encode=encode)
    expected = [best_by_numpy(packages[1], question, 3) for question in QUESTIONS]
    assert searcher.ask(QUESTIONS[0], k=3).to_pylist() == expected[0]
    assert searcher.ask(QUESTIONS, 3).to_pylist() == expected[0] + expected[1]
    assert searcher.ask([]).column_names == ["query", "rank", "object_id", "score", "text"]
    assert searcher.explain(QUESTIONS[0], "d5") == mvr_data.explain(packages[1], "q0", "d5")


def test_only_takes_ids_or_a_file(packages, tmp_path):
    searcher = mvr_data.Searcher(*packages, encode=encode)
    among = ["d4", "d9", "d33"]
    for only in (among, set(among), written(tmp_path / "ids.txt", "\r\n".join(among))):
        assert searcher.ask("w8", only=only).to_pylist() == best_by_numpy(packages[1], "w8", 10, among)
    with pytest.raises((ValueError, KeyError), match="absent"):
        searcher.ask("w8", only=["d4", "absent"])


def test_what_is_missing_is_named_with_its_cure(packages, tmp_path):
    assert "--model" in command("ask", *packages, "w8", code=2).stderr
    with pytest.raises(ValueError, match="encode="):
        mvr_data.Searcher(*packages)
    with pytest.raises(ValueError, match="index"):
        mvr_data.Searcher(*packages, encode=encode).ask("w8", recall=0.99)
    with doubting("source-differs"):
        mvr_data.Searcher(raw(tmp_path / "other", {"d0": "edited"}), packages[1], encode=encode)


def test_an_exception_of_the_encoder_comes_through(packages):
    with pytest.raises(ZeroDivisionError):
        mvr_data.Searcher(*packages, encode=lambda texts: 1 / 0).ask("w8")


def test_queries_may_be_a_dictionary(packages):
    queries = {name: np.array(vectors, np.float16) for name, vectors in vectors_in(packages[1], "query").items()}
    assert mvr_data.search(packages[1], 5, queries).to_pylist() == mvr_data.search(packages[1], 5).to_pylist()


def test_a_run_goes_to_standard_output_alone(packages, tmp_path):
    command("search", packages[1], "-o", tmp_path / "run.trec", "-k", 3)
    printed = command("search", packages[1], "-o", "-", "-k", 3, cwd=tmp_path).stdout
    assert printed == (tmp_path / "run.trec").read_text()
    assert not (tmp_path / "-").exists()


def test_a_dictionary_of_questions_is_not_taken_for_its_keys(packages):
    with pytest.raises(TypeError, match="values"):
        mvr_data.Searcher(*packages, encode).ask({"q1": "w3"})


def test_a_run_of_vectors_that_name_no_source_is_scored_with_the_raw_package(tmp_path, out):
    source = raw(tmp_path / "raw", {"a": "A", "b": "B"}, {"q": "Q"}, {"q": {"b": 1}})
    embedded(out, {"a": [[1, 0]], "b": [[0, 1]]}, {"q": [[0, 1]]})
    assert mvr_data.evaluate(source, mvr_data.search(out), "mrr").measures == {"mrr": 1}
