"""One line of progress, in a terminal or a notebook."""

import sys

_BAR_WIDTH = 30


class ProgressLine:
    def __init__(self) -> None:
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_visible = is_terminal or type(sys.stderr).__module__.startswith("ipykernel")
        self._text = ""

    def show(self, name: str, unit: str, done: int, total: int | None) -> None:
        scale = 1
        if unit == "bytes":
            scale = 10**6
            unit = "MB"
        if total:
            bar = "#" * (_BAR_WIDTH * min(done, total) // total)
            self._replace(f"{name} [{bar:<{_BAR_WIDTH}}] {done // scale:,}/{total // scale:,} {unit}")
        else:
            self._replace(f"{name} {done // scale:,} {unit}")

    def clear(self) -> None:
        self._replace("", end="\r")

    def _replace(self, text: str, end: str = "") -> None:
        if self._is_visible and text != self._text:
            print("\r" + text.ljust(len(self._text)), end=end, file=sys.stderr, flush=True)
            self._text = text
