"""The gate of --fail-under, which passes only if all the data is shown to meet the bar."""

from collections.abc import Iterator, Sequence

import numpy as np

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.options import AgreeOptions
from peerrank.agreement.question import QuestionResult
from peerrank.data.judgements import Judgements
from peerrank.wording import quoted

_ROUNDING_ERROR = 1e-12


def describe_failures(results: Sequence[QuestionResult], judgements: Judgements, options: AgreeOptions) -> list[str]:
    """Return a sentence for each question or group that misses the bar, and for each question that was left out."""
    bar = options.fail_under
    if bar is None:
        return []
    failures = []
    for result in results:
        name = quoted(result.question.name)
        failures += [f"{name}: {shortfall}" for shortfall in _find_shortfall(result, result, bar)]
        for group, of_group in result.groups.items():
            failures += [f"{name} in {quoted(group)}: {text}" for text in _find_shortfall(of_group, result, bar)]
    for name in _find_questions_left_out(results, judgements, options):
        failures.append(f"{quoted(name)} was left out, so it was not tested. Name the questions to test with --value.")
    return failures


def _find_shortfall(part: QuestionResult, whole: QuestionResult, bar: float) -> Iterator[str]:
    """Yield a sentence if a `part` of a question, which is all of it or one group, is under the bar.

    An undefined coefficient fails too, since nothing shows that the bar was met.
    """
    names = [name for name in (whole.lead, whole.unordered_lead) if name is not None]
    if not names:
        return
    lowest = min(names, key=lambda name: np.nan_to_num(part.coefficients[name].value, nan=-np.inf))
    estimate = part.coefficients[lowest]
    if estimate.value >= bar - _ROUNDING_ERROR:
        return
    state = estimate.note if np.isnan(estimate.value) else f"{estimate.value:.4g}, under {bar:g}"
    advice = " If the numbers have an order, give --level ordinal." if lowest != whole.lead else ""
    yield f"{title_of(lowest, whole.level)} is {state}.{advice}"


def _find_questions_left_out(
    results: Sequence[QuestionResult], judgements: Judgements, options: AgreeOptions
) -> list[str]:
    """Return the questions about the items that could not be read or measured, unless the user chose others."""
    measured = {result.question.name for result in results}
    unmeasured = [question.name for question in judgements.questions if not question.aside]
    unread: list[str] = []
    if not options.value:
        unread += judgements._unread_questions
        for notice in judgements.warnings:
            if notice.code == "columns_not_used":
                unread += notice.facts.get("columns", ())
    return [name for name in dict.fromkeys([*unmeasured, *unread]) if name not in measured]
