"""Writes the numbers of a Word file's lists and headings into their text.

Word stores no numbers, only the rules for them. mammoth starts again at 1 after each interruption, so every question of
a problem sheet would be question 1.
"""

import re
from collections.abc import Iterable
from string import ascii_lowercase
from xml.etree.ElementTree import Element

from peerrank.hosting.documents.word_elements import attribute, local_name, make_run, setting

_ROMAN = {
    "m": 1000,
    "cm": 900,
    "d": 500,
    "cd": 400,
    "c": 100,
    "xc": 90,
    "l": 50,
    "xl": 40,
    "x": 10,
    "ix": 9,
    "v": 5,
    "iv": 4,
    "i": 1,
}
_MAX_IN_LETTERS = 3999
"""Larger numbers are written in digits, since their letters would have no bound."""
_MAX_LABEL_CHARACTERS = 100


class Numbering:
    """The numbering rules of one file, and how far each list has counted."""

    def __init__(self, parts: Iterable[Element]) -> None:
        roots = {local_name(root): root for root in parts}
        self._styles = _index(roots.get("styles"), "style", "styleId")
        self._lists = _index(roots.get("numbering"), "num", "numId")
        self._definitions = _index(roots.get("numbering"), "abstractNum", "abstractNumId")
        # Lists that share a definition count on from each other. Each has its counts by depth, from 0.
        self._counts: dict[Element, dict[int, int]] = {}
        self._started: set[tuple[str, int]] = set()

    def label_paragraphs(self, root: Element) -> None:
        """Put its label, such as "2.1" or "(b)", at the start of each numbered paragraph."""
        for paragraph in list(root.iterfind(".//{*}p")):
            is_deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
            if not is_deleted and (label := self._next_label(paragraph)):
                paragraph.insert(0, make_run(f"{label} "))

    def _next_label(self, paragraph: Element) -> str:
        """Count the paragraph, and return its label. A bullet or a plain paragraph has none."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        definition = self._find_definition(list_id)
        if definition is None:
            return ""
        overrides = _index(self._lists[list_id], "lvlOverride", "ilvl")
        levels = _index(definition, "lvl", "ilvl")
        for override in overrides.values():
            levels |= _index(override, "lvl", "ilvl")
        level = levels.get(str(depth))
        if level is None:
            return ""

        restart = setting(overrides[str(depth)], "startOverride") if str(depth) in overrides else ""
        earlier = self._counts.get(definition, {})
        # The deeper levels start again after this paragraph.
        counts = {above: count for above, count in earlier.items() if above < depth}
        if restart and (list_id, depth) not in self._started:
            counts[depth] = int(restart)
        elif depth in earlier:
            counts[depth] = earlier[depth] + 1
        else:
            counts[depth] = _first_number(level)
        self._started.add((list_id, depth))
        self._counts[definition] = counts
        return _write_label(level, levels, counts)

    def _find_definition(self, list_id: str) -> Element | None:
        """Return a list's definition. One that only names a list style gives way to that style's."""
        definition = self._definition_of(list_id)
        style = None if definition is None else self._styles.get(setting(definition, "numStyleLink"))
        return definition if style is None else self._definition_of(setting(style, "pPr/numPr/numId"))

    def _definition_of(self, list_id: str) -> Element | None:
        if list_id not in self._lists:
            return None
        return self._definitions.get(setting(self._lists[list_id], "abstractNumId"))

    def _inherited(self, paragraph: Element, path: str) -> str:
        """Return a setting of the paragraph, or else of its style, or else of the styles that this is based on."""
        value = setting(paragraph, path)
        style_id = setting(paragraph, "pPr/pStyle")
        visited = set()
        while not value and style_id in self._styles and style_id not in visited:
            visited.add(style_id)
            value = setting(self._styles[style_id], path)
            style_id = setting(self._styles[style_id], "basedOn")
        return value


def _index(parent: Element | None, name: str, key: str) -> dict[str, Element]:
    """Return the children of this name, by their attribute `key`."""
    return {} if parent is None else {attribute(child, key): child for child in parent.iterfind("{*}" + name)}


def _write_label(level: Element, levels: dict[str, Element], counts: dict[int, int]) -> str:
    """Fill in a level's pattern, such as "%1.%2", in which %1 stands for the count at depth 0. A bullet has none."""
    if setting(level, "numFmt") == "bullet":
        return ""

    def write_number(placeholder: re.Match[str]) -> str:
        cited_depth = int(placeholder[1]) - 1
        cited = levels.get(str(cited_depth), level)
        return _format_number(counts.get(cited_depth, _first_number(cited)), setting(cited, "numFmt"))

    return re.sub(r"%([1-9])", write_number, setting(level, "lvlText")[:_MAX_LABEL_CHARACTERS])


def _first_number(level: Element) -> int:
    return int(setting(level, "start") or 0)


def _format_number(number: int, style: str) -> str:
    """Write a number in one of Word's formats. Formats of other scripts are written in digits."""
    if style == "none":
        return ""
    if not style.endswith(("Letter", "Roman")) or not 0 < number <= _MAX_IN_LETTERS:
        return f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        rounds, place = divmod(number - 1, len(ascii_lowercase))
        text = ascii_lowercase[place] * (rounds + 1)
    else:
        text = ""
        for numeral, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += numeral * times
    return text.upper() if style.startswith("upper") else text
