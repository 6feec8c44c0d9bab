"""Defines `peerrank triangle`, whose steps each call the method of `Triangle` that they are named after.

`status` and `export` both call `result`.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import peerrank
from peerrank.adjudication import options
from peerrank.cli.arguments import Step, add_options, add_steps, given_options
from peerrank.cli.output import add_output_options, save_and_print, warn
from peerrank.options import IntervalOption
from peerrank.wording import counted

_STEPS = {
    "init": Step("line up the annotators' versions and make a workspace", options.InitOptions),
    "add": Step("add further documents to a workspace", options.AddOptions),
    "serve": Step("serve the review page", options.ServeOptions),
    "queue": Step("write the open cases as sheets, for people offline", options.QueueOptions),
    "submit": Step("record the answers on filled-in sheets", options.SubmitOptions),
    "status": Step("show where the work stands", IntervalOption),
    "adjust": Step("change the budget, the target, the audit or the reviewers", options.AdjustOptions),
    "export": Step("write the final data, its provenance and the report", IntervalOption),
    "replay": Step("finish a copy with gold in place of people, and score it", options.ReplayOptions),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, step_parser in add_steps(parser, _STEPS).items():
        _add_step_arguments(step_parser, name)


def _add_step_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument("work", type=Path, metavar="WORK", help="the folder of the workspace")
    if name == "init":
        parser.usage = "%(prog)s WORK (--pool NAME... | --system NAME NAME) [options]"
    elif name == "submit":
        parser.add_argument("sheets", nargs="+", type=Path, metavar="SHEET", help="a filled-in CSV file or workbook")
    elif name == "export":
        parser.add_argument(
            "--out", type=Path, required=True, metavar="DIR", help="a folder for the data and the report"
        )
    elif name == "adjust":
        add_options(parser, IntervalOption)
    add_options(parser, _STEPS[name].options)
    prints_result = name not in ("serve", "queue", "submit")
    if prints_result:
        add_output_options(parser, saves=name == "replay")


def run(args: argparse.Namespace) -> int:
    given = given_options(args, _STEPS[args.step].options)
    job = peerrank.Triangle.init(args.work, **given) if args.step == "init" else peerrank.Triangle(args.work)
    with job:
        if args.step == "serve":
            job.serve(ready=_print_links, **given)
        elif args.step == "queue":
            cases, warnings = job.queue(**given)
            _print_queued(cases, warnings)
        elif args.step == "submit":
            cases, warnings = job.submit(*args.sheets, **given)
            _print_submitted(cases, warnings, job.result().counts)
        elif args.step == "add":
            save_and_print(job.add(**given), args)
        elif args.step == "replay":
            save_and_print(job.replay(**given), args)
        else:
            # The steps init, adjust, status and export all end by showing where the job stands.
            if args.step == "adjust":
                job.adjust(**given)
            save_and_print(job.result(**given_options(args, IntervalOption)), args)
    return 0


def _print_links(links: Mapping[str, str], warnings: Sequence[str]) -> None:
    warn(warnings)
    width = max(map(len, links))
    print("\n".join(f"{name:{width}}  {link}" for name, link in links.items()))
    print("Give each reviewer their own link. Ctrl-C stops the server; every decision is already saved.", flush=True)


def _print_queued(cases: Mapping[str, int], warnings: Sequence[str]) -> None:
    warn(warnings)
    for path, number in cases.items():
        print(f"Wrote {counted(number, 'case')} to {path}")
    if not cases:
        print("There is no case for these reviewers now, so no sheet was written.")
        return
    print("Under 'choice' write an option's number, 'empty', 'no row' or 'skip'; or write the text under 'correction'.")


def _print_submitted(cases: Mapping[str, int], warnings: Sequence[str], counts: Mapping[str, Any]) -> None:
    warn(warnings)
    for path, number in cases.items():
        print(f"Recorded {counted(number, 'answer')} from {path}")
    print(f"Still open: {counted(counts['open'], 'case')}.")
