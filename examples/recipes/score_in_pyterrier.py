"""Uses a package as a retriever in a PyTerrier experiment.

Usage: python score_in_pyterrier.py EMBEDDED SPLIT
"""

import sys

import pandas as pd
import pyterrier as pt

import mvr_data

_, path, split = sys.argv
package = mvr_data.DatasetPackage.open(path)


def retrieve(topics: pd.DataFrame) -> pd.DataFrame:
    vectors = {query: package.query_table.vectors(query) for query in topics["qid"]}
    run = mvr_data.search(package, 1000, vectors).to_pandas().rename(columns={"query_id": "qid", "object_id": "docno"})
    # PyTerrier counts ranks from 0.
    return topics.merge(run.assign(rank=run["rank"] - 1), on="qid")


labels = package.ground_truth_table.qrels(split)
rows = [(query, name, label) for query, judged in labels.items() for name, label in judged.items()]
qrels = pd.DataFrame(rows, columns=["qid", "docno", "label"])
topics = pd.DataFrame({"qid": [query for query in labels if query in package.query_table], "query": ""})
table = pt.Experiment(
    [pt.apply.generic(retrieve)], topics, qrels, ["ndcg_cut_10", "map"], names=["MaxSim"], validate="ignore"
)
print(table.to_csv(index=False), end="")
