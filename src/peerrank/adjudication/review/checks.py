"""Checks what a person types for a label, a score or spans, against the answers that the export's question takes."""

import re
from collections.abc import Collection

from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.grid import Rule
from peerrank.adjudication.align.spans import find_extent, format_spans, parse_spans
from peerrank.data.names import folded
from peerrank.data.numbers import number_text, parse_number
from peerrank.data.questions import Span
from peerrank.errors import InputError
from peerrank.wording import listed, quoted

UNUSUAL_ANSWER = "unusual_answer"
"""The error code of an answer that is possible, but unlike any that the annotators gave."""
_BAD_ANSWER = "bad_answer"

Extent = tuple[int, int]
"""The start and the end of a part of an item's text."""


def check_answer(ballots: Ballots, field: int, text: str, *, allow_unusual: bool = False) -> str:
    """Return the answer as the annotators would spell it, or raise an InputError that says what is expected."""
    document, _, column = ballots.place_of(field)
    if not document.rules or text in ballots.texts_of(field):
        return text
    rule = document.rules[column]
    if rule.kind == "scores":
        return _check_score(rule, text, allow_unusual)
    if rule.kind == "labels":
        return _check_label(rule, text, allow_unusual)
    if rule.kind == "sets":
        return _check_set(rule, text, allow_unusual)
    if rule.kind == "spans":
        return _check_spans(rule, text, ballots, int(ballots.field_row[field]), allow_unusual)
    return text


def _check_label(rule: Rule, text: str, allow_unusual: bool) -> str:
    text = text.strip()
    if text in rule.labels:
        return text
    for label in rule.labels:
        if folded(label) == folded(text):
            return label
    is_possible = bool(text) and not rule.is_declared
    if is_possible and allow_unusual:
        return text
    code = UNUSUAL_ANSWER if is_possible else _BAD_ANSWER
    raise InputError(f"{quoted(text)} is not one of the labels: {listed(rule.labels, 12)}.", code=code)


def _check_score(rule: Rule, text: str, allow_unusual: bool) -> str:
    number = parse_number(text)
    low, high = rule.scale
    scale = f"from {number_text(low)} to {number_text(high)}"
    if number is None:
        raise InputError(f"{quoted(text)} is not a number. The scores run {scale}.", code=_BAD_ANSWER)
    is_possible = not rule.is_declared
    if low <= number <= high or (is_possible and allow_unusual):
        return number_text(number)
    code = UNUSUAL_ANSWER if is_possible else _BAD_ANSWER
    raise InputError(f"{quoted(text)} is outside the scores, which run {scale}.", code=code)


def _check_set(rule: Rule, text: str, allow_unusual: bool) -> str:
    """Check labels between semicolons. Commas will do too, where every part is a label and the whole is none."""
    known_labels = set(map(folded, rule.labels))
    parts = []
    for part in filter(str.strip, text.split(";")):
        pieces = list(filter(str.strip, part.split(",")))
        is_list = folded(part) not in known_labels and set(map(folded, pieces)) <= known_labels
        parts += pieces if is_list else [part]
    try:
        return "; ".join(sorted({_check_label(rule, part, allow_unusual) for part in parts}))
    except InputError as error:
        raise InputError(f"{error} Put a semicolon (;) between labels.", code=error.code) from None


def _check_spans(rule: Rule, text: str, ballots: Ballots, row: int, allow_unusual: bool) -> str:
    """Check spans, each given by its words, as in `ORG: Acme Ltd`, or by its offsets, as in `ORG 13-21`."""
    source = ballots.row_title[row]
    if source:
        stretch = _find_stretch(ballots, row)
        text = ";".join(_locate_words(rule, part, source, stretch) for part in text.split(";"))
    spans = parse_spans(text)
    if spans is None or any(start >= end for span in spans for start, end in span.pieces):
        label = rule.labels[0] if rule.labels else "LABEL"
        advice = f"a label, a start and a later end, as in {label} 4-9"
        if source:
            advice = f"a label, a colon and the words, as in {label}: {source[slice(*stretch)] or source.split()[0]}"
        raise InputError(f"{quoted(text)} is not a span. Write {advice}.", code=_BAD_ANSWER)
    _, last_end = find_extent(spans)
    if source and last_end > len(source):
        raise InputError(
            f"{quoted(text)} runs past the end of the text, which has {len(source):,} characters.", code=_BAD_ANSWER
        )
    checked = {span._replace(label=_check_label(rule, span.label, allow_unusual)) for span in spans}
    if source and checked and not allow_unusual:
        _check_spans_fit_place(checked, ballots, row, source)
    return format_spans(checked)


def _locate_words(rule: Rule, part: str, source: str, stretch: Extent) -> str:
    """Turn `LABEL: words` into `LABEL start-end`, and leave anything else as it is.

    Words that occur several times are taken where they overlap the disputed `stretch`.
    """
    label, _, words = map(str.strip, part.partition(":"))
    is_known_label = folded(label) in map(folded, rule.labels)
    offset_spans = parse_spans(part)
    # A label may itself hold a colon, and words may look like offsets, as in `DATE: 10-12`.
    has_offsets = offset_spans and (offset_spans[0].label in rule.labels or not is_known_label)
    if not words or has_offsets:
        return part
    pattern = r"\s+".join(map(re.escape, words.split()))
    matches = list(re.finditer(rf"(?<!\w){pattern}(?!\w)", source)) or list(re.finditer(pattern, source))
    extents = [match.span() for match in matches]
    extents = [extent for extent in extents if _overlap(extent, stretch)] or extents
    if not extents:
        raise InputError(f"The text does not have the words {quoted(words)}.", code=_BAD_ANSWER)
    if len(extents) > 1:
        raise InputError(
            f"The text has {quoted(words)} in {len(extents)} places. Select the right one on the review page.",
            code=_BAD_ANSWER,
        )
    start, end = extents[0]
    return f"{label} {start}-{end}"


def _check_spans_fit_place(spans: Collection[Span], ballots: Ballots, row: int, source: str) -> None:
    """Ask before an answer drops the disputed span, or gives words a second label."""
    stretch = _find_stretch(ballots, row)
    extents = [find_extent([span]) for span in spans]
    disputed_words = source[slice(*stretch)]
    if disputed_words and not any(_overlap(extent, stretch) for extent in extents):
        raise InputError(f"This leaves the disputed {quoted(disputed_words)} without a label.", code=UNUSUAL_ANSWER)
    # A span that the annotators nested in the stretch, or around it, may well overlap the answer too.
    other_stretches = [_find_stretch(ballots, other) for other in ballots.rows_of_item(row)]
    other_stretches = [other for other in other_stretches if not _overlap(other, stretch)]
    for extent in extents:
        if extents.count(extent) > 1 or any(_overlap(extent, other) for other in other_stretches):
            words = source[slice(*extent)]
            raise InputError(f"Another span covers {quoted(words)} too, and both would stay.", code=UNUSUAL_ANSWER)


def _find_stretch(ballots: Ballots, row: int) -> Extent:
    """Return the part of the text that the annotators' spans cover in this row, which has one field."""
    texts = ballots.texts_of(ballots.fields_of(row).start)
    return find_extent(span for text in texts for span in parse_spans(text) or ())


def _overlap(first: Extent, second: Extent) -> bool:
    return first[0] < second[1] and second[0] < first[1]
