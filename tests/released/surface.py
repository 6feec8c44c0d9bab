"""What a program can see of peerrank, observed only through `peerrank`'s own names and the installed commands."""

import argparse
import csv
import inspect
import io
import json
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest import mock
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pandas as pd

import peerrank

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
SCRIPTS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]
COMMANDS = [line for line in (HERE / "commands.txt").read_text(encoding="utf-8").splitlines() if line[0] != "#"]
ANNOTATORS = [ROOT / "examples/adjudication" / name for name in ("alder", "birch", "cedar")]
# Columns and keys whose values are names that a program looks up.
NAMING = {"coefficient", "layer", "format", "kind", "level", "lead", "protocol"}


def run(line):
    """A command's exit status and output."""
    program, *words = shlex.split(line)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        try:
            status = pkgutil.resolve_name(SCRIPTS[program])(words)
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue()


def public(thing):
    return sorted(name for name in dir(thing) if not name.startswith("_"))


def signatures():
    """Each parameter as (name, kind, default). A `**` parameter has no name that a caller could use."""
    functions = {name: getattr(peerrank, name) for name in peerrank.__all__ if callable(getattr(peerrank, name))}
    for name, thing in list(functions.items()):
        if inspect.isclass(thing) and name != "Triangle":
            del functions[name]  # Results are returned, never constructed.
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            functions |= {f"{name}.{key}": one for key in public(thing) if callable(one := getattr(thing, key))}
    return {
        name: [
            [one.name, one.kind.name, "required" if one.default is one.empty else repr(one.default)]
            for one in inspect.signature(function).parameters.values()
            if one.kind != one.VAR_KEYWORD
        ]
        for name, function in functions.items()
    }


def attributes(folder):
    """Of instances, as a dataclass's fields do not all show on its class."""
    data, cases = peerrank.read(ROOT / "examples/class/reviews.csv"), []
    with peerrank.Triangle.init(None, pool=ANNOTATORS) as job:
        delivery = job.queue(folder / "sheets", limit=1)
        things = {
            "Judgements": data,
            "GradeResult": peerrank.grade(data),
            "AgreeResult": peerrank.agree(data),
            "AssignResult": peerrank.assign(ROOT / "examples/assign/roster.csv", 6),
            "TriplesResult": peerrank.triples([ROOT / "examples/triples/alpha.json"]),
            "Triangle": job,
            "TriangleResult": job.run(cases.append),
        }
    assert all(isinstance(thing, getattr(peerrank, name)) for name, thing in things.items())
    found = {name: public(thing) for name, thing in things.items()}
    found["AgreeResult.details"] = sorted(things["AgreeResult"].details)
    found["case"] = [name for name in public(cases[0]) if not hasattr(tuple, name)]
    found["delivery"] = [name for name in public(delivery) if not hasattr(tuple, name)]
    for name in ("PeerrankError", "InputError", "FitError"):
        bases = (Exception, ValueError, peerrank.PeerrankError)
        found[name] = [base.__name__ for base in bases if issubclass(getattr(peerrank, name), base)]
    return found | {"peerrank": [*peerrank.__all__, *({"__version__"} & set(dir(peerrank)))]}


def parser_of(command):
    """The parser that the program builds for these words, caught as it starts to parse them."""
    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit) as parse:
        run(command)
    parser = parse.call_args.args[0]
    for word in command.split()[1:]:
        parser = next(action for action in parser._actions if action.nargs == argparse.PARSER).choices[word]
    return parser


def flags(command):
    """By command and subcommand, then by each spelling of a flag, or by an argument's position."""
    found, positions = {command: {}}, iter(range(1, 10))
    for action in parser_of(command)._actions:
        if action.nargs == argparse.PARSER:
            for name in action.choices:
                found |= flags(f"{command} {name}")
            continue
        default = None if action.nargs == 0 or action.default == argparse.SUPPRESS else action.default
        facts = {
            "nargs": action.nargs,
            "required": action.required,
            "repeats": isinstance(action, argparse._AppendAction),
            "choices": action.choices and list(action.choices),
            "default": default,
        }
        for name in action.option_strings or [f"argument {next(positions)}"]:
            found[command][name] = {
                key: value for key, value in facts.items() if value is not None and value is not False
            }
    return found


def json_keys(value, path=""):
    """The path of every key, with the value where that is a name or a setting. A list's members share one path."""
    if isinstance(value, list):
        return set().union(*(json_keys(member, f"{path}[]") for member in value))
    if isinstance(value, dict):
        inner = (json_keys(member, f"{path}.{key}") | {f"{path}.{key}"} for key, member in value.items())
        return set().union(*inner)
    setting = re.fullmatch(r"\.settings\.\w+", path) and value is not None and not path.endswith(("source", "title"))
    named = path.rpartition(".")[2] in NAMING and isinstance(value, str)
    return {f"{path} = {value}"} if setting or named else set()


def contents(path):
    """A table's columns and row names, a JSON file's keys, and nothing of other files."""
    if path.suffix == ".xlsx":
        sheets = pd.read_excel(path, sheet_name=None, nrows=0, engine="calamine")
        return [f"{name}: {column}" for name, sheet in sheets.items() for column in sheet]
    if path.suffix not in (".csv", ".tsv", ".json"):
        return []
    text = path.read_text(encoding="utf-8-sig")
    if path.suffix == ".json":
        return sorted(json_keys(json.loads(text)))
    table = csv.DictReader(io.StringIO(text), delimiter="," if path.suffix == ".csv" else "\t")
    names = {f"{column} = {row[column]}" for row in table for column in NAMING & row.keys()}
    return [*table.fieldnames, *sorted(names)]


def copy_examples(folder):
    for name in ("examples", "formats"):
        shutil.copytree(ROOT / name, folder / name)


def outputs():
    """For each of the commands, what it leaves. The working folder must hold `copy_examples`."""
    found, out = {}, Path("out")
    for line in COMMANDS:
        out.mkdir()
        status, printed = run(line)
        files = sorted(path for path in out.rglob("*") if path.is_file())
        found[line] = {"exit status": [status]} | {path.as_posix(): contents(path) for path in files}
        if "--json" in line and printed:
            found[line]["printed"] = sorted(json_keys(json.loads(printed)))
        shutil.rmtree(out)
    return found


@contextmanager
def review_link(work, *options):
    """Serve the workspace on a free port of this machine, and give ana's link."""
    command = [sys.executable, "-m", "peerrank", "triangle", "serve", work, "--reviewer", "ana", "--port", "0"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[1]
        finally:
            server.terminate()


def ask(url, body=None):
    """The reply's status, media type and JSON, if it has any."""
    data = None if body is None else json.dumps(body).encode()
    try:
        reply = build_opener(ProxyHandler({})).open(
            Request(url, data, {"Content-Type": "application/json"}), timeout=60
        )
    except HTTPError as error:
        reply = error
    with reply, suppress(ValueError):
        return reply.status, reply.headers.get_content_type(), json.loads(reply.read())
    return reply.status, reply.headers.get_content_type(), None


def routes(folder):
    peerrank.Triangle.init(folder / "work", pool=ANNOTATORS, sources=ROOT / "examples/adjudication/scans").close()
    with review_link(folder / "work") as link:
        base = link[: link.index("/r/")]
        replies = {"GET /": ask(f"{base}/"), "GET /r/SECRET/": ask(link), "GET /r/WRONG/": ask(f"{base}/r/wrong/")}
        replies["POST next"] = ask(f"{link}next", {"skipped": False})
        case = replies["POST next"][2]["case"]
        replies["GET source/CASE"] = ask(f"{link}source/{case['id']}")
        replies["POST answer"] = ask(f"{link}answer", {"case": case["id"], "text": "typed"})
        replies["POST skip"] = ask(f"{link}skip", {"case": replies["POST answer"][2]["case"]["id"]})
        replies["POST undo"] = ask(f"{link}undo", {})
    return {
        route: [str(status), media, *sorted(json_keys(body)), *([f"own = {body['own']}"] if body else [])]
        for route, (status, media, body) in replies.items()
    }
