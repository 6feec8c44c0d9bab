"""The figures of comparative judgement, and the biases in the votes, in words and tables."""

import math
from collections.abc import Mapping
from typing import Any

from peerrank.grading.report.notices import favoured_side
from peerrank.grading.tables import QuestionResult
from peerrank.report.content import Block, Table
from peerrank.wording import counted, listed, quoted

TERMS = {
    "Scale separation reliability": "The share of the scores' variation that is not error. 0.8 is often called good.",
    "Split-half reliability": "How well the scores from one half of the judges correlate with the other half's.",
    "Infit": "How surprising a judge's or an item's results are: about 1 is as expected, and more is erratic.",
}


def pair_findings(graded: QuestionResult, settings: Mapping[str, Any]) -> list[str]:
    if (pairs := graded.fitted.pairs) is None:
        return []
    sentences, learnt = [], graded.learnt
    if math.isfinite(learnt.get("ssr", math.nan)):
        text = f"Scale separation reliability (SSR) is {learnt['ssr']:z.2f}"
        text += f", and split-half reliability {learnt['split_half']:z.2f}" * math.isfinite(learnt["split_half"]) + "."
        if more := learnt["more_needed"]:
            rounded = counted(round(more, 2 - len(str(more))), "more comparison")
            text += f" A reliability of {settings['target_reliability']:g} needs about {rounded}."
        sentences.append(text)
    if pairs.effects and pairs.votes.sided.any() and "position_effect" not in graded.fit.caveats:
        differ = ", but the scores allow for judges who favour a side" * (
            pairs.corrected and not pairs.options.covariates
        )
        sentences.append(f"Neither side is clearly favoured overall{differ}.")
    for effect in (one for one in pairs.effects[int(pairs.votes.sided.any()) :] if one.usual):
        sentences.append(
            f"The scores allow for {quoted(effect.name)}: between equal items, one that is ahead on it by a typical "
            f"{effect.usual:.3g} wins {(1 + math.tanh(effect.value * effect.usual / 2)) / 2:.0%} of the time."
        )
    if pairs.clusters > 1:
        sentences.append(
            f"The intervals allow for votes that share one of {pairs.clusters:,} prompts or other clusters."
        )
    return sentences


def pair_blocks(graded: QuestionResult) -> list[Block]:
    blocks: list[Block] = []
    if graded.effects is not None:
        lead = (
            "Each effect is in log odds for the left item: of being shown there, or for each unit by which its "
            "covariate is the greater. An interval that holds 0 is no clear effect."
        )
        if graded.fitted.pairs and graded.fitted.pairs.votes.sided.any():
            lead += f" By this estimate, {favoured_side(graded.effects['value'][0])}."
        smallest = (graded.effects["high"] - graded.effects["low"]).min()
        headings = {"effect": "Effect", "value": "Log odds", "low": "Low", "high": "High"}
        blocks += [
            lead,
            Table(graded.effects, headings, decimals=min(max(2, 1 - math.floor(math.log10(smallest + 1e-9))), 8)),
        ]
    for noun, table in (("rater", graded.raters), ("item", graded.items)):
        if "infit" in table and len(
            odd := table[table["infit"] > max(table["infit"].mean() + 2 * table["infit"].std(), 1)]
        ):
            names = listed(odd.sort_values("infit", ascending=False)[noun])
            blocks.append(f"Misfitting {noun}s, with an infit two standard deviations above the mean: {names}.")
    return blocks
