"""Pooling against SciPy's Ward clustering, which is what Sentence Transformers calls."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

import mvr_data
from support import create, random_objects, vectors_in


def clusters(vectors, factor):
    """The rows of each cluster, for vectors of length 1."""
    wanted = max(int((len(vectors) - 1) // factor), 1)
    if wanted >= len(vectors) - 1:
        return [[row] for row in range(len(vectors))]
    distances = squareform(np.clip(1 - vectors[1:] @ vectors[1:].T, 0, 2), checks=False)
    labels = fcluster(linkage(distances, "ward"), wanted, "maxclust")
    return [[0], *(1 + np.flatnonzero(labels == label) for label in np.unique(labels))]


@pytest.mark.parametrize("factor", [1.1, 2, 3.5, 100])
@pytest.mark.parametrize("unit", [True, False])
def test_clusters_their_order_and_their_tokens(tmp_path, out, factor, unit):
    objects = {name: vectors.astype(float) for name, vectors in random_objects(100, 16, 60).items()}
    lengths = {name: np.linalg.norm(vectors, axis=1, keepdims=True) for name, vectors in objects.items()}
    given = {name: vectors / lengths[name] if unit else vectors for name, vectors in objects.items()}
    with create(tmp_path / "source", 16) as source:
        source.base_table.append_vectors(given, [mvr_data.Encoded(each, range(len(each))) for each in given.values()])
        source.query_table.append_vectors(["q"], [given["d0"]])
    mvr_data.convert(source, out, pool_factor=factor)

    assert vectors_in(out, "query") == vectors_in(tmp_path / "source", "query")
    table = mvr_data.DatasetPackage.open(out).base_table
    for name, vectors in given.items():
        expected = clusters(objects[name] / lengths[name], factor)
        for rows, pooled, token in zip(expected, table.vectors(name), table.tokens(name)["token_id"], strict=True):
            mean = vectors[rows].mean(0)
            length = np.linalg.norm(vectors[rows], axis=1).mean()
            np.testing.assert_allclose(pooled, mean / np.linalg.norm(mean) * length, atol=1e-5)
            distances = np.linalg.norm(vectors - pooled, axis=1)
            assert token.as_py() in rows
            assert distances[token.as_py()] < distances[rows].min() + 1e-5
