"""A collection from a stranger: ordinary texts, pictures and sound, and attempts to run script in every place."""

import io
import json
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import mvr_data
from support import hashed_tokens, written

ATTACK = """"'></title></a><img/src=x/onerror=alert(1)><script>alert(2)</script>{{7*7}}&amp;"""
HOSTILE_IDS = [ATTACK, "javascript:alert(3)", "../../manifest.json", "a&id=b#c?d=%41+", "x" * 150]
SVG = b"""<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60" onload="alert(4)"><script>alert(5)</script>
<rect width="90" height="60" fill="teal"/></svg>"""
TEXTS = {f"d{number}": f"passage {number} about topic{number % 7} and tides" for number in range(40)}
QUERIES = {"q-tides": "tides topic3", "q-other": "topic5 passage", ATTACK: ATTACK}
QRELS = {
    "q-tides": {"d3": 2, "d10": 1, "d4": 0, "photo": 1},
    "q-other": {"d5": 1},
    ATTACK: dict.fromkeys(HOSTILE_IDS, 1),
}
# The photo's two vectors stand for its left half and for its lower right quarter.
BOXES = [[0, 0, 0.5, 1], [0.5, 0.5, 1, 1]]


class Files(NamedTuple):
    raw: Path
    embedded: Path
    exact: Path
    reversed: Path


def _photo():
    saved = io.BytesIO()
    Image.linear_gradient("L").resize((600, 400)).save(saved, "JPEG")
    return saved.getvalue()


def _one_second_of_sound():
    saved = io.BytesIO()
    with wave.open(saved, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return saved.getvalue()


def _documents():
    for name, content, media_type in [
        ("drawing", SVG, "image/svg+xml"),
        ("page", ATTACK.encode(), "text/html"),
        ("disguised", ATTACK.encode(), "image/png"),
        ("metadata", json.dumps({ATTACK: ATTACK}).encode(), "application/json"),
    ]:
        yield {"component_id": name, "content": content, "media_type": media_type}


def _encode(objects, role):
    for item, encoded in zip(objects, hashed_tokens([_with_text(item) for item in objects], role), strict=True):
        if item.object_id == "photo":
            yield mvr_data.Encoded(encoded.vectors * np.float32([[0.5], [0.9]]), boxes=BOXES)
        else:
            yield encoded if item.text else encoded.vectors


class _Text(NamedTuple):
    text: str


def _with_text(item):
    return _Text("tides topic3" if item.object_id == "photo" else item.text or "silence")


def write(folder):
    files = Files(folder / "raw", folder / "embedded", folder / "exact.trec", folder / "<b>reversed.trec")
    objects = {
        **TEXTS,
        **dict.fromkeys(HOSTILE_IDS, ATTACK),
        "photo": {"image": _photo()},
        "sound": {"audio": _one_second_of_sound()},
        "documents": list(_documents()),
    }
    with mvr_data.DatasetPackage.create(files.raw, mvr_data.Manifest.raw(ATTACK)) as package:
        for name, components in objects.items():
            package.base_table.append_object(name, components)
        for name, text in QUERIES.items():
            package.query_table.append_object(name, text)
        package.ground_truth_table.append_judgments(QRELS)
    mvr_data.embed(files.raw, files.embedded, _encode)
    run = mvr_data.search(files.embedded, k=len(objects))
    mvr_data.write_run(run, files.exact)
    lines = [f"{row['query_id']} Q0 {row['object_id']} 0 {-row['score']} x\n" for row in run.to_pylist()]
    written(files.reversed, "".join(reversed(lines)))
    return files
