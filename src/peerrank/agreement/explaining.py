"""The plain sentences that go with the numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from peerrank.agreement.findings import Findings
from peerrank.agreement.intervals import Estimate
from peerrank.agreement.names import title_of
from peerrank.agreement.plan import CHANCE_CORRECTED
from peerrank.data.ratings import rated_twice
from peerrank.wording import counted, listed, quoted

# Krippendorff's (2004) bars for relying on data, and for tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667
_FEW_ITEMS = 20
_NOTABLY_WIDER = 0.1


def leading(coefficients: Mapping[str, Estimate], preferred: Sequence[str]) -> str | None:
    """The first preferred coefficient that is defined; failing that, any that was computed."""
    present = [name for name in preferred if name in coefficients]
    defined = [name for name in present if not np.isnan(coefficients[name].value)]
    return next(iter([*defined, *reversed(present), *coefficients]), None)


def about_lead(found: Findings, interval: float) -> list[str]:
    if found.lead is None:
        return []
    lead, title = found.coefficients[found.lead], title_of(found.lead)
    if np.isnan(lead.value):
        raw = found.coefficients.get("percent_agreement", Estimate()).value
        return [f"{title} is {lead.note}." + ("" if np.isnan(raw) else f" Raw agreement is {raw:.0%}.")]
    bounded = not np.isnan(lead.low)
    limits = f" ({interval * 100:g}% interval {lead.low:z.2f} to {lead.high:z.2f})" if bounded else ""
    if not any(part in found.lead for part in CHANCE_CORRECTED):
        return [f"{title} is {lead.value:z.2f}{limits}, where 1 is perfect. It is not corrected for chance."]
    if lead.value >= RELIABLE:
        verdict = f"at or above {RELIABLE}, the usual bar for relying on one rater's answer"
        doubt = lead.low < TENTATIVE
    elif lead.value >= TENTATIVE:
        verdict = f"enough for tentative conclusions, but below {RELIABLE}, the usual bar for relying on one rater"
        doubt = lead.low < TENTATIVE and lead.high > RELIABLE
    else:
        verdict = f"below {TENTATIVE}, the usual bar for drawing even tentative conclusions from one rater"
        doubt = lead.high > RELIABLE
    caution = " The interval is too wide to be sure of that." if doubt else ""
    if max(lead.low - lead.cautious_low, lead.cautious_high - lead.high) > _NOTABLY_WIDER:
        caution += (
            " That is the standard interval. A cautious one, which allows more for few raters and for scores that are "
            f"not normal, is {lead.cautious_low:z.2f} to {lead.cautious_high:z.2f}."
        )
    return [f"{title} is {lead.value:z.2f}{limits}: {verdict}.{caution}"]


def about_coefficients(
    coefficients: Mapping[str, Estimate], lead: str | None, tables: Mapping[str, pd.DataFrame]
) -> list[str]:
    """Why the figures part ways, where they do."""
    value = {name: estimate.value for name, estimate in coefficients.items() if not np.isnan(estimate.value)}
    sentences = []
    if {"percent_agreement", "fleiss_kappa", "gwet_ac1"} <= value.keys() and "labels" in tables:
        raw, kappa, ac1 = value["percent_agreement"], value["fleiss_kappa"], value["gwet_ac1"]
        top = tables["labels"].iloc[int(np.argmax(tables["labels"]["share"]))]
        if raw >= 0.7 and raw - kappa >= 0.2 and top["share"] >= 0.7:
            sentences.append(
                f"Raw agreement is {raw:.0%} while kappa is {kappa:z.2f}, because {top['share']:.0%} of answers are "
                f"{quoted(top['label'])}: raters would mostly agree by chance, so kappa rests on the few other "
                f"answers. Gwet's AC1, which a dominant label does not pull down, is {ac1:z.2f}."
            )
        elif raw - kappa >= 0.2 and raw >= 0.5:
            chance = (raw - kappa) / (1 - kappa)
            sentences.append(
                f"Raw agreement is {raw:.0%} while kappa is {kappa:z.2f}, as chance alone would give {chance:.0%}."
            )
        elif lead in value and value[lead] - raw >= 0.15:
            sentences.append(
                f"Raters match exactly only {raw:.0%} of the time, but most disagreements are near misses."
            )
    if {"icc_2_1", "icc_3_1", "icc_2_k"} <= value.keys():
        sentences.append(
            f"Of the ICCs, ICC(2,1) = {value['icc_2_1']:z.2f} fits one rater's score as it stands, and ICC(2,k) = "
            f"{value['icc_2_k']:z.2f} an item's mean. ICC(3,1) = {value['icc_3_1']:z.2f} forgives raters for being "
            "harsh or lenient."
        )
    elif {"icc_1_1", "icc_1_k"} <= value.keys():
        sentences.append(
            f"Raters cannot be followed across items, so ICC(1,1) = {value['icc_1_1']:z.2f} fits one score, and "
            f"ICC(1,k) = {value['icc_1_k']:z.2f} an item's mean."
        )
    if value.get("span_f1_overlap", 0) - value.get("span_f1_exact", 1) >= 0.05:
        sentences.append(
            f"F1 rises to {value['span_f1_overlap']:.2f} when overlap is enough: raters differ on boundaries."
        )
    return sentences


def about_tables(found: Findings) -> list[str]:
    """Who and what needs attention."""
    sentences = []
    if found.raters is not None and (flagged := found.raters[found.raters["flag"] != ""]).size:
        sentences.append(f"{counted(len(flagged), 'rater')} flagged: {listed(flagged['rater'])}.")
    if found.raters is not None and found.raters["agreement"].count() and not found.raters["reliability"].count():
        sentences.append("The raters' shared items are too few, or too alike, to say how reliable each rater is.")
    confusions = found.tables.get("confusions")
    if confusions is not None and confusions["label"].nunique() > 2 and found.question.kind != "text":
        apart = confusions[confusions["label"] != confusions["other"]]
        if len(apart):
            worst = apart.iloc[int(np.argmax(apart["count"].round(6)))]
            share = 2 * worst["count"] / apart["count"].sum()
            pair = f"{quoted(worst['label'])} and {quoted(worst['other'])}"
            sentences.append(f"The commonest confusion is between {pair}: {share:.0%} of the disagreements.")
    if found.items is not None and "tie" in found.items and (ties := int(found.items["tie"].sum())):
        sentences.append(f"{counted(ties, 'item is', 'items are')} tied, and left for a person to decide.")
    return sentences


def design_warnings(found: Findings, all_items: int) -> list[str]:
    """`all_items` counts those of every question."""
    question, name = found.question, quoted(found.question.name)
    items, twice = len(question.items), rated_twice(question.item)
    warnings = []
    if len(question.raters) == 1:
        warnings.append(
            f"{name} has only one rater, so 0 items were rated twice. Check --rater, or give a file for each rater."
        )
    elif all_items == 1:
        warnings.append(
            f"{name} has a single item, {quoted(question.items[0])}. Check that --item names the items' ids."
        )
    elif twice == 0:
        warnings.append(
            f"{name}: 0 of {items:,} items were rated twice, so agreement cannot be measured. Check --item."
        )
    elif twice < _FEW_ITEMS:
        warnings.append(
            f"{name}: only {counted(twice, 'item was', 'items were')} rated twice, so its figures are rough."
        )
    return warnings
