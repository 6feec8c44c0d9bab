"""The tasks that are served, and which of their options a request may set."""

from importlib import import_module
from os import PathLike
from typing import Any, NamedTuple

from peerrank.agreement.options import AgreeOptions
from peerrank.assignment.options import AssignOptions
from peerrank.backends.options import ModelOptions
from peerrank.grading.options import GradeOptions
from peerrank.io.options import ReadOptions
from peerrank.options import Option, Options, declared
from peerrank.similarity.options import MODEL_MEASURES


class Task(NamedTuple):
    summary: str
    options: type[Options]
    module: str
    """Holds the function of the task's name. Only workers import it."""


TASKS = {
    "inspect": Task("Show what was read, and what was left out", ReadOptions, "peerrank.io.inspect"),
    "grade": Task("Item scores and rater reliabilities", GradeOptions, "peerrank.grading.api"),
    "agree": Task("Agreement, consensus labels and rater reliabilities", AgreeOptions, "peerrank.agreement.api"),
    "assign": Task("Who reviews what, from a roster", AssignOptions, "peerrank.assignment.api"),
}


def function_of(task: str) -> Any:
    return getattr(import_module(TASKS[task].module), task)


def offered(task: str) -> dict[str, Option]:
    """Without the options and the choices that name a model, a host or a cache, or that take a function."""
    withheld = {one.name for one in declared(ModelOptions)} | {"template"}
    options = (one for one in declared(TASKS[task].options) if one.cli is not None and one.name not in withheld)
    return {
        one.name: one._replace(choices=[name for name in one.allowed if name not in MODEL_MEASURES])
        if one.name == "soft"
        else one
        for one in options
    }


def takes_file(option: Option) -> bool:
    """Its value comes as an upload or as records, never as a name."""
    return PathLike in (*option.types, *option._replace(hint=option.member).types)
