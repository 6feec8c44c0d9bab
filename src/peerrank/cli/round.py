"""Defines `peerrank round`, whose steps each call the method of `Round` that they are named after."""

import argparse
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import peerrank
from peerrank.cli.arguments import Step, add_options, add_steps, given_options
from peerrank.cli.output import add_output_options, save_and_print, warn
from peerrank.options import Options
from peerrank.rounds import options
from peerrank.wording import counted, printable

if TYPE_CHECKING:
    import pandas as pd

_STEPS = {
    "init": Step("make a round from a roster and the work", options.InitOptions),
    "serve": Step("serve the pages of reviewers and staff", options.ServeOptions),
    "links": Step("write everyone's private link, for a mail merge", options.LinksOptions),
    "status": Step("show who owes what, and the results so far", Options),
    "adjust": Step(
        "change the deadline, the people or the work, mark a piece, or hide a comment", options.AdjustOptions
    ),
    "release": Step("close the round, and show each author their grade and comments", Options),
    "export": Step("write the reviews, the plan and the grades", Options),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, step_parser in add_steps(parser, _STEPS).items():
        step_parser.add_argument("folder", type=Path, metavar="DIR", help="the folder of the round")
        add_options(step_parser, _STEPS[name].options)
        if name == "init":
            step_parser.usage = (
                "%(prog)s DIR --roster FILE --work PATH (--rubric FILE | --rank | --pairs) --reviews N [options]"
            )
        elif name == "status":
            step_parser.add_argument("--comments", action="store_true", help="list the comments, with their ids")
        elif name == "export":
            step_parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a folder for the files")
        if name in ("init", "status", "adjust", "release"):
            add_output_options(step_parser, saves=False)


def run(args: argparse.Namespace) -> int:
    given = given_options(args, _STEPS[args.step].options)
    this_round = peerrank.Round.init(args.folder, **given) if args.step == "init" else peerrank.Round(args.folder)
    if args.step == "serve":
        this_round.serve(ready=_print_that_it_is_ready, **given)
    elif args.step == "links":
        links = this_round.links(**given)
        warn(links.warnings)
        print(f"Wrote {counted(len(links.people), 'link')} to {args.out / 'links.csv'}. Send each person their own.")
        _print_staff_links(links.staff)
    elif args.step == "export":
        print(f"Wrote {', '.join(path.name for path in this_round.export(args.out))} in {args.out}")
    elif args.step == "status" and args.comments and not args.json:
        _print_comments(this_round.status().comments)
    else:
        # The other steps all end by showing where the round stands.
        warnings = []
        if args.step == "adjust":
            warnings = this_round.adjust(**given)
        elif args.step == "release":
            warnings = this_round.release()
        status = this_round.status()
        status.warnings[:0] = warnings
        save_and_print(status, args)
    return 0


def _print_that_it_is_ready(staff_links: Mapping[str, str], warnings: Sequence[str]) -> None:
    warn(warnings)
    _print_staff_links(staff_links)
    print("`round links` writes everyone else's. Ctrl-C stops the server; every answer is already saved.", flush=True)


def _print_staff_links(links: Mapping[str, str]) -> None:
    for name, link in links.items():
        print(f"The link for {name}, which shows everything: {link}")


def _print_comments(comments: "pd.DataFrame") -> None:
    if comments.empty:
        print("There are no comments.")
    for comment_id, item, rater, text, is_hidden in comments.itertuples(index=False):
        print(printable(f"{comment_id}  by {rater} on {item}{' (hidden)' if is_hidden else ''}"))
        print(textwrap.indent(textwrap.fill(text, 100), "    "))
