"""Suggesting readings in which each row is a box or a segment that a rater marked in an item.

A rater has any number of rows for an item, so no key can bear the item out, and names have to settle it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from peerrank.data import vocabulary as words
from peerrank.io.options import ReadOptions
from peerrank.io.plain import hints, unused
from peerrank.io.plain.profile import Column, in_table_order
from peerrank.io.plain.suggest import ids
from peerrank.io.plain.suggest.candidate import CLEAR, GIVEN, GUESS, HINT, Candidate, Evidence
from peerrank.io.plain.suggest.coordinates import REGION_WORDS, Coordinates, find_coordinates
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.plain.suggest.keys import ItemChoice
from peerrank.io.plain.suggest.long_details import complete
from peerrank.io.plain.suggest.region_doubts import LABELS, Meaning, meaning_of, other_judgements, possible_ids
from peerrank.wording import listed

_MEDIA = words.word_list("image img photo picture video audio recording clip file filename path url")
_PARTS_OF_MEDIA = words.word_list("frame page slice")
"""Each of these is an item of its own, and its number counts within a video, a document or a scan."""
_NAMES_OF_A_REGION = (*REGION_WORDS, "object", "instance", "track", "id", "uid", "key", "name")
"""A column that is named like `box_id`, or just `id`, is likelier to tell an item's regions apart than the items."""
_MOST_GUESSES = 3
"""This many columns are offered for a role that no name settles."""


class _Alternative(NamedTuple):
    """One of several readings of a table, with the words and the options by which it is offered."""

    draft: Draft
    meaning: str
    options: dict[str, Any]


def suggest(start: Draft) -> Iterator[Candidate]:
    """Yield a reading for each choice of rater and item, if the table has coordinates that the raters gave."""
    options = start.options
    if options.kind not in (None, "regions") or options.layout not in (None, "long") or start.has("left"):
        return
    rivals = find_coordinates(start)
    all_coordinates = {column for coordinates in rivals for column in coordinates.values()}
    for coordinates in rivals:
        passed_over = in_table_order(list(all_coordinates.difference(coordinates.values())))
        draft = start.copy()
        draft.rule_out(passed_over, unused.COORDINATE)
        for role, column in coordinates.items():
            draft.assign(role, [column])
        for rater, rater_evidence in _rater_choices(draft):
            with_rater = draft.with_role("rater", rater)
            for item in _item_choices(with_rater):
                for candidate in _readings(item.apply_to(with_rater), coordinates, rater_evidence, item.evidence):
                    yield _as_one_of_rivals(candidate, coordinates, passed_over) if passed_over else candidate


def without_boxes(draft: Draft) -> Draft:
    """Return the draft for the other generators, with the coordinates of a box ruled out if anything else is judged."""
    boxes = [coordinates for coordinates in find_coordinates(draft) if "start time" not in coordinates]
    if not boxes or draft.options.kind == "scores":
        return draft
    without = draft.copy()
    without.rule_out([column for box in boxes for column in box.values()], unused.COORDINATE)
    return without if without.has("value") or without.possible_judgements() else draft


def _readings(draft: Draft, coordinates: Coordinates, rater: Evidence, item: Evidence) -> Iterator[Candidate]:
    """Yield the readings for one choice of coordinates, rater and item. All are guesses if the table allows several."""
    meaning = Meaning.REGIONS if draft.options.kind == "regions" else meaning_of(draft, coordinates)
    as_regions = draft.copy()
    _assign_label(as_regions)
    _set_scores_aside(as_regions)
    if meaning == Meaning.REGIONS:
        yield from complete(as_regions, rater, item)
    elif meaning == Meaning.ITEMS:
        yield from complete(_with_regions_as_items(draft, coordinates), rater, item)
    elif meaning != Meaning.ORDINARY:
        doubt, alternatives = _describe_doubt(draft, coordinates, meaning)
        alternatives.insert(1, _Alternative(as_regions, "the raters marked the regions", {"kind": "regions"}))
        for alternative in alternatives:
            for candidate in complete(alternative.draft, rater, item):
                yield _as_offer(candidate, doubt, alternative.meaning, alternative.options)


def _describe_doubt(draft: Draft, coordinates: Coordinates, meaning: Meaning) -> tuple[str, list[_Alternative]]:
    """Say why the coordinates need not be regions that the raters marked, and list the table's other readings."""
    columns = in_table_order(list(coordinates.values()))
    names = listed(column.name for column in columns)
    if meaning == Meaning.REGIONS_OR_ITEMS:
        as_items = _with_regions_as_items(draft, coordinates)
        item = "+".join(column.name for column in as_items.key("item"))
        doubt = f"most regions in {names} are the same for several raters, who may have been given them to judge"
        return doubt, [_Alternative(as_items, "each region is an item", {"item": item})]
    ordinary = _without_roles(draft, coordinates)
    if meaning == Meaning.REGIONS_OR_SPANS:
        doubt = f"{names} are whole numbers, which may be times in a recording or offsets in its text"
        return doubt, [_Alternative(ordinary, "the raters marked spans of a text", {"kind": "spans"})]

    judged = other_judgements(draft)
    judged_names = listed((column.name for column in judged), 3)
    doubt = f"each rater has one row for an item, and the judgements may be the regions in {names} or {judged_names}"
    ignoring = ordinary.copy()
    ignoring.rule_out(columns, unused.IGNORED)
    alternatives = [_Alternative(ignoring, f"the judgements are {judged_names}", _ignoring(draft.options, columns))]
    if all(column.is_numeric for column in [*columns, *judged]):
        alternatives.append(_Alternative(ordinary, f"{names} are scores too", {"kind": "scores"}))
    return doubt, alternatives


def _without_roles(draft: Draft, coordinates: Coordinates) -> Draft:
    """Return a copy in which the columns of the coordinates are free again."""
    without = draft.copy()
    without.roles = {role: columns for role, columns in draft.roles.items() if role not in coordinates}
    return without


def _with_regions_as_items(draft: Draft, coordinates: Coordinates) -> Draft:
    item = [*draft.key("item"), *in_table_order(list(coordinates.values()))]
    return _without_roles(draft, coordinates).with_role("item", item)


def _as_one_of_rivals(candidate: Candidate, coordinates: Coordinates, passed_over: list[Column]) -> Candidate:
    """Make an offer of a reading whose coordinates could also be taken from the columns that it passes over."""
    names = listed(column.name for column in coordinates.values())
    doubt = f"{listed(column.name for column in passed_over)} may take the place of some of {names} as coordinates"
    options = candidate.view.profile.options.changed(candidate.options)
    return _as_offer(candidate, doubt, f"the coordinates are {names}", _ignoring(options, passed_over))


def _as_offer(candidate: Candidate, doubt: str, meaning: str, options: dict[str, Any]) -> Candidate:
    """Return the candidate as a guess, which the gate offers under these further options but never accepts."""
    return replace(
        candidate,
        support=candidate.support._replace(value=GUESS),
        meaning=f"{candidate.meaning}, and {meaning}",
        options={**candidate.options, **options},
        doubt=doubt,
        with_more_questions=None,
    )


def _ignoring(options: ReadOptions, columns: Sequence[Column]) -> dict[str, Any]:
    return {"ignore": [*options.ignore, *(column.name for column in columns)]}


def _rater_choices(draft: Draft) -> list[tuple[list[Column], Evidence]]:
    """List what may stand for the raters, with the evidence for each. No column is listed if the user has named one."""
    if draft.has("rater"):
        return [([], GIVEN)]
    named = [([column], ids.rater_evidence(column)) for column in ids.named_raters(draft)]
    if named:
        return named
    if draft.view.table_origin and draft.origins.get("task") != draft.view.table_origin:
        return [([draft.profile.file], HINT)]
    unexplained = [column for column in possible_ids(draft) if not _is_named_as_item(column)]
    return [([column], GUESS) for column in [*unexplained[:_MOST_GUESSES], draft.profile.file]]


def _item_choices(draft: Draft) -> list[ItemChoice]:
    """List the ways to name the item. If the names leave several, they are all guesses."""
    if draft.has("item"):
        return [ItemChoice([], GIVEN)]
    possible = possible_ids(draft)
    parts = [column for column in possible if hints.says_only(column.header, (*_PARTS_OF_MEDIA, "index", "idx"))]
    parts = [column for column in parts if words.mentions(column.header, _PARTS_OF_MEDIA)]
    named = [column for column in possible if column not in parts and _is_named_as_item(column)]
    if not named and not parts:  # All the regions may be in one recording or image.
        named = [column for column in draft.free_columns() if column.n_distinct == 1 and _is_named_as_item(column)]
    wholes = _finest([column for column in named if not _has_likelier_role(column)] or ([] if parts else named))
    if not wholes and not parts:
        return [ItemChoice([column], GUESS) for column in possible[:_MOST_GUESSES]]
    if len(wholes) > 1:
        alternatives = [wholes, *([column] for column in wholes)]
        return [ItemChoice(in_table_order([*columns, *parts]), GUESS) for columns in alternatives]
    is_clear = any(ids.item_evidence(column) == CLEAR for column in wholes)
    return [ItemChoice(in_table_order([*wholes, *parts]), CLEAR if is_clear else HINT)]


def _is_named_as_item(column: Column) -> bool:
    return ids.is_plainly_named_as_item(column) or hints.says_only(column.header, _MEDIA)


def _has_likelier_role(column: Column) -> bool:
    """Tell whether a column that could name the item is likelier to name a region, its label, a task or a question."""
    names_a_region = column.stem in _NAMES_OF_A_REGION or hints.says_only(column.header, _NAMES_OF_A_REGION)
    return names_a_region or column.stem in (*LABELS, *words.TASK, *words.QUESTION, *words.TITLE)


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
    draft.assign_named("value", LABELS)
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
    """Leave the scores beside the regions unused, for a reason that draws a warning."""
    if "value" not in draft.given:
        scores = [column for column in other_judgements(draft) if column.is_numeric]
        draft.rule_out([*draft.columns_named(words.SCORE), *scores], unused.ANOTHER_IS_NAMED)
