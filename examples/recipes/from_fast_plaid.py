"""Makes a package of a fast-plaid index. The index is compressed, so these are not quite the model's own vectors.

Usage: python from_fast_plaid.py INDEX IDS.txt OUT
IDS.txt has each document's ID on a line, in the order in which they were indexed.
"""

import json
import sys
from pathlib import Path

from fast_plaid.search import FastPlaid

import mvr_data

BATCH = 1000

folder, id_file, out = map(Path, sys.argv[1:])
ids = id_file.read_text(encoding="utf-8-sig").splitlines()
count = json.loads((folder / "metadata.json").read_text())["num_documents"]
if len(ids) != count:
    sys.exit(f"the index has {count} documents, but {id_file} has {len(ids)} lines")

index = FastPlaid(str(folder), device="cpu")
manifest = mvr_data.Manifest.embedded(out.name, index.get_embeddings([0])[0].shape[1], "float16")
with mvr_data.DatasetPackage.create(out, manifest) as package:
    for start in range(0, count, BATCH):
        rows = list(range(start, min(start + BATCH, count)))
        package.base_table.append_vectors(ids[start : start + BATCH], index.get_embeddings(rows))
