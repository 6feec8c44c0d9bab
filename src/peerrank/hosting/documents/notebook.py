"""Turns the cells of a Jupyter notebook, and their saved outputs, into safe HTML."""

import html
import json
from typing import Any

from peerrank.errors import InputError
from peerrank.hosting.documents.markdown import markdown_to_html, remove_front_matter
from peerrank.hosting.documents.pictures import Pictures
from peerrank.hosting.documents.safe_html import omission_mark, sanitise

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif")


def notebook_to_html(text: str) -> str:
    """Return the notebook as safe HTML. No metadata is read, of the notebook or of a cell."""
    pictures = Pictures()
    try:
        return "\n".join(_render_cell(cell, pictures) for cell in json.loads(text)["cells"])
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError, RecursionError, UnicodeError):
        raise InputError("it cannot be read as a notebook; save it again in Jupyter", code="file_damaged") from None


def _render_cell(cell: dict[str, Any], pictures: Pictures) -> str:
    source = _join_lines(cell["source"])
    if cell["cell_type"] == "markdown":
        for name, bundle in cell.get("attachments", {}).items():
            source = source.replace(f"attachment:{name}", _picture_address(bundle), 1)
        return markdown_to_html(source, pictures)
    if cell["cell_type"] == "raw":
        source = remove_front_matter(source)
    outputs = "".join(_render_output(output, pictures) for output in cell.get("outputs", []))
    return _render_preformatted(source) + (f"<blockquote>{outputs}</blockquote>" if outputs else "")


def _render_output(output: dict[str, Any], pictures: Pictures) -> str:
    # Tracebacks and warnings print the paths of files, which hold the name of the author's account.
    if output["output_type"] == "error":
        return _render_preformatted(output["ename"]) + omission_mark("traceback")
    if output["output_type"] == "stream":
        return (
            _render_preformatted(_join_lines(output["text"]))
            if output["name"] == "stdout"
            else omission_mark("warning")
        )

    bundle = output["data"]
    if address := _picture_address(bundle):
        return sanitise(f'<p><img src="{html.escape(address)}"></p>', pictures.redraw_address)
    if "text/html" in bundle:
        return sanitise(_join_lines(bundle["text/html"]), pictures.redraw_address)
    if "text/markdown" in bundle:
        return markdown_to_html(_join_lines(bundle["text/markdown"]), pictures)
    text = _render_preformatted(_join_lines(bundle.get("text/latex") or bundle.get("text/plain", "")))
    is_only_text = all(media_type.startswith("text/") for media_type in bundle)
    return text if is_only_text else text + omission_mark("figure")


def _picture_address(bundle: dict[str, Any]) -> str:
    """Return the picture among the forms of one output as a `data:` address, or "" if there is none."""
    for media_type in _PICTURE_TYPES:
        if media_type in bundle:
            return f"data:{media_type};base64," + "".join(_join_lines(bundle[media_type]).split())
    return ""


def _render_preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>" if text.strip() else ""


def _join_lines(lines: str | list[str]) -> str:
    """Return a text that the notebook stores either whole or as a list of lines."""
    return "".join(lines)
