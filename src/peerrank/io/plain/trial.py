"""Trying out a suggested reading: applying it, and looking for signs that it is wrong.

The signs that need the table are here. Those that show in the judgements alone are in `io.checks`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from peerrank.data import vocabulary as words
from peerrank.data.judgements import Judgements
from peerrank.data.reading import WIDE_LAYOUTS, Stack
from peerrank.errors import InputError
from peerrank.io.apply.assemble import assemble
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.checks import Checks, Objection, allows_repeats, count_repeats, find_objection, objection_to_repeats
from peerrank.io.options import ReadOptions
from peerrank.io.plain import hints
from peerrank.io.plain.candidates import Proposals
from peerrank.io.plain.chance import AMPLE_CASES, MIN_CASES, TOLERANCE
from peerrank.io.plain.compare import shares_values
from peerrank.io.plain.profile import Column, Key, pattern_of_name
from peerrank.io.plain.suggest import ids
from peerrank.io.plain.suggest.candidate import CLEAR, GIVEN, GUESS, Candidate
from peerrank.io.plain.suggest.coordinates import BOX_WORDS
from peerrank.io.plain.unused import DESCRIBES, why_no_judgement
from peerrank.io.roles import geometry_among
from peerrank.wording import listed, quoted

VALUE_OPTIONS = ("missing", "lower_is_better")
"""The options about values that a candidate may set. A reading cannot express them, so they are saved beside it."""


@dataclass(frozen=True, eq=False)
class Trial:
    """What came of applying a candidate. It has passed if there is no objection."""

    candidate: Candidate
    options: ReadOptions
    """The user's options, with any of VALUE_OPTIONS that the candidate sets."""
    tables: Sequence[MappedTable] = ()
    judgements: Judgements | None = None
    error: InputError | None = None
    """The error at a cell that could not be read. It is no objection, since the cell may be what is wrong."""
    objection: Objection | None = None


def try_out(proposals: Proposals, candidate: Candidate) -> Trial:
    """Check a candidate against the header, apply it, and check the judgements that it gives."""
    options = candidate.view.profile.options
    value_options = {name: candidate.options[name] for name in VALUE_OPTIONS if name in candidate.options}
    if value_options:
        options = options.changed(value_options)
    objection = (
        _object_to_ignored_groups(candidate, proposals)
        or _object_to_unsplit_names(candidate, proposals)
        or _object_to_stacked_descriptions(candidate)
        or _object_to_faulty_stack(candidate)
        or _object_to_pooled_rounds(candidate)
        or _object_to_unread_boxes(candidate)
    )
    if objection:
        return Trial(candidate, options, objection=objection)

    tables = [replace(mapped, table=mapped.table.with_options(options)) for mapped in candidate.mapped_tables()]
    try:
        judgements = assemble(tables, options)
    except InputError as error:
        return Trial(candidate, options, error=error)
    return Trial(candidate, options, tables, judgements, objection=_check_judgements(candidate, judgements, options))


def _check_judgements(candidate: Candidate, judgements: Judgements, options: ReadOptions) -> Objection | None:
    checks = _choose_checks(candidate)
    objection = _object_to_distinct_repeats(candidate, judgements) if checks.repeats else None
    objection = objection or find_objection(judgements, options, checks)
    objection = objection or _object_to_missing_ids(candidate, judgements)
    if objection is not None and "duplicates" in objection.remedy and not _may_have_repeats(candidate):
        return Objection(objection.cause)  # `--duplicates` would only hide the wrong layout, so it is not offered.
    return objection


def _may_have_repeats(candidate: Candidate) -> bool:
    """Tell whether the raters are known well enough for many repeats to be real, and not a sign of another layout."""
    return candidate.reading.layout == "long" or min(candidate.support.rater, candidate.support.item) >= CLEAR


def _answer_key(candidate: Candidate, *further_roles: str) -> list[Column]:
    """List the columns that say whose answer to what a row is. The file is among them if its name has a role."""
    key = candidate.columns_for("rater", "item", "task", "question", *further_roles)
    if candidate.view.table_origin in candidate.reading.origins.values():
        key.append(candidate.view.profile.file)
    return key


def _choose_checks(candidate: Candidate) -> Checks:
    """Choose the checks that this reading has to pass. What names or options have settled is not doubted."""
    view = candidate.view
    reading = candidate.reading
    # Repeats are expected if a column that an option such as `--by` names tells them apart.
    key = _answer_key(candidate, "context")
    context_explains_repeats = bool(reading.columns_for("context")) and view.profile.is_key(key)
    return Checks(
        items=view.is_whole_input and not _is_item_settled(candidate),
        questions=view.is_whole_input and bool(reading.columns_for("question")),
        repeats=not (allows_repeats(view.profile.options) or context_explains_repeats),
    )


def _is_item_settled(candidate: Candidate) -> bool:
    """Tell whether the column of items is certain enough to be believed even if no item is judged twice."""
    support = candidate.support
    is_pairs = bool(candidate.columns_for("left", "winner"))
    if support.item == GIVEN or (support.item == CLEAR and not is_pairs):
        return True
    # A looser name will do if nothing else could be the item.
    item = candidate.columns_for("item")
    if not item or not all(map(ids.has_whole_name, item)) or support.rater == GUESS:
        return False
    return not any(
        ids.could_be_id(column) and column.n_distinct > 1 and not column.is_row_id
        for column in candidate.unused_columns()
    )


def _object_to_ignored_groups(candidate: Candidate, proposals: Proposals) -> Objection | None:
    """Object to reading `Paper1, Score1, Paper2, Score2` as it stands, which takes no account of each score's paper."""
    support = candidate.support
    if candidate.view.stacked or candidate.view.profile.options.layout or support.value == GIVEN:
        return None
    # A long table whose rater and item are clearly named elsewhere may happen to have such groups too.
    is_plainly_long = candidate.reading.layout == "long" and support.weakest == CLEAR
    uses_group_id = not proposals.group_ids.isdisjoint(candidate.columns_for("rater", "item"))
    if is_plainly_long and not candidate.reading.is_anonymous and not uses_group_id:
        return None

    values = candidate.columns_for("value")
    ids_as_values = [column.name for column in values if column in proposals.group_ids]
    if ids_as_values:
        names = listed(ids_as_values, 3)
        return Objection(f"{names} would be judgements, although they hold the ids for the columns beside them")
    beside_ids = [column.name for column in values if column in proposals.group_judgements]
    # `team1, score1, team2, score2` may be one match.
    are_two_sides = set(candidate.columns_for("left", "right")) == proposals.group_ids and len(beside_ids) == 2
    if len(beside_ids) < 2 or are_two_sides:
        return None
    return Objection(f"{listed(beside_ids, 3)} each have a column of ids beside them, which would go unused")


def _object_to_unsplit_names(candidate: Candidate, proposals: Proposals) -> Objection | None:
    """Object to taking `ana_tone, ana_pace, ben_tone, ben_pace` for four raters or items, unless the user says so."""
    layout = candidate.reading.layout
    names = [column.name for column in candidate.columns_for("value") if column in proposals.two_part_columns]
    if layout not in WIDE_LAYOUTS or len(names) < 2 or candidate.view.profile.options.layout:
        return None
    return Objection(f"names such as {quoted(names[0])} would not be split into their two parts", {"layout": layout})


def _object_to_stacked_descriptions(candidate: Candidate) -> Objection | None:
    """Object to stacked columns that are the same for every rater of an item, beside a column that is not."""
    profile = candidate.view.profile
    item = candidate.columns_for("item", "task")
    if not candidate.view.stacked or not item or candidate.support.value == GIVEN:
        return None
    values = candidate.columns_for("value")
    if not all(profile.is_determined_by(column, item, min_repeats=AMPLE_CASES) for column in values):
        return None
    for column in candidate.unused_columns():
        if not why_no_judgement(column) and not profile.is_determined_by(column, item):
            return Objection(f"the raters would never differ, although they do in {quoted(column.name)}")
    return None


def _object_to_faulty_stack(candidate: Candidate) -> Objection | None:
    """Object to stacked ids that are taken for judgements, and to a stack that leaves one of its groups behind."""
    view = candidate.view
    step = view.steps[-1] if view.steps else None
    if not isinstance(step, Stack) or view.profile.options.levels or candidate.support.value == GIVEN:
        return None
    patterns: set[str] = set()
    for column in candidate.columns_for("value"):
        if column not in view.stacked:
            continue
        if why_no_judgement(column) == DESCRIBES:
            return Objection(f"{quoted(column.name)} would hold judgements, although it is named like an id")
        patterns.update(map(pattern_of_name, step.columns.get(column.name, ())))
    patterns.discard("")
    # `Score3` is left behind if only `Score1` and `Score2` were stacked.
    unused = candidate.unused_columns()
    left_behind = [column.name for column in unused if column.n_distinct and column.name_pattern in patterns]
    if left_behind:
        return Objection(f"{listed(left_behind, 3)} would belong to none of the repeated groups of columns")
    return None


def _object_to_pooled_rounds(candidate: Candidate) -> Objection | None:
    """Object to uniting the regions that a rater marked in one item on different occasions, such as two rounds."""
    if not geometry_among([use.role for use in candidate.reading.columns]):
        return None
    profile = candidate.view.profile
    key = _answer_key(candidate)
    for column in candidate.unused_columns():
        # In a video, a track is one object as it moves.
        is_occasion = hints.says_only(column.header, hints.OCCASION) and not words.mentions(column.header, ("track",))
        if is_occasion and key and profile.varies_within(column, key, tolerance=0):
            cause = f"a rater's regions in one item would be pooled, although {quoted(column.name)} tells them apart"
            return Objection(cause, {"task": column.name}, f"each {quoted(column.name)} is a task")
    return None


def _object_to_unread_boxes(candidate: Candidate) -> Objection | None:
    """Object to passing over a column such as `bbox`, in whose lists the raters differ, and measuring only the rest."""
    profile = candidate.view.profile
    item = candidate.columns_for("item", "task")
    if not item or candidate.support.value == GIVEN or geometry_among([use.role for use in candidate.reading.columns]):
        return None
    for column in candidate.unused_columns():
        if column.holds_lists and hints.says_only(column.header, BOX_WORDS) and profile.varies_within(column, item):
            cause = (
                f"the boxes in {quoted(column.name)} would go unused. A list does not say whether it ends in a size or "
                "a corner, so give each number a column: x, y, width and height, or xmin, ymin, xmax and ymax"
            )
            ignored = [*profile.options.ignore, column.name]
            return Objection(cause, {"ignore": ignored}, "the boxes are left out")
    return None


def _object_to_distinct_repeats(candidate: Candidate, judgements: Judgements) -> Objection | None:
    """Object to dropping a rater's repeats on an item, if another column shows them to be of different things."""
    profile = candidate.view.profile
    lost, total = count_repeats(judgements.questions)
    if lost <= TOLERANCE * total or len(profile) < MIN_CASES:
        return None
    key = _answer_key(candidate)
    cause = f"{lost:,} of {total:,} judgements would be dropped as repeats"
    if len(profile.tables) > 1 and profile.file not in key and profile.is_key([*key, profile.file]):
        return objection_to_repeats(f"{cause}, although they are in different files")

    column = _column_that_tells_repeats_apart(candidate, key)
    if column is None:
        return None
    cause += f", although {quoted(column.name)} tells them apart"
    if ids.is_occasion(column) and all(question.kind == "scores" for question in judgements.questions):
        return Objection(cause, {"duplicates": "mean"}, "a rater's repeats are averaged")
    return objection_to_repeats(cause)


def _column_that_tells_repeats_apart(candidate: Candidate, key: Key) -> Column | None:
    """Find a column with few values, such as `week`, that differs between the rows which share the key."""
    profile = candidate.view.profile
    unused = candidate.unused_columns()
    for column in [*unused, *candidate.columns_for("time", "value")]:
        is_revision_or_remark = words.mentions(column.header, hints.REVISION + hints.REMARK)
        if not ids.could_be_id(column) or is_revision_or_remark or 2 * column.n_distinct > column.n_rows:
            continue
        may_be_judgement = column.is_numeric or shares_values(column, candidate.columns_for("value"))
        if ids.is_occasion(column) or (column in unused and not may_be_judgement):
            tells_apart = profile.is_key([*key, column])
        else:
            # Numbers and judgements tell a few rows apart by accident, so they have to do it beyond chance.
            tells_apart = profile.completes_key(key, column)
        if tells_apart:
            return column
    return None


def _object_to_missing_ids(candidate: Candidate, judgements: Judgements) -> Objection | None:
    """Object to a rater or an item that was not clearly named, and that many judgements lack."""
    kept = sum(map(len, judgements.questions))
    for role, evidence in (("rater", candidate.support.rater), ("item", candidate.support.item)):
        lost = sum(question.dropped.get(f"no {role}", 0) for question in judgements.questions)
        if evidence < CLEAR and lost > max(TOLERANCE * kept, 1):
            return Objection(f"{lost:,} judgements would have no {role}")
    return None
