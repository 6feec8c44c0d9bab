"""The options that say how to read the input. They mean the same in every command."""

import argparse
import csv
from typing import Any

_COLUMN = {"metavar": "COLUMN"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "format": {"metavar": "NAME", "help": "such as pgf, table, cmt or label-studio (default: detected)"},
    "task": {**_COLUMN, "help": "the assignment or track; @file or @sheet takes it from that name"},
    "rater": {**_COLUMN, "help": "who judged; @file or @sheet takes it from that name"},
    "item": {**_COLUMN, "help": "what was judged"},
    "author": {**_COLUMN, "help": "who made the item"},
    "value": {**_COLUMN, "action": "append", "help": "the column or question to use; repeat it for several"},
    "kind": {"choices": ["scores", "rankings", "labels", "sets", "spans", "text"], "help": "what the values are"},
    "scale": {"metavar": "MIN,MAX", "help": "the possible scores; for a negative MIN write --scale=-3,3"},
    "order": {"metavar": "WORD,...", "help": "worded categories, from lowest to highest"},
    "lower_is_better": {"action": "store_true", "help": "the lowest score is the best"},
    "duplicates": {"choices": ["last", "mean", "error"], "help": "for a rater's repeats on an item (default last)"},
    "layout": {
        "choices": ["long", "rater-columns", "item-columns", "rank-columns"],
        "help": "a row per judgement, or a column per rater, item or rank",
    },
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "encoding": {"metavar": "NAME", "help": "such as cp1251 or shift_jis (default: detected)"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "the decimal mark, . or , (default: detected)"},
    "missing": {"metavar": "WORD,...", "help": "what stands for no answer in a table, besides a blank"},
    "exact_ids": {"action": "store_true", "help": "keep apart ids and labels that differ only in case or spacing"},
    "split": {"metavar": "TEXT", "help": "what separates several labels or texts in one cell"},
    "sides": {"metavar": "LEFT,RIGHT", "help": "the two columns or fields that hold the items of a pair"},
    "empty": {"choices": ["missing", "none"], "help": "whether an empty answer is no answer, or 'none apply'"},
    "unranked": {"choices": ["ignore", "last"], "help": "the items that a ranking leaves out (default ignore)"},
    "slots": {"metavar": "REGEX", "help": "MTurk: finds the slot in a column's name, where a HIT holds several items"},
    "rater_prefix": {"metavar": "TEXT", "help": "Prodigy: removed from the start of rater names"},
    "identities": {"metavar": "FILE", "help": "a table that maps each alias of a rater to the person"},
}
_LISTS = ("scale", "order", "missing", "sides")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    """Every option, but not the files themselves."""
    group = parser.add_argument_group("input", "A COLUMN is a name, a unique part of one, or a number from 1.")
    for name, details in _OPTIONS.items():
        if name in _LISTS:
            details = {**details, "type": _comma_list}
        group.add_argument("--" + name.replace("_", "-"), default=None, **details)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords for `peerrank.read`."""
    return {name: value for name in _OPTIONS if (value := getattr(args, name, None)) is not None}


def _comma_list(text: str) -> list[str]:
    """A word that holds a comma goes in double quotes."""
    try:
        return next(csv.reader([text], skipinitialspace=True))
    except csv.Error as error:
        raise argparse.ArgumentTypeError("give one line of words between commas") from error
