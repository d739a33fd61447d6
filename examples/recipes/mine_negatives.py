"""Writes training rows for Sentence Transformers: a query, a positive, hard negatives, and the model's score for each.

Usage: python mine_negatives.py RAW EMBEDDED SPLIT OUT.jsonl
Load the rows with datasets.load_dataset("json", data_files="OUT.jsonl").
"""

import json
import sys
from collections import defaultdict

import mvr_data

NEGATIVES = 5

_, raw_path, embedded, split, out = sys.argv
raw = mvr_data.DatasetPackage.open(raw_path)
positives = {
    query: [name for name, label in labels.items() if label > 0 and name in raw.base_table]
    for query, labels in raw.ground_truth_table.qrels(split).items()
    if query in raw.query_table
}
most = max(map(len, positives.values()))
# With an index of vectors, add recall=0.9 to the first search.
best = mvr_data.search(embedded, most + NEGATIVES, split=split)
judged = mvr_data.search(embedded, most, split=split, candidates=positives, skip_unknown=True)
scores: dict[str, dict[str, float]] = defaultdict(dict)
for result in best.to_pylist() + judged.to_pylist():
    scores[result["query_id"]][result["object_id"]] = result["score"]

with open(out, "w") as lines:
    for query, relevant in positives.items():
        negatives = [name for name in scores[query] if name not in relevant][:NEGATIVES]
        for positive in relevant:
            names = {"positive": positive} | {f"negative_{at}": name for at, name in enumerate(negatives, 1)}
            texts = {column: raw.base_table.object(name).text for column, name in names.items()}
            row = {"query": raw.query_table.object(query).text, **texts}
            print(json.dumps(row | {"scores": [scores[query][name] for name in names.values()]}), file=lines)
