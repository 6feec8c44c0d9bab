"""`peerrank.grade`: item scores and rater reliabilities from scores, rankings or pairs."""

from peerrank.api.grade.result import GradeResult
from peerrank.api.grade.run import grade

__all__ = ["GradeResult", "grade"]
