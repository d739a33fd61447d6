"""Importing users' files. The peers read them into one Arrow file, which they hash and sync."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import data
import mvr_data

from .inputs import last_text, read_arrow, seal, summary_of_package, summary_of_table, write_arrow
from .job import OUT, Job


def _saving(out: Path, read: Callable[[], pa.Table]) -> Callable[[], None]:
    def save() -> None:
        write_arrow(read(), out / "table")
        seal(out)

    return save


def _collections(folder: Path, scale: int) -> Iterator[Job]:
    out, jsonl = folder / OUT, data.passages(folder / "corpus.jsonl", 50_000 * scale)
    passages = data.read_passages(jsonl)
    pq.write_table(passages, folder / "corpus.parquet")
    rows = [("_id", "text"), *zip(*passages.to_pydict().values(), strict=True)]
    (folder / "corpus.tsv").write_text("".join(f"{name}\t{text}\n" for name, text in rows))
    with (folder / "corpus.csv").open("w", newline="") as file:
        # Real texts have commas, and some have quotes.
        csv.writer(file).writerows((name, text.replace("e ", "e, ").replace("ta ", 'ta" ')) for name, text in rows)
    as_text = pyarrow.csv.ConvertOptions(column_types={"_id": pa.string()})
    readers: dict[str, Callable[[Path], pa.Table]] = {
        "jsonl": data.read_passages,
        "tsv": lambda path: pyarrow.csv.read_csv(str(path), None, pyarrow.csv.ParseOptions(delimiter="\t"), as_text),
        "csv": lambda path: pyarrow.csv.read_csv(str(path), convert_options=as_text),
        "parquet": pq.read_table,
    }

    def importing(extension: str) -> Job:
        corpus = folder / f"corpus.{extension}"
        return Job(
            f"Import passages from .{extension}, packed",
            "PyArrow",
            _saving(out, lambda: readers[extension](corpus)),
            lambda: mvr_data.import_collection(out / "package", corpus, pack_payloads=True),
            ["import", "collection", out / "package", "--corpus", corpus, "--pack-payloads"],
            peer_answer=lambda _: data.last_passage(read_arrow(out / "table")),
            answer=lambda _: last_text(out / "package"),
        )

    yield from map(importing, readers)


def _beir(folder: Path, scale: int) -> Job:
    out, beir, count = folder / OUT, folder / "beir", 1000 * scale
    (beir / "qrels").mkdir(parents=True)
    data.passages(beir / "corpus.jsonl", count)
    data.passages(beir / "queries.jsonl", count // 10)
    pairs = (f"{query}\t{(query + 7 * at) % count}\t{at % 3}\n" for query in range(count // 10) for at in range(100))
    (beir / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(pairs))

    def write_files() -> int:
        for name in ("corpus", "queries"):
            for line in (beir / f"{name}.jsonl").read_text().splitlines():
                record = json.loads(line)
                (out / f"{name}-{record['_id']}").write_text(record["text"])
        qrels = pyarrow.csv.read_csv(str(beir / "qrels/test.tsv"), None, pyarrow.csv.ParseOptions(delimiter="\t"))
        write_arrow(qrels, out / "qrels")
        return len(qrels)

    return Job(
        "Import BEIR's layout, with a file for each text",
        "Python, unhashed and unsynced",
        write_files,
        lambda: mvr_data.import_beir(beir, out / "package"),
        ["import", "beir", beir, out / "package"],
        answer=lambda _: len(mvr_data.DatasetPackage.open(out / "package").ground_truth_table),
    )


def _vectors(folder: Path, scale: int) -> Iterator[Job]:
    out, objects = folder / OUT, data.objects(1000 * scale, 20, 120)
    base, lengths, ids, parquet = (folder / name for name in ("base.npy", "lengths.npy", "ids.txt", "base.parquet"))
    np.save(base, objects.vectors)
    np.save(lengths, objects.lengths)
    ids.write_text("\n".join(objects.ids))
    pq.write_table(objects.table(), parquet, row_group_size=500, use_dictionary=False)
    answers: dict[str, Any] = {
        "peer_answer": lambda _: summary_of_table(read_arrow(out / "table")),
        "answer": lambda _: summary_of_package(out / "package"),
    }
    yield Job(
        "Import vectors from npy",
        "NumPy and PyArrow",
        _saving(out, lambda: data.Objects(ids.read_text().split(), np.load(base, "r"), np.load(lengths)).table()),
        lambda: mvr_data.import_vectors(out / "package", base, base_lengths=lengths, base_ids=ids),
        ["import", "vectors", out / "package", "--base", base, "--base-lengths", lengths, "--base-ids", ids],
        **answers,
    )
    yield Job(
        "Import vectors from Parquet",
        "PyArrow",
        _saving(out, lambda: pq.read_table(parquet)),
        lambda: mvr_data.import_vectors(out / "package", parquet),
        ["import", "vectors", out / "package", "--base", parquet],
        **answers,
    )


def jobs(folder: Path, scale: int) -> Iterator[Job]:
    yield from _collections(folder, scale)
    yield _beir(folder, scale)
    yield from _vectors(folder, scale)
