"""The checks that every fit gets, whatever its method. Each returns the facts of a warning by its code, or nothing."""

import numpy as np

from peerrank.data.questions import Rankings, Scores
from peerrank.estimators.classic.fit import Caveats
from peerrank.grading.calibration import MIN_ANCHORS
from peerrank.grading.fit import Fit, Settings, Units
from peerrank.grading.methods import Method
from peerrank.grading.options import GradeOptions
from peerrank.grading.questions import Gradable
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.numeric import mean_by

_NOTABLE_MOVE = 0.1
"""The mean move of the grades that is worth a warning, in standard deviations of the scores within a task."""
_DISTANT_CUTOFF = 3
"""How far beyond the results a cutoff may lie where no scale is declared, in multiples of the results' range."""


def check_stray_scores(question: Gradable, method: Method) -> Caveats:
    """Name the first of the scores that lie far outside the rest, as typing errors do."""
    if not isinstance(question, Scores):
        return {}
    from peerrank.grading.auto.scores.guards import draw_in_strays

    drawn_in = draw_in_strays(question.score, question)
    stray_rows = np.flatnonzero(drawn_in != question.score)
    if not len(stray_rows):
        return {}
    first = stray_rows[0]
    facts = {
        "count": len(stray_rows),
        "counts_as": drawn_in[first] if method.limits_stray_scores else None,
        "score": question.score[first],
        "rater": question.raters[question.rater[first]],
        "item": question.items[question.item[first]],
    }
    return {"stray_scores": facts}


def check_unused_options(options: GradeOptions, settings: Settings, *, is_pairs: bool) -> Caveats:
    """Name the options that this question gave no use for."""
    caveats: Caveats = {}
    if options.confidence is not None and settings.confidence is None:
        caveats["confidence_unused"] = {}
    if options.pair_flags and not is_pairs:
        caveats["pairs_only"] = {"options": options.pair_flags}
    return caveats


def check_convergence(fit: Fit, method: Method) -> Caveats:
    """Name the method if it stopped before its fit had settled."""
    return {} if fit.converged else {"not_converged": {"method": method.title}}


def check_move_by_few_staff_grades(question: Gradable, fit: Fit, anchors: Floats | None) -> Caveats:
    """Report a notable move of the other items' grades that rests on only a few staff grades."""
    if anchors is None or not isinstance(question, Scores):
        return {}
    is_staff_graded = ~np.isnan(anchors)
    count = int(is_staff_graded.sum())
    move = float((fit.learnt or {}).get("staff_move", 0))
    task = question.item_task[question.item]
    centred = question.score - mean_by(task, question.score)[task]
    sd = centred[np.isin(task, question.item_task[is_staff_graded])].std()
    if count < MIN_ANCHORS and abs(move) > _NOTABLE_MOVE * sd:
        return {"moved_by_few_staff": {"count": count, "move": move}}
    return {}


def check_cutoffs(question: Gradable, fit: Fit, options: GradeOptions, units: Units) -> Caveats:
    """Report cutoffs that seem to be in other units than the results.

    A pass mark that everybody clears is usual, so without a declared scale only a distant cutoff is doubted.
    """
    if not options.cutoffs:
        return {}
    if units == "relative":
        return {"relative_cutoff": {}}
    low = fit.score.min()
    high = fit.score.max()
    if low == high:
        return {}
    if question.scale and units != "curve":
        bottom, top = question.scale
    else:
        bottom = low - _DISTANT_CUTOFF * (high - low)
        top = high + _DISTANT_CUTOFF * (high - low)
    if any(cutoff.score is not None and bottom <= cutoff.score <= top for cutoff in options.cutoffs):
        return {}
    return {"cutoffs_off_the_scale": {"low": low, "high": high}}


def check_connectedness(question: Gradable, group: Ints) -> Caveats:
    """Describe the first task whose items fall into several groups. `group` has shape (n_items,), and runs from 1."""
    split_tasks = np.unique(question.item_task[group > 1])
    if not len(split_tasks):
        return {}
    in_first_task = question.item_task == split_tasks[0]
    facts = {
        "groups": group[in_first_task].max(),
        "outside": question.items[in_first_task & (group > 1)],
        "tasks": question.tasks[split_tasks] if len(question.tasks) > 1 else [],
        "compared": isinstance(question, Rankings),
    }
    return {"unconnected_groups": facts}
