"""The options that say how to read the input. They mean the same in every command."""

import argparse
from typing import Any

from peerrank.cli.arguments import add_options, keywords
from peerrank.io.options import ReadOptions


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add_options(parser, ReadOptions)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    return keywords(args, ReadOptions)
