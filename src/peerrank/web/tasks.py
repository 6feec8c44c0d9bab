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
from peerrank.web.replies.agree import AgreeReply
from peerrank.web.replies.assign import AssignReply
from peerrank.web.replies.common import Summary
from peerrank.web.replies.grade import GradeReply
from peerrank.web.replies.inspect import InspectReply


class Task(NamedTuple):
    """A function of the library that has a route."""

    summary: str
    options: type[Options]
    module: str
    """The module that holds the function, which has the task's name. Only workers import it."""
    reply: type[Summary]
    """The structure of its reply in JSON."""
    has_report: bool = False


TASKS = {
    "inspect": Task("Show what was read, and what was left out", ReadOptions, "peerrank.io.inspect", InspectReply),
    "grade": Task(
        "Item scores and rater reliabilities", GradeOptions, "peerrank.grading.api", GradeReply, has_report=True
    ),
    "agree": Task(
        "Agreement, consensus labels and rater reliabilities",
        AgreeOptions,
        "peerrank.agreement.api",
        AgreeReply,
        has_report=True,
    ),
    "assign": Task("Who reviews what, from a roster", AssignOptions, "peerrank.assignment.api", AssignReply),
}


def load_function(task: str) -> Any:
    """Import and return the library function that does a task."""
    return getattr(import_module(TASKS[task].module), task)


def offered_options(task: str) -> dict[str, Option]:
    """Return the options that a request may set, by name.

    It may not name a model, a host or a cache, choose a measure that needs a model, or pass a function.
    """
    withheld = {option.name for option in declared(ModelOptions)} | {"template"}
    offered = {}
    for option in declared(TASKS[task].options):
        if option.cli is None or option.name in withheld:
            continue
        if option.name == "soft":
            option = option._replace(choices=[name for name in option.allowed if name not in MODEL_MEASURES])
        offered[option.name] = option
    return offered


def takes_file(option: Option) -> bool:
    """Tell whether an option takes a file, or several. Its value must then come as an upload or as records."""
    return PathLike in (*option.types, *option.member_types)
