"""`peerrank triangle` and its steps."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import peerrank
from peerrank.adjudication import options
from peerrank.cli.arguments import add_options, keywords
from peerrank.cli.output import add_output_options, deliver, warn
from peerrank.options import IntervalOption, Options
from peerrank.wording import counted

_STEPS: dict[str, tuple[str, type[Options]]] = {
    "init": ("line up the annotators' versions and make a workspace", options.InitOptions),
    "add": ("add further documents to a workspace", options.AddOptions),
    "serve": ("serve the review page", options.ServeOptions),
    "queue": ("write the open cases as sheets, for people offline", options.QueueOptions),
    "submit": ("record the answers on filled-in sheets", options.SubmitOptions),
    "status": ("show where the work stands", IntervalOption),
    "adjust": ("change the budget, the target, the audit or the reviewers", options.AdjustOptions),
    "export": ("write the final data, its provenance and the report", IntervalOption),
    "replay": ("finish a copy with gold in place of people, and score it", options.ReplayOptions),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(metavar="STEP", dest="step", required=True)
    for name, (purpose, own) in _STEPS.items():
        step = steps.add_parser(name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False)
        step.add_argument("work", type=Path, metavar="WORK", help="the folder of the workspace")
        if name == "init":
            step.usage = "%(prog)s WORK (--pool NAME... | --system NAME NAME) [options]"
        elif name == "submit":
            step.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="filled in, as CSV or a workbook")
        elif name == "export":
            step.add_argument("--out", type=Path, required=True, metavar="DIR", help="for the data and the report")
        elif name == "adjust":
            add_options(step, IntervalOption)
        add_options(step, own)
        if name not in ("serve", "queue", "submit"):
            add_output_options(step, saves=name == "replay")


def run(args: argparse.Namespace) -> int:
    given = keywords(args, _STEPS[args.step][1])
    with peerrank.Triangle.init(args.work, **given) if args.step == "init" else peerrank.Triangle(args.work) as job:
        if args.step == "serve":
            job.serve(ready=_announce, **given)
        elif args.step == "queue":
            _print_queued(*job.queue(**given))
        elif args.step == "submit":
            _print_submitted(*job.submit(*args.sheets, **given), job.result().counts)
        elif args.step in ("add", "replay"):
            deliver(getattr(job, args.step)(**given), args)
        else:
            if args.step == "adjust":
                job.adjust(**given)
            deliver(job.result(**keywords(args, IntervalOption)), args)
    return 0


def _announce(links: Mapping[str, str], warnings: Sequence[str]) -> None:
    warn(warnings)
    width = max(map(len, links))
    print("\n".join(f"{name:{width}}  {link}" for name, link in links.items()))
    print("Give each reviewer their own link. Ctrl-C stops the server; every decision is already saved.", flush=True)


def _print_queued(cases: Mapping[str, int], warnings: Sequence[str]) -> None:
    warn(warnings)
    for path, number in cases.items():
        print(f"Wrote {counted(number, 'case')} to {path}")
    how = "Under 'choice' write an option's number, 'empty', 'no row' or 'skip'; or write the text under 'correction'."
    print(how if cases else "There is no case for these reviewers now, so no sheet was written.")


def _print_submitted(cases: Mapping[str, int], warnings: Sequence[str], counts: Mapping[str, Any]) -> None:
    warn(warnings)
    for path, number in cases.items():
        print(f"Recorded {counted(number, 'answer')} from {path}")
    print(f"Still open: {counted(counts['open'], 'case')}.")
