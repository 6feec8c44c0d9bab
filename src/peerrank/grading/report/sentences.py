"""A grading result in plain words, for a reader who is no statistician."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from peerrank.data.questions import Rankings
from peerrank.grading.flags import DOUBTED
from peerrank.grading.report.pairs import pair_findings
from peerrank.grading.tables import QuestionResult
from peerrank.wording import counted, listed, quoted

_NOUNS = {"scores": "score", "rankings": "ranking", "pairs": "comparison"}
_MAX_TASKS, _SAFE = 3, 0.9
_UNITS = {
    "elo": "The scores are on the Elo scale: they average 1000, and a lead of 400 means odds of 10 to 1.",
    "curve": "The results were put on a curve, so they tell where an item stands in its class, not how good it is.",
    "relative": "The scores are relative: higher is better, and only the differences within a task mean anything.",
}


def what_was_done(graded: QuestionResult, settings: Mapping[str, Any]) -> str:
    items, tasks = graded.items, graded.items["task"].nunique()
    raters = counted(len(graded.raters), "rater") if len(graded.raters) else "unnamed raters"
    controlled = graded.fitted.pairs and settings["covariate"]
    method = "a Bradley-Terry regression, in which every vote counts alike" if controlled else settings["method_title"]
    given = counted(len(graded.fitted.question), _NOUNS[graded.evidence])
    where = f" in {tasks:,} tasks" if tasks > 1 else ""
    anchors = int(items["staff_graded"].sum()) if "staff_graded" in items else 0
    staff = f", with {counted(anchors, 'staff grade')} held fixed" if anchors else ""
    return f"{counted(len(items), 'item')}{where} graded from {given} by {raters}, using {method}{staff}."


def scale_in_words(graded: QuestionResult) -> str:
    question = graded.fitted.question
    if isinstance(question, Rankings):
        return "order only, the first is the best"
    low, high = question.scale or (question.score.min(), question.score.max())
    origin = "declared" if question.scale else "the range seen; see --scale"
    if question.words:
        low, high, origin = 1, len(question.words), f"{question.words[0]} to {question.words[-1]}"
    return f"{low:g} to {high:g} ({origin}), {'lower' if question.lower_is_better else 'higher'} is better"


def findings(graded: QuestionResult, settings: Mapping[str, Any]) -> list[str]:
    sentences = [
        who_leads(graded, settings),
        _cutoffs(graded, settings),
        _certainty(graded, settings),
        _UNITS.get(graded.fitted.units),
        *pair_findings(graded, settings),
        _how_graded(graded),
        _change(graded),
        _confidence(graded),
        _raters(graded),
        "The ranking was proved optimal." if graded.learnt.get("proved_optimal") else None,
    ]
    return [sentence for sentence in sentences if sentence]


def names_of(items: pd.DataFrame) -> pd.Series:
    """Each item's id, with its title where it has one."""
    return (items["item"] + ": " + items["title"]).str.removesuffix(": ") if "title" in items else items["item"]


def who_leads(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    """Who is on top, and how safely, in the first few tasks."""
    items = graded.items
    if "p_top" not in items and graded.evidence != "scores" and items["group"].max() > 1:
        return None
    tasks = items["task"].unique()
    texts = []
    for task in tasks[:_MAX_TASKS]:
        own, where = items[items["task"] == task], f" of {quoted(task)}" * (len(tasks) > 1)
        if "p_top" in own:
            safe, close = own[own["p_top"] >= _SAFE], int(own["p_top"].between(1 - _SAFE, _SAFE, "neither").sum())
            verb = "is" if len(safe) == 1 else "are"
            text = f"{listed(names_of(safe)) or 'No items'} {verb} safely in the top {settings['top']}{where}"
            texts.append(text + f", and {close:,} {'more ' * bool(len(safe))}could be" * bool(close) + ".")
            continue
        first = own[own["rank"] == 1]
        rivals = int((own["rank_low"] == 1).sum()) - len(first) if graded.has_intervals else 0
        text = f"{listed(names_of(first), 3)} {'is' if len(first) == 1 else 'are level'} at the top{where}"
        sure = ", and safely so" * (graded.has_intervals and len(first) == 1)
        texts.append(text + (f", but {counted(rivals, 'other item')} could be." if rivals else f"{sure}."))
    return " ".join(texts) + (
        f" {counted(len(tasks) - _MAX_TASKS, 'more task')}: see the table." * (len(tasks) > _MAX_TASKS)
    )


def _confidence(graded: QuestionResult) -> str | None:
    if (weight := graded.fit.score_weight) is None:
        return None
    return (
        f"The most confident reviews count {weight.max() / weight.min():.1f} times as much as the least, going by how "
        "much better confident reviews agree."
    )


def _how_graded(graded: QuestionResult) -> str | None:
    if graded.fit.terms is None:
        return None
    grade = "Before the curve, each score" if graded.fitted.units == "curve" else "Each score"
    corrected = ", corrected for harsh and lenient raters" if graded.fit.bias is not None else ""
    return f"{grade} is a weighted mean of the item's own reviews{corrected}; reviews.csv shows the sum."


def typical_margin(graded: QuestionResult, low: str = "low", high: str = "high") -> float:
    return float((graded.items[high] - graded.items[low]).median() / 2)


def _certainty(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    if not graded.has_intervals:
        return None
    places = round((graded.items["rank_high"] - graded.items["rank_low"]).median()) + 1
    rank = f"could be any of {places:,} places" if places > 1 else "is hardly in doubt"
    margin = f"±{typical_margin(graded):.{graded.decimals}f}"
    level = f"({settings['interval'] * 100:g}% intervals)"
    if "staff_low" not in graded.items:
        return (
            f"A typical score is good to about {margin}, and a typical rank {rank} {level}. "
            "Where two intervals overlap widely, the reviews do not say which item is better."
        )
    staff_margin = f"±{typical_margin(graded, 'staff_low', 'staff_high'):.{graded.decimals}f}"
    return (
        f"Many more peers would agree with a typical score to about {margin} (low to high), and a teacher's own grade "
        f"would probably fall within {staff_margin} (staff_low to staff_high). A typical rank {rank} {level}."
    )


def _change(graded: QuestionResult) -> str | None:
    moves = graded.items.get("adjustment")
    if moves is None or not moves.abs().max() > 0.5 * 10**-graded.decimals:
        return None
    typical, largest = (f"{size:.{graded.decimals}f}" for size in moves.abs().agg(["median", "max"]))
    text = f"A typical score lies {typical} from the plain mean of its reviews, and the furthest {largest}."
    if move := graded.learnt.get("staff_move"):
        text += f" With the staff grades, the other items moved by {move:+z.{graded.decimals}f} on average."
    return text


def _raters(graded: QuestionResult) -> str | None:
    if "p_careless" not in graded.raters:
        return None
    flags = graded.raters["flag"]
    doubted = graded.raters[flags.isin(DOUBTED)][::-1]
    if len(doubted):
        kinds = "; ".join(f"{flag}: {listed(names, 3)}" for flag, names in doubted.groupby("flag", sort=False)["rater"])
        text = (
            f"The reviews of {counted(len(doubted), 'rater')} differ from the others' and are worth a look ({kinds})."
        )
    else:
        text = "No rater is clearly careless."
    others = flags[~flags.isin([*DOUBTED, ""])].value_counts()
    return text + (f" Other flags: {', '.join(f'{n:,} {flag}' for flag, n in others.items())}." if len(others) else "")


def cutoff_lines(settings: Mapping[str, Any]) -> dict[str, float]:
    given = settings["cutoff"]
    named = given if isinstance(given, dict) else {"cutoff": given}
    return {name: score for name, score in named.items() if score is not None}


def _cutoffs(graded: QuestionResult, settings: Mapping[str, Any]) -> str | None:
    items = graded.items
    if "band" in items:
        bands = items.sort_values("score", ascending=graded.fitted.lower_is_better)["band"].value_counts(sort=False)
        return (
            f"Items in each band: {', '.join(f'{band} {count:,}' for band, count in bands.items())}. For "
            f"{int((items['p_band'] <= _SAFE).sum()):,}, the chance of belonging in another is at least one in ten."
        )
    if "p_cutoff" not in items:
        return None
    score, cutoff = items["score"], settings["cutoff"]
    reached = int((score <= cutoff if graded.fitted.lower_is_better else score >= cutoff).sum())
    return (
        f"The cutoff of {cutoff:g} is reached by {counted(reached, 'item')}. For "
        f"{int(items['p_cutoff'].between(0.1, 0.9).sum()):,}, above or below it, the chance of being on the wrong side "
        "is at least one in ten."
    )
