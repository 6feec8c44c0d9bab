"""Warnings about the fit of one question.

A fit carries its `caveats` as facts under a code, and `word_caveats` turns them into warnings. Each entry here is named
after its code, and its keywords are the keys of those facts.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from peerrank.notices import Notice, warning
from peerrank.report.rounding import format_percent
from peerrank.wording import counted, listed, quoted


def describe_favoured_side(log_odds: float) -> str:
    """Return a clause that says which side of a pair wins more often. `log_odds` is the left item's advantage."""
    side = "left (shown first)" if log_odds > 0 else "right (shown second)"
    probability = 1 / (1 + math.exp(-abs(log_odds)))
    return f"between equal items, the one on the {side} wins {format_percent(probability)} of the time"


def _heading(question: str | None) -> str:
    """Return the words that say which of several questions a warning is about."""
    return f"Question {quoted(question)}: " if question else ""


# The judgements


@warning("all_scores_equal")
def all_scores_equal() -> str:
    """Every score is the same, so neither the items nor the raters can be told apart. Check the column of scores."""
    return "Every score is the same, so the scores say nothing about the items or the raters."


@warning("few_repeats")
def few_repeats(*, repeated: int, staff: bool) -> str:
    """Too few items have a second review to judge the raters by. Give more items two or more reviews."""
    if repeated:
        subject = f"Only {counted(repeated, 'item has', 'items have')}"
        effect = "stay close to those given"
    else:
        subject = "No item has"
        effect = "stand as given"
    if staff:
        effect += ", apart from the effect of the staff grades"
    return f"{subject} a second review, so the scores {effect}, and their intervals are a guess."


@warning("stray_scores")
def stray_scores(
    *, count: int, score: float, rater: str, item: str, counts_as: float | None, question: str | None = None
) -> str:
    """Some scores lie far outside the rest, as typing errors do. Check them. Only the default method limits them."""
    treatment = "in full under this method" if counts_as is None else f"as {counts_as:g}"
    return (
        f"{_heading(question)}{counted(count, 'score')} lay far outside the rest, such as {score:g} from rater "
        f"{quoted(rater)} for item {quoted(item)}, which counts {treatment}. Check for typing errors."
    )


@warning("unconnected_groups")
def unconnected_groups(*, groups: int, outside: Sequence[str], tasks: Sequence[str], compared: bool) -> str:
    """No comparison or shared rater links some items to the rest. Add reviews that span the groups."""
    if compared:
        meaning = (
            "were never compared with each other, directly or through other items. Ranks are given within each group, "
            "and scores cannot be compared between groups"
        )
    else:
        meaning = "share no rater, so a group with harsh raters cannot be told from a group with weaker work"
    where = f" of task {quoted(tasks[0])}" if tasks else ""
    text = (
        f"The items{where} fall into {groups:,} unconnected groups that {meaning}. "
        f"These items are outside the largest group: {listed(outside)}."
    )
    if len(tasks) > 1:
        text += f" The same holds in {counted(len(tasks) - 1, 'more task')}."
    return text


# The method


@warning("not_converged")
def not_converged(*, method: str) -> str:
    """The fit stopped before it settled, so the results are approximate. Compare them with another method's."""
    return f"The fit of {method} did not converge. These are the best results that it reached."


@warning("ranked_by_wins")
def ranked_by_wins() -> str:
    """The default model could not be fitted, so the items are ranked by their share of wins. Try `--method bt`."""
    return (
        "The default model could not be fitted, so the items are ranked by their share of wins, and all raters count "
        "alike."
    )


@warning("not_proved_optimal")
def not_proved_optimal(*, seconds: float, cost: float, bound: float, question: str | None = None) -> str:
    """`--exact` ran out of time before it proved its ranking optimal. A longer `--time-limit` may be enough."""
    return (
        f"{_heading(question)}The ranking was not proved optimal within {seconds:g} seconds. It is the best that was "
        f"found: the margins of votes that it goes against total {cost:,.1f}, and no ranking can go below "
        f"{bound:,.1f}. To search for longer, raise --time-limit."
    )


# The options


@warning("relative_cutoff")
def relative_cutoff() -> str:
    """`--cutoff` was compared with relative scores, which are not grades. Add `--gold` or `--curve` to get grades."""
    return "--cutoff is compared with relative scores, not grades. For a pass mark, add --gold or --curve MEAN,SD."


@warning("cutoffs_off_the_scale")
def cutoffs_off_the_scale(*, low: float, high: float, question: str | None = None) -> str:
    """No `--cutoff` lies on the scale of the results. Give the cutoffs in the units of the scores."""
    return (
        f"{_heading(question)}Every --cutoff lies off the scale, since the results run from {low:.4g} to {high:.4g}. "
        "Give the cutoffs in those units."
    )


@warning("confidence_unused")
def confidence_unused() -> str:
    """`--confidence` had no effect. It needs scores, the default method, and reviews that differ in confidence."""
    return "--confidence changed nothing. It needs scores, the default method, and reviews that differ in confidence."


@warning("pairs_only")
def pairs_only(*, options: Sequence[str]) -> str:
    """Options for pairs were given for a question that holds no pairs, and were ignored there."""
    return f"{' and '.join(options)}: only for pairs, and so ignored for a question that holds none."


# Pairs


@warning("position_effect")
def position_effect(*, log_odds: float, corrected: bool, question: str | None = None) -> str:
    """The raters favour the left or the right item of a pair. The default method corrects the scores for it."""
    if corrected:
        treatment = "The scores are corrected for it."
    else:
        treatment = "This method does not correct for it, but the default method does."
    return f"{_heading(question)}The votes favour one side: {describe_favoured_side(log_odds)}. {treatment}"


@warning("effect_confounded")
def effect_confounded(*, effects: Sequence[str]) -> str:
    """Position or a covariate hardly varies between the votes on an item, so it and the scores are uncertain."""
    return (
        f"{listed(effects)} can hardly be told from the items themselves, or from another effect, so the scores and "
        "the effect are both uncertain. An effect can be measured only if it varies between the votes on one item."
    )


@warning("covariate_missing")
def covariate_missing(*, name: str, votes: int) -> str:
    """A covariate is unknown in some votes, where the two items count as equal on it. Fill in the blanks if you can."""
    return (
        f"--covariate {quoted(name)} is blank, or the sides are unknown, in {counted(votes, 'vote')}. In those votes "
        "the two items count as equal on it."
    )


@warning("covariate_level")
def covariate_level(*, name: str) -> str:
    """A covariate is the same for both items in every vote. Check the two columns of `--covariate`."""
    return f"--covariate {quoted(name)} is the same for both items in every vote, so it controls for nothing."


@warning("covariate_outlier")
def covariate_outlier(*, name: str, difference: float) -> str:
    """One extreme value of a covariate outweighs all the other votes. Correct it, or give columns of logarithms."""
    return (
        f"In one vote the sides differ by {difference:g} on --covariate {quoted(name)}, which outweighs all the other "
        "votes and can hide the effect. Correct that value, or give columns of logarithms."
    )


@warning("few_clusters")
def few_clusters(*, name: str, clusters: int) -> str:
    """The votes share too few prompts, or other clusters, for the intervals to allow for them well."""
    return (
        f"{quoted(name)} has only {counted(clusters, 'value')}, which is too few to tell how much the results depend "
        "on it."
    )


@warning("adaptive_pairs")
def adaptive_pairs() -> str:
    """The pairs seem to be chosen adaptively, which inflates SSR. Report the split-half reliability beside it."""
    return (
        "The pairs look adaptively chosen, since items mostly met others with similar scores. That inflates SSR, so do "
        "not use it to decide when to stop, and report the split-half reliability beside it."
    )


# Staff grades


@warning("rough_scale")
def rough_scale(*, count: int) -> str:
    """Fewer than five staff grades turn the rankings into grades, so the scale is rough. Grade a few more items."""
    return f"Only {count} staff grades put the rankings on the grade scale, so the scale is rough."


@warning("staff_one_end")
def staff_one_end(*, upper: bool) -> str:
    """Staff graded only strong work, or only weak work. Grade some items from across the range."""
    part = "upper" if upper else "lower"
    return (
        f"The staff grades come from the {part} part of the ranking, so the other grades are extrapolated and may be "
        "further off than their intervals say. Grade some items from across the range."
    )


@warning("staff_against_peers")
def staff_against_peers() -> str:
    """The staff gave higher grades to items that the peers ranked lower. Check which way the grades run."""
    return "The staff grades run against the peers' order. Check that a higher grade means better work."


@warning("staff_other_scale")
def staff_other_scale() -> str:
    """The staff grades lie so far from the peers' scores that they may be on another scale. Check both."""
    return "The staff grades lie far from the peers' scores. Check that both are on the same scale."


@warning("staff_outlier")
def staff_outlier(*, items: Sequence[str], grade: float, peers: float, question: str | None = None) -> str:
    """A staff grade looks like a penalty or a special case. Its item keeps it, and it moves no other grade."""
    return (
        f"{_heading(question)}The staff grade of {listed(items)} is unlike the rest, or looks like a penalty "
        f"({grade:g}, where the reviews give {peers:.3g}). The item keeps that grade, and it moves no other grade."
    )


@warning("staff_total_differs")
def staff_total_differs(*, items: Sequence[str]) -> str:
    """The staff's total for an item contradicts their grades of its criteria. Correct one or the other."""
    return (
        f"The staff's total for {listed(items)} cannot be made from their grades of its criteria. Both stand as given, "
        "so the criteria do not add up to that total."
    )


@warning("tasks_without_staff")
def tasks_without_staff(*, tasks: Sequence[str]) -> str:
    """Some tasks have no usable staff grade, so they stay at the peers' level. Grade a few items in each."""
    return f"No staff grade calibrates {listed(tasks)}, so the grades there stay at the level that the peers gave."


@warning("moved_by_few_staff")
def moved_by_few_staff(*, count: int, move: float, question: str | None = None) -> str:
    """Fewer than five staff grades moved the other grades noticeably. Grade a few more, or give `--no-gold`."""
    return (
        f"{_heading(question)}Because of {counted(count, 'staff grade')}, the other items moved by {move:+.2g} on "
        "average. Grade a few more, or give --no-gold if these are penalties or special cases."
    )


_ABOUT_ONE_QUESTION: tuple[Callable[..., Notice], ...] = (
    stray_scores,
    not_proved_optimal,
    cutoffs_off_the_scale,
    position_effect,
    staff_outlier,
    moved_by_few_staff,
)
"""These quote figures that differ from question to question, so they say which question they mean."""

_ABOUT_ANY_QUESTION: tuple[Callable[..., Notice], ...] = (
    all_scores_equal,
    few_repeats,
    unconnected_groups,
    not_converged,
    ranked_by_wins,
    relative_cutoff,
    confidence_unused,
    pairs_only,
    effect_confounded,
    covariate_missing,
    covariate_level,
    covariate_outlier,
    few_clusters,
    adaptive_pairs,
    rough_scale,
    staff_one_end,
    staff_against_peers,
    staff_other_scale,
    staff_total_differs,
    tasks_without_staff,
)
"""These usually read the same for every question of an export, and a result keeps only one copy of each text."""

_ENTRY_OF_CODE = {entry.__name__: entry for entry in (*_ABOUT_ONE_QUESTION, *_ABOUT_ANY_QUESTION)}


def word_caveats(caveats: Mapping[str, Mapping[str, Any]], question: str | None = None) -> list[Notice]:
    """Return a warning for each caveat of a fit. Give the `question` where several questions were graded."""
    notices = []
    for code, given_facts in caveats.items():
        entry = _ENTRY_OF_CODE[code]
        facts = {name: _as_plain_value(value) for name, value in given_facts.items()}
        if question is not None and entry in _ABOUT_ONE_QUESTION:
            facts["question"] = question
        notices.append(entry(**facts))
    return notices


def _as_plain_value(value: Any) -> Any:
    """Return NumPy's arrays and scalars as Python's lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value
