"""Draws the pages of PDFs, through pypdfium2."""

from __future__ import annotations

import importlib
import io
from pathlib import Path
from typing import Any

_POINTS_PER_INCH = 72
# Models read pictures through Pillow, which refuses a larger one as a decompression bomb.
_MOST_PIXELS = 89_000_000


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

    def __call__(self, path: Path, index: int, dpi: int) -> tuple[bytes, str] | None:
        """A page's picture as PNG and its text, or None after the last page."""
        pdfium = _library()
        try:
            if index == 0:
                self._document = pdfium.PdfDocument(path.read_bytes())
                # Otherwise the fields of a form that has been filled in stay blank.
                self._document.init_forms()
            if index == len(self._document):
                self._document.close()
                return None
            return _draw(self._document[index], index + 1, dpi)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise UnreadableError("is locked; save a copy without its password") from error
            if index > 0:
                raise UnreadableError(f"is damaged at page {index + 1}") from error
            raise UnreadableError("is damaged, has no page, or is not a PDF") from error


def _draw(page: Any, number: int, dpi: int) -> tuple[bytes, str]:
    scale = dpi / _POINTS_PER_INCH
    width, height = (round(side * scale) for side in page.get_size())
    if width * height > _MOST_PIXELS:
        raise UnreadableError(f"page {number} would have {width} by {height} pixels; choose fewer dots per inch")
    png = io.BytesIO()
    page.render(scale=scale).to_pil().save(png, "PNG")
    text = page.get_textpage().get_text_bounded()
    page.close()
    # PDFium gives a hyphen at a line end, and that line end, as one control character.
    return png.getvalue(), text.replace("\r\n", "\n").replace("\x02", "-\n")
