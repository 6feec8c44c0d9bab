"""What a report says about free text: the matched pairs behind the number, the correction and the audit."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult, TextFacts
from peerrank.agreement.report.columns import with_interval
from peerrank.coefficients.estimates import Estimate
from peerrank.report.charts import ACCENT, ALERT
from peerrank.report.content import Block, Chart, Table
from peerrank.report.rounding import format_fixed, format_percent
from peerrank.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LISTED = 500
"""The most pairs of texts in each of the page's two lists."""
_MATCH_HEADINGS = {"first": "Text", "second": "Other text", "score": "Score", "count": "Times", "item": "First item"}


def about_texts(result: QuestionResult, audit_size: int | None) -> Iterator[str]:
    """Yield sentences on what the measure matched, how far to trust it, and the audit's sheet."""
    facts = result.text_facts
    if facts is None:
        return
    if facts.matches is not None:
        yield from _about_matches(result, facts, facts.matches)
    if facts.n_audit_pairs == 0:
        yield "There are no pairs of different texts to audit, so audit.csv has none for this question."
    elif facts.n_audit_pairs and audit_size:
        all_there_are = ", which is all there are" if facts.n_audit_pairs < audit_size else ""
        yield (
            f"audit.csv has {counted(facts.n_audit_pairs, 'pair')} to check{all_there_are}. "
            "Write yes or no under 'same', then pass the file to --audited."
        )


def _about_matches(result: QuestionResult, facts: TextFacts, matches: pd.DataFrame) -> Iterator[str]:
    text = f"Two answers to an item are identical {format_percent(facts.share_identical)} of the time."
    measure_matters = len(matches) > 0 and facts.measure != "exact"
    if measure_matters:
        n_alike = matches["count"][matches["verdict"] == "same"].sum()
        n_pairs = int(matches["count"].sum())
        text += f" Of {counted(n_pairs, 'pair')} of different texts, {facts.measure} takes {n_alike:,} to be alike."
    yield text

    audited = result.coefficients.get("soft_kappa_audited", Estimate())
    corrected = result.coefficients.get("soft_kappa_corrected", Estimate())
    if not np.isnan(audited.value):
        figure = with_interval(audited.value, audited.low, audited.high)
        yield f"By the audit, soft kappa is {figure}. Trust this figure over the measure's own."
    elif not np.isnan(corrected.value):
        yield (
            "A mean of scores is pulled towards the middle. Corrected for that, soft kappa is "
            f"{format_fixed(corrected.value)}. The correction has been tested only on simulated raters, so check it "
            "with --audit."
        )
    elif measure_matters:
        yield "The figures are only as good as the measure, and are often too low. Check them with --audit."


def measure_table(result: QuestionResult) -> Iterator[Table]:
    """Yield the coefficients by each measure, if there are several."""
    if not (result.other_measures and result.text_facts and result.lead):
        return
    rows = []
    for measure, measure_result in {result.text_facts.measure: result, **result.other_measures}.items():
        lead = measure_result.coefficients.get(result.lead, Estimate())
        row = {"Measure": measure, title_of(result.lead, result.level): lead.value, "Low": lead.low, "High": lead.high}
        for name, estimate in measure_result.coefficients.items():
            if name != result.lead:
                row[title_of(name, result.level)] = estimate.value
        rows.append(row)
    yield Table(pd.DataFrame(rows), title="By each measure. Everything else uses the first.", decimals=3)


def match_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on the texts that were matched."""
    facts = result.text_facts
    if facts is None or facts.matches is None or facts.matches.empty:
        return
    matches = facts.matches  # They are sorted from the highest score down.
    same = matches[matches["verdict"] == "same"]
    different = matches[matches["verdict"] == "different"]
    yield (
        "These are the different texts that were matched within an item. Each adds its score to the agreement. The "
        f"threshold of {facts.threshold:g} only sorts them into the two lists."
    )
    if matches["score"].nunique() > 1:
        caption = "Scores of the matched pairs. A measure that suits the texts leaves few in the middle."
        yield Chart(partial(_draw_scores, same, different, facts.threshold), caption, 2.4)
    yield _list_pairs(same.iloc[::-1], "Texts taken to be alike", "least certain first")
    yield _list_pairs(different, "Near misses", "closest first")


def _list_pairs(pairs: pd.DataFrame, title: str, order: str) -> Block:
    if pairs.empty:
        return f"There are no {title.lower()}."
    cut = f"; {_MAX_LISTED} of {len(pairs):,}, more in matches.csv" if len(pairs) > _MAX_LISTED else ""
    return Table(pairs.head(_MAX_LISTED), _MATCH_HEADINGS, f"{title} ({order}{cut})")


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
