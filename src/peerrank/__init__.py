"""Peer grading and rater reliability. The names in `__all__` are the public API; everything else is internal."""

from importlib import import_module
from typing import Any

from peerrank.errors import FitError, InputError, PeerrankError
from peerrank.version import __version__ as __version__

# Editors and type checkers read `__init__.pyi` in place of this file. `make reference` writes it from these names.
__all__ = [
    "AgreeResult",
    "AssignResult",
    "CourseResult",
    "FitError",
    "GradeResult",
    "InputError",
    "Judgements",
    "PeerrankError",
    "Round",
    "RoundResult",
    "Triangle",
    "TriangleResult",
    "TriplesResult",
    "agree",
    "assign",
    "coefficients",
    "course",
    "estimators",
    "extract",
    "grade",
    "read",
    "transcribe",
    "triples",
]

# The module of each public name. A name is imported on first use, so that `--help` and `import peerrank` load neither
# pandas nor Numba.
_MODULE_OF_NAME = {
    "AgreeResult": "agreement.result",
    "AssignResult": "assignment.api",
    "CourseResult": "courses.result",
    "GradeResult": "grading.result",
    "Judgements": "data.judgements",
    "Round": "rounds.api",
    "RoundResult": "rounds.result",
    "Triangle": "adjudication.api",
    "TriangleResult": "adjudication.result",
    "TriplesResult": "knowledge.result",
    "agree": "agreement.api",
    "assign": "assignment.api",
    "course": "courses.api",
    "extract": "knowledge.extracting.api",
    "grade": "grading.api",
    "read": "io.api",
    "transcribe": "adjudication.transcribing.api",
    "triples": "knowledge.api",
}
# The public subpackages, which are imported on first use too. Each is also listed in `__all__`.
_SUBPACKAGES = ("coefficients", "estimators")


def __getattr__(name: str) -> Any:
    """Import a public subpackage, or a public name from its module."""
    if name in _SUBPACKAGES:
        return import_module(f"peerrank.{name}")
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'peerrank' has no attribute {name!r}")
    return getattr(import_module(f"peerrank.{_MODULE_OF_NAME[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
