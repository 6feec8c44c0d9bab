"""Checking what a person types for a label, a score or spans, against what the export's question takes."""

from peerrank.adjudication.align import spans
from peerrank.adjudication.align.ballots import Ballots, Rule
from peerrank.data.names import folded
from peerrank.data.numbers import number_text, parse_number
from peerrank.errors import InputError
from peerrank.wording import listed, quoted

UNUSUAL = "unusual_answer"
"""The code of an answer that is possible, but unlike any that the annotators gave."""


def checked(ballots: Ballots, field: int, text: str, *, allow_unusual: bool = False) -> str:
    """The answer, spelt as the annotators would. An InputError says what is wrong with it, and what is expected."""
    document, _, column = ballots.place(field)
    if not document.rules or text in ballots.texts_of(field):
        return text
    rule = document.rules[column]
    if rule.kind == "scores":
        return _score(rule, text, allow_unusual)
    if rule.kind == "labels":
        return _label(rule, text, allow_unusual)
    if rule.kind == "sets":
        return "; ".join(sorted({_label(rule, part, allow_unusual) for part in text.split(";") if part.strip()}))
    if rule.kind != "spans":
        return text
    found, source = spans.parsed(text), ballots.row_title[ballots.field_row[field]]
    if found is None or any(start >= end for span in found for start, end in span.pieces):
        example = f"{next(iter(rule.labels), 'LABEL')} 4-9"
        raise _refusal(f"{quoted(text)} is not a span. Write a label, a start and a later end, as in {example}.")
    if source and spans.extent(found)[1] > len(source):
        raise _refusal(f"{quoted(text)} runs past the end of the text, which has {len(source):,} characters.")
    return spans.spelt({span._replace(label=_label(rule, span.label, allow_unusual)) for span in found})


def _label(rule: Rule, text: str, allow_unusual: bool) -> str:
    text = text.strip()
    known = next((label for label in sorted(rule.labels, key=text.__ne__) if folded(label) == folded(text)), None)
    is_possible = bool(text) and not rule.is_declared
    if known is None and not (is_possible and allow_unusual):
        raise _refusal(f"{quoted(text)} is not one of the labels: {listed(rule.labels, 12)}.", is_possible)
    return known or text


def _score(rule: Rule, text: str, allow_unusual: bool) -> str:
    number, (low, high) = parse_number(text), rule.scale
    scale = f"from {number_text(low)} to {number_text(high)}"
    if number is None:
        raise _refusal(f"{quoted(text)} is not a number. The scores run {scale}.")
    if not low <= number <= high and (rule.is_declared or not allow_unusual):
        raise _refusal(f"{quoted(text)} is outside the scores, which run {scale}.", not rule.is_declared)
    return number_text(number)


def _refusal(cause: str, is_possible: bool = False) -> InputError:
    return InputError(cause, code=UNUSUAL if is_possible else "bad_answer")
