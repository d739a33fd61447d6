"""`mvrdata embed --model` beside one call of the library on the whole list. It needs the extra `models`."""

from __future__ import annotations

import argparse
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

DOCUMENT_LENGTH = 300


def abstracts(count: int) -> list[str]:
    """The demo's words in texts of about 180, of which some are cut."""
    lines = (Path(__file__).parents[1] / "examples/demo/corpus.jsonl").read_text().splitlines()
    words = " ".join(json.loads(line)["text"] for line in lines).split()
    random = np.random.default_rng(0)
    return [" ".join(random.choice(words, int(length))) for length in random.lognormal(5.2, 0.4, count)]


def compare(folder: Path, model_name: str, documents: int, batch_size: int) -> None:
    texts = abstracts(documents)
    with mvr_data.DatasetPackage.create(folder / "raw", mvr_data.Manifest.raw("abstracts")) as raw:
        for number, text in enumerate(texts):
            raw.base_table.append_object(str(number), text)

    def ours(clock: harness.Clock) -> Any:
        out = folder / "embedded"
        flags = ["--model", model_name, "--document-length", str(DOCUMENT_LENGTH), "--batch-size", str(batch_size)]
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
            model = MultiVectorEncoder(model_name)
            model[0].document_length = DOCUMENT_LENGTH
            arrays = model.encode_document(texts, batch_size=batch_size, convert_to_numpy=True)
        return np.concatenate(arrays)

    def agree(left: Any, right: Any) -> bool:
        return bool(left.shape == right.shape and np.allclose(left, right, atol=1e-4))

    contestants: dict[str, harness.Contestant] = {"mvrdata embed": ours, "Sentence Transformers": library}
    harness.heading()
    harness.compare("Load the model and embed", contestants, documents, "documents/s", agree, rounds=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="colbert-ir/colbertv2.0")
    # The command sorts 16 batches at a time, so with these it does not see the whole list at once.
    parser.add_argument("--documents", type=int, default=144)
    parser.add_argument("--batch-size", type=int, default=8)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        compare(Path(scratch).resolve(), arguments.model, arguments.documents, arguments.batch_size)


if __name__ == "__main__":
    main()
