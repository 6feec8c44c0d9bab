"""`peerrank assign`."""

import argparse
from pathlib import Path

from peerrank.cli.output import add_output_options, add_seed_option, deliver


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("roster", type=Path, metavar="ROSTER", help="the students, with their groups and conflicts")
    parser.add_argument("--reviews", type=int, required=True, metavar="K", help="that each submission gets")
    parser.add_argument("--conflicts", type=Path, metavar="FILE", help="pairs who may not review each other")
    parser.add_argument(
        "--reliability-from", type=Path, metavar="FILE", help="an earlier raters.csv: spread the reliable reviewers"
    )
    parser.add_argument("--individual", action="store_true", help="members of a group each hand in their own work")
    add_seed_option(parser)
    reading = parser.add_argument_group("reading the roster")
    reading.add_argument("--student", metavar="COLUMN", help="the students' ids (default: detected)")
    reading.add_argument("--group", metavar="COLUMN", help="their groups, or 'none' (default: detected)")
    reading.add_argument("--sheet", help="of a workbook (default: the first)")
    reading.add_argument("--encoding", help="of a text file (default: detected)")
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from peerrank.assignment.api import assign

    names = ("conflicts", "reliability_from", "individual", "seed", "student", "group", "sheet", "encoding")
    deliver(assign(args.roster, args.reviews, **{name: getattr(args, name) for name in names}), args)
    return 0
