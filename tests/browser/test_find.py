"""Finding objects by their words."""

import json

import pytest
from browsing import follow, link, type_into, visit
from playwright.sync_api import expect

import mvr_data
from support import raw
from viewing import viewer

BOX = "An ID, or words"


def with_metadata(text, **fields):
    metadata = {"component_id": "metadata", "content": json.dumps(fields).encode(), "media_type": "application/json"}
    return [{"component_id": "text", "content": text.encode(), "media_type": "text/plain"}, metadata]


OBJECTS = {
    "name": "Don José Martí wrote",
    "arabic": "قال مُحَمَّدٌ شيئا",
    "phrase": "the spring tide is high",
    "shuffled": "the tide in spring",
    "cytokine": "levels of IL-6 rose",
    "other-cytokine": "IL-10 rose 6 times until April",
    "abstract": "a structured abstract",
    **{f"7_digit_{at}": with_metadata(f"spoken word {at}", label=at % 18, structured=False) for at in range(60)},
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return raw(tmp_path_factory.mktemp("found") / "raw", OBJECTS)


@pytest.fixture(scope="module")
def objects(source):
    with viewer(source) as address:
        yield address + link("list", of="objects")


@pytest.mark.parametrize(
    ("typed", "found", "marked"),
    [
        ("label: 7", ["7_digit_7", "7_digit_25", "7_digit_43"], ["7"] * 3),
        ("structured", ["abstract"], ["structured"]),
        ("Jose", ["name"], ["José"]),
        ("محمد", ["arabic"], ["مُحَمَّدٌ"]),
        ('"spring tide"', ["phrase"], ["spring tide"]),
        ("IL-6", ["cytokine"], ["IL-6"]),
        ("digit 59", ["7_digit_59"], []),
    ],
)
def test_what_a_page_shows_is_found_marked_and_counted(page, objects, typed, found, marked):
    visit(page, objects)
    type_into(page, BOX, typed)
    expect(page.locator(".id")).to_have_text(found)
    expect(page.locator("mark")).to_have_text(marked)
    expect(page.locator(".found")).to_contain_text(f"{len(found)} object")


def test_tokens_are_found_where_there_is_no_text(page, source, tmp_path):
    def encode(objects, role):
        for item in objects:
            pieces = item.text.lower().replace("-", " ").replace("levels", "lev ##els").split()
            yield mvr_data.Encoded([[1.0, 0.5]] * len(pieces), tokens=pieces)

    with viewer(mvr_data.embed(source, tmp_path / "embedded", encode).path) as address:
        visit(page, address + link("list", of="objects", find="IL-6 Levels"))
        expect(page.locator(".id")).to_have_text(["cytokine"])
        expect(page.locator("mark")).to_have_text(["levels", "il 6"])


def test_matches_are_paged_both_ways_and_may_be_parts_of_words(page, objects):
    visit(page, objects)
    type_into(page, BOX, "spoke")
    expect(page.locator(".empty")).to_be_visible()
    follow(page, "Parts of words")
    for name, first in [("Next", 24), ("Last", 48), ("Previous", 24), ("First", 0)]:
        follow(page, name)
        expect(page.locator(".id").first).to_have_text(f"7_digit_{first}")
        expect(page.locator(".pager span")).to_have_text(f"{first + 1} to {min(first + 24, 60)} of 60")


def test_back_shows_the_word_of_its_results(page, objects):
    visit(page, objects)
    for word in ("Jose", "tide"):
        type_into(page, BOX, word)
    page.evaluate("history.back()")
    expect(page.locator(".id")).to_have_text(["name"])
    expect(page.get_by_label(BOX)).to_have_value("Jose")
