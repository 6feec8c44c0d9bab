"""What the text in a cell, or the name of a column, says about its meaning."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from peerrank.data.names import header_key
from peerrank.data.numbers import NO_NUMBER, parse_numbers
from peerrank.io import documents
from peerrank.io.faults import Fault
from peerrank.io.options import ReadOptions
from peerrank.io.table.vocabulary import TITLE

NO_ANSWER = NO_NUMBER | {"not applicable"}
# "Comments for authors" and "worker_feedback" are comments; "comment_toxicity" is a question about one.
_COMMENT = re.compile(
    r"\b(comments?|feedback|remarks?|notes?|anything else)(\W*$| (for|to|on|about|or)\b)", re.IGNORECASE
)


def is_comment(name: str) -> bool:
    return bool(_COMMENT.search(name.replace("_", " ")))


def is_missing(cell: str) -> bool:
    """Whether a cell among ratings says that there is none."""
    return cell.casefold() in NO_ANSWER


def are_numbers(words: Collection[Any]) -> bool:
    """Whether there are numbers, and nothing else but words such as N/A."""
    numbers = parse_numbers(list(words), missing=NO_ANSWER)
    return not numbers.unread.any() and bool((numbers.values == numbers.values).any())


def is_prose(words: Counter[str]) -> bool:
    """Whether answers look typed rather than chosen: most occur once, and they are long or very many."""
    once = [word for word, count in words.items() if count == 1]
    if 2 * len(once) <= words.total():
        return False
    return (
        len(once) > 50 or any("\n" in word for word in once) or sum(len(word.split()) for word in once) > 3 * len(once)
    )


def embedded_json(cell: str) -> Any:
    """The array or object that a cell spells out, else the cell."""
    if cell.lstrip().startswith(("[", "{")):
        with suppress(Fault):
            return documents.parse_json(cell)[0]
    return cell


def split_choices(cells: Collection[str], mark: str, options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """The choices in each cell. A comma may belong to an option's wording, so it parts only options seen alone."""
    parts = {cell: tuple(part.strip() for part in cell.split(options.split or mark) if part.strip()) for cell in cells}
    joined = [choices for choices in parts.values() if len(choices) > 1]
    evident = mark.strip() != "," or any(all(choice in parts for choice in choices) for choices in joined)
    if options.split or options.kind == "sets" or (evident and options.kind is None and not options.order):
        return parts
    return {cell: (cell,) for cell in cells}


def title_among(shown: Mapping[str, str]) -> str:
    """The field that best describes an item: a title or text, else the longest."""
    named = {header_key(name): text for name, text in shown.items() if text}
    return next((named[name] for name in TITLE if name in named), max(named.values(), key=len, default=""))
