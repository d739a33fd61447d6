"""Fuses runs by reciprocal rank (Cormack and others, 2009), which needs no common scale of scores.

Usage: python fuse_runs.py OUT RUN RUN...
"""

import sys
from collections import defaultdict

import mvr_data

RANK_OFFSET = 60

if len(sys.argv) < 3:
    sys.exit(__doc__)
_, out, *runs = sys.argv
fused: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
for run in runs:
    for result in mvr_data.read_run(run).to_pylist():
        fused[result["query_id"]][result["object_id"]] += 1 / (RANK_OFFSET + result["rank"])
mvr_data.write_run(fused, out)
