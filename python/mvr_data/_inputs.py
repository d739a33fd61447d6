"""Users' values, in the forms that the extension takes."""

from __future__ import annotations

import json
import operator
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ._native import Component, DataReader, DatasetPackage

_COMPONENT_KEYS = ("component_id", "content", "modality", "media_type")
_REQUIRED_COMPONENT_KEYS = {"component_id", "content"}
_INT16 = range(-(2**15), 2**15)


def id_text(value: Any) -> str:
    """Text is itself and an integer is its digits. A float is refused, since it may have lost some."""
    if isinstance(value, str):
        return value
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return str(operator.index(value))
    raise TypeError(f"an ID is a str or an integer, not {type(value).__name__}")


def id_list(ids: Any) -> list[str]:
    if isinstance(ids, (str, bytes)):
        raise TypeError("give a list of IDs, not one")
    return [id_text(value) for value in (ids.to_pylist() if hasattr(ids, "to_pylist") else ids)]


def _unless_set(values: Any) -> Any:
    if isinstance(values, (set, frozenset)):
        raise TypeError("a set has no order, and here the order matters; give a list")
    return values


def ordered_id_list(ids: Any) -> list[str]:
    """IDs that are matched to something else by position."""
    return id_list(_unless_set(ids))


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    import numpy as np

    if not isinstance(dtype, (np.dtype, type)):
        raise TypeError(f"a dtype is a name such as 'float16', or a PyArrow or NumPy type, not {dtype!r}")
    return str(np.dtype(dtype).name)


def is_package(value: Any) -> bool:
    return isinstance(value, (str, os.PathLike, DatasetPackage, DataReader))


def as_list(value: Any) -> list[Any]:
    """The values of an argument that takes one or several."""
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [] if value is None else [value]


def ordered_list(value: Any) -> list[Any]:
    """As as_list(), for values whose order matters."""
    return as_list(_unless_set(value))


def label_numbers(words: Any) -> dict[str, int]:
    if not isinstance(words, Mapping):
        raise TypeError(f"expected {{word: number}}, and met a {type(words).__name__}")
    numbers = {str(word): operator.index(number) for word, number in words.items()}
    if not all(number in _INT16 for number in numbers.values()):
        raise ValueError("a label must fit in int16")
    return numbers


def function_name(function: Any) -> str:
    return str(getattr(function, "__name__", f"<{type(function).__name__}>"))


def frozen_bytes(content: Any) -> Any:
    """Copies a buffer that its owner could fill again. Anything else is returned as it is."""
    return bytes(content) if isinstance(content, (memoryview, bytearray)) else content


def component_list(components: Any) -> list[tuple[Any, ...]]:
    """Each component's ID, content, modality and media type."""
    if isinstance(components, str):
        components = {"text": components}
    if isinstance(components, Mapping):
        return [_component({"component_id": name, "content": content}) for name, content in components.items()]
    if not isinstance(components, Iterable) or isinstance(components, (bytes, bytearray)):
        raise TypeError("name the component, as in {'image': content}")
    return [_component(component) for component in components]


def _component(given: Any) -> tuple[Any, ...]:
    if isinstance(given, Component):
        return given.component_id, given.read(), given.modality, given.media_type
    if not isinstance(given, Mapping) or not _REQUIRED_COMPONENT_KEYS <= given.keys() <= set(_COMPONENT_KEYS):
        raise TypeError("a component is a dictionary of component_id, content and optionally modality and media_type")
    name, content, modality, media_type = (frozen_bytes(given.get(key)) for key in _COMPONENT_KEYS)
    if isinstance(content, str):
        return name, content.encode(), modality, media_type or "text/plain"
    if not isinstance(content, (bytes, os.PathLike)):
        raise TypeError(f"component {name!r} must be a str, bytes or a Path, not {type(content).__name__}")
    return name, content, modality, media_type


def by_id(mapping: Any) -> dict[str, Any]:
    if not isinstance(mapping, Mapping):
        raise TypeError(f"expected {{query_id: {{object_id: value}}}}, and met a {type(mapping).__name__}")
    keyed = {id_text(key): value for key, value in mapping.items()}
    if len(keyed) < len(mapping):
        ((repeated, _),) = Counter(map(id_text, mapping)).most_common(1)
        raise ValueError(f"the ID {repeated!r} is given both as a str and as an integer")
    return keyed


def checked_label(query: str, name: str, label: Any) -> int:
    place = f"the label {label!r} of object {name!r} for query {query!r}"
    if not hasattr(label, "__float__") or isinstance(label, str):
        raise TypeError(f"{place} is not a number")
    if not _INT16.start <= label < _INT16.stop or label != int(label):
        raise ValueError(f"{place} is not a whole number that fits in int16")
    return int(label)


def settings_json(settings: Any) -> str:
    """An encoder's settings, as the manifest will hold them."""
    if not isinstance(settings, Mapping):
        raise TypeError(f"expected a dictionary, and met a {type(settings).__name__}")
    return json.dumps(dict(settings), allow_nan=False, sort_keys=True)
