"""Changing a course file's text, so that its comments, its layout and every untouched key stay as they were."""

import re
import tomllib
from collections.abc import Mapping, MutableMapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from peerrank.errors import InputError

_HEADING = "[[assignment]]"
_START_OF_BLOCK = re.compile(r"""^(?:[ \t]*#.*\n)*[ \t]*\[\[[ \t]*["']?assignment["']?[ \t]*\]\]""", re.MULTILINE)
"""An assignment's heading, with the comments right above it. tomlkit would count those to the block before."""


class Block(NamedTuple):
    """An assignment as it should be."""

    origin: int | None
    """Its position in the earlier text, or None if it is new."""
    keys: dict[str, Any]


def rewrite_policy(text: str, top_keys: Mapping[str, Any], blocks: Sequence[Block]) -> str:
    """Return the text with these keys above the assignments, and with these assignments in this order."""
    # The text is read back, so that no unusual layout can lead to a policy other than the one that was asked for.
    with suppress(TOMLKitError, tomllib.TOMLDecodeError, IndexError):
        head, *old_blocks = _split(text)
        pieces = [_with_keys(head, top_keys)]
        for origin, keys in blocks:
            pieces.append(_with_keys(_HEADING if origin is None else old_blocks[origin], keys))
        rewritten = "\n\n".join(piece.strip("\n") for piece in pieces if piece.strip()) + "\n"
        written = tomllib.loads(rewritten)
        if written.pop("assignment", []) == [block.keys for block in blocks] and written == top_keys:
            return rewritten
    raise InputError("The app cannot change this policy safely. Edit it as text.", code="bad_course_file")


def _split(text: str) -> list[str]:
    """Return the text above the assignments, and then that of each one. Each piece is TOML by itself."""
    document = tomlkit.parse(text)
    assignments = document.get("assignment")
    if isinstance(assignments, tomlkit.items.Array):
        # A list on one line has no headings to split at, so it is spelt out in blocks.
        del document["assignment"]
        blocks = [_with_keys(_HEADING, keys) for keys in assignments.unwrap()]
        return [document.as_string(), *blocks]
    starts = [0, *(match.start() for match in _START_OF_BLOCK.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(starts)]


def _with_keys(piece: str, keys: Mapping[str, Any]) -> str:
    """Return a piece of the text, with these keys in place of its own."""
    document: Any = tomlkit.parse(piece.rstrip() + "\n")
    _update(document["assignment"][0] if "assignment" in document else document, keys)
    return str(document.as_string())


def _update(table: MutableMapping[str, Any], keys: Mapping[str, Any]) -> None:
    """Make a table have exactly these keys, touching only those that differ."""
    for key in table.keys() - keys.keys():
        del table[key]
    for key, value in keys.items():
        if isinstance(value, dict):
            if not isinstance(table.get(key), dict):
                table[key] = tomlkit.inline_table()
            _update(table[key], value)
        elif key not in table or table[key] != value:
            table[key] = value
