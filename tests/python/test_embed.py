"""From Raw to Embedded, and resuming it."""

import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import mvr_data
from support import CHECKOUT, as_lists, hashed_words, raw, rows, sentences, vectors_in

TEXTS = sentences(100)
OPTIONS = {"batch_size": 8, "shard_size": 4000}


@pytest.fixture
def source(tmp_path):
    return raw(tmp_path / "raw", TEXTS, {"q": {"title": "w1", "text": "w2"}}, {"q": {"d3": 2}})


class Encoder:
    def __init__(self, fails_at=None, error=ZeroDivisionError):
        self.seen, self.fails_at, self.error = [], fails_at, error

    def __call__(self, objects, role):
        if self.fails_at in [item.object_id for item in objects]:
            raise self.error
        self.seen += [(role.name(), item.object_id) for item in objects]
        return hashed_words(objects, role)


def test_ids_judgments_and_the_sources_digest_are_kept(source, out):
    encoder = Encoder()
    mvr_data.embed(mvr_data.DatasetPackage.open(source), out, encoder, "float16", 8, model="words")
    expected = hashed_words([SimpleNamespace(text=text) for text in [*TEXTS.values(), "w1 w2"]], None)
    assert vectors_in(out) | vectors_in(out, "query") == as_lists(dict(zip([*TEXTS, "q"], expected, strict=True)))
    assert encoder.seen == [("base", name) for name in TEXTS] + [("query", "q")]
    assert rows(out, "ground_truth") == rows(source, "ground_truth")
    assert mvr_data.validate(out, detail=True, against=source).issues == []
    provenance = {"derived_from": [mvr_data.Checksum.verify(source)], "model": "words"}
    assert mvr_data.Manifest.load(out).extensions() == {"mvr-data": provenance}
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("fails_at", [0, 43, 99])
def test_after_an_exception_only_the_batch_in_hand_is_lost(tmp_path, source, out, error, fails_at):
    with pytest.raises(error):
        mvr_data.embed(source, out, Encoder(f"d{fails_at}", error), model="words", **OPTIONS)
    assert not out.exists()
    encoder = Encoder()
    resumed = mvr_data.embed(source, out, encoder, model="words", **OPTIONS)
    # Where work is saved, the first object is encoded again to check the encoder.
    assert encoder.seen[bool(fails_at)] == ("base", f"d{fails_at // 8 * 8}")
    assert resumed.digest == mvr_data.embed(source, tmp_path / "whole", Encoder(), model="words", **OPTIONS).digest
    assert list(out.parent.iterdir()) == [out]


def test_after_a_kill_at_most_a_shard_is_lost(tmp_path, source, out):
    program = f"""
import os, sys, mvr_data, support
def encode(objects, role):
    if objects[0].object_id == "d80":
        os.kill(os.getpid(), 9)
    return support.hashed_words(objects, role)
mvr_data.embed(*sys.argv[1:], encode, **{OPTIONS})
"""
    killed = subprocess.run([sys.executable, "-c", program, source, out], cwd=CHECKOUT / "tests")
    assert killed.returncode == -signal.SIGKILL
    encoder = Encoder()
    resumed = mvr_data.embed(source, out, encoder, **OPTIONS)
    # One object is encoded again to recognise the encoder, and a shard is three batches at most.
    assert len(encoder.seen) <= 1 + 24 + 21
    assert resumed.digest == mvr_data.embed(source, tmp_path / "whole", Encoder(), **OPTIONS).digest
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("change", ["source", "model", "encoder", "dtype", "batch size"])
def test_resuming_something_else_is_refused_until_a_restart(tmp_path, source, out, change):
    with pytest.raises(ZeroDivisionError):
        mvr_data.embed(source, out, Encoder("d50"))
    call = {"raw": source, "out": out, "encode": hashed_words} | {
        "source": {"raw": raw(tmp_path / "other", sentences(60))},
        "model": {"model": "other"},
        "encoder": {"encode": lambda objects, role: [-vectors for vectors in hashed_words(objects, role)]},
        "dtype": {"dtype": "float16"},
        "batch size": {"batch_size": 5},
    }[change]
    with pytest.raises(ValueError, match=f"cannot be resumed.*{change}.*restart=True"):
        mvr_data.embed(**call)
    assert mvr_data.embed(**call, restart=True).digest == mvr_data.embed(**call | {"out": tmp_path / "whole"}).digest


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ([], "gave 31 arrays for 32 objects"),
        ([np.ones((1, 3))], '"d31" dimension 3, but earlier objects have 2'),
        ([np.ones((0, 2))], '"d31" no vector'),
        ([np.full((1, 2), np.nan)], '"d31" NaN'),
        ([np.ones(2)], "shape"),
    ],
)
def test_a_faulty_encoder_is_refused(source, out, last, message):
    with pytest.raises(ValueError, match=message):
        mvr_data.embed(source, out, lambda objects, role: [np.ones((1, 2))] * 31 + last)
    assert not list(out.parent.iterdir())
