"""Warnings about what the results show: camps, friends, the next pairs and the gradebook."""

from collections.abc import Sequence

from peerrank.notices import warning
from peerrank.report.rounding import format_fixed
from peerrank.wording import counted, listed, quoted

_OPPOSITE_CORRELATION = -0.3
"""Below this correlation between their scores, two camps are said to rank the items in opposite orders."""


@warning("camps")
def camps(
    *,
    question: str | None,
    sizes: tuple[int, int],
    correlation: float,
    leader: int | None,
    staff_side: int | None,
    has_staff_grades: bool,
    has_equal_weights: bool,
) -> str:
    """The raters form two camps that disagree with each other. Read `camps.csv`, and grade a few items with `--gold`.

    `leader` is the camp that the results follow, and `staff_side` is the camp that the staff grades agree with.
    """
    raters = f"The raters of {quoted(question)}" if question else "The raters"
    manner = "in opposite orders" if correlation < _OPPOSITE_CORRELATION else "differently"
    if leader is not None and has_staff_grades and staff_side == leader:
        outcome = f"The results follow camp {leader}, which agrees with the staff grades."
    else:
        outcome = f"{_describe_results(leader, has_equal_weights)} {_describe_staff(staff_side, has_staff_grades)}"
    return (
        f"{raters} fall into two camps, of {sizes[0]:,} and {sizes[1]:,}, that rank the items {manner} (correlation "
        f"{format_fixed(correlation)}). {outcome} With --out, camps.csv has each camp's ranking and raters.csv has its "
        "members."
    )


def _describe_results(leader: int | None, has_equal_weights: bool) -> str:
    if leader is not None:
        return f"The results follow camp {leader}'s order, and may be far off if the other camp is right."
    if has_equal_weights:
        return "The results count every rater alike, and may suit neither camp."
    return "The results blend the two camps, and may suit neither."


def _describe_staff(staff_side: int | None, has_staff_grades: bool) -> str:
    if staff_side is not None:
        return f"The staff grades agree with camp {staff_side}."
    if has_staff_grades:
        return "The staff grades do not tell the camps apart, so grade a few items on which the camps differ."
    return "If one camp is right, a few staff grades (--gold) will show which."


@warning("friends")
def friends(*, pairs: int, rater: str, friend: str) -> str:
    """Some pairs of raters seem to mark each other up. No grade was changed, so read their reviews before you act."""
    return (
        f"{counted(pairs, 'pair')} of raters gave each other clearly better scores than others gave the same work, "
        f"such as {quoted(rater)} and {quoted(friend)}. Nobody was marked down for it. Read their reviews before you "
        "act. With --out, friends.csv lists them."
    )


@warning("too_few_pairs")
def too_few_pairs(*, found: int, wanted: int) -> str:
    """Fewer next pairs were found than `--next-pairs` asked for. Add judges, or ask for fewer."""
    return (
        f"Only {found:,} of the {wanted:,} next pairs were found. The judges have already seen the other pairs, or are "
        "their authors."
    )


@warning("items_unowned")
def items_unowned(*, items: Sequence[str]) -> str:
    """Some items belong to nobody on the roster, so their grades are not in the gradebook. Check their authors."""
    return f"These items are not in the gradebook, because nobody on the roster owns them: {listed(items)}."


@warning("relative_gradebook")
def relative_gradebook() -> str:
    """The gradebook holds relative scores, which are not grades. Add `--gold` or `--curve` to get grades."""
    return "The gradebook holds relative scores, not grades. For grades, add --gold or --curve MEAN,SD."


@warning("students_ungraded")
def students_ungraded(*, students: Sequence[str]) -> str:
    """Some students on the roster have no grade. The gradebook's column `note` says why."""
    return f"There is no grade for {counted(len(students), 'student')}: {listed(students)}. The gradebook says why."


@warning("blanks_erase")
def blanks_erase(*, students: Sequence[str], platform: str) -> str:
    """Some students have a blank grade in the gradebook, which can erase their marks if it is imported.

    The gradebook must have a row for every student, so only `course` can leave them out.
    """
    return (
        f"Imported into {platform}, a blank grade can erase the student's mark. Before you import gradebook.csv, "
        f"delete the rows of {listed(students, len(students))}. The upload.csv of `peerrank course` needs no such care."
    )


@warning("gradebook_maximum")
def gradebook_maximum(*, maximum: float, platform: str) -> str:
    """The platform's own column for this work is not out of 100, so the gradebook also has the grades in its points."""
    return (
        f"The grades are out of 100, but {platform} has this work out of {maximum:g}. For its own column, import the "
        f"column of gradebook.csv that ends in 'out of {maximum:g}'."
    )


@warning("new_column_maximum")
def new_column_maximum(*, maximum: float, platform: str) -> str:
    """Moodle makes a new column out of 100, and the grades may be on another scale. Make the item there first."""
    return (
        f"{platform} makes a new column out of {maximum:g}, whatever its grades are out of. For another maximum, "
        f"make the item in {platform} before you import gradebook.csv."
    )


@warning("raters_not_on_roster")
def raters_not_on_roster(*, raters: Sequence[str]) -> str:
    """Some raters are not on the roster. Their reviews count, but no student is credited with them. Check their ids."""
    return f"These raters are not on the roster: {listed(raters)}. Their reviews still count."
