"""Giving each student one name in the reviews, where some rows have their id and others their name or address.

Otherwise a student's two reviews of one piece of work would both count, and their one piece of work would be two.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from peerrank.data.build import Duplicates, settle_repeats
from peerrank.data.context import TIME
from peerrank.data.ids import code_ids
from peerrank.data.judgements import Judgements
from peerrank.data.questions import ItemKey, Question, Rankings, named_raters
from peerrank.errors import InputError
from peerrank.io.roster import Roster, group_key, members_by_group
from peerrank.notices import Notice
from peerrank.wording import listed, quoted


def merge_aliases(judgements: Judgements, roster: Roster, duplicates: Duplicates) -> Judgements:
    """Return the judgements with the roster's id for each student who appears in them under several names."""
    raters = named_raters(judgements.questions)
    items = {item for question in judgements.questions for item in question.items}
    rater_aliases = _find_aliases(raters, roster)
    # Items are named after students only where the export has no column of authors.
    item_aliases = {} if judgements.authors else _find_aliases(items, roster)
    if not rater_aliases and not item_aliases:
        return judgements

    questions = []
    notices = list(judgements.warnings)
    for question in judgements.questions:
        merged = _rename_items(_rename_raters(question, rater_aliases), item_aliases)
        if isinstance(merged, Rankings):
            _refuse_repeated_places(merged, question)
        else:
            merged, repeat_notices = _settle_repeats(merged, duplicates)
            notices += repeat_notices
        questions.append(merged)
    return replace(judgements, questions=tuple(questions), warnings=tuple(notices))


def _find_aliases(names: Iterable[str], roster: Roster) -> dict[str, str]:
    """Return the roster's id for each name of a student who has several of these `names`."""
    groups = members_by_group(roster.groups)
    names_by_row = defaultdict(list)
    for name in names:
        rows = roster.rows_named(name)
        if len(rows) == 1 and group_key(name) not in groups:
            names_by_row[rows[0]].append(name)
    id_of_alias: dict[str, str] = {}
    for row, student_names in names_by_row.items():
        if len(student_names) > 1:
            id_of_alias |= dict.fromkeys(student_names, roster.students[row])
    return id_of_alias


def _rename_raters(question: Question, id_of_alias: Mapping[str, str]) -> Question:
    new_code, raters = code_ids([id_of_alias.get(name, name) for name in question.raters])
    return replace(question, rater=new_code[question.rater], raters=raters)


def _rename_items(question: Question, id_of_alias: Mapping[str, str]) -> Question:
    id_code, ids = code_ids([id_of_alias.get(name, name) for name in question.items])
    # An item is a (task, id) pair, which is coded here as one number.
    keys, new_code = np.unique(question.item_task * len(ids) + id_code, return_inverse=True)
    fields: dict[str, Any] = {
        "item": new_code[question.item],
        "items": ids[keys % len(ids)],
        "item_task": keys // len(ids),
        "gold": _merge_staff_grades(question.gold, id_of_alias),
        "gold_raters": _rename_keys(question.gold_raters, id_of_alias),
    }
    if isinstance(question, Rankings) and question.left is not None:
        fields["left"] = np.where(question.left < 0, -1, new_code[question.left])
    return replace(question, **fields)


def _merge_staff_grades(gold: Mapping[ItemKey, Any], id_of_alias: Mapping[str, str]) -> dict[ItemKey, Any]:
    """Return the staff grades under the merged ids. Stop if two names of one student have different grades."""
    merged = _rename_keys(gold, id_of_alias)
    for (task, item), grade in gold.items():
        if merged[task, id_of_alias.get(item, item)] != grade:
            raise InputError(
                f"the work of {quoted(item)} has another staff grade under another of their names. Keep one of them.",
                code="repeated_judgements",
            )
    return merged


def _rename_keys(by_item: Mapping[ItemKey, Any], id_of_alias: Mapping[str, str]) -> dict[ItemKey, Any]:
    return {(task, id_of_alias.get(item, item)): value for (task, item), value in by_item.items()}


def _refuse_repeated_places(merged: Rankings, as_read: Question) -> None:
    """Stop if a list now has one piece of work in two places, since nothing says which place is meant."""
    list_and_item = merged.place_list * len(merged.items) + merged.item
    keys, counts = np.unique(list_and_item, return_counts=True)
    if counts.max(initial=0) > 1:
        places = np.flatnonzero(list_and_item == keys[counts.argmax()])
        rater = merged.raters[merged.place_rater[places[0]]]
        raise InputError(
            f"{quoted(rater)} ranked one student's work twice, as {listed(as_read.items[as_read.item[places]])}. "
            "Correct one of those names, or remove it.",
            code="repeated_judgements",
        )


def _settle_repeats(question: Any, duplicates: Duplicates) -> tuple[Question, list[Notice]]:
    """Make one judgement of those that a rater now has for the same item."""
    time = question.context.times(TIME) if TIME in question.context else np.full(len(question), np.nan)
    if not duplicates and np.isnan(time).all():
        # The order of the rows is gone, so without times neither review is the last.
        duplicates = "mean"
    return settle_repeats(question, duplicates, time)
