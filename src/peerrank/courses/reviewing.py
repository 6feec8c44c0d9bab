"""The mark for reviewing: what was done of what was due, on time, and how well it agrees with the other reviews."""

from collections import defaultdict
from statistics import median_low

import numpy as np

from peerrank.courses.cohort import Sheet, group_key, members_of
from peerrank.courses.diligence import p_careful
from peerrank.courses.policy import naming
from peerrank.courses.reviews import Reviews
from peerrank.data import vocabulary as words
from peerrank.data.names import folded
from peerrank.errors import InputError
from peerrank.io.table import RawTable, read_table
from peerrank.wording import counted, listed

FOR_DOING = 0.5
"""The part of a review's credit that is earned by doing it. A few reviews cannot prove carelessness."""

Duties = dict[int, set[int | str]]
"""By student: the code of each item that they were to review, or its name if nobody reviewed it."""


def mark_reviewing(sheet: Sheet, reviews: Reviews) -> None:
    policy, table, marks = sheet.assignment, reviews.table, sheet.marks
    if reviews.question.anonymous:
        if policy.review_share:
            with naming("review_share", policy):
                raise InputError("the reviews do not say who wrote them, so there can be no mark for reviewing.")
        return
    item, rater = table["item"].to_numpy(), table["rater"].to_numpy()
    careful = p_careful(item, rater, reviews.criteria.fillna(reviews.criteria.mean()).to_numpy())
    written: dict[int, dict[int, tuple[bool, float]]] = defaultdict(dict)
    for one, who, is_late in zip(item.tolist(), rater.tolist(), _late(sheet, reviews), strict=True):
        for row in reviews.writers[who]:
            written[row][one] = is_late, careful[who]

    with naming("plan", policy):
        duties = None if policy.plan is None else _duties(sheet, reviews, read_table(policy.plan))
    usual = median_low(map(len, written.values())) if written else 0
    found, strayed = np.full((len(marks), 4), np.nan), []
    for row in range(len(marks)):
        own = written.get(row, {})
        if duties is None:  # Any reviews will do, and those on time go first.
            due, done = usual, sorted(own.values())[:usual]
        else:
            due, done = len(duties.get(row, ())), [own[one] for one in own.keys() & duties.get(row, ())]
            strayed += [row] * (len(done) < len(own))
        if due:
            agreement = sum(p for _, p in done) / len(done) if done else np.nan
            found[row] = due, len(done), sum(is_late for is_late, _ in done), agreement
    due_, done_, late, agreement = found.T
    marks[["due", "done", "late", "agreement"]] = np.c_[due_, done_, late, 100 * agreement]
    credit = (done_ - late * (1 - policy.late_credit)) / due_
    marks["reviewing"] = 100 * credit * (FOR_DOING + (1 - FOR_DOING) * np.nan_to_num(agreement))
    marks.loc[marks["in_doubt"] & (done_ == 0), ["reviewing", "due", "done", "late"]] = np.nan
    _tell(sheet, strayed, usual if duties is None else None)


def _late(sheet: Sheet, reviews: Reviews) -> list[bool]:
    deadline, times = sheet.assignment.deadline, reviews.table["late"]
    if deadline is not None and times.isna().all():
        with naming("deadline", sheet.assignment):
            raise InputError("the reviews carry no times. Give them a column headed 'submitted' or 'timestamp'.")
    if deadline is not None and times.isna().any():
        sheet.warn("no_time", f"Taken as on time, for lack of a time: {counted(int(times.isna().sum()), 'review')}.")
    if (times > 0).mean() > 0.5:
        sheet.warn("mostly_late", f"{(times > 0).mean():.0%} of the reviews are late. Is the 'deadline' right?")
    return list((times > 0).tolist())


def _duties(sheet: Sheet, reviews: Reviews, plan: RawTable) -> Duties:
    """The plan may name the work by its id or by its author, whichever the reviews do."""
    planned = _planned(plan, sheet.assignment.name)
    planned_raters = {rater for rater, _ in planned}
    roster = sheet.keyed_for(planned_raters)
    groups = members_of(roster.groups)
    by_id, by_owner = defaultdict(list), defaultdict(list)
    for item, (name, rows) in enumerate(zip(reviews.question.items, reviews.owners, strict=True)):
        by_id[folded(name)].append(item)
        for row in rows:
            by_owner[row].append(item)
    raters = sheet.find_reviewers(roster, planned_raters, "Reviewers in the plan", "", doubt=False)
    panels, duties, waived = defaultdict(list), defaultdict(set), set()
    for rater, name in planned:
        panels[name].append(rater)
    for name, panel in panels.items():
        authors = roster.rows_named(name) or groups.get(group_key(name), [])
        items = by_id.get(folded(name)) or [item for row in authors for item in by_owner.get(row, ())]
        if not items and (len(panel) > 1 or not authors):  # When all its reviewers skip it, it was not handed in.
            waived.add(name)
            continue
        for row in (row for rater in panel for row in raters[rater]):
            if not items or row not in reviews.owners[items[0]]:
                duties[row].add(items[0] if items else name)
    if not duties or 2 * len(waived) > len(panels):
        raise plan.error(
            f"it does not fit the reviews. It has {listed(panels, 3)} reviewed by {listed(sorted(raters), 3)}, and "
            f"they have {listed(reviews.question.items, 3)} reviewed by {listed(reviews.question.raters, 3)}."
        )
    if waived:
        sheet.warn("reviews_waived", f"Nobody reviewed {listed(sorted(waived), 20)}, so those reviews were not due.")
    return duties


def _planned(plan: RawTable, assignment: str) -> list[tuple[str, str]]:
    """(rater, item). A pair to compare is a review of each side."""
    meanings = [words.meaning(name)[0] for name in plan.columns]

    def column(*names: str, but: int | None = None) -> int | None:
        return next((meanings.index(one) for one in names if one in meanings and meanings.index(one) != but), None)

    rater = column(*words.RATER, *words.PERSON)
    item = column(*words.ITEM, *words.AUTHOR, *words.MAYBE_ITEM, *words.PERSON, but=rater)
    sides = [plan.require("left"), plan.require("right")] if plan.has("left", "right") else [item]
    if rater is None or sides == [None]:
        raise plan.error(f"it needs the columns 'rater' and 'item', and has {listed(plan.columns, 30)}.")
    tasks = [] if (task := column(*words.TASK)) is None else list(map(folded, plan.texts(task)))
    own = [one == folded(assignment) for one in tasks] if folded(assignment) in tasks else [True] * len(plan)
    rows = (row for side in sides for row in zip(plan.texts(rater), plan.texts(side or 0), own, strict=True))
    return sorted({(who, what) for who, what, ours in rows if who and what and ours})


def _tell(sheet: Sheet, strayed: list[int], usual: int | None) -> None:
    marks = sheet.marks
    if strayed:
        text = f"Reviews outside the plan count for the work, and earn no mark: those of {sheet.listed(strayed)}."
        sheet.warn("unplanned_reviews", text)
    if not sheet.assignment.review_share:
        return
    if usual is not None:
        sheet.warn("no_plan", f"With no 'plan', everyone is taken to owe {counted(usual, 'review')}, as most did.")
    for row, due, done, late in marks.loc[
        (marks["done"] < marks["due"]) | (marks["late"] > 0), ["due", "done", "late"]
    ].itertuples():
        sheet.note(
            [row],
            ", ".join(
                [f"did {done:g} of {counted(int(due), 'review')}"] * (done < due)
                + [f"{counted(int(late), 'review')} late"] * (late > 0)
            ),
        )
    sheet.note(marks.index[marks["agreement"] < 50], "reviews do not follow the others'")
    free = marks.index[marks["due"].isna() & ~marks["in_doubt"]]
    sheet.note(free, "no reviews were due, so the work counts alone")
    if len(free):
        sheet.warn("no_reviews_due", f"No reviews were due from {sheet.listed(free)}, so their work counts alone.")
    if len(idle := marks.index[marks["done"] == 0]):
        sheet.warn("no_reviews_done", f"0 for reviewing, as no review was found from {sheet.listed(idle)}.")
