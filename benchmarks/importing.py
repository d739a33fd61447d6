"""Importing passages."""

from __future__ import annotations

import hashlib
import itertools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

import data
import mvr_data
from harness import Clock, Row, race

PASSAGES = 1_000_000
PACK = pa.schema([pa.field("digest", pa.binary(32))]).append(pa.field("data", pa.large_binary()))


def _last_uri(rows: Any) -> str:
    return str(rows["components"][-1].as_py()[0]["payload_uri"])


def _write_with_python(corpus: Path, out: Path) -> None:
    schema = mvr_data.RawObjectSchema.make()
    components_type: Any = schema.field(1).type
    out.mkdir()
    with (
        corpus.open() as lines,
        pa.ipc.new_file(str(out / "base"), schema) as base,
        pa.ipc.new_file(str(out / "pack"), PACK) as pack,
    ):
        while records := [json.loads(line) for line in itertools.islice(lines, 10_000)]:
            texts = [record["text"].encode() for record in records]
            digests = [hashlib.sha256(text).digest() for text in texts]
            uris = [f"assets/sha256/{name[:2]}/{name}" for name in map(bytes.hex, digests)]
            fields = [*(pa.repeat(word, len(texts)) for word in ("text", "text", "text/plain")), pa.array(uris)]
            parts = pa.StructArray.from_arrays(fields, fields=list(components_type.value_type))
            components = pa.ListArray.from_arrays(
                pa.array(range(len(texts) + 1), pa.int32()), parts, type=components_type
            )
            base.write_batch(
                pa.record_batch(
                    [pa.array([record["_id"] for record in records], pa.string()), components], schema=schema
                )
            )
            pack.write_batch(
                pa.record_batch([pa.array(digests, pa.binary(32)), pa.array(texts, pa.large_binary())], schema=PACK)
            )


def passages(folder: Path) -> Iterator[Row]:
    corpus, out = data.passages(folder / "corpus.jsonl", PASSAGES), folder / "out"

    def ours(clock: Clock) -> tuple[int, str]:
        shutil.rmtree(out, ignore_errors=True)
        with clock():
            mvr_data.import_collection(out, corpus, pack_payloads=True)
        rows = mvr_data.DataReader.open(out).read_table("base")
        return rows.num_rows, _last_uri(rows)

    def python(clock: Clock) -> tuple[int, str]:
        shutil.rmtree(out, ignore_errors=True)
        pa.array(["loads what PyArrow imports lazily"])
        with clock():
            _write_with_python(corpus, out)
        rows = pa.ipc.open_file(pa.memory_map(str(out / "base"))).read_all()
        return rows.num_rows, _last_uri(rows)

    contestants = {"MVR-Data": ours, "Python, writing the same files unsynced": python}
    yield from race("Import a million passages, packed", contestants)
