"""Draws the pages of PDFs, through pypdfium2."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import threading
from pathlib import Path
from typing import Any

_POINTS_PER_INCH = 72
# Models read pictures through Pillow, which refuses a larger one as a decompression bomb.
_MOST_PIXELS = 89_000_000

# PDFium is not thread-safe, even for different documents. Each of its objects is closed under this lock too, so that
# none is left to a finaliser on another thread.
_PDFIUM = threading.RLock()
os.register_at_fork(before=_PDFIUM.acquire, after_in_parent=_PDFIUM.release, after_in_child=_PDFIUM.release)


class UnreadableError(ValueError):
    """A fault of the PDF. The importer adds the file's name."""


def _library() -> Any:
    try:
        importlib.import_module("PIL.Image")
        return importlib.import_module("pypdfium2")
    except ImportError as error:
        raise ImportError("pages of PDFs need pypdfium2 and Pillow: run `pip install 'mvr-data[pdf]'`") from error


class PageRenderer:
    """Keeps a PDF open from its first page to its last."""

    def __init__(self) -> None:
        self._document: Any = None

    def __del__(self) -> None:
        self._close()

    def _close(self) -> None:
        with _PDFIUM:
            if self._document is not None:
                self._document.close()
            self._document = None

    def __call__(self, path: Path, index: int, dpi: int) -> tuple[bytes, str] | None:
        """A page's picture as PNG and its text, or None after the last page."""
        pdfium = _library()
        content = path.read_bytes() if index == 0 else None
        try:
            with _PDFIUM:
                if content is not None:
                    self._close()
                    self._document = pdfium.PdfDocument(content)
                    # Otherwise the fields of a form that has been filled in stay blank.
                    self._document.init_forms()
                if index == len(self._document):
                    self._close()
                    return None
                with contextlib.closing(self._document[index]) as page:
                    picture, text = _draw(page, index + 1, dpi)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise UnreadableError("is locked; save a copy without its password") from error
            if index > 0:
                raise UnreadableError(f"is damaged at page {index + 1}") from error
            raise UnreadableError("is damaged, has no page, or is not a PDF") from error
        # This takes most of the time, and other threads may draw meanwhile.
        png = io.BytesIO()
        picture.save(png, "PNG")
        return png.getvalue(), text


def _draw(page: Any, number: int, dpi: int) -> tuple[Any, str]:
    scale = dpi / _POINTS_PER_INCH
    width, height = (round(side * scale) for side in page.get_size())
    if width * height > _MOST_PIXELS:
        raise UnreadableError(f"page {number} would have {width} by {height} pixels; choose fewer dots per inch")
    with contextlib.closing(page.render(scale=scale)) as bitmap:
        picture = bitmap.to_pil().copy()
    with contextlib.closing(page.get_textpage()) as characters:
        text = characters.get_text_bounded()
    # PDFium gives a hyphen at a line end, and that line end, as one control character.
    return picture, text.replace("\r\n", "\n").replace("\x02", "-\n")
