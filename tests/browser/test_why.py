"""Runs of every kind, and the Why pages under them."""

import functools
import re
import time

import numpy as np
import pytest
from browsing import follow, link, type_into, visit
from playwright.sync_api import expect

import mvr_data
from support import command, hashed_tokens, raw, sentences, vectors_in, with_vector_index, written
from viewing import viewer

# Each metric has another best match for the first vector of the query.
OBJECTS = {
    "a": {"long": [12, 5], "aligned": [6, 8], "near": [3, 3]},
    "b": {"far": [-9, 1]},
}
QUERY = {"close": [3, 4], "distant": [40, 2]}


def with_words(root, objects, query, scoring="chamfer"):
    with mvr_data.DatasetPackage.create(root, mvr_data.Manifest.embedded("toy", 2, "float32", scoring)) as package:
        for table, items in ((package.base_table, objects), (package.query_table, {"q": query})):
            pairs = [list(words.items()) if isinstance(words, dict) else words for words in items.values()]
            vectors = [np.float32([vector for _, vector in words]) for words in pairs]
            encoded = [mvr_data.Encoded(v, tokens=[word for word, _ in w]) for v, w in zip(vectors, pairs, strict=True)]
            table.append_vectors(list(items), encoded)
    return root


@pytest.fixture
def package(tmp_path):
    return with_words(tmp_path / "package", OBJECTS, QUERY)


def first_match(page):
    return page.locator(".matches tbody tr").first.locator("td").nth(1)


def why_of(page, name):
    follow(page, "Why?", page.locator(".results > li", has=page.locator(".id", has_text=name)))


@pytest.mark.parametrize(("metric", "word"), [("cosine", "aligned"), ("l2", "near")])
@pytest.mark.parametrize("file_name", ["run.trec", "run.parquet"])
def test_why_takes_the_metric_of_its_run_and_a_picked_one_does_not_stick(
    page, package, tmp_path, file_name, metric, word
):
    command("search", package, "-o", tmp_path / file_name, "--metric", metric)
    with viewer(package, "--run", tmp_path / file_name) as address:
        visit(page, address + link("query", id="q"))
        why_of(page, "a")
        expect(first_match(page)).to_have_text(word)
        expect(page.locator(".warning")).to_have_count(0)
        follow(page, "dot")
        expect(first_match(page)).to_have_text("long")
        expect(page.locator(".warning")).to_have_text(f"{file_name} is scored by {metric}.")
        follow(page, "q")
        why_of(page, "a")
        expect(first_match(page)).to_have_text(word)


@pytest.mark.parametrize("scheme", ["int8", "binary"])
def test_why_says_that_a_quantised_run_has_other_vectors(page, tmp_path, scheme):
    source = raw(tmp_path / "raw", sentences(30), {"q": "w3 w17"})
    floats = mvr_data.embed(source, tmp_path / "floats", hashed_tokens).path
    command("convert", floats, tmp_path / "small", "--quantize", scheme)
    command("search", tmp_path / "small", "-o", tmp_path / "small.trec")
    for package, warnings in [(floats, ["do not come from these vectors"]), (tmp_path / "small", [])]:
        with viewer(source, package, "--run", tmp_path / "small.trec") as address:
            visit(page, address + link("query", id="q"))
            follow(page, "Why?")
            assert page.locator(".warning").count() == len(warnings)
            expect(page.locator(".warning")).to_contain_text(warnings)


def test_a_package_of_another_scoring_is_not_searched_by_dot(page, tmp_path):
    package = with_words(tmp_path / "package", OBJECTS, QUERY, scoring="l2")
    refusal = command("search", package, "-o", "-", code=2).stderr.removeprefix("error: ").strip()
    with viewer(package) as address:
        visit(page, address + link("query", id="q"))
        expect(page.locator(".warning")).to_contain_text(refusal)
        expect(page.locator(".results > li")).to_have_count(0)
        follow(page, "l2")
        why_of(page, "a")
        expect(first_match(page)).to_have_text("near")


def test_l2_stresses_the_best_match(page, package):
    with viewer(package, "--metric", "l2") as address:
        visit(page, address + link("why", query="q", object="a"))
        expect(page.locator("mark.shade-4")).to_have_text("near")
        expect(page.locator("mark.shade-1")).to_have_text("long")
        close, distant = (bar.bounding_box()["width"] for bar in page.locator(".matches rect").all())
        assert close > 5 * distant


@pytest.mark.parametrize(
    ("header", "values", "shown"),
    [
        ("rank", ["1", "2"], ["rank 1 in the file", "rank 2 in the file"]),
        ("distance", ["0.25", "7.5"], ["distance 0.25", "distance 7.5"]),
        ("score", ["0.00000125", "1e-6"], ["1.25e-6", "1e-6"]),
    ],
)
def test_a_run_shows_its_own_values(page, package, tmp_path, header, values, shown):
    run = written(tmp_path / "run.csv", f"qid,docno,{header}\nq,a,{values[0]}\nq,b,{values[1]}\n")
    with viewer(package, "--run", run) as address:
        visit(page, address + link("query", id="q"))
        expect(page.locator(".score")).to_have_text(shown)
        why_of(page, "b")
        expect(page.locator(".explanation dd")).to_contain_text(shown[1])


def test_why_joins_pieces_folds_padding_and_names_the_best_word(page, tmp_path):
    query = [("[CLS]", [1, 1]), ("sour", [1, 0]), ("##dough", [0, 1]), ("is", [0.1, 0]), *[("[MASK]", [1, 1])] * 5]
    package = with_words(tmp_path / "package", {"a": {"bre": [2, 0], "##ad": [0, 3], "and": [0, 0.5]}}, query)
    with viewer(package) as address:
        visit(page, address + link("why", query="q", object="a"))
        expect(page.locator(".matches td:first-child")).to_have_text(
            ["[CLS]", "sourdough 2 pieces", "is", "[MASK] \N{MULTIPLICATION SIGN}5"]
        )
        expect(page.locator(".matches td:nth-child(3)")).to_have_text(["3.0000", "2.5000", "0.2000", "3.0000"])
        expect(page.locator(".top-match")).to_have_text("Best match: “sourdough” with “bread”")
        expect(page.locator("mark")).to_have_text(["bread"])
        expect(page.locator(".vectors tbody tr")).to_have_count(len(query))


def test_two_objects_stand_side_by_side(page, package):
    with viewer(package) as address:
        visit(page, address + link("query", id="q"))
        why_of(page, "b")
        follow(page, "The best result")
        expect(page.locator(".figure")).to_have_text(["-381.0000", "546.0000"])
        left, right = (table.bounding_box() for table in page.locator(".matches").all())
        assert left["y"] == right["y"]
        assert left["x"] + left["width"] < right["x"]
        follow(page, "Nothing")
        type_into(page, "Another object's ID", "a")
        expect(page.locator(".explanation .id")).to_have_text(["b", "a"])


def test_why_on_an_object_outside_the_sample_leads_on(page, tmp_path):
    source = raw(tmp_path / "raw", {"in": "low tide", "out": "high tide"}, {"q": "tide"}, {"q": {"in": 1, "out": 1}})
    whole = mvr_data.embed(source, tmp_path / "whole", hashed_tokens).path
    command("convert", whole, tmp_path / "sample", "--keep-ids", written(tmp_path / "ids.txt", "in\n"))
    with viewer(source, tmp_path / "sample", "--allow", "source-differs") as address:
        visit(page, address + link("query", id="q"))
        follow(page, "Why?", page.locator(".missed"))
        expect(page.locator(".explanation")).to_contain_text("high tide")
        expect(page.locator(".explanation")).to_contain_text("no vectors for this object")
        follow(page, "Back to the results")
        expect(page.locator("h1")).to_have_text("Query q")


def test_runs_takes_measures_and_an_exact_run(page, files):
    arguments = ["-m", "p@5", "-m", "exact-recall@3", "--exact", files.exact]
    table = command("compare", files.raw, files.exact, files.reversed, *arguments).stdout
    with viewer(files.raw, "--run", files.exact, "--run", files.reversed, *arguments) as address:
        visit(page, address + "runs")
        expect(page.locator(".scores thead th")).to_have_text(table.splitlines()[0].split(), ignore_case=True)
        expect(page.locator(".scores b")).to_have_text(re.findall(r"\d\.\d{4}", table))


def test_a_slow_search_uses_the_index_of_vectors_and_says_so(page, web):
    root = with_vector_index(web.folder / "package")

    def answer_late(request, path):
        time.sleep(1)
        request.reply_with_file(path.read_bytes(), {}, lambda length: None)

    first = min((root / "base").iterdir())
    web.special[f"package/base/{first.name}"] = functools.partial(answer_late, path=first)
    query_id = next(iter(vectors_in(root, "query")))
    with viewer(f"{web.url}/package") as address:
        visit(page, address + link("query", id=query_id, fetch="all"))
        expect(page.locator(".column h3")).to_contain_text("Approximate search")
        expect(page.locator("#results .note")).to_contain_text("index of vectors")
        best = page.locator(".results .id").first.inner_text()
        follow(page, "Search exactly")
        expect(page.locator(".column h3")).to_contain_text("Exact search")
        expect(page.locator(".results .id").first).to_have_text(best)


def test_a_question_to_a_package_without_a_model_says_what_to_do(page, package):
    with viewer(package) as address:
        visit(page, address)
        type_into(page, "Ask a question", "Why are there tides?")
        expect(page.get_by_role("alert")).to_contain_text("--model")
