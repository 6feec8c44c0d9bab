"""Suggesting readings in which each row is a box or a segment that a rater marked in an item.

A rater has any number of rows for an item, so no key can bear the item out, and names have to settle it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.regions import clock_seconds
from peerrank.io.plain import hints, unused
from peerrank.io.plain.profile import Column, in_table_order
from peerrank.io.plain.suggest import ids
from peerrank.io.plain.suggest.candidate import CLEAR, GIVEN, GUESS, HINT, Candidate, Evidence
from peerrank.io.plain.suggest.coordinates import REGION_WORDS, find_coordinates
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.plain.suggest.keys import ItemChoice
from peerrank.io.plain.suggest.long_details import complete
from peerrank.stats.arrays import Floats

_MEDIA = words.word_list("image img photo picture video audio recording clip file filename path url")
_PARTS_OF_MEDIA = words.word_list("frame page slice")
"""Each of these is an item of its own, and its number counts within a video, a document or a scan."""
_NAMES_OF_A_REGION = (*REGION_WORDS, "object", "instance", "track", "id", "uid", "key", "name")
"""A column that is named like `box_id`, or just `id`, is likelier to tell an item's regions apart than the items."""
_LABELS = (*words.LABEL, *words.word_list("labels type classname labelname categoryname classid labelid categoryid"))
_MOST_GUESSES = 3
"""This many columns are offered for a role that no name settles."""


def suggest(start: Draft) -> Iterator[Candidate]:
    """Yield a reading for each choice of rater and item, if the table has coordinates that the raters gave."""
    options = start.options
    if options.kind not in (None, "regions") or options.layout not in (None, "long") or start.has("left"):
        return
    coordinates = find_coordinates(start)
    if not coordinates:
        return
    start = start.copy()
    for role, column in coordinates.items():
        start.assign(role, [column])

    for rater, rater_evidence in _rater_choices(start):
        with_rater = start.with_role("rater", rater)
        for item in _item_choices(with_rater):
            draft = item.apply_to(with_rater)
            _assign_label(draft)
            if options.kind == "regions" or not _only_accompany_a_judgement(draft, coordinates):
                _set_scores_aside(draft)
                yield from complete(draft, rater_evidence, item.evidence)


def without_boxes(draft: Draft) -> Draft:
    """Return the draft for the other generators, with the coordinates of a box ruled out if anything else is judged."""
    coordinates = find_coordinates(draft)
    if "start time" in coordinates or draft.options.kind == "scores":
        return draft
    without = draft.copy()
    without.rule_out(coordinates.values(), unused.COORDINATE)
    return without if without.has("value") or without.possible_judgements() else draft


def _rater_choices(draft: Draft) -> list[tuple[list[Column], Evidence]]:
    """List what may stand for the raters, with the evidence for each. No column is listed if the user has named one."""
    if draft.has("rater"):
        return [([], GIVEN)]
    named = [([column], ids.rater_evidence(column)) for column in ids.named_raters(draft)]
    if named:
        return named
    if draft.view.table_origin and draft.origins.get("task") != draft.view.table_origin:
        return [([draft.profile.file], HINT)]
    unexplained = [column for column in _possible_ids(draft) if not _is_named_as_item(column)]
    return [([column], GUESS) for column in [*unexplained[:_MOST_GUESSES], draft.profile.file]]


def _item_choices(draft: Draft) -> list[ItemChoice]:
    """List the ways to name the item. If the names leave several, they are all guesses."""
    if draft.has("item"):
        return [ItemChoice([], GIVEN)]
    possible = _possible_ids(draft)
    parts = [column for column in possible if hints.says_only(column.header, (*_PARTS_OF_MEDIA, "index", "idx"))]
    parts = [column for column in parts if words.mentions(column.header, _PARTS_OF_MEDIA)]
    named = [column for column in possible if column not in parts and _is_named_as_item(column)]
    wholes = _finest([column for column in named if not _has_likelier_role(column)] or ([] if parts else named))
    if not wholes and not parts:
        return [ItemChoice([column], GUESS) for column in possible[:_MOST_GUESSES]]
    if len(wholes) > 1:
        alternatives = [wholes, *([column] for column in wholes)]
        return [ItemChoice(in_table_order([*columns, *parts]), GUESS) for columns in alternatives]
    is_clear = any(ids.item_evidence(column) == CLEAR for column in wholes)
    return [ItemChoice(in_table_order([*wholes, *parts]), CLEAR if is_clear else HINT)]


def _possible_ids(draft: Draft) -> list[Column]:
    return ids.possible_items([column for column in draft.free_columns() if ids.rater_evidence(column) < CLEAR])


def _is_named_as_item(column: Column) -> bool:
    return ids.is_plainly_named_as_item(column) or hints.says_only(column.header, _MEDIA)


def _has_likelier_role(column: Column) -> bool:
    """Tell whether a column that could name the item is likelier to name a region, its label, a task or a question."""
    names_a_region = column.stem in _NAMES_OF_A_REGION or hints.says_only(column.header, _NAMES_OF_A_REGION)
    return names_a_region or column.stem in (*_LABELS, *words.TASK, *words.QUESTION, *words.TITLE)


def _finest(columns: Sequence[Column]) -> list[Column]:
    """Leave out the columns that only group the values of another, as `patient` does those of `image`.

    A column that has another value in every row groups nothing and names no shared item, so it is left out first.
    """
    columns = ids.without_aliases([column for column in columns if not column.is_row_id] or columns)
    finest = list(columns)
    for column in reversed(columns):
        others = [other for other in finest if other is not column]
        if any(not column.profile.varies_within(column, [other], tolerance=0) for other in others):
            finest = others
    return finest


def _assign_label(draft: Draft) -> None:
    """Take for the regions' label the column that is named so or, failing that, the only one of words that may be."""
    draft.assign_named("value", _LABELS)
    worded = []
    for column in draft.possible_judgements():
        is_fixed = any(draft.profile.is_determined_by(column, draft.key(role)) for role in ("item", "rater"))
        has_other_role = column.stem in (*words.QUESTION, *words.GOLD)
        if not (column.is_numeric or column.is_row_id or is_fixed or has_other_role):
            worded.append(column)
    if len(worded) == 1 and not draft.has("value"):
        draft.assign("value", worded)
    elif "value" not in draft.given:
        draft.rule_out(worded, unused.ANOTHER_IS_NAMED)


def _set_scores_aside(draft: Draft) -> None:
    """Leave a `score` beside the regions unused, for a reason that draws a warning."""
    if "value" not in draft.given:
        draft.rule_out(draft.columns_named(words.SCORE), unused.ANOTHER_IS_NAMED)


def _only_accompany_a_judgement(draft: Draft, coordinates: dict[str, Column]) -> bool:
    """Tell whether the raters' answer is in another column, so that the coordinates are not what they marked."""
    profile = draft.profile
    values = draft.roles.get("value", [])
    answers = [*values, *draft.possible_judgements()]
    if not answers:
        return False
    if _were_shown_to_the_raters(draft, list(coordinates.values()), answers):
        return True
    if any(column.stem in (*words.SCORE, *words.RANK) for column in values):
        return True  # `--value score`
    question = draft.columns_named((*words.TASK, *words.QUESTION))
    if "start time" not in coordinates or not profile.is_key([*draft.key("rater"), *draft.item_key(), *question]):
        return False
    # Many an ordinary table, with one row for each rater and item, has a start and an end.
    has_scores = bool(draft.columns_named(words.SCORE)) and "value" not in draft.given
    return has_scores or _are_working_hours(draft, coordinates)


def _were_shown_to_the_raters(draft: Draft, coordinates: list[Column], answers: list[Column]) -> bool:
    """Tell whether some id settles the coordinates, while the raters' answers on that id differ."""
    profile = draft.profile
    if not coordinates[0].is_filled.all():
        return False
    item = draft.key("item")
    other_ids = [column for column in _possible_ids(draft) if ids.suggests_item(column)]
    for key in [item, *([*item, column] for column in other_ids)]:
        if all(profile.is_determined_by(column, key) for column in coordinates):
            return any(profile.varies_within(column, key, tolerance=0) for column in answers)
    return False


def _are_working_hours(draft: Draft, coordinates: dict[str, Column]) -> bool:
    """Tell whether the times say when each rater worked on each item.

    A rater works on one item after another, and not at the moment that the others do. Segments are the reverse: those
    of different recordings overlap, since each clock starts at 0, and so do the raters' segments of one recording.
    """
    sample = draft.profile.sample
    start = _seconds(coordinates["start time"])
    end = _seconds(coordinates["end time"]) if "end time" in coordinates else start + _seconds(coordinates["duration"])
    ids_of_rows = {role: sample.key_codes(draft.key(role)) for role in ("rater", "item")}
    rows = pd.DataFrame({"start": start, "end": end, **ids_of_rows}).dropna().drop_duplicates().sort_values("start")

    def mostly_follow_each_other(role: str) -> bool:
        gaps = (rows["start"] - rows.groupby(role)["end"].shift()).dropna()
        return bool((gaps >= 0).mean() > 0.5)

    return mostly_follow_each_other("rater") and mostly_follow_each_other("item")


def _seconds(column: Column) -> Floats:
    """Return each sampled row's time in seconds, or NaN."""
    codes, texts = column.coded
    on_the_clock = np.array([*map(clock_seconds, texts), None], dtype=np.float64)[codes]
    return np.where(np.isnan(on_the_clock), column.numbers, on_the_clock)
