"""One name for each student in the reviews, where some rows have their id and others their name or address."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from peerrank.courses.cohort import group_key, members_of
from peerrank.data.build import Duplicates, without_repeats
from peerrank.data.context import TIME
from peerrank.data.ids import code_ids
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Rankings
from peerrank.io.roster import Roster


def without_aliases(judgements: Judgements, roster: Roster, duplicates: Duplicates) -> Judgements:
    """Or else one student's two reviews of a work would both count, and their one work would be two."""
    asked = judgements.questions
    raters = _renaming({name for one in asked if not one.anonymous for name in one.raters}, roster)
    items = {} if judgements.authors else _renaming({name for one in asked for name in one.items}, roster)
    if not raters and not items:
        return judgements
    questions, warnings = list[Any](), list(judgements.warnings)
    for one in asked:
        rater, rater_ids = code_ids([raters.get(name, name) for name in one.raters])
        merged: Any = replace(one, rater=rater[one.rater], raters=rater_ids)
        if not isinstance(one, Rankings):
            item, ids = code_ids([items.get(name, name) for name in one.items])
            keys, item = np.unique(one.item_task * len(ids) + item, return_inverse=True)
            merged = replace(merged, item=item[one.item], items=ids[keys % len(ids)], item_task=keys // len(ids))
            time = one.context.times(TIME) if TIME in one.context else np.full(len(one), np.nan)
            # The order of the rows is gone, so without times neither review is the last.
            merged, repeats = without_repeats(merged, duplicates or ("mean" if np.isnan(time).all() else None), time)
            warnings += repeats
        questions.append(merged)
    return replace(judgements, questions=tuple(questions), warnings=tuple(warnings))


def _renaming(names: Iterable[str], roster: Roster) -> dict[str, str]:
    """To the roster's id, for the students who have several of these names."""
    groups, by_row = members_of(roster.groups), defaultdict(list)
    for name in names:
        if len(rows := roster.rows_named(name)) == 1 and group_key(name) not in groups:
            by_row[rows[0]].append(name)
    return {name: roster.students[row] for row, own in by_row.items() if len(own) > 1 for name in own}
