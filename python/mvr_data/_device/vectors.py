"""Objects or queries on a device."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


class Vectors:
    """Float16 values with a row for each vector, and how many vectors each object or query has."""

    def __init__(self, values: Any, lengths: NDArray[np.int64], device: Any) -> None:
        self.count = len(lengths)
        self.host_lengths = lengths
        self.lengths = torch.from_numpy(lengths).to(device)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.values = values.to(device, non_blocking=True)

    def rows(self, chosen: Any, positions: Any) -> Any:
        """The rows of the chosen objects' vectors at these positions.

        An object that is too short repeats its last vector, which cannot change a best match.
        """
        return self.starts[chosen] + positions.minimum(self.lengths[chosen] - 1)
