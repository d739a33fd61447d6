"""A package's vectors for PyTorch, which must be installed: `DataLoader(Objects(table), 32, collate_fn=pad)`."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from ._native import DataTable
from ._vectors import require_vectors

__all__ = ["Objects", "pad"]


class Objects(torch.utils.data.Dataset[tuple[str, torch.Tensor]]):  # type: ignore[misc,unused-ignore]
    """The objects of a table as (id, tensor), in row order. Each tensor is a copy, and so is safe to change.

    The vectors of a quantised package are decoded. `stored=True` gives the codes.
    """

    def __init__(self, table: DataTable, *, stored: bool = False) -> None:
        if not isinstance(table, DataTable):
            raise TypeError(f"expected a table, such as package.base_table, not a {type(table).__name__}")
        require_vectors(table)
        self._table = table
        self._stored = stored
        self._ids = table.ids()

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, row: int) -> tuple[str, torch.Tensor]:
        name = self._ids[row]
        return name, torch.from_numpy(self._table.vectors(name, stored=self._stored).copy())


def pad(batch: Sequence[tuple[str, torch.Tensor]]) -> tuple[list[str], torch.Tensor, torch.Tensor]:
    """A collate function. It gives the IDs, the vectors with zeros after them, and a mask of the real ones."""
    tensors = [tensor for _, tensor in batch]
    padded = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True)
    lengths = torch.tensor([len(tensor) for tensor in tensors])
    return [name for name, _ in batch], padded, torch.arange(padded.shape[1]) < lengths[:, None]
