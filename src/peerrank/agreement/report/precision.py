"""What a report says about precision: the items that are needed, and the error of measurement."""

from collections.abc import Iterator

from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.columns import statistic_table
from peerrank.data.ratings import count_rated_twice
from peerrank.report.content import Block
from peerrank.wording import counted

_MARGINS = (0.1, 0.05, 0.02)
"""The half-widths of the leading interval for which the page gives the items needed."""
_ERROR_NAMES = {
    "sem_agreement": "Standard error of measurement",
    "sem_consistency": "The same, without counting raters' harshness",
    "detectable_change": "Smallest detectable change between two scores",
}


def about_items_needed(result: QuestionResult, margin: float | None) -> Iterator[str]:
    """Yield the answer to --margin."""
    if margin is None or result.lead is None:
        return
    needed = result.items_needed(margin)
    if needed is None:
        title = title_of(result.lead, result.level)
        yield f"{title} has no interval here, so it cannot show how many items are needed."
        return
    shortfall = needed - count_rated_twice(result.question.item)
    comparison = f"{shortfall:,} more than now" if shortfall > 0 else "no more than now"
    text = (
        f"An interval of ±{margin:g} needs about {counted(needed, 'item')} rated as these were, which is {comparison}."
    )
    if result.lead.startswith("icc_2"):
        text += " If the raters differ in harshness, it takes more raters too."
    yield text


def items_needed_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's sentence on the items needed, if the leading coefficient has an interval."""
    if result.lead and result.items_needed(1.0):
        sizes = ", ".join(f"{result.items_needed(margin):,} for ±{margin:g}" for margin in _MARGINS)
        title = title_of(result.lead, result.level)
        yield f"An interval of {title} needs this many items, rated as these were: {sizes}."


def measurement_blocks(result: QuestionResult) -> Iterator[Block]:
    """Yield the page's section on the error of measurement."""
    if "measurement" in result.tables:
        yield "This is how far one rater's score typically lies from the item's true score, in the units of the scores."
        yield statistic_table(result.tables["measurement"], _ERROR_NAMES)
