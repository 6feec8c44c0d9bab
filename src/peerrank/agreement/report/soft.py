"""What a report says about free text: the matched pairs behind the number."""

from collections.abc import Iterator
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.report.charts import ACCENT, ALERT
from peerrank.report.content import Block, Chart, Section, Table
from peerrank.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_SHOWN = 500
_COLUMNS = {"first": "Text", "second": "Other text", "score": "Score", "count": "Times", "item": "First item"}


def about_texts(found: QuestionResult, audit: int | None) -> list[str]:
    texts = found.texts
    if texts is None:
        return []
    sentences = [] if texts.matches is None else _about_matches(found, texts.matches, texts.identical, texts.measure)
    if texts.drawn == 0:
        sentences.append("There are no pairs of different texts to audit, so audit.csv has none for this question.")
    elif texts.drawn and audit:
        every = ", which is all there are" * (texts.drawn < audit)
        sentences.append(
            f"audit.csv has {counted(texts.drawn, 'pair')} to check{every}. "
            "Write yes or no under 'same', then pass the file to --audited."
        )
    return sentences


def _about_matches(found: QuestionResult, matches: pd.DataFrame, identical: float, measure: str) -> list[str]:
    defined = {name: (row.value, row.low, row.high) for name, row in found.coefficients.items() if not isnan(row.value)}
    sentences = [f"Two answers to an item are identical {identical:.0%} of the time."]
    if len(matches) and measure != "exact":
        same, total = matches["count"][matches["verdict"] == "same"].sum(), int(matches["count"].sum())
        sentences[0] += f" Of {counted(total, 'pair')} of different texts, {measure} takes {same:,} to be alike."
    if "soft_kappa_audited" in defined:
        value, low, high = defined["soft_kappa_audited"]
        limits = "" if isnan(low) else f" ({low:z.2f} to {high:z.2f})"
        sentences.append(f"By the audit, kappa is {value:z.2f}{limits}. Trust this figure over the measure's own.")
    elif "soft_kappa_corrected" in defined:
        value = defined["soft_kappa_corrected"][0]
        sentences.append(
            f"A mean of scores is pulled towards the middle; corrected for that, kappa is {value:z.2f}. "
            "The correction has met only simulated raters: --audit checks it."
        )
    elif len(matches) and measure != "exact":
        sentences.append("The figures are only as good as the measure, and often too low: --audit checks them.")
    return sentences


def match_sections(matches: pd.DataFrame, threshold: float) -> list[Section]:
    """`matches` is sorted from the highest score down."""
    if matches.empty:
        return []
    same, different = (matches[matches["verdict"] == verdict] for verdict in ("same", "different"))
    blocks: list[Block] = [
        "These are the different texts that were matched within an item. Each adds its score to the agreement; the "
        f"line at {threshold:g} only sorts them into the two lists."
    ]
    if matches["score"].nunique() > 1:
        caption = "Scores of the matched pairs. A measure that suits the texts leaves few in the middle."
        blocks.append(Chart(partial(_draw_scores, same, different, threshold), caption, 2.4))
    blocks += _listing(same.iloc[::-1], "Texts taken to be alike", "least certain first")
    blocks += _listing(different, "Near misses", "closest first")
    return [Section("Matched texts", blocks)]


def _listing(pairs: pd.DataFrame, title: str, order: str) -> list[Block]:
    if pairs.empty:
        return [f"There are no {title.lower()}."]
    cut = f"; {_MAX_SHOWN} of {len(pairs):,}, more in matches.csv" if len(pairs) > _MAX_SHOWN else ""
    return [Table(pairs.head(_MAX_SHOWN), _COLUMNS, f"{title} ({order}{cut})")]


def _draw_scores(same: pd.DataFrame, different: pd.DataFrame, threshold: float, axes: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    axes.hist(
        [different["score"], same["score"]],
        bins=np.linspace(0, 1, 21).tolist(),
        weights=[different["count"], same["count"]],
        stacked=True,
        color=[ALERT, ACCENT],
        label=[f"below {threshold:g}", "accepted"],
        rwidth=0.92,
    )
    axes.set(xlim=(0, 1), xlabel="Score", ylabel="Pairs")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)


def measure_table(found: QuestionResult) -> Iterator[Table]:
    """Several measures side by side."""
    if found.measures and found.texts and found.lead:
        rows = []
        for name, one in {found.texts.measure: found, **found.measures}.items():
            lead = one.coefficients.get(found.lead, Estimate())
            rest = {title_of(key): other.value for key, other in one.coefficients.items() if key != found.lead}
            rows.append({"Measure": name, title_of(found.lead): lead.value, "Low": lead.low, "High": lead.high, **rest})
        yield Table(pd.DataFrame(rows), title="By each measure; all else rests on the first", decimals=3)
