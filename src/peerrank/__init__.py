"""Peer grading and rater reliability. The names in `__all__` are the public API; everything else is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from peerrank.errors import FitError, InputError, PeerrankError
from peerrank.version import __version__ as __version__

if TYPE_CHECKING:
    from peerrank.api.agree import AgreeResult, agree
    from peerrank.api.assign import AssignResult, assign
    from peerrank.api.grade import GradeResult, grade
    from peerrank.api.read import read
    from peerrank.api.triangle import Triangle, TriangleResult
    from peerrank.api.triples import TriplesResult, triples
    from peerrank.data.judgements import Judgements

__all__ = [
    "AgreeResult",
    "AssignResult",
    "FitError",
    "GradeResult",
    "InputError",
    "Judgements",
    "PeerrankError",
    "Triangle",
    "TriangleResult",
    "TriplesResult",
    "agree",
    "assign",
    "grade",
    "read",
    "triples",
]

# Imported on first use, so that `--help` and `import peerrank` load neither pandas nor Numba.
_HOMES = {
    "AgreeResult": "api.agree",
    "AssignResult": "api.assign",
    "GradeResult": "api.grade",
    "Judgements": "data.judgements",
    "Triangle": "api.triangle",
    "TriangleResult": "api.triangle",
    "TriplesResult": "api.triples",
    "agree": "api.agree",
    "assign": "api.assign",
    "grade": "api.grade",
    "read": "api.read",
    "triples": "api.triples",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'peerrank' has no attribute {name!r}")
    return getattr(import_module(f"peerrank.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
