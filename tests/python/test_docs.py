"""The docs' samples run, their links lead somewhere, and the manifest's schema agrees with the reader."""

import json
import re
import shutil

import jsonschema
import numpy as np
import pytest

import mvr_data
from samples import PAGES, blocks, run_demo, run_page
from support import CHECKOUT, written

SHARING = "Needs a server."
VECTORS = CHECKOUT / "examples" / "demo" / "vectors"
SCHEMA = json.loads((CHECKOUT / "docs" / "manifest.schema.json").read_text())
RAW, EMBEDDED = (json.loads((CHECKOUT / f"examples/manifests/{kind}.json").read_text()) for kind in ("raw", "embedded"))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, ("sh", "python"))], ids=lambda page: page.name)
def test_samples_run(tmp_path, page, cache):
    if page != PAGES[0]:
        run_demo(tmp_path)
    assert run_page(page, tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, ("sh",), SHARING)], ids=lambda page: page.name)
def test_samples_of_sharing_run_against_a_mock(tmp_path, page, hub):
    shutil.copytree(run_demo(tmp_path) / "colbert", tmp_path / "colbert")
    if page == PAGES[0]:
        shutil.copy(tmp_path / "demo-output/exact.trec", tmp_path)
    assert run_page(page, tmp_path, mark=SHARING)


def test_links_lead_somewhere():
    for page in [*PAGES, CHECKOUT / "ARCHITECTURE.md"]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (path or page.name)
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (
                page,
                anchor,
            )


def test_the_demo_ends_with_the_best_passages(tmp_path):
    def objects(role):
        vectors, lengths = (np.load(VECTORS / f"{role}{name}.npy") for name in ("", "_lengths"))
        ids = (VECTORS / f"{role}_ids.txt").read_text().split()
        return dict(zip(ids, np.split(vectors.astype(float), lengths.cumsum()[:-1]), strict=True))

    base, expected = objects("base"), []
    for name, query in objects("query").items():
        scores = {key: (query @ vectors.T).max(axis=1).sum() for key, vectors in base.items()}
        expected += [[name, "Q0", key] for key in sorted(scores, key=scores.get, reverse=True)[:3]]
    assert [line.split()[:3] for line in (run_demo(tmp_path) / "exact.trec").read_text().splitlines()] == expected


def changed_manifests():
    yield from (RAW, EMBEDDED, RAW | {"vector": 1, "unknown": 1}, [])
    values = ["", "x", "raw", "0.9", "1", "01.5", "2.0.0", "10", "float32", "Float32", 0, 1, 2**31, 1.5, True, None, {}]
    for key in EMBEDDED:
        yield {name: value for name, value in EMBEDDED.items() if name != key}
        yield from (EMBEDDED | {key: value} for value in values)
    for key in EMBEDDED["vector"]:
        yield EMBEDDED | {"vector": {name: value for name, value in EMBEDDED["vector"].items() if name != key}}
        yield from (EMBEDDED | {"vector": EMBEDDED["vector"] | {key: value}} for value in values)


def test_the_json_schema_accepts_what_the_reader_accepts(tmp_path):
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    for manifest in changed_manifests():
        written(tmp_path / "manifest.json", json.dumps(manifest))
        if validator.is_valid(manifest):
            assert mvr_data.Manifest.load(tmp_path).data_name() == manifest["data_name"]
        else:
            with pytest.raises(ValueError, match=r"manifest-invalid|format-unsupported"):
                mvr_data.Manifest.load(tmp_path)
