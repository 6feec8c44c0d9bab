"""The options that choose a measure of meaning, for every command that takes one, and those of soft agreement."""

import argparse
from typing import Any

from peerrank.similarity.options import MEASURE_KEYWORDS, MEASURES, VERDICTS


def add_measure_options(parser: argparse.ArgumentParser, purpose: str) -> "argparse._ArgumentGroup":
    """`purpose` starts the help of --soft: what the command does with the measure."""
    group = parser.add_argument_group("comparing texts by meaning")
    group.add_argument("--soft", choices=MEASURES, metavar="MEASURE", help=f"{purpose}: {', '.join(MEASURES)}")
    group.add_argument("--model", metavar="NAME", help="a hub name or folder; for llm, a model that the server has")
    group.add_argument("--template", metavar="TEXT", help='a sentence to put each text in: "The patient has {}."')
    group.add_argument("--cache", metavar="DIR", help="where a model's scores are kept, or 'off'")
    group.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible server; its key is $PEERRANK_API_KEY")
    group.add_argument("--verdict", choices=VERDICTS, help="how the judge is read (default: token probabilities)")
    group.add_argument("--concurrency", type=int, metavar="N", help="requests to the judge at once (default 4)")
    group.add_argument("--timeout", type=float, metavar="SECONDS", help="for each request (default 60)")
    return group


def measure_options(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given, as keywords."""
    return _given(args, *MEASURE_KEYWORDS)


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}
