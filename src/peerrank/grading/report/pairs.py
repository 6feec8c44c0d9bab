"""What the report says only of pairs: the figures of comparative judgement, the votes, and their biases."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.data.questions import Rankings
from peerrank.grading.findings import QuestionResult
from peerrank.grading.notices.about_fits import describe_favoured_side
from peerrank.grading.pairs.votes import Votes
from peerrank.report.content import MAX_ROWS, Block, Details, Table
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted, listed, quoted

if TYPE_CHECKING:
    from peerrank.grading.pairs.analysis import PairAnalysis

PAIR_GLOSSARY = {
    "Scale separation reliability": "The share of the scores' variation that is not error. 0.8 is often called good.",
    "Split-half reliability": "How well the scores from one half of the judges correlate with the other half's.",
    "Infit": "How surprising a judge's or an item's results are: about 1 is as expected, and more is erratic.",
}


def describe_pairs(graded: QuestionResult, settings: Mapping[str, Any]) -> list[str]:
    """Return sentences on the reliability of the scale, and on what the scores and the intervals allow for."""
    pairs = graded.fitted.pairs
    if pairs is None:
        return []
    sentences = []
    if math.isfinite(graded.learnt.get("ssr", math.nan)):
        sentences.append(_describe_reliability(graded.learnt, settings["target_reliability"]))

    knows_sides = pairs.votes.sided.any()
    # A clear effect of position has a warning of its own.
    if pairs.effects and knows_sides and "position_effect" not in graded.fit.caveats:
        if pairs.corrected and not pairs.options.covariates:
            sentences.append(
                "Neither side is clearly favoured overall, but the scores allow for judges who favour one."
            )
        else:
            sentences.append("Neither side is clearly favoured overall.")
    sentences += _describe_covariates(pairs)
    if pairs.clusters > 1:
        sentences.append(
            f"The intervals allow for votes that share one of {pairs.clusters:,} prompts or other clusters."
        )
    return sentences


def pair_blocks(graded: QuestionResult) -> list[Block]:
    """Return the report's table of effects, and the names of the raters and items that fit the model badly."""
    blocks: list[Block] = []
    effects = graded.effects
    if effects is not None:
        introduction = (
            "Each effect is what the left item gains, in log odds: from being shown on the left, or from each unit by "
            "which its covariate is the greater. If an interval includes 0, the effect is not clear."
        )
        if graded.fitted.pairs and graded.fitted.pairs.votes.sided.any():
            introduction += f" By this estimate, {describe_favoured_side(effects['value'][0])}."
        blocks += [introduction, _effects_table(effects)]
    blocks += _describe_misfits(graded.raters, "rater")
    blocks += _describe_misfits(graded.items, "item")
    return blocks


def votes_by_rater(graded: QuestionResult, raters: pd.DataFrame) -> Details:
    """Return what opens under each row of these `raters`: a row for each vote, with its sides where they are known."""
    pairs = graded.fitted.question
    assert isinstance(pairs, Rankings)
    votes = Votes.from_rankings(pairs)
    sides = np.select([votes.outcome == 1, votes.outcome == 0], ["left", "right"], "tie")
    score = graded.shown_items["score"].to_numpy()[np.argsort(graded.order)]
    table = pd.DataFrame(
        {
            "owner": pd.Index(raters["rater"]).get_indexer(pairs.raters)[votes.rater],
            "left": pairs.items[votes.left],
            "right": pairs.items[votes.right],
            # Where the sides are not known, the winner stands first.
            "choice": np.where(votes.sided | (sides == "tie"), sides, pairs.items[votes.left]),
            "left_score": score[votes.left],
            "right_score": score[votes.right],
            "task": pairs.tasks[pairs.item_task[votes.left]],
        }
    )
    first, second = ("Left", "Right") if votes.sided.any() else ("Item", "Rival")
    headings = {"left": first, "right": second, "choice": "Chose"}
    headings |= {"left_score": f"{first}'s score", "right_score": f"{second}'s score"}
    if len(pairs.tasks) > 1:
        headings["task"] = "Task"

    def count_choices(side: str) -> list[int]:
        owners = table["owner"][votes.sided & (sides == side)]
        return list(np.bincount(owners, minlength=len(raters))[:MAX_ROWS].tolist())

    notes = []
    for n_left, n_right in zip(count_choices("left"), count_choices("right"), strict=True):
        note = f"They chose the left {counted(n_left, 'time')}, and the right {counted(n_right, 'time')}."
        notes.append(note if n_left or n_right else "")
    return Details(table, table["owner"].tolist(), headings, notes)


def _describe_reliability(learnt: Mapping[str, Any], target: float) -> str:
    text = f"Scale separation reliability (SSR) is {format_fixed(learnt['ssr'])}"
    if math.isfinite(learnt["split_half"]):
        text += f", and split-half reliability is {format_fixed(learnt['split_half'])}"
    text += "."
    n_more = learnt["more_needed"]
    if n_more:
        to_two_digits = round(n_more, 2 - len(str(n_more)))
        text += f" A reliability of {target:g} needs about {counted(to_two_digits, 'more comparison')}."
    return text


def _describe_covariates(pairs: "PairAnalysis") -> list[str]:
    """Say, for each covariate that varies, how often a typical lead on it wins between otherwise equal items."""
    # Where the sides are known, the first effect is that of position.
    covariate_effects = pairs.effects[1:] if pairs.votes.sided.any() else pairs.effects
    sentences = []
    for effect in covariate_effects:
        typical_lead = effect.typical_difference
        if typical_lead:
            # This is the logistic function, in a form that cannot overflow.
            p_win = (1 + math.tanh(effect.value * typical_lead / 2)) / 2
            sentences.append(
                f"The scores allow for {quoted(effect.name)}: if two equal items differ on it by a typical amount "
                f"({typical_lead:.3g}), the one with more wins {format_percent(p_win)} of the time."
            )
    return sentences


def _effects_table(effects: pd.DataFrame) -> Table:
    """Return the effects with enough decimal places to show two digits of the narrowest interval's width."""
    narrowest = (effects["high"] - effects["low"]).min()
    decimals = min(max(2, 1 - math.floor(math.log10(narrowest + 1e-9))), 8)
    headings = {"effect": "Effect", "value": "Log odds", "low": "Low", "high": "High"}
    return Table(effects, headings, decimals=decimals)


def _describe_misfits(table: pd.DataFrame, role: str) -> list[str]:
    """Name the raters or items whose infit is above 1, and over two standard deviations above the mean."""
    if "infit" not in table:
        return []
    infit = table["infit"]
    misfits = table[infit > max(infit.mean() + 2 * infit.std(), 1)]
    if misfits.empty:
        return []
    names = listed(misfits.sort_values("infit", ascending=False)[role])
    return [f"These {role}s fit the model badly, with an infit two standard deviations above the mean: {names}."]
