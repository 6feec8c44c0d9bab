"""`peerrank inspect`"""

import argparse
from pathlib import Path

from peerrank.cli.output import add_output_options, deliver
from peerrank.cli.reading import add_reading_options, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="files or folders of judgements")
    add_reading_options(parser)
    add_output_options(parser, saves=False)


def run(args: argparse.Namespace) -> int:
    from peerrank.io.inspect import inspect

    deliver(inspect(args.files, **reading_options(args)), args)
    return 0
