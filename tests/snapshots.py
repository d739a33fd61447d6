"""The record of public names in tests/surface, to which lines are only ever added."""

import dataclasses
import enum
import inspect

from support import CHECKOUT

PROTOCOLS = {"__arrow_c_schema__", "__arrow_c_stream__", "__contains__", "__enter__", "__iter__", "__len__"}


def check_surface(name, current):
    path = CHECKOUT / "tests" / "surface" / f"{name}.txt"
    recorded, current = set(path.read_text().splitlines()), set(current)
    lost, new = ("\n".join(sorted(lines)) for lines in (recorded - current, current - recorded))
    assert not lost, f"users' programs rely on these:\n{lost}"
    assert not new, f"if these are to be supported for good, add them to {path}:\n{new}"


def _lines(name, value):
    yield name
    if inspect.isclass(value):
        members = {key: getattr(value, key) for key in vars(value) if not key.startswith("_") or key in PROTOCOLS}
        for key, member in members.items():
            yield from _lines(f"{name}.{key}", member)
        if issubclass(value, enum.Enum):
            yield from (f"{name}.{member.name}" for member in value)
        if not dataclasses.is_dataclass(value):
            return
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(value))
    if callable(value) and name.rpartition(".")[2] not in PROTOCOLS:
        # A line for each parameter, so that a new one changes no old line.
        for position, parameter in enumerate(inspect.signature(value).parameters.values()):
            place = "keyword" if parameter.kind == parameter.KEYWORD_ONLY else position
            yield f"{name}({place}: {parameter.replace(annotation=parameter.empty)})"


def python_lines(module):
    return [line for name in module.__all__ for line in _lines(name, getattr(module, name))]
