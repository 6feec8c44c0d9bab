"""A task's options as the flags of its command."""

import argparse
import csv
from dataclasses import MISSING
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from peerrank.options import Option, Options, declared


def add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    """A flag that is not given is left out of the parsed arguments, so that the function's own default holds."""
    groups: dict[str | None, Any] = {None: parser}
    for one in declared(options):
        if one.cli is None:
            continue
        if one.group not in groups:
            groups[one.group] = parser.add_argument_group(one.group)
        add = partial(groups[one.group].add_argument, dest=one.name, default=argparse.SUPPRESS)
        details = _details(one) | dict(one.cli)
        add(*dict.fromkeys([one.flag, *details.pop("aliases", ())]), **details)
        if one.off:
            add(f"--no-{one.flag[2:]}", action="store_const", const=False, help=one.off)


def keywords(args: argparse.Namespace, options: type[Options]) -> dict[str, Any]:
    """The options that were given, for the task's function."""
    return {one.name: getattr(args, one.name) for one in declared(options) if hasattr(args, one.name)}


def _details(one: Option) -> dict[str, Any]:
    text = one.help.replace("%", "%%")
    if one.types == (bool,):
        return {"action": "store_false" if one.default else "store_true", "help": text}
    shown = ",".join(map(str, one.default)) if isinstance(one.default, tuple) else one.default
    details = {
        "help": text if shown in (None, "", MISSING) else f"{text} (default {shown})",
        "metavar": one.metavar or ("{" + ",".join(one.allowed) + "}" if one.allowed else None),
        "required": one.default is MISSING,
        "type": _parser_of(one.types),
    }
    if one.repeats:
        return details | {"action": "append", "type": _parser_of(one._replace(hint=one.member).types)}
    if one.member:
        return details | {"type": partial(_comma_list, str if one.convert else _parser_of((one.member,)))}
    return details


def _parser_of(types: tuple[Any, ...]) -> Any:
    return Path if PathLike in types else next((kind for kind in (str, float, int) if kind in types), str)


def _comma_list(parse: Any, text: str) -> list[Any]:
    """A word that holds a comma goes in double quotes."""
    try:
        return [parse(word) for word in next(csv.reader([text], skipinitialspace=True))]
    except (csv.Error, ValueError):
        what = "words" if parse is str else "numbers"
        raise argparse.ArgumentTypeError(f"give one line of {what} between commas") from None
