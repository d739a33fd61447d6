"""Reading an opened package from Python. Each side has built its map of IDs before the clock starts."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import zstandard

import data
import mvr_data

from .inputs import embedded, short_objects, summary, summary_of_table
from .job import Job


def _opened(root: Path) -> mvr_data.DataTable:
    table = mvr_data.DatasetPackage.open(root).base_table
    assert "absent" not in table
    return table


def _draw(ids: list[str], count: int) -> list[str]:
    return [ids[row] for row in np.random.default_rng(1).integers(0, len(ids), count)]


def _vectors(folder: Path, scale: int) -> Iterator[Job]:
    objects = short_objects(30_000 * scale)
    root = embedded(folder / "short", objects)
    table, wanted = _opened(root), _draw(objects.ids, 10_000 * scale)
    row_of, starts = {name: row for row, name in enumerate(objects.ids)}, objects.offsets.tolist()
    in_arrow = objects.table()
    arrays: dict[str, Any] = {"peer_answer": summary, "answer": summary}
    yield Job(
        "`vectors(id)`",
        "NumPy and a dictionary",
        lambda: [objects.vectors[starts[row := row_of[name]] : starts[row + 1]] for name in wanted],
        lambda: [table.vectors(name) for name in wanted],
        **arrays,
    )
    yield Job(
        "`take` of short objects",
        "PyArrow and a dictionary",
        lambda: in_arrow.take([row_of[name] for name in wanted]),
        lambda: table.take(wanted),
        peer_answer=summary_of_table,
        answer=summary_of_table,
    )
    yield Job("`ids()`", "PyArrow", in_arrow["object_id"].to_pylist, table.ids)
    yield Job(
        "`arrays()`",
        "NumPy",
        objects.each,
        lambda: [array for _, batch in table.arrays() for array in batch],
        **arrays,
    )
    yield Job("`flat()`", "NumPy", lambda: [objects.vectors.copy()], lambda: table.flat()[:1], **arrays)


def _compressed(folder: Path, scale: int) -> Job:
    objects = data.objects(1500 * scale, 20, 120)
    table, wanted = _opened(embedded(folder / "zstd", objects, compression="zstd")), _draw(objects.ids, 500 * scale)
    frames = dict(zip(objects.ids, (zstandard.compress(each.tobytes()) for each in objects.each()), strict=True))
    return Job(
        "`vectors(id)` in a zstd package",
        "A zstd frame for each object",
        lambda: [np.frombuffer(zstandard.decompress(frames[name]), np.float32) for name in wanted],
        lambda: [table.vectors(name) for name in wanted],
        peer_answer=summary,
        answer=summary,
    )


def _tokens(folder: Path, scale: int) -> Job:
    objects = data.objects(3000 * scale, 20, 120, dimension=4)
    numbers = np.random.default_rng(0).integers(0, 30_000, len(objects.vectors))
    tokens, starts = pa.table({"token_id": numbers, "token": pa.array(numbers).cast(pa.string())}), objects.offsets
    with mvr_data.DatasetPackage.create(folder / "tokens", mvr_data.Manifest.embedded("bench", 4, "float32")) as out:
        each = zip(objects.each(), np.split(numbers, starts[1:-1]), strict=True)
        out.base_table.append_vectors(objects.ids, [mvr_data.Encoded(*pair, pair[1].astype(str)) for pair in each])
    table, wanted = _opened(folder / "tokens"), _draw(objects.ids, 1000 * scale)
    place_of = dict(zip(objects.ids, zip(starts.tolist(), objects.lengths.tolist(), strict=False), strict=True))

    def last_tokens(tables: list[Any]) -> list[str]:
        return [table["token"][-1].as_py() for table in tables]

    return Job(
        "`tokens(id)`",
        "PyArrow and a dictionary",
        lambda: [tokens.slice(*place_of[name]) for name in wanted],
        lambda: [table.tokens(name) for name in wanted],
        peer_answer=last_tokens,
        answer=last_tokens,
    )


def _texts(folder: Path, scale: int) -> Job:
    corpus, root = data.passages(folder / "corpus.jsonl", 30_000 * scale), folder / "raw"
    mvr_data.import_collection(root, corpus, pack_payloads=True)
    table, in_arrow = _opened(root), data.read_passages(corpus)
    ids: list[Any] = in_arrow["_id"].to_pylist()
    texts, row_of = in_arrow["text"].combine_chunks(), {name: row for row, name in enumerate(ids)}
    wanted = _draw(ids, 10_000 * scale)
    assert table.object(ids[0]).text
    return Job(
        "`object(id).text` in a packed package",
        "PyArrow and a dictionary",
        lambda: [texts[row_of[name]].as_py() for name in wanted],
        lambda: [table.object(name).text for name in wanted],
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield from _vectors(folder, scale)
    yield _compressed(folder, scale)
    yield _tokens(folder, scale)
    yield _texts(folder, scale)
