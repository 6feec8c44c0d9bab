"""Finds each item's *content* in an export: the named texts that its raters judged, such as a prompt and a response."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey, Question
from peerrank.data.reading import NOT_USED
from peerrank.io.plain import unused

_NOT_CONTENT = (unused.IGNORED, unused.SUMMARY, unused.FIXED_FOR_RATER, unused.ORDER)
"""A column that was left unused for one of these reasons says nothing of the item, or would give the votes away."""


def collect_contents(data: Judgements, question: Question) -> dict[ItemKey, dict[str, str]]:
    """Return the content of each item that has any. In a plain table, it is read from the rows of `question`."""
    fields = _read_item_columns(data, question) if data.format == "table" else data._fields
    contents = {}
    for key, values in fields.items():
        texts = {name: _as_text(value) for name, value in values.items()}
        contents[key] = {name: text for name, text in texts.items() if text.strip()}
    return contents


def _read_item_columns(data: Judgements, question: Question) -> Mapping[ItemKey, Mapping[str, Any]]:
    """Return each item's cells in the title's column, and in unused columns that are the same for all its raters."""
    item_keys = question.item_keys()
    cells_by_item: defaultdict[ItemKey, dict[str, Any]] = defaultdict(dict)
    for column, role, reason in data.columns:
        may_be_content = role == "title" or (role == NOT_USED and reason not in _NOT_CONTENT)
        if not may_be_content or column not in question.context:
            continue
        cells = question.context.cells(column)
        is_filled = question.context.coded(column).codes >= 0
        items, codes = np.unique(np.stack([question.item, cells.codes])[:, is_filled], axis=1)
        differs_between_raters = len(np.unique(items)) < len(items)
        if differs_between_raters and role != "title":
            continue
        for item, code in zip(items.tolist(), codes.tolist(), strict=True):
            cells_by_item[item_keys[item]].setdefault(column, cells.values[code])
    return cells_by_item


def _as_text(value: Any) -> str:
    """Write a value for a person to read. A list or an object, such as a chat's turns, gets a line for each part."""
    if value is None:
        return ""
    if isinstance(value, Mapping):
        return "\n".join(f"{name}: {_as_text(part)}" for name, part in value.items())
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    # JSON can hold half of a surrogate pair, which could not be written to a sheet.
    return text.encode(errors="replace").decode()
