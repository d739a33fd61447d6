"""Every command that writes, and a build of the command whose disk fails on request."""

import os
import subprocess
from pathlib import Path

import mvr_data
from support import CHECKOUT, FROZEN, TARGET

FAULTY = TARGET / "debug/examples/faulty_mvrdata"
DEMO = CHECKOUT / "examples/demo"
VECTORS = FROZEN / "embedded-plain"
RAW = FROZEN / "raw-packed"
COMMANDS = {
    "init": ["init", "out", "--kind", "raw", "--data-name", "n"],
    "import beir": ["import", "beir", DEMO, "out", "--pack-payloads"],
    "import collection": [
        "import",
        "collection",
        "out",
        "--corpus",
        DEMO / "corpus.jsonl",
        "--pack-payloads",
        "--queries",
        DEMO / "queries.jsonl",
        "--qrels",
        DEMO / "qrels/test.tsv",
    ],
    "import vectors": [
        "import",
        "vectors",
        "out",
        "--base",
        DEMO / "vectors/query.npy",
        "--base-lengths",
        DEMO / "vectors/query_lengths.npy",
        "--base-tokens",
        DEMO / "vectors/query_tokens.parquet",
    ],
    "convert": ["convert", VECTORS, "out", "--dtype", "float16", "--compression", "zstd"],
    "merge": ["merge", "out", RAW],
    "embed": ["embed", RAW, "out", "--model", "lengths", "--batch-size", "2", "--shard-size", "8"],
    "commit": ["commit", "out", "a", "b"],
    "export beir": ["export", RAW, "out", "--to", "beir", "--allow", "content-lost"],
    "export npy": ["export", VECTORS, "out", "--to", "npy", "--split", "dev"],
    "export tokens": ["export", FROZEN / "embedded-tokens", "out", "--to", "parquet"],
    "export parquet": ["export", RAW, "out", "--to", "parquet"],
    "export qrels": ["export", RAW, "out", "--to", "qrels", "--split", "dev"],
    "pack": ["pack", RAW, "out"],
    "unpack": ["unpack", FROZEN / "raw-packed.tar.zst", "out"],
    "search": ["search", VECTORS, "-o", "out", "-k", "1"],
    "search gzip": ["search", VECTORS, "-o", "out.gz", "-k", "1"],
    "search parquet": ["search", VECTORS, "-o", "out.parquet"],
}


def environment(folder, fault="", at=0):
    # A search that cannot write its run saves it among the temporary files.
    return {**os.environ, "FAULT": fault, "FAULT_AT": str(at), "TMPDIR": str(folder.parent)}


def run(folder, arguments, fault="", at=0, **options):
    options |= {"cwd": folder, "env": environment(folder, fault, at)}
    return subprocess.run([FAULTY, *arguments], capture_output=True, text=True, **options)


def steps(done):
    return [
        (line.split("\t")[1], Path(line.split("\t")[2]))
        for line in done.stdout.splitlines()
        if line.startswith("step\t")
    ]


def prepared(folder, name):
    folder.mkdir()
    for part in "ab" if name == "commit" else "":
        with mvr_data.DatasetPackage.create_part(folder / "out", part, mvr_data.Manifest.raw("n")) as package:
            package.base_table.append_object(part, part)
    return folder
