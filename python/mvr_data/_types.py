"""What the public functions accept, for type checkers only. _native.pyi has the aliases that name its classes."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> Any: ...


StrPath: TypeAlias = str | PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]
Dtype: TypeAlias = str | pa.DataType | np.dtype[Any] | type[np.generic]
Tabular: TypeAlias = ArrowStream | ArrowArray | Iterable[Any]
QrelsFiles: TypeAlias = Paths | Mapping[str, StrPath]
Roles: TypeAlias = str | Iterable[str]
Codes: TypeAlias = str | Iterable[str]
Labels: TypeAlias = str | Mapping[str, int]
Run: TypeAlias = StrPath | ArrowStream | Mapping[str, Mapping[str, float] | list[str]]
