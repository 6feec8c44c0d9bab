"""Printing a page to PDF in Chromium, and reading the sheets back."""

import math
from typing import NamedTuple

import pypdfium2


class Sheet(NamedTuple):
    text: str
    smallest_type: float
    """In points."""


def print_pages(tab):
    sheets = []
    for sheet in pypdfium2.PdfDocument(tab.pdf(format="A4")):
        texts = sheet.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT])
        sizes = [text.get_font_size() * math.hypot(text.get_matrix().c, text.get_matrix().d) for text in texts]
        sheets.append(Sheet(sheet.get_textpage().get_text_bounded(), min(sizes)))
    return sheets
