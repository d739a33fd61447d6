import pyarrow as pa
import torch
from fast_plaid.search import FastPlaid

import mvr_data


def build(package: mvr_data.DatasetPackage, folder: str) -> FastPlaid:
    documents = [torch.tensor(vectors) for _, arrays in package.base_table.arrays() for vectors in arrays]
    return FastPlaid(folder).create(documents)


def search(package: mvr_data.DatasetPackage, index: FastPlaid, k: int, probes: int) -> pa.Table:
    queries = [torch.tensor(vectors) for _, arrays in package.query_table.arrays() for vectors in arrays]
    found = index.search(queries, k, n_ivf_probe=probes, n_full_scores=32 * probes, show_progress=False)
    rows = [[row for row, _ in hits] for hits in found]
    return mvr_data.make_run(package, rows=rows, scores=[[score for _, score in hits] for hits in found])
