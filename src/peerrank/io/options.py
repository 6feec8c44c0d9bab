"""What a user can tell a reader. The options mean the same in every task."""

import codecs
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from peerrank.data.reading import Layout
from peerrank.errors import OptionError
from peerrank.io import platforms
from peerrank.options import ColumnRef, Location, Options
from peerrank.options import option as any_option
from peerrank.wording import listed, quoted

# The module of each format, in the order in which they are tried. PGF is first because it is recognised at a glance.
# The plain table is last because any export that is a table would pass for one.
FORMATS = {"pgf": "peerrank.io.pgf", "cmt": "peerrank.io.cmt", **platforms.FORMATS, "table": "peerrank.io.plain"}

option = partial(any_option, group="input (a COLUMN is a name, a unique part of one, or a number from 1)")


def _normalise_format(value: Any) -> Any:
    """Accept a format's name in any case, and the extension of a plain table in place of "table"."""
    name = value.lower().replace("_", "-") if isinstance(value, str) else value
    return "table" if name in ("csv", "tsv", "xlsx", "jsonl") else name


def _clean_words(value: Any) -> Any:
    """Clean the words of an option as cells are cleaned, so that the two can be compared."""
    from peerrank.data.ids import clean_id

    return tuple(map(clean_id, value)) if isinstance(value, tuple) else value


# The words may be numbers too, as in `missing=[-99]`.
_words_option = partial(option, convert=_clean_words, accepts=float)


def _join_columns(value: Any) -> Any:
    """Turn a list of columns into the one text, such as `A+B`, that names them all."""
    if not isinstance(value, list | tuple):
        return value
    return value[0] if len(value) == 1 else "+".join(map(str, value))


def _parse_scale(value: Any) -> tuple[float, float]:
    from peerrank.data.numbers import parse_number

    if isinstance(value, tuple) and len(value) == 2:
        lowest = parse_number(value[0], ".")
        highest = parse_number(value[1], ".")
        if lowest is not None and highest is not None and lowest < highest:
            return lowest, highest
    raise OptionError(f"--scale must be two numbers, the lower first, such as 1,5, not {quoted(value)}.")


def _are_several_distinct(words: Sequence[str]) -> bool:
    return len(words) >= 2 and len(set(words)) == len(words)


@dataclass(frozen=True, kw_only=True, eq=False)
class FileOptions(Options):
    """The options for opening any table, whether it holds judgements or not."""

    sheet: ColumnRef | None = option(None, "the sheet of a workbook", "NAME")
    encoding: str | None = option(None, "the text encoding, such as cp1251 or shift_jis (default: detected)", "NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            # Decoding something also rules out the codecs that are not for text, such as zip.
            b"text".decode(codecs.lookup(self.encoding or "utf-8").name, errors="ignore")
        except (LookupError, ValueError):
            raise OptionError(f"--encoding {quoted(self.encoding)} is not known. Try utf-8 or cp1252.") from None


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadOptions(FileOptions):
    """The options of `read`, which every task that reads judgements takes too."""

    reading: Location | Mapping[str, Any] | None = option(
        None, "the reading.toml of an earlier run, to apply with no guessing", "FILE"
    )
    format: str | None = option(
        None,
        "the format, such as pgf, table, cmt or label-studio (default: detected)",
        "NAME",
        choices=FORMATS,
        convert=_normalise_format,
        accepts=str,
    )
    task: ColumnRef | None = option(None, "the assignment or track; @file or @sheet takes it from that name", "COLUMN")
    rater: ColumnRef | None = option(None, "who judged; @file or @sheet takes it from that name", "COLUMN")
    item: ColumnRef | None = option(
        None,
        "what was judged; A+B if two columns name it together, or @row for each row",
        "COLUMN",
        convert=_join_columns,
        accepts=Sequence[ColumnRef],
        cli={"action": "append"},
    )
    author: ColumnRef | None = option(None, "who made the item", "COLUMN")
    value: tuple[ColumnRef, ...] = option((), "a column or question to use (default: all)", "COLUMN", repeats=True)
    question: ColumnRef | None = option(None, "the column whose cells name the questions", "COLUMN")
    weight: ColumnRef | None = option(None, "how many times a row counts", "COLUMN")
    ignore: tuple[ColumnRef, ...] = option((), "a column of a table to leave unused", "COLUMN", repeats=True)
    kind: Literal["scores", "rankings", "labels", "sets", "spans", "regions", "text"] | None = option(
        None, "what the values are"
    )
    scale: tuple[float, float] | None = option(
        None,
        "the possible scores; for a negative MIN write --scale=-3,3",
        "MIN,MAX",
        convert=_parse_scale,
        accepts=str,
    )
    order: tuple[str, ...] = _words_option((), "worded categories, from lowest to highest", "WORD,...")
    lower_is_better: bool = option(False, "the lowest score is the best")
    duplicates: Literal["last", "mean", "error"] | None = option(
        None, "what to do if a rater judged an item twice (default: last)"
    )
    layout: Layout | None = option(None, "what the rows and columns of a table stand for")
    header: int | None = option(None, "how many rows name the columns: 0, 1 or 2 (default: detected)", "N", least=0)
    levels: tuple[Literal["rater", "item", "question"], ...] = option(
        (), "what the two parts of a column's name stand for, such as rater,question", "FIRST,SECOND"
    )
    decimal: Literal[".", ","] | None = option(None, "the decimal mark, . or , (default: detected)", "MARK")
    missing: tuple[str, ...] | None = _words_option(
        None, "what stands for no answer in a table, besides a blank", "WORD,..."
    )
    exact_ids: bool = option(False, "keep apart ids and labels that differ only in case or spacing")
    split: str | None = option(None, "what separates several labels or texts in one cell", "TEXT")
    sides: tuple[str, ...] | None = _words_option(
        None, "the two columns or fields that hold the items of a pair", "LEFT,RIGHT"
    )
    outcomes: tuple[str, ...] = _words_option(
        (), "what a table writes when the left side wins, when the right does, and for a tie", "LEFT,RIGHT,TIE"
    )
    empty: Literal["missing", "none"] | None = option(None, "whether an empty answer is no answer, or 'none apply'")
    unranked: Literal["ignore", "last"] = option("ignore", "what to do with the items that a ranking leaves out")
    slots: str | None = option(
        None, "for MTurk HITs that hold several items: a pattern that finds the slot in a column's name", "REGEX"
    )
    rater_prefix: str | None = option(None, "for Prodigy: text to remove from the start of raters' names", "TEXT")
    identities: Location | None = option(None, "a table that maps each alias of a rater to the person", "FILE")
    gold_from: tuple[str, ...] = _words_option(
        (), "a rater, such as a teacher, whose scores count as known answers", "RATER", repeats=True
    )
    context: tuple[ColumnRef, ...] = option(
        (),
        "a column that describes the judgements, such as a confidence, and is not a question",
        repeats=True,
        cli=None,
    )
    facet: tuple[ColumnRef, ...] = option(
        (),
        "a column of conditions, such as stations; an item under each condition is read as an item of its own",
        repeats=True,
        cli=None,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.order:
            from peerrank.data.names import folded

            categories = list(map(folded, self.order))
            if not _are_several_distinct(categories) or "" in categories:
                raise OptionError(f"--order must list two or more different categories, not {listed(self.order, 30)}.")
        if self.sides is not None and len(self.sides) != 2:
            raise OptionError(f"--sides must name two columns or fields, not {listed(self.sides)}.")
        if self.split == "":
            raise OptionError("--split must not be empty.")
        if self.header not in (None, 0, 1, 2):
            raise OptionError(f"--header must be 0, 1 or 2, not {self.header}.")
        if self.levels and (len(self.levels) != 2 or not _are_several_distinct(self.levels)):
            raise OptionError(f"--levels must be two of rater, item and question, not {listed(self.levels)}.")
        if self.outcomes and not _are_several_distinct(self.outcomes):
            raise OptionError(f"--outcomes must list two or more different values, not {listed(self.outcomes)}.")

    @property
    def asks_for_values(self) -> bool:
        """Whether the task or an option calls for scores or labels, which then go before any regions beside them."""
        return bool(self.scale or self.order or self.lower_is_better)

    def changed(self, keywords: Mapping[str, Any]) -> "ReadOptions":
        """Return only the options of reading, without those of a task's subclass, and with these keywords changed."""
        reading = _ReadValuesOptions if self.asks_for_values else ReadOptions
        return reading(**{**self.given(ReadOptions), **keywords})


class _ReadValuesOptions(ReadOptions):
    """The options of reading for a task that calls for scores or labels, once its own options have been taken off."""

    @property
    def asks_for_values(self) -> bool:
        return True
