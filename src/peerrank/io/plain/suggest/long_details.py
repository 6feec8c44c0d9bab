"""Completing the reading of a long table once its rater and its item are chosen."""

from collections.abc import Iterator
from dataclasses import replace

from peerrank.data import vocabulary as words
from peerrank.data.reading import FILE_NAME, ROW_NUMBER, THE_ITEM
from peerrank.io.plain import hints
from peerrank.io.plain.chance import MIN_CASES
from peerrank.io.plain.profile import Column, in_table_order
from peerrank.io.plain.suggest.candidate import CLEAR, GIVEN, GUESS, HINT, Candidate, Evidence, Support
from peerrank.io.plain.suggest.draft import Draft
from peerrank.io.plain.suggest.people import name_people_alike
from peerrank.io.plain.suggest.questions import choose_questions, kind_named_by
from peerrank.io.plain.unused import why_no_judgement
from peerrank.io.roles import geometry_among
from peerrank.wording import listed, quoted

_SPAN_STARTS = words.word_list(
    "start begin startoffset startchar charstart startindex startidx startpos spanstart starttoken"
)
_SPAN_ENDS = words.word_list("end stop endoffset endchar charend endindex endidx endpos spanend endtoken")
_SPAN_LABELS = (*words.LABEL, "type", "entity", "entitytype", "spantype")
_USUAL_NAMES = {"task": words.TASK, "question": words.QUESTION}


def complete(draft: Draft, rater: Evidence | None, item: Evidence) -> Iterator[Candidate]:
    """Choose the questions and the remaining roles of the draft, which is changed, and yield its candidates.

    `rater` and `item` are the evidence for the draft's choices of these. `rater` is None if the draft has no rater,
    because the raters are taken to be anonymous.
    """
    _assign_by_name(draft)
    name_people_alike(draft)
    has_regions = bool(geometry_among(draft.roles))
    has_spans = not has_regions and _assign_spans(draft)
    if draft.has("value") or has_regions or (has_spans and not draft.possible_judgements()):
        yield _finish(draft, rater, item, GIVEN if "value" in draft.given else CLEAR)
        return

    questions, further_questions = choose_questions(draft)
    if not questions:
        for column in _last_resorts(draft):
            yield _finish(draft.with_role("value", [column]), rater, item, GUESS)
        return
    candidate = _finish(draft.with_role("value", questions), rater, item, CLEAR)
    if further_questions:
        fuller = draft.with_role("value", in_table_order([*questions, *further_questions]))
        candidate = replace(candidate, with_more_questions=_finish(fuller, rater, item, GUESS))
    yield candidate

    # Several files that each name their raters may be several tasks, such as `week1.csv` and `week2.csv`.
    if len(draft.profile.tables) > 1 and "rater" in draft.roles and not draft.has("task"):
        as_tasks = draft.with_role("value", questions)
        as_tasks.assign("task", [draft.profile.file])
        yield _finish(as_tasks, rater, GUESS, CLEAR)


def _last_resorts(draft: Draft) -> list[Column]:
    """Return the last two columns that could hold judgements under a name that suggests none, the last one first."""
    columns = []
    for column in reversed(draft.free_columns()):
        is_named_as_id = column.stem in (*words.RATER, *words.ITEM) or words.names_an_id(column.header)
        if not (column.is_empty or column.holds_objects or column.holds_times or is_named_as_id):
            columns.append(column)
    return columns[:2]


def _assign_by_name(draft: Draft) -> None:
    """Give the roles that names settle, unless the cells show a column to be the item's other name or its wording."""
    item = draft.key("item")
    # On a crowd platform, `task_id` is only another name for the item.
    tasks = draft.columns_named(words.TASK)
    is_alias_of_item = tasks and tasks[0].n_distinct >= MIN_CASES and draft.profile.are_aliases([tasks[0]], item)
    if not is_alias_of_item:
        draft.assign_task()
    questions = draft.columns_named(words.QUESTION)
    if questions and not draft.has("question") and not _is_prompt_of_item(questions[0], item):
        draft.assign("question", [questions[0]])
    if not draft.has("author") and len(item) == 1 and item[0].stem in (*words.AUTHOR, *words.REVIEWEE):
        draft.origins["author"] = THE_ITEM
    draft.assign_named("author", words.AUTHOR)
    draft.assign_named("list", words.LIST)


def _is_prompt_of_item(column: Column, item: list[Column]) -> bool:
    """Tell whether a column named `question` holds what each item answers, and not what the raters were asked."""
    profile = column.profile
    if profile.varies_within(column, item):
        return False
    if column.n_distinct >= MIN_CASES:
        return True
    return column.n_distinct > 2 and not column.is_numeric and profile.is_determined_by(column, item)


def _assign_spans(draft: Draft) -> bool:
    """Give `start` and `end` their roles if they hold what was marked, and tell whether they do.

    Offsets that are the same in all the rows of an item only say where the item is.
    """
    starts = draft.columns_named(_SPAN_STARTS)
    ends = draft.columns_named(_SPAN_ENDS)
    if not starts or not ends or draft.options.kind not in (None, "spans") or draft.columns_named(words.SCORE):
        return False
    if not all(column.holds_counts() and not column.holds_times for column in (starts[0], ends[0])):
        return False
    if draft.options.kind is None and draft.profile.is_determined_by(starts[0], draft.key("item")):
        return False
    draft.assign("start", [starts[0]])
    draft.assign("end", [ends[0]])
    draft.assign_named("value", _SPAN_LABELS)
    return True


def _finish(draft: Draft, rater: Evidence | None, item: Evidence, value: Evidence) -> Candidate:
    """Give the last minor roles, and make a candidate of the draft. The arguments are as in `complete`."""
    _assign_kinds(draft)
    draft.assign_named("time", words.TIME)
    draft.assign_title()
    offer_roles = ["item", *_roles_under_other_names(draft)]
    if value == GUESS:
        offer_roles.append("value")
    if rater is None:
        return _finish_anonymous(draft, item, value, offer_roles)

    who = ""
    if draft.key("rater") == [draft.profile.file]:
        who = f"each {draft.origins['rater'].removeprefix('@')} is one rater's"
        if rater == HINT and _columns_may_be_the_raters(draft):
            rater = GUESS
    elif draft.key("rater") == [draft.profile.row]:
        who = "each row is one rater's"
    meaning = _describe(draft, value, who)
    if "task" in draft.origins and "task" not in draft.given:
        meaning += f", and each {draft.origins['task'].removeprefix('@')} is a task"
        offer_roles.append("task")
    return draft.finish("long", Support(rater, item, value), meaning, offer_roles=["rater", *offer_roles])


def _finish_anonymous(draft: Draft, item: Evidence, value: Evidence, offer_roles: list[str]) -> Candidate:
    """Make the candidate of a draft in which no column names the raters."""
    support = Support(_evidence_of_no_raters(draft), item, value)
    # If an item has several judgements, each row is another person's. Otherwise the whole file may be by one person.
    has_several_raters = draft.profile.count_repeats(draft.item_key()) or draft.has("weight") or draft.view.list_place
    draft.origins["rater"] = ROW_NUMBER if has_several_raters else FILE_NAME
    meaning = _describe(draft, value, "the raters are not named")
    return draft.finish("long", support, meaning, offer_layout=True, offer_roles=offer_roles)


def _columns_may_be_the_raters(draft: Draft) -> bool:
    """Tell whether files that were taken for raters could be tasks, whose several columns of values are the raters.

    The files would then not agree with each other on an item.
    """
    profile = draft.profile
    values = draft.roles.get("value", [])
    if len(values) < 2:
        return False
    item = draft.key("item")
    return len(profile.tables) == 1 or not any(profile.has_intraclass_correlation(column, item) for column in values)


def _assign_kinds(draft: Draft) -> None:
    """Note what each question holds. A score that goes with a rank, as in a PGF line, is kept beside it."""
    values = draft.roles.get("value", [])
    kinds = {column: kind_named_by(column) for column in values}
    draft.kinds = {column: kind for column, kind in kinds.items() if kind}
    rank = next((column for column in values if column.stem in words.RANK), None)
    score = next((column for column in values if column.stem in words.SCORE), None)
    if rank is None or score is None or "value" in draft.given or draft.has("question"):
        return
    has_score_without_rank = (score.is_filled & ~rank.is_filled).any()
    if draft.options.kind in (None, "rankings") and not has_score_without_rank:
        draft.assign("score", [score])
        draft.assign("value", [column for column in values if column is not score])
        del draft.kinds[score]


def _roles_under_other_names(draft: Draft) -> list[str]:
    """Return "task" and "question" where a column has that role although it is not named so."""
    roles = []
    for role, stems in _USUAL_NAMES.items():
        if any(column.stem not in stems for column in draft.roles.get(role, [])):
            roles.append(role)
    return roles


def _evidence_of_no_raters(draft: Draft) -> Evidence:
    """Weigh the claim that no column names the raters. It needs named judgements, and no column left that could."""
    profile = draft.profile
    if draft.options.layout == "long":
        # Without a header, `layout="long"` does not say which of the columns is the item, nor that none is the rater.
        return GUESS if profile.is_unnamed and len(profile.columns) > 2 and "item" not in draft.given else GIVEN
    if draft.view.table_origin:  # Each file may be one rater's.
        return GUESS
    if draft.view.list_place is not None:  # `"scores": [4, 5, 3]`
        return HINT
    # Several columns of values may each be a rater, unless all are named like `score` or the user has chosen them.
    values = draft.roles.get("value", [])
    are_named = "value" in draft.given or len(values) < 2 or all(column.stem in hints.VALUE_NAMES for column in values)
    used = set(draft.context).union(*draft.roles.values())
    unused = [column for column in profile.columns if column not in used and not draft.is_ignored(column)]
    return HINT if are_named and not any(_may_name_raters(draft, column) for column in unused) else GUESS


def _may_name_raters(draft: Draft, column: Column) -> bool:
    """Tell whether an unused column could hold the raters: nothing explains it, and it does not describe the item."""
    is_repeating_id = words.names_an_id(column.header) and not column.is_row_id and column.n_distinct > 1
    if why_no_judgement(column) and not is_repeating_id:
        return False
    return not draft.profile.is_determined_by(column, draft.key("item"), min_repeats=MIN_CASES)


def _describe(draft: Draft, value: Evidence, who: str) -> str:
    """Put the reading into words. `who` says who the raters are, and is empty if a column names them."""

    def names(role: str) -> str:
        return " and ".join(quoted(column.name) for column in draft.roles.get(role, []))

    item = names("item") or "each row"
    clauses = [who, f"{item} is the item"] if who else [f"{names('rater')} judged {item}"]
    clauses += [f"each {names(role)} is a {role}" for role in _roles_under_other_names(draft)]
    if value == GUESS:
        clauses.append(f"the judgements are in {listed((column.name for column in draft.roles['value']), 3)}")
    return ", and ".join(clauses)
