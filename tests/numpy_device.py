"""Stands in for PyTorch on Ray's workers, so that a search on a device runs wherever Ray does."""

import sys

import numpy as np


def install():
    sys.modules["mvr_data._device"] = sys.modules[__name__]


def check(device, dimension):
    import ray

    if device == "broken":
        raise ValueError("the stand-in was asked")
    assert bool(ray.get_gpu_ids()) == device.startswith("cuda"), "the task has the wrong resources"


def _each(bits, lengths):
    return np.split(bits.view(np.float16).astype(np.float32), np.cumsum(lengths)[:-1])


class Scorer:
    def __init__(self, device, bits, lengths, errors):
        self.queries = _each(bits, lengths)

    def room(self, vectors):
        self.bits = np.empty((vectors, self.queries[0].shape[1]), np.uint16)
        return self.bits

    def start(self, lengths, scales):
        objects = _each(self.bits, lengths)
        self.scores = np.float32([[(query @ each.T).max(axis=1).sum() for each in objects] for query in self.queries])

    def finish(self, floors, depth):
        """Leaves every pair to the core."""
        queries, objects = np.indices(self.scores.shape)
        return queries.ravel(), objects.ravel(), self.scores.ravel()
