"""Telling whether the raters marked the regions that a table's coordinates describe.

Many an ordinary table has coordinates too: the times at which a rater worked, or a region that was shown to be judged.
"""

from enum import Enum, auto

import numpy as np
import pandas as pd

from peerrank.data import vocabulary as words
from peerrank.data.regions import clock_seconds
from peerrank.io.plain.profile import Column, Sample
from peerrank.io.plain.suggest import ids
from peerrank.io.plain.suggest.candidate import CLEAR
from peerrank.io.plain.suggest.coordinates import Coordinates, may_be_offsets
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.roles import geometry_among
from peerrank.stats.arrays import Floats

LABELS = (*words.LABEL, *words.word_list("labels type classname labelname categoryname classid labelid categoryid"))
"""The names of a column that holds each region's label."""


class Meaning(Enum):
    """What a table's coordinates stand for. Reading stops at those that name two meanings."""

    REGIONS = auto()
    """The raters marked them."""
    ORDINARY = auto()
    """They only accompany the judgements, so the table is left to the other generators."""
    ITEMS = auto()
    """They cut each recording or image into the parts that the raters judged."""
    REGIONS_OR_ORDINARY = auto()
    REGIONS_OR_ITEMS = auto()
    REGIONS_OR_SPANS = auto()


def meaning_of(draft: Draft, coordinates: Coordinates) -> Meaning:
    """Say what the coordinates stand for, in a draft that has its rater and its item."""
    columns = list(coordinates.values())
    judged = other_judgements(draft)
    questions = draft.columns_named((*words.TASK, *words.QUESTION))
    has_one_row_each = draft.profile.is_key([*draft.key("rater"), *draft.item_key(), *questions])
    if _asks_for_other_columns(draft, has_one_row_each) or _were_shown_to_the_raters(draft, columns, judged):
        return Meaning.ORDINARY
    if has_one_row_each and "start time" in coordinates and _answers(draft):
        has_scores = bool(draft.columns_named(words.SCORE)) and "value" not in draft.given
        if has_scores or _are_working_hours(draft, coordinates):
            return Meaning.ORDINARY
    if "start time" in coordinates and may_be_offsets(columns):
        return Meaning.REGIONS_OR_SPANS
    if has_one_row_each:
        return Meaning.REGIONS_OR_ORDINARY if judged else Meaning.REGIONS
    return _meaning_of_several_rows(draft, columns, judged)


def other_judgements(draft: Draft) -> list[Column]:
    """Return the columns beside the coordinates that hold a `score`, or in which an item's raters may differ.

    A label on which they all agree is not among them, since to measure the regions then hides no disagreement.
    """
    return [column for column in _answers(draft) if _is_score(column) or not _is_unanimous(draft, column)]


def possible_ids(draft: Draft) -> list[Column]:
    """Return the free columns that could name an item or a region."""
    return ids.possible_items([column for column in draft.free_columns() if ids.rater_evidence(column) < CLEAR])


def _answers(draft: Draft) -> list[Column]:
    """Return the columns that `--value` names or, without it, all that could hold a judgement."""
    if "value" in draft.given:
        return draft.roles["value"]
    columns = dict.fromkeys([*draft.columns_named(LABELS), *draft.possible_judgements()])
    other_roles = (*words.QUESTION, *words.GOLD)
    return [column for column in columns if column.stem not in other_roles and not words.is_aside(column.header)]


def _is_unanimous(draft: Draft, column: Column) -> bool:
    """Tell whether the regions of each item have one value in the column. Rows with no region may say `none` there."""
    rows = draft.profile.every_row
    [first_coordinate] = draft.roles[geometry_among(draft.roles)[0]]
    has_region = ~np.isnan(_read_coordinate(rows, first_coordinate))
    answers = pd.DataFrame({"item": rows.key_codes(draft.key("item")), "value": rows.key_codes([column])})[has_region]
    return bool(answers["item"].duplicated().any() and answers.drop_duplicates()["item"].is_unique)


def _is_score(column: Column) -> bool:
    return column.stem in (*words.SCORE, *words.RANK)


def _asks_for_other_columns(draft: Draft, has_one_row_each: bool) -> bool:
    """Tell whether the command or an option calls for scores or labels, and the table has some."""
    is_given = "value" in draft.given
    has_scores = any(
        _is_score(column) or (column.is_numeric and column.stem not in LABELS)
        for column in (_answers(draft) if is_given else other_judgements(draft))
    )
    if has_scores and is_given:
        return True
    return draft.options.asks_for_values and (has_scores or (has_one_row_each and bool(_answers(draft))))


def _were_shown_to_the_raters(draft: Draft, coordinates: list[Column], answers: list[Column]) -> bool:
    """Tell whether some id settles the coordinates, while the raters' answers on that id differ."""
    profile = draft.profile
    if not coordinates[0].is_filled.all():
        return False
    item = draft.key("item")
    other_ids = [column for column in possible_ids(draft) if ids.suggests_item(column)]
    for key in [item, *([*item, column] for column in other_ids)]:
        if all(profile.is_determined_by(column, key) for column in coordinates):
            return any(profile.varies_within(column, key, tolerance=0) for column in answers)
    return False


def _meaning_of_several_rows(draft: Draft, coordinates: list[Column], judged: list[Column]) -> Meaning:
    """Tell regions that were cut beforehand from those that the raters drew, which are seldom exactly alike."""
    profile = draft.profile
    item = draft.item_key()
    region = [*item, *coordinates]
    if not any(profile.varies_within(column, region, tolerance=0) for column in judged):
        return Meaning.REGIONS
    keys = {"rater": draft.key("rater"), "item": item, "region": region}
    rows = pd.DataFrame({name: profile.every_row.key_codes(key) for name, key in keys.items()})
    rows["item_raters"] = rows.groupby("item")["rater"].transform("nunique")
    drawn = rows[(rows["region"] >= 0) & (rows["item_raters"] > 1)]
    region_raters = drawn.groupby("region")["rater"].transform("nunique")
    if not (region_raters > 1).mean() > 0.5:
        return Meaning.REGIONS
    if draft.options.duplicates:  # The user has said that a rater's rows are repeated judgements of the whole item.
        return Meaning.ORDINARY
    all_share_them = (region_raters == drawn["item_raters"]).all() and (rows["region"] >= 0).all()
    return Meaning.ITEMS if all_share_them and "item" not in draft.given else Meaning.REGIONS_OR_ITEMS


def _are_working_hours(draft: Draft, coordinates: Coordinates) -> bool:
    """Tell whether the times say when each rater worked on each item.

    A rater works on one item after another, and not at the moment that the others do. Segments are the reverse: those
    of different recordings overlap, since each clock starts at 0, and so do the raters' segments of one recording.
    """
    sample = draft.profile.sample
    seconds = {role: _read_coordinate(sample, column) for role, column in coordinates.items()}
    start = seconds["start time"]
    end = seconds["end time"] if "end time" in seconds else start + seconds["duration"]
    ids_of_rows = {role: sample.key_codes(draft.key(role)) for role in ("rater", "item")}
    rows = pd.DataFrame({"start": start, "end": end, **ids_of_rows}).dropna().drop_duplicates().sort_values("start")

    def mostly_follow_each_other(role: str) -> bool:
        gaps = (rows["start"] - rows.groupby(role)["end"].shift()).dropna()
        return bool((gaps >= 0).mean() > 0.5)

    return mostly_follow_each_other("rater") and mostly_follow_each_other("item")


def _read_coordinate(rows: Sample, column: Column) -> Floats:
    """Return each row's number, or NaN. A clock time gives its seconds."""
    codes, texts = rows.coded(column)
    on_the_clock = np.array([*map(clock_seconds, texts), None], dtype=np.float64)[codes]
    return np.where(np.isnan(on_the_clock), rows.numbers(column), on_the_clock)
