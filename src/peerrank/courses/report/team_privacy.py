"""Keeping one teammate's rating off a student's page, where few ratings stand behind the student's factor.

The factor follows from the team's mark and the student's own, and the team's mark follows from its reviews. So it is
not enough to leave out the factor: all the steps up to it become one, and the reviews' scores are not shown.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from peerrank.courses.policy import Assignment
from peerrank.grading.report.student_page import Step

MIN_TEAM_RATERS = 3
"""With fewer, a factor is one teammate's rating, or becomes one as soon as the other teammate tells theirs."""
WHY_MERGED = "To keep your teammates' ratings private, the team's mark and your part in it are shown as one figure."

_KINDS_UP_TO_THE_FACTOR = ("mean", "fitted", "work", "factor", "cap")


def hides_factor(marks: Any) -> bool:
    """Tell whether a student has a factor that too few ratings, or an unknown number of them, stand behind."""
    # An unknown number is NaN, which would not compare as less than the minimum.
    return not np.isnan(marks.factor) and not marks.team_raters >= MIN_TEAM_RATERS


def hides_team_mark(marks: Any, policy: Assignment) -> bool:
    """Tell whether the team's mark would give a hidden factor away. It cannot where no rating moves the grade."""
    is_unrated = marks.team_raters == 0 and marks.factor == 1
    return hides_factor(marks) and policy.contribution_share > 0 and not is_unrated and not marks.zeroed


def steps_for_student(steps: Sequence[tuple[str, Step]], marks: Any, policy: Assignment) -> list[Step]:
    """Return the steps that a student may see, given each with its kind. They still add up to the grade."""
    if not hides_factor(marks):
        return [step for _, step in steps]
    if not hides_team_mark(marks, policy):
        return [step for kind, step in steps if kind != "factor"]
    merged = [step for kind, step in steps if kind in _KINDS_UP_TO_THE_FACTOR]
    later = [step for kind, step in steps if kind not in _KINDS_UP_TO_THE_FACTOR]
    if not merged:
        return later
    mark = merged[-1].total
    return [Step("Mark for the team's work, with your part in it", mark, mark), *later]
