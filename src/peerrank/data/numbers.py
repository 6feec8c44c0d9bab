"""Reading numbers as people write them: `3,5`, `1 200`, `4: Accept`, `8/10`, `85%`, `Equal share + 20%`.

`parse_numbers` reads a whole column. It works out what each cell would be worth with either decimal mark, lets the
unambiguous cells choose the mark for the rest, and checks that all the cells are on one scale.
"""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from peerrank.stats.arrays import Bools, Floats
from peerrank.wording import quoted

NOT_APPLICABLE = frozenset({"na", "n/a", "n.a."})
"""Marks for a missing value that may also be an answer which a rater chose."""
NOT_AVAILABLE = NOT_APPLICABLE | {"#n/a", "nan", "<na>", "null"}
"""What programs write for a missing value, in lower case."""
NO_NUMBER = NOT_AVAILABLE | {"none", "-", "--", "–", "—", ".", "?", "_", "__", "___"}
"""What stands for a missing value among numbers."""

LARGEST = 1e100
"""The largest magnitude that is read as a number. Far beyond it, sums of squares would overflow."""
_LONGEST_DIGITS = 400
"""The most characters in the digits of one number."""
_SAMPLE_CELLS = 50
"""How many cells `full_marks` reads."""

_NOT_PLAIN = re.compile(r"[^0-9eE.+\- \n]")
_WRITTEN_NUMBER = re.compile(
    r"""(?P<sign>[+-]?)\ ?
    (?P<digits>[0-9]{1,3}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?|[0-9.,]*[0-9][.,]?)  # 1 200,5 or 1,200.5
    (?P<power>[eE][+-]?[0-9]+)?
    (?:\ ?(?P<percent>%)  # 85%
      |(?:\ ?POINTS)?\ ?(?P<bracket>\(\ ?)?(?:/|out\ of|of)\ ?(?P<maximum>[0-9]+(?:[.,][0-9]+)?)  # 8/10 or 8 of 10
       (?(bracket)(?:\ ?POINTS)?\ ?\))  # 8 (out of 10)
    )?
    (?:\ ?POINTS  # 3 stars
      |\ ?(?P<wording>(?:[:=]\ |[:=-]\ ?[^\W\d]|\(\ ?[^\W\d]|[.)]\ [^\W\d]).*)  # 4: Accept, 4 - Good, 4 (good), 4. Good
    )?""".replace("POINTS", r"(?:points?|pts?\.?|marks?|stars?)"),
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# The digits that are valid under each decimal mark, with the other mark between thousands or, in India, lakhs.
_DIGITS_WITH_MARK = {
    ".": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?"),
    ",": re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]*)?"),
}
# A spreadsheet may turn 8/10 or 8.5 into a date such as 8-Oct, which would pass for a number and its wording.
_MONTHS = "jan feb mar apr may jun jul aug sep sept oct nov dec jän mär mrz mai okt dez janv févr mars avr juin juil"
_MONTHS += " août déc ene abr ago dic fev set out gen mag giu lug ott mrt mei maj"
_DATE = re.compile(rf"\d{{1,2}}[-./ ]+(?:{_MONTHS.replace(' ', '|')})\.?(?:[- ]\d+)?", re.IGNORECASE)
# TEAMMATES words a contribution by its distance from an equal share, which it stores as 100 points.
_SHARE = re.compile(r"equal share(?: ?(?P<sign>[+-]) ?(?P<points>[0-9]{1,6}) ?%)?", re.IGNORECASE)
_EQUAL_SHARE = 100.0
_DASHES = str.maketrans("−–—", "---")
_ASCII_PUNCTUATION = {"．": ".", "，": ",", "％": "%", "／": "/", "٫": "."}


class Percentage(float):
    """The value of a workbook's cell that is formatted as a percentage, so that it shows 0.85 as 85%."""


class Doubt(NamedTuple):
    """A cell that can be read in two ways, or is on another scale than the rest of its column."""

    position: int
    cause: str
    """What is wrong and what to do, in words for an error."""


class Numbers(NamedTuple):
    """A column that was read as numbers. Both arrays have the shape (n_cells,)."""

    values: Floats
    """Each cell's number, and NaN where it is blank or is no number."""
    unread: Bools
    """Marks the cells that hold neither a number nor a mark for a missing one."""
    doubt: Doubt | None = None
    """The first reason, if there is one, not to trust `values`."""


class _WrittenNumber(NamedTuple):
    """What the text of one cell may mean."""

    value_by_mark: dict[str, float]
    """Its value under each decimal mark that fits: `1,250` gives {".": 1250, ",": 1.25}."""
    out_of: str
    """The full marks that it states: "10" for `8/10`, "100" for `85%`, and "" for a bare number."""


def parse_number(value: Any, decimal: str | None = None) -> float | None:
    """Read one number. Return None if `value` is blank, no number, or ambiguous. For a column, use `parse_numbers`."""
    numbers = parse_numbers([value], decimal)
    return None if numbers.doubt or math.isnan(numbers.values[0]) else float(numbers.values[0])


def parse_numbers(
    cells: Sequence[Any],
    decimal: str | None = None,
    *,
    commas_likely: bool = False,
    missing: Collection[str] = NO_NUMBER,
) -> Numbers:
    """Read a column of numbers. It is read as a whole, since its other cells tell whether `1,250` is 1250 or 1.25.

    `decimal` is the decimal mark, if that is known. `commas_likely` says that the file may well use decimal commas,
    so that `1.250` is ambiguous too. `missing` holds the marks for a missing value, in lower case.
    """
    points_are_decimal = decimal == "." or not (decimal or commas_likely)
    plain = _parse_plain_numbers(cells, points_are_decimal)
    if plain is not None:
        return Numbers(plain, np.zeros(len(cells), dtype=bool))

    values = np.full(len(cells), np.nan)
    unread = np.zeros(len(cells), dtype=bool)
    written: dict[int, _WrittenNumber] = {}
    for position, cell in enumerate(cells):
        if isinstance(cell, Real | Decimal) and not isinstance(cell, bool):
            if _is_too_large(cell):
                unread[position] = True
            else:
                values[position] = cell
            continue
        text = "" if cell is None else str(cell).strip()
        if not text or text.casefold() in missing:
            continue
        number = _parse_text(text, decimal)
        if number is None:
            unread[position] = True
        else:
            written[position] = number

    doubt = (
        _fill_in_written(values, written, cells, commas_likely)
        or _find_mixed_scales(cells, values, written)
        or _find_mixed_percentages(cells, values)
    )
    return Numbers(values + 0.0, unread, doubt)  # Adding 0.0 turns -0.0 into 0.0.


def full_marks(cells: Sequence[Any]) -> float | None:
    """Return the 15 of `8/15`, or the 100 of `85%`, if the first cells that hold a number all state the same."""
    numbers = [_parse_text(str(cell).strip(), None) for cell in cells[:_SAMPLE_CELLS]]
    stated = {number.out_of for number in numbers if number is not None}
    if len(stated) != 1 or "" in stated:
        return None
    return float(stated.pop())


def stated_maximum(cell: Any) -> float | None:
    """Return what one cell says that it is out of, or None. A workbook holds 90% as 0.9, which is out of 1."""
    return 1.0 if isinstance(cell, Percentage) else full_marks([cell])


def has_second_number(cell: Any) -> bool:
    """Tell whether another number follows the one that is read, as in `45/50` and `45 (max. 50)`."""
    parts = _WRITTEN_NUMBER.fullmatch("".join(map(_to_ascii, str(cell).strip().translate(_DASHES))))
    return parts is not None and bool(parts["maximum"] or re.search("[0-9]", parts["wording"] or ""))


def is_date(cell: Any) -> bool:
    """Tell whether the cell is a date, or text such as `8-Oct`."""
    return hasattr(cell, "year") or _DATE.fullmatch(str(cell).strip()) is not None


def number_text(number: float) -> str:
    """Return the shortest text that reads back as `number`, with no `.0`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def _parse_plain_numbers(cells: Sequence[Any], points_are_decimal: bool) -> Floats | None:
    """Quickly read a column that holds nothing but numbers as a program writes them. Return None for any other."""
    if isinstance(cells, np.ndarray) and cells.dtype == np.float64:
        return cells + 0.0
    types = set(map(type, cells))
    if types == {str}:
        joined = "\n".join(cells)
        if _NOT_PLAIN.search(joined) or ("." in joined and not points_are_decimal):
            return None
        if "" in cells:
            cells = [cell or "nan" for cell in cells]
    elif not types <= {int, float}:
        return None
    with suppress(ValueError, OverflowError):
        values = np.fromiter(map(float, cells), dtype=np.float64, count=len(cells))
        if not (np.abs(values) > LARGEST).any():
            return values + 0.0
    return None


def _parse_text(text: str, decimal: str | None) -> _WrittenNumber | None:
    """Read the text of one cell under the given decimal mark, or else under both. Return None if it is no number."""
    if not text.isascii():
        # Wide digits and odd spaces become plain ones. NFKC is not used, because it would also turn 4² into 42.
        text = "".join(map(_to_ascii, text.translate(_DASHES)))
    if share := _SHARE.fullmatch(text):
        points = _EQUAL_SHARE
        if share["sign"]:
            points += int(share["sign"] + share["points"])
        return _WrittenNumber({".": points, ",": points}, "")

    parts = _WRITTEN_NUMBER.fullmatch(text)
    if parts is None or len(parts["digits"]) > _LONGEST_DIGITS or _DATE.fullmatch(text):
        return None
    digits = re.sub("[ '’]", "", parts["digits"])
    value_by_mark = {}
    for mark in decimal or ".,":
        if _DIGITS_WITH_MARK[mark].fullmatch(digits):
            thousands_mark = "," if mark == "." else "."
            plain_digits = digits.replace(thousands_mark, "").replace(",", ".")
            value_by_mark[mark] = float(parts["sign"] + plain_digits + (parts["power"] or ""))
    if not value_by_mark or max(map(abs, value_by_mark.values())) > LARGEST:
        return None
    return _WrittenNumber(value_by_mark, _full_marks_in(parts))


def _full_marks_in(parts: re.Match[str]) -> str:
    """Return the full marks that `%`, `/10`, `of 10` or `out of 10` states, in a form that can be compared."""
    if parts["percent"]:
        return "100"
    return number_text(float(parts["maximum"].replace(",", "."))) if parts["maximum"] else ""


def _is_too_large(number: Any) -> bool:
    # NaN, which differs from itself, is ruled out first because ordering a Decimal NaN raises an error.
    return bool(number == number and abs(number) > LARGEST)


def _to_ascii(character: str) -> str:
    """Return the ASCII form of a digit, a space or a number's punctuation, and any other character as it is."""
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    if character.isspace():
        return " "
    return _ASCII_PUNCTUATION.get(character, character)


def _fill_in_written(
    values: Floats, written: dict[int, _WrittenNumber], cells: Sequence[Any], commas_likely: bool
) -> Doubt | None:
    """Put the written numbers into `values`, under the decimal mark that the column's unambiguous cells use.

    If those cells settle nothing, the mark is a point. Return the first cell that this leaves in doubt.
    """
    proven_marks: set[str] = set()
    for number in written.values():
        if len(number.value_by_mark) == 1:
            proven_marks.update(number.value_by_mark)

    doubt = None
    for position, (value_by_mark, _) in written.items():
        if len(set(value_by_mark.values())) == 1:
            values[position] = next(iter(value_by_mark.values()))
        elif len(proven_marks) == 1:
            values[position] = value_by_mark[next(iter(proven_marks))]
        else:
            values[position] = value_by_mark["."]
            # `1.250` is trusted where nothing hints at decimal commas, but `1,250` is not.
            has_comma = abs(value_by_mark["."]) > abs(value_by_mark[","])
            if doubt is None and (proven_marks or commas_likely or has_comma):
                either = " or ".join(map(number_text, sorted(value_by_mark.values(), key=abs)))
                cause = f"{quoted(cells[position])} could be {either}. Give --decimal . or --decimal ,"
                doubt = Doubt(position, cause)
    return doubt


def _find_mixed_scales(cells: Sequence[Any], values: Floats, written: dict[int, _WrittenNumber]) -> Doubt | None:
    """Find a cell that is on another scale than the rest, such as `4/5` beside `8/10`, or `0.9` beside `85%`."""
    first_out_of: dict[str, int] = {}
    for position, number in written.items():
        if number.out_of:
            first_out_of.setdefault(number.out_of, position)
    positions = list(first_out_of.values())
    # Beside `85%`, a bare 90 is on the same scale, but a bare 0.9 is likely to mean 90%.
    if list(first_out_of) == ["100"] and values[positions[0]] > 1:
        for position in range(len(cells)):
            is_bare = position not in written or not written[position].out_of
            if is_bare and 0 < values[position] < 1:
                positions.append(position)
                break
    if len(positions) < 2:
        return None
    first, second = positions[:2]
    return Doubt(second, f"{quoted(cells[second])} is not on the scale of {quoted(cells[first])}. Use one scale.")


def _find_mixed_percentages(cells: Sequence[Any], values: Floats) -> Doubt | None:
    """Find a workbook's cell that shows 85% but holds 0.85, in a column where others hold numbers such as 90."""
    is_percentage = np.array([isinstance(cell, Percentage) for cell in cells], dtype=bool)
    is_bare_above_one = ~is_percentage & (values > 1)
    if not is_percentage.any() or not is_bare_above_one.any():
        return None
    position = int(np.argmax(is_percentage))
    bare_number = number_text(values[np.argmax(is_bare_above_one)])
    return Doubt(
        position,
        f"the cell shows {values[position]:.0%} but holds {number_text(values[position])}, which is not on the scale "
        f"of {bare_number}. Use one scale.",
    )
