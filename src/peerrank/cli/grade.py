"""`peerrank grade`."""

import argparse
from pathlib import Path

from peerrank.cli.output import add_output_options, add_uncertainty_options, deliver
from peerrank.cli.reading import add_reading_options, reading_options
from peerrank.errors import OptionError
from peerrank.grading.methods import METHODS, SWITCHES

_OPTIONS = (
    *("method", "use", "criteria", "reliability", "intervals", "interval", "seed", "top", "reliability_from"),
    *("gold", "curve", "cutoff", "regrade", "roster", "student", "group", "feedback", "iterations", "time_limit"),
    *SWITCHES,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [--out DIR] [options]"
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="an export, a table or a PGF file")
    add("--method", type=str.lower, choices=list(METHODS), default="auto", help="(default auto)")
    add("--use", choices=["scores", "order"], help="where the method could take either (default scores)")
    add("--criteria", choices=["each", "sum"], default="each", help="grade rubric criteria one by one, or their sum")
    add("--top", type=int, metavar="K", help="give each item's probability of being in the top K")
    add("--reliability-from", type=Path, metavar="FILE", help="an earlier raters.csv, as what is known of the raters")
    add("--no-reliability", dest="reliability", action="store_false", help="treat all raters alike")
    add("--no-intervals", dest="intervals", action="store_false", help="leave out the intervals")
    add_uncertainty_options(parser)
    add_output_options(parser)

    add = parser.add_argument_group("staff time").add_argument
    add("--gold", type=Path, metavar="FILE", help="staff grades for some items: they are pinned, and anchor the rest")
    add("--no-gold", dest="gold", action="store_const", const=False, help="ignore the staff grades in an export")
    add("--curve", type=_numbers, metavar="MEAN,SD", help="give each task's results this mean and standard deviation")
    add("--regrade", type=int, metavar="N", help="list the N items that staff should grade next")
    add("--cutoff", type=float, metavar="SCORE", help="a pass mark: give each item's probability of reaching it")

    add = parser.add_argument_group("handing out the grades").add_argument
    add("--roster", type=Path, metavar="FILE", help="the students and their groups: write gradebook.csv")
    add("--student", metavar="COLUMN", help="the roster's ids (default: detected)")
    add("--group", metavar="COLUMN", help="the roster's groups, or 'none' (default: detected)")
    add("--feedback", action="store_true", help="write a page for each submission, without reviewers' identities")

    classic = parser.add_argument_group("the classic methods")
    classic.add_argument("--iterations", type=int, metavar="N", help="rounds of fitting (default: to convergence)")
    for name, meaning in SWITCHES.items():
        takers = ", ".join(key for key, method in METHODS.items() if name in method.switches)
        spellings = dict.fromkeys(["--" + name.replace("_", "-"), f"--{name}"])  # The second is peergrader's.
        classic.add_argument(*spellings, action="store_true", help=f"{takers}: {meaning}")
    classic.add_argument("--time-limit", type=float, default=60.0, metavar="SECONDS", help="for --exact (default 60)")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.feedback and not args.out:
        raise OptionError("--feedback writes pages, so it needs --out DIR.")
    from peerrank.grading.api import grade

    deliver(grade(args.files, **{name: getattr(args, name) for name in _OPTIONS}, **reading_options(args)), args)
    return 0


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give two numbers, such as 70,10") from None
