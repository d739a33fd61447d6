"""MaxSim in one Triton kernel, which never writes a similarity to memory.

A program keeps a *block* of query vectors, and takes a *chunk* of the objects through it in *steps*. A step is one
matrix product with 8 vectors of each of a *group* of 8 objects, interleaved. Tensor cores then leave an object's 8
similarities with one thread, which finds their maximum without asking any other.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl

from .vectors import Vectors

_GROUP_OBJECTS = 8
_STEP_POSITIONS = 8
# Queries are padded with zeros to whole pieces of this many vectors, so that each piece is added to one score.
_PIECE_VECTORS = 8
# A chunk ends with the first group that brings it to this many steps, which make loading the block worth its time.
_CHUNK_STEPS = 128
# Tensor cores take no shorter vectors.
_FEWEST_VALUES = 16


@triton.jit(do_not_specialize=["score_columns"])  # type: ignore[untyped-decorator]
def _add_scores(
    queries: tl.tensor,
    query_of_piece: tl.tensor,
    objects: tl.tensor,
    rows_of_step: tl.tensor,
    group_ended_by_step: tl.tensor,
    chunk_starts: tl.tensor,
    scores: tl.tensor,
    score_columns: tl.tensor,
    dimension: tl.constexpr,
    padded_dimension: tl.constexpr,
    block_vectors: tl.constexpr,
    piece_vectors: tl.constexpr,
    group_objects: tl.constexpr,
    step_positions: tl.constexpr,
) -> None:
    block = tl.program_id(0).to(tl.int64)
    chunk = tl.program_id(1)
    pieces: tl.constexpr = block_vectors // piece_vectors
    step_rows: tl.constexpr = group_objects * step_positions
    values = tl.arange(0, padded_dimension)[None, :]
    query_rows = block * block_vectors + tl.arange(0, block_vectors)
    query_block = tl.load(queries + query_rows[:, None] * dimension + values, values < dimension, 0.0)
    owners = tl.load(query_of_piece + block * pieces + tl.arange(0, pieces))
    first_scores = scores + owners[:, None] * score_columns + tl.arange(0, group_objects)[None, :]

    best = tl.full((block_vectors, group_objects), float("-inf"), tl.float32)
    for step in range(tl.load(chunk_starts + chunk), tl.load(chunk_starts + chunk + 1)):
        rows = tl.load(rows_of_step + step * step_rows + tl.arange(0, step_rows)).to(tl.int64)
        tile = tl.load(objects + rows[:, None] * dimension + values, values < dimension, 0.0)
        similarities = tl.dot(query_block, tl.trans(tile))
        best = tl.maximum(best, tl.max(tl.reshape(similarities, (block_vectors, step_positions, group_objects)), 1))
        group = tl.load(group_ended_by_step + step)
        if group >= 0:
            sums = tl.sum(tl.reshape(best, (pieces, piece_vectors, group_objects)), 1)
            tl.atomic_add(first_scores + group * group_objects, sums, sem="relaxed")
            best = tl.full((block_vectors, group_objects), float("-inf"), tl.float32)


def _parts(count: Any, size: int) -> Any:
    """How many parts of this size hold `count` things."""
    return (count + size - 1) // size


class FusedKernel:
    def __init__(self, queries: Vectors) -> None:
        device = queries.values.device
        # Only Hopper's tensor cores read a block from shared memory. Others need it in registers, where less fits.
        is_hopper = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] == 9
        self._block_vectors = 256 if is_hopper else 128
        self._query_count = queries.count

        piece_counts = _parts(queries.lengths, _PIECE_VECTORS)
        first_rows = (piece_counts.cumsum(0) - piece_counts) * _PIECE_VECTORS
        shifts = torch.repeat_interleave(first_rows - queries.starts, queries.lengths)
        owners = torch.repeat_interleave(piece_counts)
        self._block_count = _parts(len(owners) * _PIECE_VECTORS, self._block_vectors)
        self._queries = queries.values.new_zeros(self._block_count * self._block_vectors, queries.values.shape[1])
        self._queries[torch.arange(len(shifts), device=device) + shifts] = queries.values
        # The pieces that fill the last block add zero to the first query.
        self._query_of_piece = owners.new_zeros(len(self._queries) // _PIECE_VECTORS)
        self._query_of_piece[: len(owners)] = owners

    def scores(self, objects: Vectors) -> Any:
        """A row for each query, and a column for each object. The objects come longest first."""
        device = objects.values.device
        step_counts = _parts(objects.host_lengths[::_GROUP_OBJECTS], _STEP_POSITIONS)
        first_steps = np.cumsum(step_counts) - step_counts
        groups = np.repeat(np.arange(len(step_counts)), step_counts)
        steps_in_group = np.arange(len(groups)) - first_steps[groups]
        ended_groups = np.where(steps_in_group == step_counts[groups] - 1, groups, -1)
        _, first_groups = np.unique(first_steps // _CHUNK_STEPS, return_index=True)
        chunk_starts = np.append(first_steps[first_groups], len(groups))

        def on_device(numbers: Any) -> Any:
            return torch.from_numpy(numbers.astype(np.int32)).to(device)

        members = on_device(groups)[:, None, None] * _GROUP_OBJECTS + on_device(np.arange(_GROUP_OBJECTS))
        positions = on_device(steps_in_group[:, None] * _STEP_POSITIONS + np.arange(_STEP_POSITIONS))[:, :, None]
        # The last object also fills the last group.
        rows = objects.rows(members.clamp(max=objects.count - 1), positions).int()
        scores = torch.zeros(self._query_count, len(step_counts) * _GROUP_OBJECTS, dtype=torch.float32, device=device)
        dimension = objects.values.shape[1]
        with torch.cuda.device_of(scores):
            _add_scores[self._block_count, len(first_groups)](
                self._queries,
                self._query_of_piece,
                objects.values,
                rows,
                on_device(ended_groups),
                on_device(chunk_starts),
                scores,
                scores.shape[1],
                dimension,
                max(triton.next_power_of_2(dimension), _FEWEST_VALUES),
                self._block_vectors,
                _PIECE_VECTORS,
                _GROUP_OBJECTS,
                _STEP_POSITIONS,
                num_warps=4,
                num_stages=3,
                enable_fp_fusion=True,
            )
        return scores[:, : objects.count]
