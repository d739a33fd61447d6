"""The viewer's two front ends, and what it fetches. Its pages are tested in Rust and in tests/browser."""

import re
import sys

import pytest

import mvr_data
from support import collection, command, hashed_words, raw, written
from viewing import announced, page_at, viewer


def test_the_command_and_the_function_print_their_address_first(tmp_path, cache):
    root = collection(tmp_path / "package")
    run = written(tmp_path / "mine.csv", "d7,q0,0.25\n")
    program = (
        "import sys, mvr_data; mvr_data.view(sys.argv[1], runs=sys.argv[2], run_columns=sys.argv[3], no_open=True)"
    )
    for server in (
        viewer(root, "--run", run, "--run-columns", "object,query,score"),
        announced([sys.executable, "-c", program, root, run, "object,query,score"]),
    ):
        with server as address:
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", address)
            assert "<title>Overview · test</title>" in page_at(address)
            assert re.search(r"mine\.csv.*0\.25.*d7", page_at(f"{address}query?id=q0"), re.DOTALL)


def test_bad_input_is_refused_before_anything_is_served(tmp_path):
    root = collection(tmp_path / "package")
    refusal = command("view", root, "--run", tmp_path / "absent.trec", "--no-open", code=2)
    assert "absent.trec" in refusal.stderr
    assert not refusal.stdout
    with pytest.raises(ValueError, match="one of each"):
        mvr_data.view(root, root, no_open=True)


def test_a_package_at_an_address_is_not_fetched_whole_unasked(web):
    mvr_data.index(collection(web.folder / "package"))
    shards = {f"package/base/{path.name}" for path in (web.folder / "package/base").iterdir()}
    with viewer(f"{web.url}/package") as address:
        assert "120" in page_at(address)
        assert "Download and go on" in page_at(f"{address}query?id=q0")
        assert not shards & set(web.requests)
        assert "Best match" in page_at(f"{address}why?query=q0&object=d0")
        assert len(shards & set(web.requests)) == 1
        assert "Exact search" in page_at(f"{address}query?id=q0&fetch=all")
        assert shards <= set(web.requests)


def test_vectors_of_other_texts_are_a_doubt(tmp_path, out):
    mvr_data.embed(raw(tmp_path / "raw", {"a": "low tide"}), out, hashed_words)
    edited = raw(tmp_path / "edited", {"a": "high tide"})
    assert "[source-differs]" in command("view", edited, out, "--no-open", code=2, timeout=60).stderr
