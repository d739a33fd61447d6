"""`mvrdata embed --model` beside one call of the library on the whole list. It needs the extra `models`."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sentence_transformers import MultiVectorEncoder

import harness
import mvr_data
from mvr_data._native import run_command

MODEL = "colbert-ir/colbertv2.0"
DOCUMENTS = 144
DOCUMENT_LENGTH = 300
# The command sorts 16 batches at a time, so it does not see the whole list at once.
BATCH_SIZE = 8


def abstracts() -> list[str]:
    """The demo's words in texts of about 180, of which some are cut."""
    lines = (Path(__file__).parents[1] / "examples/demo/corpus.jsonl").read_text().splitlines()
    words = " ".join(json.loads(line)["text"] for line in lines).split()
    random = np.random.default_rng(0)
    return [" ".join(random.choice(words, int(length))) for length in random.lognormal(5.2, 0.4, DOCUMENTS)]


def compare(folder: Path) -> None:
    texts = abstracts()
    with mvr_data.DatasetPackage.create(folder / "raw", mvr_data.Manifest.raw("abstracts")) as raw:
        for number, text in enumerate(texts):
            raw.base_table.append_object(str(number), text)

    def ours(clock: harness.Clock) -> Any:
        out = folder / "embedded"
        flags = ["--model", MODEL, "--document-length", str(DOCUMENT_LENGTH), "--batch-size", str(BATCH_SIZE)]
        # The command's report would break up the table.
        os.dup2(2, 1)
        with clock():
            run_command(["mvrdata", "embed", str(folder / "raw"), str(out), *flags])
        table = mvr_data.DatasetPackage.open(out).base_table
        vectors = np.concatenate([table.vectors(name) for name in table.ids()])
        shutil.rmtree(out)
        return vectors

    def library(clock: harness.Clock) -> Any:
        with clock():
            model = MultiVectorEncoder(MODEL)
            model[0].document_length = DOCUMENT_LENGTH
            arrays = model.encode_document(texts, batch_size=BATCH_SIZE, convert_to_numpy=True)
        return np.concatenate(arrays)

    def agree(left: Any, right: Any) -> bool:
        return bool(left.shape == right.shape and np.allclose(left, right, atol=1e-4))

    contestants: dict[str, harness.Contestant] = {"mvrdata embed": ours, "Sentence Transformers": library}
    harness.heading()
    harness.compare("Load the model and embed", contestants, DOCUMENTS, "documents/s", agree, rounds=3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        compare(Path(scratch).resolve())
