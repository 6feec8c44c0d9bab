"""The `peerrank` command: finds the subcommand and runs it."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from peerrank.cli.asking import ask, can_ask
from peerrank.cli.running import run_guarded
from peerrank.errors import InputError, OptionError
from peerrank.version import __version__

# Each is a module of this package with `add_arguments(parser)` and `run(args)`, which returns the exit status.
COMMANDS = {
    "grade": "turn scores, rankings or pairs into item scores and rater reliabilities",
    "agree": "turn annotations into agreement, consensus labels and rater reliabilities",
    "assign": "decide who reviews what",
    "round": "collect reviews through private links, and send each one where it matters most",
    "course": "turn a term's reviews into grades and a gradebook to upload, by one policy file",
    "transcribe": "have OCR engines and vision models read scans, ready for triangle",
    "triangle": "adjudicate several annotators' versions of the same documents",
    "extract": "have models extract knowledge-graph triples from papers, ready for triples",
    "triples": "merge and vet knowledge-graph triples from several extractors",
    "inspect": "show what was read from a file, and what was left out",
    "convert": "write the same judgements as CSV or PGF",
    "serve": "open a page for people who use no terminal, and an HTTP API",
}


class _Parser(argparse.ArgumentParser):
    """Raises a usage error in place of exiting, so that it is reported like any other error, also with `--json`."""

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise OptionError(message)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _make_parser(words[0] if words else None)
    return run_guarded(lambda: _run(parser, words), quiet="--quiet" in words, as_json="--json" in words)


def _make_parser(chosen_command: str | None) -> argparse.ArgumentParser:
    """Return a parser that lists every command. Only the chosen command's module is imported, to start quickly."""
    parser = _Parser(
        prog="peerrank", description="Peer grading and rater reliability, from the export you already have."
    )
    parser.add_argument("--version", action="version", version=f"peerrank {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        # Flags may not be abbreviated. An abbreviation that works today would break when a later flag shares its start.
        command = commands.add_parser(name, help=purpose, description=description, allow_abbrev=False)
        if name == chosen_command:
            module = import_module(f"peerrank.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _run(parser: argparse.ArgumentParser, words: list[str]) -> int:
    """Run the command. If reading stops and a person chooses one of the offered readings, run it again with that."""
    args = parser.parse_args(words)
    try:
        return int(args.run(args))
    except InputError as error:
        chosen_words = ask(words, args, error) if can_ask(words, args, error) else None
        if chosen_words:
            return _run(parser, chosen_words)
        # The message lists each suggestion as an indented line of flags. With the user's own command before it, such
        # a line can be pasted into a shell.
        error.args = (str(error).replace("\n  --", f"\n  {shlex.join(['peerrank', *words])} --"),)
        raise
