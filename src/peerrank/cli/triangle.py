"""`peerrank triangle` and its steps."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peerrank.cli.output import add_output_options, add_seed_option, deliver, warn
from peerrank.cli.reading import add_reading_options, reading_options
from peerrank.cli.soft import add_measure_options, measure_options
from peerrank.wording import counted

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from peerrank.adjudication.api import Triangle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", dest="step", required=True)
    for name, (purpose, add, _) in _STEPS.items():
        step = steps.add_parser(name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False)
        step.add_argument("work", type=Path, metavar="WORK", help="the folder of the workspace")
        add(step)


def run(args: argparse.Namespace) -> int:
    from peerrank.adjudication.api import Triangle

    if args.step == "init":
        keywords = _given(args, "pool", "system", "data", "columns", "match", "similarity", "reliability_from")
        keywords |= _given(args, "budget", "target_error", "audit", "reviewer", "sources", "seed")
        job = Triangle.init(args.work, **keywords, **measure_options(args), **reading_options(args))
    else:
        job = Triangle(args.work)
    with job:
        _STEPS[args.step][2](job, args)
    return 0


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def _add_init(parser: argparse.ArgumentParser) -> None:
    team = parser.add_argument_group("annotators", "Each is a folder with a table per document, or a rater in --data.")
    protocol = team.add_mutually_exclusive_group(required=True)
    protocol.add_argument(
        "--system", nargs=2, action="append", metavar="NAME", help="a pair with its own jury; twice for two layers"
    )
    protocol.add_argument(
        "--pool", nargs="*", metavar="NAME", help="a weighted vote; with --data and no names, all raters"
    )
    team.add_argument("--data", nargs="+", type=Path, metavar="FILE", help="an export that `agree` reads")
    team.add_argument("--columns", metavar="NAME,...", help="for tables that have no header")
    team.add_argument(
        "--reliability-from", type=Path, metavar="FILE", help="annotators' and jurors' weights: a raters.csv"
    )
    team.add_argument(
        "--match", choices=["normalised", "exact"], help="whether to ignore case and punctuation (default normalised)"
    )
    _add_limits(parser)
    _add_reviewer(parser)
    _add_sources(parser)
    add_seed_option(parser)
    measure = add_measure_options(parser, "count texts as agreeing if they are alike by")
    measure.add_argument("--similarity", type=float, metavar="SCORE", help="needed to agree (default: the measure's)")
    add_reading_options(parser)
    add_output_options(parser, saves=False)


def _add_limits(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how much goes to people")
    group.add_argument("--budget", type=float, metavar="SHARE", help="the most showings, as a share of fields (pool)")
    group.add_argument("--target-error", type=float, metavar="SHARE", help="stop at this estimated error (pool)")
    group.add_argument("--audit", type=int, metavar="N", help="also show N accepted fields, to measure the error left")


def _add_reviewer(parser: argparse.ArgumentParser) -> None:
    roles = "a person; with two systems, with the role jury1, jury2 or expert"
    parser.add_argument("--reviewer", nargs="+", action="extend", metavar="NAME[=ROLE]", help=roles)


def _add_sources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sources", type=Path, metavar="DIR", help="an image, PDF or text named after each document")


def _add_status(parser: argparse.ArgumentParser, *, saves: bool = False) -> None:
    parser.add_argument("--interval", type=float, default=0.95, metavar="LEVEL", help="of intervals (default 0.95)")
    add_output_options(parser, saves=saves)


def _add_adjust(parser: argparse.ArgumentParser) -> None:
    _add_limits(parser)
    _add_status(parser)


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="write the data and the report here")
    _add_status(parser)


def _add_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gold", type=Path, required=True, metavar="DIR", help="the right table for each document")
    parser.add_argument(
        "--jury-error", type=float, default=0.0, metavar="P", help="how often a person errs (default 0)"
    )
    parser.add_argument("--seed", type=int, help="for random draws (default: the workspace's)")
    _add_status(parser, saves=True)


def _add_serve(parser: argparse.ArgumentParser) -> None:
    _add_reviewer(parser)
    _add_sources(parser)
    parser.add_argument("--host", metavar="ADDRESS", help="to listen on (default 127.0.0.1: this machine only)")
    parser.add_argument("--port", type=int, help="(default 8765; 0 takes any free one)")
    parser.add_argument("--url", help="what reviewers type to get here, if a proxy or another name is in between")
    parser.add_argument(
        "--new-links", action="store_true", help="replace these reviewers' links; the old ones stop working"
    )


def _add_queue(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the sheets; or one reviewer's FILE.csv"
    )
    _add_reviewer(parser)
    parser.add_argument("--limit", type=int, metavar="N", help="the most cases on a sheet")
    parser.add_argument("--take-over", action="store_true", help="include cases that are on others' sheets or pages")
    parser.add_argument("--skipped", action="store_true", help="include cases that the reviewer has skipped")


def _add_submit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="filled in, as CSV or a workbook")
    parser.add_argument(
        "--skip-stale", action="store_true", help="leave out stale answers instead of refusing the sheet"
    )


def _report(job: "Triangle", args: argparse.Namespace) -> None:
    deliver(job.result(**_given(args, "interval")), args)


def _adjust(job: "Triangle", args: argparse.Namespace) -> None:
    job.adjust(**_given(args, "budget", "target_error", "audit"))
    _report(job, args)


def _replay(job: "Triangle", args: argparse.Namespace) -> None:
    deliver(job.replay(args.gold, **_given(args, "jury_error", "seed", "interval")), args)


def _serve(job: "Triangle", args: argparse.Namespace) -> None:
    def announce(links: "Mapping[str, str]", warnings: "Sequence[str]") -> None:
        warn(warnings)
        width = max(map(len, links))
        print("\n".join(f"{name:{width}}  {link}" for name, link in links.items()))
        print(
            "Give each reviewer their own link. Ctrl-C stops the server; every decision is already saved.", flush=True
        )

    job.serve(ready=announce, **_given(args, "reviewer", "sources", "host", "port", "url", "new_links"))


def _queue(job: "Triangle", args: argparse.Namespace) -> None:
    cases, warnings = job.queue(args.out, **_given(args, "reviewer", "limit", "take_over", "skipped"))
    warn(warnings)
    for path, number in cases.items():
        print(f"Wrote {counted(number, 'case')} to {path}")
    how = "Under 'choice' write an option's number, 'empty', 'no row' or 'skip'; or write the text under 'correction'."
    print(how if cases else "There is no case for these reviewers now, so no sheet was written.")


def _submit(job: "Triangle", args: argparse.Namespace) -> None:
    cases, warnings = job.submit(*args.sheets, skip_stale=args.skip_stale)
    warn(warnings)
    for path, number in cases.items():
        print(f"Recorded {counted(number, 'answer')} from {path}")
    print(f"Still open: {counted(job.result().counts['open'], 'case')}.")


_STEPS: dict[str, tuple[str, Any, Any]] = {
    "init": ("line up the annotators' versions and make a workspace", _add_init, _report),
    "serve": ("serve the review page", _add_serve, _serve),
    "queue": ("write the open cases as sheets, for people offline", _add_queue, _queue),
    "submit": ("record the answers on filled-in sheets", _add_submit, _submit),
    "status": ("show where the work stands", _add_status, _report),
    "adjust": ("change the budget, the target or the audit", _add_adjust, _adjust),
    "export": ("write the final data, its provenance and the report", _add_export, _report),
    "replay": ("finish a copy with gold in place of people, and score it", _add_replay, _replay),
}
