"""What a report says about the coefficients: which ones to print, what they are called, and how to read them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.names import corrects_for_chance, title_of
from peerrank.agreement.question import QuestionResult
from peerrank.coefficients.estimates import Estimate
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import quoted

RELIABLE = 0.8
"""Krippendorff's (2004) bar for relying on data."""
TENTATIVE = 0.667
"""His bar for drawing tentative conclusions."""
_NOTABLY_WIDER = 0.1
"""The cautious interval is mentioned if it reaches this much further than the standard one."""
_N_COMPANIONS = 2
"""How many coefficients the terminal prints beside the leading one, at the levels that have many."""
_COMPANIONS = {
    "ordinal": (
        "kendall_w",
        "krippendorff_alpha",
        "percent_agreement",
        "cohen_kappa_quadratic",
        "fleiss_kappa_quadratic",
    ),
    "interval": ("icc_2_k", "icc_3_1", "icc_1_k", "krippendorff_alpha"),
    "ratio": ("icc_2_1", "icc_2_k", "icc_1_1", "icc_1_k"),
}
"""The candidates for those places, best first. The later ones stand in where raters have no names."""
_WEIGHTING = {
    "nominal": "unweighted",
    "ordinal": "quadratic weights",
    "interval": "quadratic weights",
    "ratio": "quadratic weights",
    "sets": "weighted by MASI distance",
    "spans": "weighted by exact span F1",
    "text": "unweighted",
}
"""How Cohen's kappa is weighted at each level, both between two raters and between a rater's two answers."""


def brief_coefficients(result: QuestionResult) -> list[str]:
    """Return the coefficients that the terminal prints by default.

    Scores have up to eighteen, so they get the leading one and two others. No other level has more than five.
    """
    if result.level not in _COMPANIONS or result.lead is None:
        return list(result.coefficients)
    wanted = [result.unordered_lead or "", *_COMPANIONS[result.level]]
    candidates = [name for name in wanted if name in result.coefficients and name != result.lead]
    defined_first = sorted(candidates, key=lambda name: np.isnan(result.coefficients[name].value))
    return [result.lead, *defined_first[:_N_COMPANIONS]]


def retest_kappa_name(level: str) -> str:
    """Return the full name of the kappa between a rater's two answers. Texts are compared exactly here."""
    return f"Cohen's kappa ({_WEIGHTING[level]})"


def pair_kappa_name(level: str) -> str:
    """Return the full name of the kappa in the table of pairs."""
    return "soft kappa" if level == "text" else retest_kappa_name(level)


def rater_kappa_name(level: str) -> str:
    """Return the full name of a rater's kappa against the others, which is weighted as alpha is at that level."""
    if level == "ordinal":
        return "Cohen's kappa (quadratic weights on ranks)"
    if level == "ratio":
        return "Cohen's kappa (weighted by ratio distance)"
    return pair_kappa_name(level)


def about_lead(result: QuestionResult, interval: float) -> Iterator[str]:
    """Yield the sentence that gives the leading coefficient and says whether it is high enough."""
    if result.lead is None:
        return
    lead = result.lead_estimate
    title = title_of(result.lead, result.level)
    if np.isnan(lead.value):
        raw = result.coefficients.get("percent_agreement", Estimate()).value
        yield f"{title} is {lead.note}." + ("" if np.isnan(raw) else f" Raw agreement is {format_percent(raw)}.")
        return
    statement = f"{title} is {format_fixed(lead.value)}"
    if not np.isnan(lead.low):
        statement += f" ({interval * 100:g}% interval {format_fixed(lead.low)} to {format_fixed(lead.high)})"
    if not corrects_for_chance(result.lead):
        yield f"{statement}, where 1 is perfect. It is not corrected for chance."
        return
    text = f"{statement}. {_compare_with_bars(lead)}"
    if max(lead.low - lead.cautious_low, lead.cautious_high - lead.high) > _NOTABLY_WIDER:
        text += (
            " The interval above is the standard one. A cautious one, which allows more for few raters and for scores "
            f"that are not normal, is {format_fixed(lead.cautious_low)} to {format_fixed(lead.cautious_high)}."
        )
    yield text


def about_order_in_doubt(result: QuestionResult) -> Iterator[str]:
    """Yield the coefficient that applies if the numbers have no order, where nothing says that they have one."""
    if result.unordered_lead is not None:
        value = result.coefficients[result.unordered_lead].value
        if not np.isnan(value):
            yield (
                f"That takes the numbers to have an order. If they are only codes for categories, "
                f"{title_of(result.unordered_lead, result.level)} applies, which is {format_fixed(value)}. Say which "
                "with --level ordinal or --level nominal."
            )


def _compare_with_bars(lead: Estimate) -> str:
    """Set a coefficient against Krippendorff's bars, and say if its interval leaves the verdict open."""
    if lead.value >= RELIABLE:
        verdict = f"That is at or above {RELIABLE}, the usual bar for relying on one rater's answer."
        in_doubt = lead.low < TENTATIVE
    elif lead.value >= TENTATIVE:
        verdict = (
            f"That is enough for tentative conclusions, but below {RELIABLE}, the usual bar for relying on one rater."
        )
        in_doubt = lead.low < TENTATIVE and lead.high > RELIABLE
    else:
        verdict = f"That is below {TENTATIVE}, the usual bar for drawing even tentative conclusions from one rater."
        in_doubt = lead.high > RELIABLE
    return f"{verdict} The interval is too wide to be sure of that." if in_doubt else verdict


def about_differences(result: QuestionResult, shown: Sequence[str]) -> Iterator[str]:
    """Yield sentences on why the coefficients differ, where they do. They quote only those that are `shown`."""
    values = {name: result.coefficients[name].value for name in shown if not np.isnan(result.coefficients[name].value)}
    if "percent_agreement" in values and "labels" in result.tables:
        yield from _about_raw_agreement(result, values, result.tables["labels"])
    if result.has_facets:  # G and Phi then take the place of the ICCs.
        return
    if {"icc_2_1", "icc_3_1", "icc_2_k"} <= values.keys():
        yield (
            f"Use ICC(2,1) = {format_fixed(values['icc_2_1'])} for one rater's score as it stands, and ICC(2,k) = "
            f"{format_fixed(values['icc_2_k'])} for an item's mean. ICC(3,1) = {format_fixed(values['icc_3_1'])} does "
            "not count a rater's harshness or leniency as error."
        )
    elif {"icc_1_1", "icc_1_k"} <= values.keys():
        yield (
            f"Raters cannot be followed across items, so use ICC(1,1) = {format_fixed(values['icc_1_1'])} for one "
            f"score, and ICC(1,k) = {format_fixed(values['icc_1_k'])} for an item's mean."
        )
    if values.get("span_f1_overlap", 0) - values.get("span_f1_exact", 1) >= 0.05:
        yield (
            f"F1 rises to {format_fixed(values['span_f1_overlap'])} when overlap is enough, so raters differ on "
            "boundaries."
        )


def _about_raw_agreement(result: QuestionResult, values: Mapping[str, float], labels: pd.DataFrame) -> Iterator[str]:
    """Explain a raw agreement that is far above kappa, or far below the leading coefficient."""
    raw = values["percent_agreement"]
    if "fleiss_kappa" in values and "gwet_ac1" in values:
        # The kappa that leads is the one to explain. Two raters' Cohen's and Fleiss' kappas can differ widely.
        name = "cohen_kappa" if result.lead == "cohen_kappa" and "cohen_kappa" in values else "fleiss_kappa"
        kappa = values[name]
        contrast = (
            f"Raw agreement is {format_percent(raw)} while {title_of(name, result.level)} is {format_fixed(kappa)}"
        )
        commonest = labels.iloc[int(np.argmax(labels["share"]))]
        if raw - kappa >= 0.2 and raw >= 0.7 and commonest["share"] >= 0.7:
            yield (
                f"{contrast}, because {format_percent(commonest['share'])} of answers are "
                f"{quoted(commonest['label'])}. Raters would mostly agree by chance, so that coefficient rests on the "
                "few other answers. Gwet's AC1, which a dominant label does not pull down, is "
                f"{format_fixed(values['gwet_ac1'])}."
            )
            return
        if raw - kappa >= 0.2 and raw >= 0.5:
            yield f"{contrast}, as chance alone would give {format_percent((raw - kappa) / (1 - kappa))}."
            return
    has_near_misses = result.level not in ("sets", "spans") and result.unordered_lead is None
    if has_near_misses and result.lead_estimate.value - raw >= 0.15:
        yield f"Raters match exactly only {format_percent(raw)} of the time, but most disagreements are near misses."
