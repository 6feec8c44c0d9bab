"""Turn a task's options into the flags of its command, and parsed flags back into keywords."""

import argparse
import csv
from collections.abc import Mapping
from dataclasses import MISSING
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.options import Option, Options, declared


class Step(NamedTuple):
    """One step of a command that has several, such as `triangle init`."""

    purpose: str
    options: type[Options]


def add_steps(parser: argparse.ArgumentParser, steps: Mapping[str, Step]) -> dict[str, argparse.ArgumentParser]:
    """Give a command its steps, and return the parser of each. The chosen one's name is parsed as `step`."""
    subparsers = parser.add_subparsers(metavar="STEP", dest="step", required=True)
    return {
        name: subparsers.add_parser(name, help=purpose, description=purpose.capitalize() + ".", allow_abbrev=False)
        for name, (purpose, _) in steps.items()
    }


def add_options(parser: argparse.ArgumentParser, options: type[Options]) -> None:
    """Add a flag for each of a task's options, under the heading of its group.

    A flag that is not given is left out of the parsed arguments, so that the function's own default holds.
    """
    groups: dict[str | None, Any] = {None: parser}
    for option in declared(options):
        if option.cli is None:
            continue
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        add_flag = partial(groups[option.group].add_argument, dest=option.name, default=argparse.SUPPRESS)
        settings = _argparse_settings(option) | dict(option.cli)
        spellings = dict.fromkeys([option.flag, *settings.pop("aliases", ())])
        add_flag(*spellings, **settings)
        if option.off:
            add_flag(f"--no-{option.flag.removeprefix('--')}", action="store_const", const=False, help=option.off)


def given_options(args: argparse.Namespace, options: type[Options]) -> dict[str, Any]:
    """Return the options that were given, as keywords for the task's function."""
    return {option.name: getattr(args, option.name) for option in declared(options) if hasattr(args, option.name)}


def _argparse_settings(option: Option) -> dict[str, Any]:
    """Return the keywords for `add_argument` that follow from an option's type and default."""
    help_text = option.help.replace("%", "%%")
    if option.types == (bool,):
        return {"action": "store_false" if option.default else "store_true", "help": help_text}

    default = ",".join(map(str, option.default)) if isinstance(option.default, tuple) else option.default
    if default not in (None, "", MISSING):
        help_text += f" (default {default})"
    choices = "{" + ",".join(option.allowed) + "}" if option.allowed else None
    settings = {"help": help_text, "metavar": option.metavar or choices, "required": option.default is MISSING}
    if option.repeats:
        return settings | {"action": "append", "type": _choose_parser(option.member_types)}
    if option.member:
        parse_member = str if option.convert else _choose_parser((option.member,))
        return settings | {"type": partial(_parse_comma_list, parse_member)}
    return settings | {"type": _choose_parser(option.types)}


def _choose_parser(types: tuple[Any, ...]) -> Any:
    """Return the function that parses a word for an option of these types. The most permissive type wins."""
    if PathLike in types:
        return Path
    return next((kind for kind in (str, float, int) if kind in types), str)


def _parse_comma_list(parse_member: Any, text: str) -> list[Any]:
    """Split a list at its commas, as in CSV, so that a word that holds a comma can go in double quotes."""
    try:
        return [parse_member(word) for word in next(csv.reader([text], skipinitialspace=True))]
    except (csv.Error, ValueError):
        members = "words" if parse_member is str else "numbers"
        raise argparse.ArgumentTypeError(f"give one line of {members}, separated by commas") from None
