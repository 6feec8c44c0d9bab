"""One question's result in plain words, for a reader who is no statistician."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from peerrank.data.questions import Rankings
from peerrank.grading.decisions import probability_of_crossing
from peerrank.grading.findings import QuestionResult
from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.pairs import describe_pairs
from peerrank.report.rounding import format_fixed, round_half_up
from peerrank.wording import counted, listed, quoted

_MAX_TASKS_NAMED = 3
"""The leaders of only this many tasks are named."""
_LIKELY = 0.9
"""A place in the top K is taken as settled from this probability."""
_IN_DOUBT = 0.1
"""An item is a close call if it has at least this chance of belonging on the other side of a line."""
_JUDGEMENT_NOUNS = {"scores": "score", "rankings": "ranking", "pairs": "comparison"}
_MEANING_OF_UNITS = {
    "elo": "The scores are on the Elo scale: they average 1000, and a lead of 400 means odds of 10 to 1.",
    "curve": "The results were put on a curve, so they tell where an item stands in its class, not how good it is.",
    "relative": "The scores are relative: higher is better, and only the differences within a task mean anything.",
}


def describe_grading(graded: QuestionResult, settings: Mapping[str, Any]) -> str:
    """Say how many items were graded, from what, and by which method."""
    items = graded.items
    n_tasks = items["task"].nunique()
    verb = "was" if len(items) == 1 else "were"
    where = f" in {n_tasks:,} tasks" if n_tasks > 1 else ""
    judgements = counted(len(graded.fitted.question), _JUDGEMENT_NOUNS[graded.evidence])
    raters = counted(len(graded.raters), "rater") if len(graded.raters) else "unnamed raters"
    method = settings["method_title"]
    if graded.fitted.pairs and settings["covariate"]:
        method = "a Bradley-Terry regression, in which every vote counts alike"
    n_staff_grades = int(items["staff_graded"].sum()) if "staff_graded" in items else 0
    staff = f", with {counted(n_staff_grades, 'staff grade')} held fixed" if n_staff_grades else ""
    return f"{counted(len(items), 'item')}{where} {verb} graded from {judgements} by {raters}, using {method}{staff}."


def describe_scale(graded: QuestionResult) -> str:
    """Return a phrase that gives the ends of the scale, where they come from, and which is better."""
    question = graded.fitted.question
    if isinstance(question, Rankings):
        return "order only, the first is the best"
    if question.words:
        extent = f"1 to {len(question.words):g} ({question.words[0]} to {question.words[-1]})"
    elif question.scale:
        low, high = question.scale
        extent = f"{low:g} to {high:g} (declared)"
    else:
        extent = f"{question.score.min():g} to {question.score.max():g} (the range seen; see --scale)"
    better = "lower" if question.lower_is_better else "higher"
    return f"{extent}, {better} is better"


def describe_results(graded: QuestionResult, settings: Mapping[str, Any]) -> list[str]:
    """Return short paragraphs on all that is worth saying about the result, the most wanted first."""
    return [*describe_findings(graded, settings), *describe_method(graded)]


def describe_findings(graded: QuestionResult, settings: Mapping[str, Any]) -> list[str]:
    """Return the paragraphs that a reader may have to act on."""
    paragraphs = [
        _describe_cutoffs(graded, settings),
        _describe_rounding(graded, settings),
        describe_leaders(graded, settings),
        _describe_uncertainty(graded, settings),
        _MEANING_OF_UNITS.get(graded.fitted.units),
        *describe_pairs(graded, settings),
        _describe_flags(graded),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def describe_method(graded: QuestionResult) -> list[str]:
    """Return the paragraphs on how the scores came from the reviews."""
    paragraphs = [
        _describe_weighted_mean(graded),
        _describe_adjustments(graded),
        _describe_confidence(graded),
        "The ranking was proved optimal." if graded.learnt.get("proved_optimal") else None,
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def describe_leaders(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    """Say which items lead the first few tasks, and how surely. Unconnected groups have no common leader."""
    items = graded.items
    if "p_top" not in items and graded.evidence != "scores" and items["group"].max() > 1:
        return None
    tasks = items["task"].unique()
    sentences = []
    for task in tasks[:_MAX_TASKS_NAMED]:
        task_items = items[items["task"] == task]
        where = f" in {quoted(task)}" if len(tasks) > 1 else ""
        if "p_top" in items:
            sentences.append(_describe_top(task_items, settings["top"], where))
        else:
            sentences.append(_describe_first_place(task_items, where, has_intervals=graded.has_intervals))
    if len(tasks) > _MAX_TASKS_NAMED:
        sentences.append(f"The table has {counted(len(tasks) - _MAX_TASKS_NAMED, 'more task')}.")
    return " ".join(sentences)


def item_labels(items: pd.DataFrame) -> pd.Series:
    """Return each item's id, followed by its title where it has one."""
    if "title" not in items:
        return items["item"]
    return (items["item"] + ": " + items["title"]).str.removesuffix(": ")


def cutoffs_by_name(graded: QuestionResult, settings: Mapping[str, Any]) -> dict[str, float]:
    """Return the cutoffs that apply to this question. A lone one without a name is called "cutoff"."""
    if "p_cutoff" not in graded.items and "band" not in graded.items:
        return {}
    given = settings["cutoff"]
    named = given if isinstance(given, dict) else {"cutoff": given}
    return {name: score for name, score in named.items() if score is not None}


def reaches_cutoff(scores: pd.Series, cutoff: float, graded: QuestionResult) -> pd.Series:
    """Tell which of a question's scores are at least as good as the cutoff."""
    return scores <= cutoff if graded.fitted.lower_is_better else scores >= cutoff


def is_rounded_across_cutoff(graded: QuestionResult, settings: Mapping[str, Any]) -> pd.Series:
    """Tell which items' scores are shown on the other side of a cutoff, as 5.996 is shown as 6.00."""
    is_across = pd.Series(False, graded.items.index)
    for cutoff in cutoffs_by_name(graded, settings).values():
        reaches = reaches_cutoff(graded.items["score"], cutoff, graded)
        seems_to_reach = reaches_cutoff(graded.shown_items["score"], cutoff, graded)
        is_across |= reaches != seems_to_reach
    return is_across


def find_close_calls(items: pd.DataFrame) -> pd.Series:
    """Return the chance of being on the other side of the line, for the items that are in doubt, the closest first."""
    # The probabilities have four places, and rounding takes off the noise of subtracting them from 1.
    p_crossing = round_half_up(probability_of_crossing(items), 4)
    return p_crossing[p_crossing >= _IN_DOUBT].sort_values(ascending=False, kind="stable")


def typical_margin(graded: QuestionResult, low: str = "low", high: str = "high") -> float:
    """Return half the median width of the intervals whose ends are in these two columns of the items."""
    return float((graded.items[high] - graded.items[low]).median() / 2)


def _describe_top(items: pd.DataFrame, top: int, where: str) -> str:
    likely = items[items["p_top"] >= _LIKELY]
    n_possible = int(items["p_top"].between(1 - _LIKELY, _LIKELY, "neither").sum())
    subject = listed(item_labels(likely)) or "No item"
    verb = "are" if len(likely) > 1 else "is"
    sentence = f"{subject} {verb} at least {_LIKELY:.0%} likely to be in the top {top}{where}"
    if not n_possible:
        return f"{sentence}."
    if likely.empty:
        return f"{sentence}, but {n_possible:,} could be in it."
    return f"{sentence}, and {n_possible:,} more could be in it."


def _describe_first_place(items: pd.DataFrame, where: str, *, has_intervals: bool) -> str:
    leaders = items[items["rank"] == 1]
    verb = "ranks first" if len(leaders) == 1 else "tie for first place"
    sentence = f"{listed(item_labels(leaders), 3)} {verb}{where}"
    if has_intervals:
        # Among many near equals, each is so unlikely to be first that its best rank is not 1. So an item is also a
        # rival if its interval holds the best score.
        best_score = leaders["score"].iloc[0]
        reaches_leaders = (items["low"] <= best_score) & (best_score <= items["high"])
        n_rivals = int(((items["rank"] > 1) & ((items["rank_low"] == 1) | reaches_leaders)).sum())
        if n_rivals:
            return f"{sentence}, but {counted(n_rivals, 'other item')} could be the best."
        if len(leaders) == 1:
            return f"{sentence}, and its lead is larger than the uncertainty."
    return f"{sentence}."


def _describe_cutoffs(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    """Say how many items are in each band, or reach the one cutoff, and for how many that is in doubt."""
    items = graded.items
    n_uncertain = len(find_close_calls(items))
    if "band" in items:
        best_first = items.sort_values("score", ascending=graded.fitted.lower_is_better)
        sizes = ", ".join(f"{band} {size:,}" for band, size in best_first["band"].value_counts(sort=False).items())
        return (
            f"The number of items in each band is: {sizes}. The band of {counted(n_uncertain, 'item')} is too close "
            "to call, with at least a one in ten chance of being another."
        )
    if "p_cutoff" not in items:
        return None
    cutoff = settings["cutoff"]
    has_reached = reaches_cutoff(items["score"], cutoff, graded)
    return (
        f"The cutoff of {cutoff:g} is reached by {counted(int(has_reached.sum()), 'item')}. "
        f"{counted(n_uncertain, 'item is', 'items are')} too close to call, with at least a one in ten chance of "
        "belonging on the other side."
    )


def _describe_rounding(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    items = graded.items[is_rounded_across_cutoff(graded, settings)]
    if items.empty:
        return None
    return (
        f"Rounding takes the score of {listed(item_labels(items))} across a cutoff. "
        "The side that counts is that of the unrounded score, which is in items.csv."
    )


def _describe_uncertainty(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    if not graded.has_intervals:
        return None
    n_places = round((graded.items["rank_high"] - graded.items["rank_low"]).median()) + 1
    rank_doubt = f"could be any of {n_places:,} places" if n_places > 1 else "is hardly in doubt"
    margin = f"±{format_fixed(typical_margin(graded), graded.decimals)}"
    level = f"({settings['interval'] * 100:g}% intervals)"
    if "staff_low" not in graded.items:
        return (
            f"A typical score is accurate to about {margin}, and a typical rank {rank_doubt} {level}. "
            "Where two intervals overlap widely, the reviews do not say which item is better."
        )
    staff_margin = f"±{format_fixed(typical_margin(graded, 'staff_low', 'staff_high'), graded.decimals)}"
    return (
        f"With many more reviews, a typical score could move by about {margin}. The organiser's own grade would "
        f"probably fall within {staff_margin} of it (see staff_low and staff_high in items.csv). A typical item's "
        f"rank {rank_doubt} {level}."
    )


def _describe_weighted_mean(graded: QuestionResult) -> str | None:
    if graded.fit.terms is None:
        return None
    subject = "Before the curve, each score" if graded.fitted.units == "curve" else "Each score"
    corrected = ", corrected for harsh and lenient raters" if graded.fit.bias is not None else ""
    return f"{subject} is a weighted mean of the item's own reviews{corrected}; reviews.csv shows the sum."


def _describe_adjustments(graded: QuestionResult) -> str | None:
    """Say how far the scores lie from the plain means, if that shows at the decimal places in use."""
    if "adjustment" not in graded.items:
        return None
    decimals = graded.decimals
    distance = graded.items["adjustment"].abs()
    if not distance.max() > 0.5 * 10**-decimals:
        return None
    text = (
        f"A typical score differs from the plain mean of its reviews by {format_fixed(distance.median(), decimals)}, "
        f"and the largest difference is {format_fixed(distance.max(), decimals)}."
    )
    staff_move = graded.learnt.get("staff_move")
    if staff_move:
        text += (
            f" The staff grades moved the other items by {format_fixed(staff_move, decimals, signed=True)} on average."
        )
    return text


def _describe_confidence(graded: QuestionResult) -> str | None:
    weight = graded.fit.score_weight
    if weight is None:
        return None
    return (
        f"The most confident reviews count {format_fixed(weight.max() / weight.min(), 1)} times as much as the least "
        "confident. That ratio comes from how much better confident reviews agree with the others."
    )


def _describe_flags(graded: QuestionResult) -> str | None:
    """Name the doubted raters, least reliable first, and count those with other flags."""
    if "p_careless" not in graded.raters:
        return None
    flags = graded.raters["flag"]
    doubted = graded.raters[flags.isin(DOUBTED)][::-1]
    if len(doubted):
        raters_by_flag = doubted.groupby("flag", sort=False)["rater"]
        names = "; ".join(f"{flag}: {listed(raters, 3)}" for flag, raters in raters_by_flag)
        text = (
            f"The reviews of {counted(len(doubted), 'rater')} differ from the others' and are worth a look ({names})."
        )
    else:
        text = "No rater is clearly careless."
    other_flags = flags[~flags.isin([*DOUBTED, ""])].value_counts()
    if len(other_flags):
        tallies = ", ".join(f"{count:,} {flag}" for flag, count in other_flags.items())
        text += f" Other flags: {tallies}."
    return text
