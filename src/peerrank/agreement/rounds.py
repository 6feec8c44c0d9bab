"""Rounds: groups of --by in which the same raters judged the same items again, as before and after training.

Each round is made a task of its own. Its items are then distinct from those of other rounds, so that no round
supersedes another.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.groups import Groups, assign_groups
from peerrank.data.build import take, with_dropped
from peerrank.data.context import Context
from peerrank.data.history import restore_history
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, ItemKey, Scores


def split_rounds(judgements: Judgements, column: str) -> Judgements:
    """Make each group a task, in the questions where at least half of the judgements replace one from another group."""
    questions = list(judgements.questions)
    old_keys: dict[ItemKey, ItemKey] = {}
    for place, question in enumerate(questions):
        if not isinstance(question, Scores | Answers) or question.earlier is None:
            continue
        groups = assign_groups(question, column, None)
        if 2 * groups.n_rejudged < len(question) or (groups.group < 0).any():
            continue
        split, question_keys = _groups_as_tasks(question, groups)
        old_keys |= question_keys
        questions[place] = replace(
            split,
            gold=_copy_to_new_keys(split.gold, old_keys),
            gold_raters=_copy_to_new_keys(split.gold_raters, old_keys),
        )
    if not old_keys:
        return judgements

    warnings = judgements.warnings
    if not any(question.dropped.get("superseded") for question in questions):
        warnings = tuple(warning for warning in warnings if warning.code != "repeated_judgements")
    return replace(
        judgements,
        questions=tuple(questions),
        titles=_copy_to_new_keys(judgements.titles, old_keys),
        texts=_copy_to_new_keys(judgements.texts, old_keys),
        reading={**judgements.reading, "task": column},
        warnings=warnings,
    )


def _groups_as_tasks(question: Scores | Answers, groups: Groups) -> tuple[Scores | Answers, dict[ItemKey, ItemKey]]:
    """Return the question with a task for each group, and the old (task, item) key of each new one."""
    assert question.earlier is not None
    rows = groups.counted_rows
    kept = take(groups.question, rows)
    group_name = groups.names[groups.group[rows]]
    item_name = kept.items[kept.item]
    old_task = kept.tasks[kept.item_task[kept.item]]
    new_task = group_name if len(kept.tasks) == 1 else old_task + ", " + group_name
    old_keys = dict(zip(zip(new_task, item_name, strict=True), zip(old_task, item_name, strict=True), strict=True))

    source_rows = restore_history(question).source_row[rows]
    context = {}
    for name in question.context:
        context[name] = np.concatenate([question.earlier.context[name], question.context[name]])[source_rows]

    item, item_keys = pd.factorize(pd.MultiIndex.from_arrays([new_task, item_name]), sort=True)
    item_task, tasks = pd.factorize(item_keys.get_level_values(0), sort=True)
    kept = replace(
        kept,
        item=item,
        items=item_keys.get_level_values(1).to_numpy(object),
        item_task=item_task,
        tasks=tasks.to_numpy(object),
        context=Context(context),
    )
    in_order = take(kept, np.lexsort((kept.rater, item)))
    # The count is negative: these judgements were counted as dropped, and are back.
    return with_dropped(in_order, "superseded", len(question) - len(rows)), old_keys


def _copy_to_new_keys(values: Mapping[ItemKey, Any], old_keys: Mapping[ItemKey, ItemKey]) -> dict[ItemKey, Any]:
    """Return the mapping with each item's value under its new keys too."""
    copies = {new: values[old] for new, old in old_keys.items() if old in values}
    return {**values, **copies}
