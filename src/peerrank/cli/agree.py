"""`peerrank agree`."""

import argparse
import sys
from pathlib import Path

from peerrank.cli.output import add_output_options, add_uncertainty_options, deliver
from peerrank.cli.reading import add_reading_options, reading_options
from peerrank.cli.soft import add_soft_options, soft_options

UNDER_THE_BAR = 3
_OPTIONS = (
    "level",
    "coefficients",
    "raters",
    "intervals",
    "interval",
    "seed",
    "gold",
    "reliability_from",
    "fail_under",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [--out DIR] [options]"
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="an export or a table, or a file for each rater")
    add("--level", choices=["nominal", "ordinal", "interval", "ratio"], help="of measurement (default: inferred)")
    add("--coefficients", type=_names, metavar="NAME,...", help="such as krippendorff_alpha (default: all that suit)")
    add(
        "--consensus",
        choices=["auto", "calibrated", "dawid_skene", "majority", "mean", "none"],
        default="auto",
        help="(default auto: calibrated for labels, mean for scores)",
    )
    add("--gold", type=Path, metavar="FILE", help="known answers for some items: they are pinned, and test the raters")
    add("--reliability-from", type=Path, metavar="FILE", help="an earlier raters.csv, whose weights are the votes")
    add("--fail-under", type=float, metavar="X", help="exit 3 if a question's leading coefficient is under X")
    add("--no-raters", dest="raters", action="store_false", help="do not assess the raters")
    add("--no-intervals", dest="intervals", action="store_false", help="leave out the intervals")
    add_uncertainty_options(parser)
    add_output_options(parser)
    add_soft_options(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> int:
    options = {name: getattr(args, name) for name in _OPTIONS} | soft_options(args) | reading_options(args)
    from peerrank.agreement.api import agree

    result = agree(args.files, consensus=None if args.consensus == "none" else args.consensus, **options)
    deliver(result, args)
    for failure in result.failures:
        print(f"failed --fail-under: {failure}", file=sys.stderr)
    return UNDER_THE_BAR if result.failures else 0


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
