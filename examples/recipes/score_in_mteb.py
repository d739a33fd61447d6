"""Scores a package on one of MTEB's retrieval tasks, without encoding anything again.

Usage: python score_in_mteb.py EMBEDDED TASK
"""

import sys
from typing import Any

import mteb

import mvr_data


class PackageSearch:
    """A model for MTEB that looks up the vectors of the task's queries and documents by their IDs."""

    def __init__(self, path: str) -> None:
        self.package = mvr_data.DatasetPackage.open(path)
        # MTEB caches results by name and revision, so the revision is the package's digest.
        identity = {
            "name": f"mvr-data/{self.package.manifest().data_name()}",
            "revision": mvr_data.Checksum.verify(path),
        }
        self.mteb_model_meta = mteb.models.ModelMeta.create_empty(identity)

    def index(self, corpus: Any, **_: Any) -> None:
        self.corpus_ids = list(corpus["id"])

    def search(self, queries: Any, *, top_k: int, top_ranked: Any = None, **_: Any) -> dict[str, dict[str, float]]:
        vectors = {query: self.package.query_table.vectors(query) for query in queries["id"]}
        among = (
            {"candidates": {query: top_ranked[query] for query in vectors}} if top_ranked else {"only": self.corpus_ids}
        )
        run: dict[str, dict[str, float]] = {query: {} for query in vectors}
        for result in mvr_data.search(self.package, top_k, vectors, **among).to_pylist():
            run[result["query_id"]][result["object_id"]] = result["score"]
        return run


if __name__ == "__main__":
    _, package, task = sys.argv
    print(mteb.evaluate(PackageSearch(package), mteb.get_task(task)).task_results[0].get_score())
