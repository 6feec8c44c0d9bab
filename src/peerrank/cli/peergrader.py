"""`peergrader`: the command line of the 2014 toolkit."""

import argparse
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from peerrank.cli.output import warn
from peerrank.cli.running import run_guarded
from peerrank.errors import OptionError, PeerrankError
from peerrank.grading.methods import METHODS, SWITCHES
from peerrank.wording import counted, printable

if TYPE_CHECKING:
    from peerrank.grading.toolkit import Outcome

_FORMATS = {"PGF": "pgf", "TSV": "table", "CMTXLS": "cmt"}
_COLUMNS = {"doccol": "item", "grcol": "rater", "vcol": "value"}
_LEVELS = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
_ROWS_SHOWN, _TASKS_SHOWN = 10, 3


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return run_guarded(lambda: _run(args), quiet=args.v in ("ERROR", "CRITICAL"))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="peergrader",
        description="Item scores and grader reliabilities, with the command line and files of the 2014 toolkit.",
        epilog="`peerrank grade` is more accurate, and adds intervals and a report.",
    )
    add = parser.add_argument
    add("-i", required=True, type=Path, metavar="INPUT", help="a PGF file, a table, or a CMT export")
    add("-f", type=str.upper, choices=list(_FORMATS), help="its format (default: detected)")
    for number, (flag, role) in enumerate(_COLUMNS.items(), 1):
        add(f"-{flag}", type=int, metavar="N", help=f"the {role}'s column, from 1 (default: detected, else {number})")
    add(
        "-m",
        type=str.upper,
        choices=[name.upper() for name in METHODS if name != "auto"],
        default="MAL",
        help="the method (default MAL)",
    )
    add("-iter", type=int, metavar="N", help="rounds of fitting; 1 leaves reliabilities at 1 (default: to convergence)")
    pairs = parser.add_mutually_exclusive_group()
    pairs.add_argument("--all_pairs", action="store_true", help="BT, THUR: use every pair of a list (the default)")
    for name, meaning in SWITCHES.items():
        takers = ", ".join(key.upper() for key, method in METHODS.items() if name in method.switches)
        (pairs if name == "adjacent_pairs" else parser).add_argument(
            f"--{name}", action="store_true", help=f"{takers}: {meaning}"
        )
    add("--time_limit", "--time-limit", type=float, metavar="SECONDS", help="for --exact (default 60)")
    add("--legacy_ids", action="store_true", help="put the old prefixes, such as item_ and grdr_, before ids")
    add("-o", metavar="PREFIX", help="of the two output files (default: the input's stem, in the current folder)")
    add("-log", type=Path, metavar="FILE", help="append a log to this file")
    add(
        "-v", type=str.upper, choices=_LEVELS, help="what the log holds (default INFO); without -log, it goes to stderr"
    )
    return parser


def _run(args: argparse.Namespace) -> int:
    columns = {role: number for flag, role in _COLUMNS.items() if (number := getattr(args, flag)) is not None}
    if any(number < 1 for number in columns.values()):
        raise OptionError("Columns are numbered from 1.")
    from peerrank.grading.toolkit import run_toolkit

    method = METHODS[args.m.lower()]
    with _logging(args) as log:
        log.debug("Options: %s", vars(args))
        log.info("Reading %s and fitting %s", args.i, args.m)
        outcome = run_toolkit(
            args.i,
            args.i.stem if args.o is None else args.o,
            format=_FORMATS.get(args.f),
            columns=columns,
            legacy_ids=args.legacy_ids,
            method=args.m,
            iterations=None if args.iter is None else max(args.iter, 1),
            **({} if args.time_limit is None else {"time_limit": args.time_limit}),
            **{name: getattr(args, name) for name in method.switches},
        )
        warnings = [*_ignored(args, outcome.result.settings["format"]), *map(_pointed, outcome.result.warnings)]
        for warning in warnings:
            log.warning(warning)
        log.info("Wrote %s and %s", *outcome.written)
    warn(warnings)
    print("\n".join(map(printable, _summary(outcome, args.m))))
    return 0


def _pointed(message: str) -> str:
    """The readers' advice names options that this command lacks."""
    foreign = set(re.findall(r"(?<![\w'-])--([a-z][\w-]+)", message)) - {*SWITCHES, "legacy_ids", "time-limit"}
    return f"{message} (Such options belong to `peerrank grade` and `peerrank convert`.)" if foreign else message


def _ignored(args: argparse.Namespace, read_as: str) -> list[str]:
    heeded = METHODS[args.m.lower()].switches
    applies = {name: name in heeded for name in SWITCHES} | {"all_pairs": "adjacent_pairs" in heeded}
    warnings = [
        f"--{name} does not apply to {args.m}; ignored."
        for name in applies
        if getattr(args, name) and not applies[name]
    ]
    if args.time_limit is not None and not args.exact:
        warnings.append("--time_limit applies only with --exact; ignored.")
    if read_as == "pgf":
        warnings += [f"-{flag} does not apply to PGF input; ignored." for flag in _COLUMNS if getattr(args, flag)]
    return warnings


def _summary(outcome: "Outcome", method: str) -> Iterator[str]:
    from peerrank.report.reading import reading_summary

    result = outcome.result
    counts, question = result.counts, result.questions[0]
    yield from reading_summary(counts, result.settings).split("\n")
    yield (
        f"{method}: {counted(counts['items'], 'item')} in {counted(counts['tasks'], 'task')}, from "
        f"{counted(counts['judgements'], 'judgement')} by {counted(counts['raters'], 'grader')}."
    )
    yield f"Scale: {question['scale']}."
    if "proved_optimal" in question:
        yield f"The ranking was {'' if question['proved_optimal'] else 'not '}proved optimal."
    tasks = result.items["task"].to_numpy()
    for task in list(dict.fromkeys(tasks))[:_TASKS_SHOWN]:
        best = result.items[tasks == task].head(_ROWS_SHOWN if counts["tasks"] == 1 else _ROWS_SHOWN // 2)
        yield from ("", f"Top of {task}:")
        width = max(map(len, best["item"]))
        for rank, item, score in zip(best["rank"], best["item"], best["score"], strict=True):
            yield f"{rank:>4}  {item:<{width}}  {score:>z9.4f}"
    yield from ("", "Wrote {} and {}".format(*outcome.written))
    yield "`peerrank grade` is more accurate, and adds intervals and a report."


@contextmanager
def _logging(args: argparse.Namespace) -> Iterator[logging.Logger]:
    """A log in the old layout, which also records a failure."""
    handler: logging.Handler
    if args.log:
        handler = logging.FileHandler(args.log, encoding="utf-8", errors="backslashreplace")
    else:
        handler = logging.StreamHandler(sys.stderr) if args.v else logging.NullHandler()
        handler.addFilter(lambda record: record.levelno < logging.WARNING)  # The rest reaches stderr anyway.
    handler.setFormatter(logging.Formatter("%(asctime)s   %(levelname)s   %(message)s"))
    log = logging.Logger("peergrader", args.v or "INFO")
    log.addHandler(handler)
    logging.raiseExceptions = False  # A full disk then shows once, as the log is closed, and with no traceback.
    try:
        yield log
    except PeerrankError as error:
        log.error(str(error))
        error.args = (_pointed(str(error)),)
        raise
    finally:
        handler.close()
