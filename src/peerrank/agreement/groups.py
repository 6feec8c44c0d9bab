"""Agreement in each group of --by, such as a batch or a week, and the differences between groups."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from peerrank.agreement.drift import compare_raters_across_groups
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.repeats import is_latest
from peerrank.coefficients.estimates import Estimate
from peerrank.data.build import take
from peerrank.data.context import TIME
from peerrank.data.history import restore_history
from peerrank.data.numbers import parse_numbers
from peerrank.data.questions import Answers, Scores
from peerrank.errors import InputError
from peerrank.progress import report_progress
from peerrank.stats.arrays import Ids, Ints
from peerrank.wording import quoted

MAX_GROUPS = 400
"""--by stops at more groups than this, since each is analysed by itself."""
_MAX_GROUPS_PAIRED = 12
"""With more groups than this, each is compared only with the one before it."""
_PERIOD_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


@dataclass(frozen=True, eq=False)
class Groups:
    """The judgements of a question, sorted into groups."""

    question: Scores | Answers
    """It includes the superseded judgements, since each counts in the group where it was made."""
    group: Ints
    """Shape (n_judgements,): the judgement's place in `names`, or -1 for none."""
    names: Ids
    ordered: bool
    """Whether the groups follow one another, as weeks and numbered batches do."""

    @property
    def counted_rows(self) -> Ints:
        """The judgements that count, sorted by group: a rater's last on each item within each group."""
        n_ungrouped = np.count_nonzero(self.group < 0)
        rows = np.argsort(self.group, kind="stable")[n_ungrouped:]
        # A group's last row always counts, even if the next group starts with the same rater and item.
        ends_group = np.diff(self.group[rows], append=-1) != 0
        return rows[is_latest(self.question.item[rows], self.question.rater[rows]) | ends_group]

    @property
    def n_rejudged(self) -> int:
        """How many superseded judgements are in another group than the judgement that replaced them."""
        return int(np.count_nonzero(~is_latest(self.question.item, self.question.rater)[self.counted_rows]))


class Difference(NamedTuple):
    """The difference between two estimates, with its interval."""

    value: float
    low: float
    high: float


def assign_groups(question: Scores | Answers, column: str, period: str | None) -> Groups:
    """Group the judgements by a column's values, or by the period of its dates."""
    history = restore_history(question)
    values = _group_values(question, column, period)
    names = np.array(sorted(set(values) - {""}), dtype=object)
    if not len(names):
        raise _no_groups_error(question.name, column, period)
    if len(names) > MAX_GROUPS:
        raise InputError(
            f"--by gives {len(names):,} groups, and the limit is {MAX_GROUPS}. For dates, add :week or :month to the "
            "column's name.",
            code="too_many_groups",
        )

    # Names that are numbers after a common prefix are sorted as numbers, so that "batch 9" comes before "batch 10".
    prefix = re.match(r"[^\W\d]\D*", names[0])
    numbers = parse_numbers([name.removeprefix(prefix[0] if prefix else "") for name in names]).values
    numbered = not np.isnan(numbers).any()
    if numbered:
        names = names[np.argsort(numbers, kind="stable")]
    dated = bool(pd.Series(names).str.match(r"\d{4}-W?\d\d").all())
    group = pd.Index(names).get_indexer(values)[history.source_row]
    return Groups(history.question, group, names, ordered=bool(period) or numbered or dated)


def add_groups(
    result: QuestionResult, groups: Groups, analyse: Callable[[Scores | Answers], QuestionResult], interval: float
) -> None:
    """Add each group's coefficients, which `analyse` computes, their differences, and the raters who drift."""
    rows = groups.counted_rows
    names = groups.names
    group_starts = np.searchsorted(groups.group[rows], np.arange(1, len(names)))
    for place, group_rows in enumerate(np.split(rows, group_starts)):
        report_progress("Measuring each group", place, len(names))
        result.groups[names[place]] = analyse(take(groups.question, group_rows))
    latest = is_latest(groups.question.item, groups.question.rater)
    result.n_ungrouped = int(np.count_nonzero(groups.group[latest] < 0))
    result.n_rejudged = groups.n_rejudged
    result.groups_ordered = groups.ordered
    result.tables["differences"] = _difference_table(result.groups)

    raters = result.raters
    if raters is not None:
        by_group, drift = compare_raters_across_groups(
            groups.question,
            rows,
            groups.group[rows],
            names,
            level=result.level,
            ordered=groups.ordered,
            rejudged=result.n_rejudged > 0,
            interval=interval,
            overlap=result.settings.get("overlap"),
        )
        result.tables |= {"rater_groups": by_group, "drift": drift}
        drifts = raters["rater"].isin(drift["rater"])
        raters.loc[drifts, "flag"] = (raters["flag"][drifts] + "; drifts").str.removeprefix("; ")


def subtract_estimates(first: Estimate, second: Estimate) -> Difference:
    """Subtract independent estimates, with limits recovered from their own skewed ones (Zou and Donner 2008)."""
    difference = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Difference(difference, difference - below, difference + above)


def _group_values(question: Scores | Answers, column: str, period: str | None) -> Ids:
    """Return the name of each judgement's group, or a blank, with the superseded judgements first.

    Periods are those of UTC, and weeks are ISO weeks, which start on Monday.
    """
    contexts = [question.context] if question.earlier is None else [question.earlier.context, question.context]
    if not period:
        return np.concatenate([context[column] for context in contexts])
    seconds = np.concatenate([context.times(column) for context in contexts])
    day, days = pd.factorize(pd.to_datetime(seconds, unit="s", errors="coerce").floor("D"))
    period_of_day = days.strftime(_PERIOD_FORMATS[period]).to_numpy(dtype=object)
    return np.append(period_of_day, "")[day]  # A missing time has the day -1, and gets the blank.


def _no_groups_error(question_name: str, column: str, period: str | None) -> InputError:
    if column == TIME:
        cause = "The export gives no times"
    else:
        cause = f"Column {quoted(column)} holds no {'dates' if period else 'values'}"
    advice = f" Name the column of dates, as in --by date:{period}." if period else ""
    return InputError(f"{cause} for {quoted(question_name)}, so --by cannot group it.{advice}", code="no_groups")


def _difference_table(results: dict[str, QuestionResult]) -> pd.DataFrame:
    """Return each coefficient's difference between a later group and an earlier one."""
    pairs = combinations(results, 2) if len(results) <= _MAX_GROUPS_PAIRED else pairwise(results)
    rows = []
    for earlier, later in pairs:
        for name, estimate in results[later].coefficients.items():
            rows.append((name, later, earlier, *subtract_estimates(estimate, results[earlier].coefficients[name])))
    return pd.DataFrame(rows, columns=["coefficient", "group", "other", "difference", "low", "high"])
