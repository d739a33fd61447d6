"""Every view, in headless Chromium."""

import functools
import re
import threading
import time
from http import HTTPStatus

import pytest
import pytrec_eval
from browsing import link, visit
from playwright.sync_api import expect
from strangers import ATTACK, HOSTILE_IDS, QRELS, TEXTS

import mvr_data
from support import collection, command, create_raw, hashed_tokens, hashed_words, raw, rows, vectors_in, written
from viewing import viewer

VIEWS = {
    "overview": "",
    "objects": link("list", of="objects", **{"from": 30}),
    "queries": link("list", of="queries"),
    "found": link("list", of="objects", find=ATTACK),
    "object": link("object", id=ATTACK),
    "documents": link("object", id="documents"),
    "query": link("query", id=ATTACK),
    "why": link("why", query=ATTACK, object=HOSTILE_IDS[-1]),
    "why-two": link("why", query=ATTACK, object=HOSTILE_IDS[-1], beside=ATTACK),
    "why-picture": link("why", query="q-tides", object="photo"),
    "runs": "runs",
    "absent": link("object", id=ATTACK + "?"),
}


def ranking(path, query):
    """{object: score}, in the file's order."""
    rows = [line.split() for line in path.read_text().splitlines()]
    return {row[2]: float(row[4]) for row in rows if row[0] == query}


@pytest.mark.parametrize("view", VIEWS)
def test_a_strangers_text_stays_text_and_fits_any_window(page, site, view):
    visit(page, site + VIEWS[view])
    expect(page.locator(".brand")).to_have_text(ATTACK)
    assert page.locator("script, [onerror], img[src=x], a[href^=javascript]").count() == 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_overview_counts_and_follows_the_colour_scheme(page, site):
    visit(page, site)
    expect(page.locator(".tile strong")).to_have_text(["48", "3", "10", "2"])
    expect(page.locator("figure", has_text="by label").locator("tr")).to_have_text([r"0 1", "1 8", "2 1"])
    brightness = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        brightness[scheme] = max(map(int, re.findall(r"\d+", colour)))
    assert brightness["dark"] < 64 < 192 < brightness["light"]


def test_pages_of_objects_survive_back_and_reload(page, site):
    visit(page, site + link("list", of="objects"))
    expect(page.locator(".id")).to_have_text(list(TEXTS)[:24])
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".id").first).to_have_text("d24")
    page.get_by_role("link", name="d25").click()
    expect(page.locator(".text")).to_have_text(TEXTS["d25"])
    page.go_back()
    page.reload()
    expect(page.locator(".id").first).to_have_text("d24")


def test_the_keyboard_alone_leads_from_words_to_an_object(page, site):
    visit(page, site + link("list", of="objects"))
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("TOPIC6 tides\n")
    expect(page.locator(".id")).to_have_text([name for name, text in TEXTS.items() if "topic6" in text])
    for key in ("Tab", "Enter", *["Tab"] * 5, "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Object d6")


@pytest.mark.parametrize("name", HOSTILE_IDS)
def test_any_id_leads_to_its_object(page, site, name):
    visit(page, site + link("list", of="objects", find=name))
    page.locator(".name").click()
    expect(page.locator("h1 bdi")).to_have_text(name)
    expect(page.locator(".text")).to_have_text(ATTACK)


def test_pictures_show_and_sound_plays(page, site):
    visit(page, site + link("object", id="photo"))
    expect(page.locator(".picture")).to_have_js_property("naturalWidth", 600)
    visit(page, site + link("list", of="objects", find="photo"))
    expect(page.locator(".thumbnail img")).to_have_js_property("naturalWidth", 256)
    visit(page, site + link("object", id="sound"))
    expect(page.locator("audio")).to_have_js_property("duration", 1)


def test_svg_and_html_run_nothing_even_in_a_tab_of_their_own(page, site):
    visit(page, site + VIEWS["documents"])
    expect(page.locator(".picture").first).to_have_js_property("naturalWidth", 90)
    addresses = page.locator(".component h3 a").evaluate_all("links => links.map(link => link.href)")
    assert len(addresses) == 4
    for address in addresses:
        page.goto(address)
        assert page.evaluate("window.origin") == "null"
        assert page.evaluate("document.contentType") != "text/html"


def test_a_query_sets_the_runs_side_by_side(page, site, files):
    visit(page, site + link("query", id="q-tides"))
    columns = page.locator(".column")
    for column, path in zip(columns.all(), (files.exact, files.reversed), strict=True):
        scores = ranking(path, "q-tides")
        best = sorted(scores, key=lambda name: (scores[name], name), reverse=True)[:10]
        expect(column.locator(".results .id")).to_have_text(best)
        missed = [name for name, label in QRELS["q-tides"].items() if label > 0 and name not in best]
        expect(column.locator(".missed .id")).to_have_text(missed)
    expect(columns.last.locator(".missed")).to_contain_text("d3")
    left, right = (column.locator(".results > li").last.bounding_box() for column in columns.all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]


def test_why_marks_the_words_and_sums_to_the_score(page, site, files):
    visit(page, site + link("query", id="q-tides"))
    page.locator("#judged tr", has_text="passage 3 ").get_by_role("link", name="Why?").click()
    expect(page.locator("mark")).to_have_text(["topic3", "tides"])
    query = vectors_in(files.embedded, "query")["q-tides"]
    squares = [sum(value * value for value in vector) for vector in query]
    expect(page.locator(".figure")).to_have_text(f"{sum(squares):.4f}")
    shares = [f"{100 * square / sum(squares):.1f}%" for square in squares]
    expect(page.locator(".matches tbody td:last-child")).to_have_text(shares)


def test_why_draws_over_the_picture_or_goes_by_position(page, site):
    visit(page, site + VIEWS["why-picture"])
    picture = page.locator(".page img").bounding_box()
    box = page.locator(".page #at-1 rect").bounding_box()
    assert box["x"] == pytest.approx(picture["x"] + picture["width"] / 2, abs=2)
    assert box["y"] + box["height"] == pytest.approx(picture["y"] + picture["height"], abs=2)
    visit(page, site + link("why", query="q-tides", object="sound"))
    expect(page.locator("main")).to_contain_text("shown by position")
    expect(page.locator(".strip rect")).to_have_count(1)


def test_runs_are_scored_as_trec_eval_does_and_queries_sorted_by_loss(page, site, files):
    evaluator = pytrec_eval.RelevanceEvaluator(QRELS, {"ndcg_cut_10"})

    def ndcg(path):
        values = evaluator.evaluate({query: ranking(path, query) for query in QRELS})
        return {query: of_query["ndcg_cut_10"] for query, of_query in values.items()}

    baseline = ndcg(files.exact)
    other = ndcg(files.reversed)
    visit(page, site + "runs")
    means = [f"{sum(values.values()) / len(values):.4f}" for values in (baseline, other)]
    expect(page.locator(".scores tbody td:nth-child(2) b")).to_have_text(means)
    by_loss = sorted(QRELS, key=lambda query: other[query] - baseline[query])
    expect(page.locator(".gains .id")).to_have_text(by_loss)
    page.get_by_role("link", name="Gains").click()
    expect(page.locator(".gains .id")).to_have_text(by_loss[::-1])


def test_without_a_run_it_searches(page, files):
    with viewer(files.embedded) as address:
        visit(page, address + link("query", id="q-other"))
        expect(page.locator(".results .id")).to_have_text(list(ranking(files.exact, "q-other"))[:10])


def test_an_empty_package_says_so_in_each_view(page, tmp_path):
    create_raw(tmp_path / "empty").finish()
    with viewer(tmp_path / "empty") as address:
        for view in ("overview", "objects", "queries", "runs"):
            visit(page, address + VIEWS[view])
            expect(page.locator(".empty")).to_be_visible()


def test_a_slow_page_says_so_and_then_appears(page, web):
    root = collection(web.folder / "package", shard_bytes=10**9)
    shard = "base/part-00000.arrow"
    may_answer = threading.Event()

    def answer_late(request):
        may_answer.wait()
        request.reply_with_file((root / shard).read_bytes(), {}, lambda length: None)

    with viewer(f"{web.url}/package") as address:
        web.special[f"package/{shard}"] = answer_late
        page.goto(address + link("query", id="q0"))
        # The page reloads itself, so on a busy machine the check can miss it several times.
        expect(page.locator("h1")).to_have_text("Working", timeout=60_000)
        may_answer.set()
        expect(page.locator(".results > li")).to_have_count(10, timeout=60_000)


def test_a_damaged_package_gives_the_cause(page, tmp_path):
    root = collection(tmp_path / "package")
    (root / "base/part-00001.arrow").write_bytes(b"cut short")
    with viewer(root) as address:
        visit(page, address + link("object", id="d1"))
        expect(page.get_by_role("alert")).to_contain_text("part-00001.arrow")


@pytest.mark.parametrize("view", ["overview", "query", "why", "why-two", "runs"])
def test_every_figure_is_in_sight_on_a_phone(page, site, view):
    page.set_viewport_size({"width": 380, "height": 800})
    visit(page, site + VIEWS[view])
    figures = page.locator(".tile strong, .figure, .scores td, td.number:visible, .column:first-child .score")
    edges = figures.evaluate_all("figures => figures.map(figure => figure.getBoundingClientRect().right)")
    assert 0 < max(edges) <= 380


def test_the_pager_of_a_slow_page_leads_to_its_place(page, web):
    root = raw(web.folder / "package", TEXTS, {"q": "tides"}, {"q": dict.fromkeys(TEXTS, 1)})

    def answer_late(request, path):
        time.sleep(2)
        request.reply_with_file(path.read_bytes(), {}, lambda length: None)

    for text in (TEXTS["d19"], TEXTS["d9"]):
        (path,) = (path for path in root.rglob("*") if path.is_file() and path.read_bytes() == text.encode())
        web.special[path.relative_to(web.folder).as_posix()] = functools.partial(answer_late, path=path)
    with viewer(f"{web.url}/package") as address:
        visit(page, address + link("query", id="q"))
        for name, first in (("Next", 10), ("Last", 30)):
            with page.expect_response(lambda response: response.status == HTTPStatus.ACCEPTED):
                page.get_by_role("link", name=name).click()
            expect(page.locator("#judged .id")).to_have_text(sorted(TEXTS)[first : first + 10], timeout=60_000)
            assert page.url.endswith(f"judged_from={first}#judged")


def test_the_overview_has_the_counts_of_inspect_and_the_key_facts(page, tmp_path):
    written(tmp_path / "beir/corpus.jsonl", '{"_id": "a", "text": "low tide"}\n{"_id": "b", "text": "bread"}\n')
    written(tmp_path / "beir/queries.jsonl", '{"_id": "q", "text": "tide"}\n')
    written(tmp_path / "beir/qrels/test.tsv", "q\ta\t1\nq\tb\t0\nq\tgone\t1\n")
    source, embedded = tmp_path / "raw", tmp_path / "embedded"
    command("import", "beir", tmp_path / "beir", source, "--license", "CC0-1.0")
    mvr_data.embed(source, embedded, hashed_words, model="lab/toy")
    with viewer(source, embedded) as address:
        visit(page, address)
        expect(page.locator(".tile strong")).to_have_text(["2", "1", str(len(rows(source, "ground_truth"))), "0"])
        expect(page.locator("main")).to_contain_text("Set aside: 1 further judgment")
        size = sum(path.stat().st_size for path in source.rglob("*") if path.is_file())
        expect(page.locator(".key-facts dd")).to_contain_text(["lab/toy", "CC0-1.0", f"Raw {size / 1000:.2f} kB"])


def test_a_missing_payload_leaves_the_rest_of_each_page(page, tmp_path):
    source = raw(tmp_path / "raw", {"a": {"title": "Tides", "text": "low tide"}, "b": "high tide"}, {"q": "tide"})
    embedded = mvr_data.embed(source, tmp_path / "embedded", hashed_tokens).path
    next(path for path in source.rglob("*") if path.is_file() and path.read_bytes() == b"low tide").unlink()
    with viewer(source, embedded) as address:
        for view, rest in [
            ("", "Vectors per object"),
            (link("object", id="a"), "Tides"),
            (link("list", of="objects", find="tide"), "high tide"),
            (link("why", query="q", object="a"), "Best match: “tide” with “tide”"),
        ]:
            visit(page, address + view)
            expect(page.locator(".warning")).to_contain_text("be read")
            expect(page.locator("main")).to_contain_text(rest)
