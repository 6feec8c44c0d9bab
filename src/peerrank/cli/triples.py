"""`peerrank triples`."""

import argparse
from pathlib import Path

from peerrank.cli.output import add_output_options, add_uncertainty_options, deliver
from peerrank.cli.soft import add_measure_options, measure_options
from peerrank.errors import OptionError

_KEYWORDS = (
    *("graph", "aliases", "opposed", "weights", "threshold", "margin", "reliability", "reliability_from", "workspace"),
    *("judge", "similarity", "audit", "audited", "rater", "sheet", "encoding", "decimal", "interval", "seed"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="JSON, JSONL or a table; one an extractor")
    parser.add_argument("--graph", type=Path, metavar="EXISTING", help="the graph to add to; its file never changes")
    parser.add_argument("--aliases", type=Path, metavar="FILE", help="a table of alias and entity")
    parser.add_argument(
        "--weights", type=_weights, metavar="C,L,R", help="of confidence, clarity, relevance (0.5,0.25,0.25)"
    )
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="from which to accept (default 0.6)")

    conflicts = parser.add_argument_group("conflicts")
    conflicts.add_argument("--opposed", type=Path, metavar="FILE", help="a table of further opposed relations")
    conflicts.add_argument("--margin", type=float, metavar="LEAD", help="within which a call is close (default 0.1)")
    conflicts.add_argument("--reliability-from", type=Path, metavar="FILE", help="weights from an earlier raters.csv")
    conflicts.add_argument(
        "--no-reliability", dest="reliability", action="store_false", help="give every extractor the same weight"
    )
    conflicts.add_argument(
        "--workspace",
        action="append",
        type=Path,
        metavar="DIR",
        help="send close calls to this triangle workspace, and read its answers",
    )
    conflicts.add_argument("--judge", choices=["llm"], help="put close calls to the --model at --endpoint")

    measure = add_measure_options(parser, "also merge entities that are alike by")
    measure.add_argument("--similarity", type=float, metavar="SCORE", help="needed to merge (default: the measure's)")

    audit = parser.add_argument_group("audit")
    audit.add_argument("--audit", type=int, metavar="N", help="write N accepted triples a domain for two experts")
    audit.add_argument(
        "--audited", type=Path, nargs="+", action="extend", metavar="FILE", help="read their sheet, or a copy each"
    )
    add_uncertainty_options(parser)

    reading = parser.add_argument_group("reading")
    reading.add_argument("--rater", metavar="COLUMN", help="that names the extractor, or @file (default: detected)")
    reading.add_argument("--sheet", help="of a workbook (default: the first)")
    reading.add_argument("--encoding", help="of a text file (default: detected)")
    reading.add_argument("--decimal", choices=[".", ","], metavar="MARK", help=". or , (default: detected)")
    add_output_options(parser)


def run(args: argparse.Namespace) -> int:
    from peerrank.knowledge.api import triples

    if args.audit is not None and args.out is None:
        raise OptionError("--audit writes a sheet, so it needs --out.")
    given = {name: value for name in _KEYWORDS if (value := getattr(args, name)) is not None}
    deliver(triples(args.files, **given, **measure_options(args)), args)
    return 0


def _weights(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError("give three numbers, such as 0.5,0.25,0.25") from None
