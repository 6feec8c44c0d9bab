"""Draw and read the pages of a PDF together with what was filled in on them.

A PDF keeps these entries in annotations, apart from the printed text. An entry means little without its label, so in
the text each goes where it stands on the page.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cmp_to_key
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

_NOT_SHOWN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FIELD = 1 << 13
"""This is the Password bit of a text field's flags, in the PDF standard."""


class _Box(NamedTuple):
    """A rectangle on the upright page, in points. Heights grow upwards."""

    left: float
    bottom: float
    right: float
    top: float

    def is_level_with(self, other: "_Box") -> bool:
        """Tell whether the other box's middle lies within the height of this one."""
        return self.bottom <= (other.bottom + other.top) / 2 <= self.top


class _Entry(NamedTuple):
    """What one field or text box holds."""

    text: str
    box: _Box


class Form(NamedTuple):
    """A document, and the handle through which PDFium reaches its fields, if it has any."""

    document: Any
    handle: Any

    @contextmanager
    def open_page(self, number: int) -> Iterator[Any]:
        """Open the page with this number, counted from 0, and load its fields."""
        with closing(self.document[number]) as page:
            pdfium.FORM_OnAfterLoadPage(page, self.handle)
            try:
                yield page
            finally:
                pdfium.FORM_OnBeforeClosePage(page, self.handle)

    def render(self, page: Any, scale: float) -> Any:
        """Return a bitmap of an open page, with its fields drawn over it."""
        bitmap = page.render(scale=scale)
        pdfium.FPDF_FFLDraw(self.handle, bitmap, page, 0, 0, bitmap.width, bitmap.height, 0, pdfium.FPDF_ANNOT)
        return bitmap

    def text(self, page: Any) -> str:
        """Return the text of an open page, with what its fields and text boxes hold."""
        return _insert_entries(page, list(_find_entries(self.handle, page)))


@contextmanager
def open_form(document: Any) -> Iterator[Form]:
    """Open the fields of a document.

    The library's `init_forms` passes over a document that does not list its fields. Tools that split or merge PDFs
    often drop that list, while the pages keep their filled fields.
    """
    settings = pdfium.FPDF_FORMFILLINFO(version=2)
    handle = pdfium.FPDFDOC_InitFormFillEnvironment(document, settings)
    if not handle:
        raise pypdfium2.PdfiumError("Failed to load its form")
    try:
        yield Form(document, handle)
    finally:
        pdfium.FPDFDOC_ExitFormFillEnvironment(handle)


def _insert_entries(page: Any, entries: list[_Entry]) -> str:
    """Return a page's printed text, with each entry in its place."""
    printed = page.get_textpage()
    if not entries:
        return printed.get_text_bounded()

    characters = [chr(pdfium.FPDFText_GetUnicode(printed, index)) for index in range(printed.count_chars())]
    boxes = {
        index: _upright_box(page, printed.get_charbox(index, loose=True))
        for index, character in enumerate(characters)
        if not character.isspace()
    }
    inserted_before = [""] * (len(characters) + 1)
    for entry in sorted(entries, key=cmp_to_key(_compare_reading_order)):
        index, text = _place_entry(entry, characters, boxes)
        inserted_before[index] += text
    text = "".join(inserted + character for inserted, character in zip(inserted_before, [*characters, ""], strict=True))
    # PDFium may give a character beyond the first 65,536 as two halves, which this joins.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _place_entry(entry: _Entry, characters: list[str], boxes: dict[int, _Box]) -> tuple[int, str]:
    """Return the index of the printed character that an entry goes before, and the entry's text with its spacing.

    It joins the printed line that is level with it. If there is none, it follows the nearest line above. `boxes` has
    the characters that are not spaces, by their index.
    """
    level = [index for index, box in boxes.items() if entry.box.is_level_with(box)]
    to_the_left = [index for index in level if boxes[index].left < entry.box.left]
    if to_the_left:
        following = max(to_the_left, key=lambda index: boxes[index].left) + 1
        space = " " if following in boxes else ""
        return following, f" {entry.text}{space}"
    if level:
        return min(level, key=lambda index: boxes[index].left), f"{entry.text} "

    above = [index for index, box in boxes.items() if box.top > entry.box.top]
    if not above:
        return 0, f"{entry.text}\n"
    line_end = min(above, key=lambda index: (boxes[index].bottom, abs(boxes[index].left - entry.box.left)))
    while line_end < len(characters) and characters[line_end] not in "\r\n":
        line_end += 1
    return line_end, f"\n{entry.text}"


def _compare_reading_order(first: _Entry, second: _Entry) -> int:
    """Return -1 if the first entry is read before the second, and else 1."""
    if first.box.is_level_with(second.box):
        return -1 if first.box.left < second.box.left else 1
    return -1 if first.box.top > second.box.top else 1


def _find_entries(form: Any, page: Any) -> Iterator[_Entry]:
    """Yield the entries that a viewer shows."""
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        is_shown = not pdfium.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN
        text = _annotation_text(form, annotation) if is_shown else ""
        rect = pdfium.FS_RECTF()
        pdfium.FPDFAnnot_GetRect(annotation, rect)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if text.strip():
            box = _upright_box(page, (rect.left, rect.bottom, rect.right, rect.top))
            yield _Entry("\n".join(text.strip().splitlines()), box)


def _annotation_text(form: Any, annotation: Any) -> str:
    """Return the text of a text box or a form field. Any other annotation, such as a link, has none."""
    subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
    if subtype == pdfium.FPDF_ANNOT_FREETEXT:
        return _get_string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != pdfium.FPDF_ANNOT_WIDGET:
        return ""

    field_type = pdfium.FPDFAnnot_GetFormFieldType(form, annotation)
    if field_type in (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON):
        return "[x]" if pdfium.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    if field_type in (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX):
        # A list's value may be a code, for which a viewer shows a label.
        labels = [
            _get_string(pdfium.FPDFAnnot_GetOptionLabel, form, annotation, option)
            for option in range(pdfium.FPDFAnnot_GetOptionCount(form, annotation))
            if pdfium.FPDFAnnot_IsOptionSelected(form, annotation, option)
        ]
        if labels:
            return ", ".join(labels)
    if pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD_FIELD:
        return ""
    return _get_string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _get_string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's getters of UTF-16 text, first for the size and then for the text."""
    n_bytes = getter(*arguments, None, 0)
    buffer = (pdfium.FPDF_WCHAR * (n_bytes // ctypes.sizeof(pdfium.FPDF_WCHAR)))()
    getter(*arguments, buffer, n_bytes)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _upright_box(page: Any, corners: tuple[float, float, float, float]) -> _Box:
    return _Box(*pypdfium2.PdfMatrix().rotate(page.get_rotation()).on_rect(*corners))
