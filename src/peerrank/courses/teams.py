"""Each member's part in a team's work, from the ratings that the members give each other."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from peerrank.courses import notices as catalogue
from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import Assignment
from peerrank.courses.sheet import MarkSheet
from peerrank.courses.unmatched import find_strangers, refuse_many_strangers
from peerrank.courses.webpa import Contributions, webpa
from peerrank.data import vocabulary
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded, header_key
from peerrank.data.questions import Scores
from peerrank.errors import InputError
from peerrank.io.api import read
from peerrank.io.roster import group_key, members_by_group
from peerrank.io.table import read_table
from peerrank.notices import Notice
from peerrank.report.rounding import round_half_up
from peerrank.stats.arrays import Bools, Ints
from peerrank.wording import listed

GROUP_HEADINGS = ("group", "team", "group name", "team name", "group id", "team id", "group number", "team number")
_MEMBER_HEADINGS = ("member", "teammate", "team member", "rated", "recipient")


class Ratings(NamedTuple):
    """The file of an assignment's `contributions`."""

    table: pd.DataFrame
    """A row for each criterion of each rating: `team` (empty if the file has none), `rater`, `ratee` and `rating`."""
    judgements: Judgements

    @property
    def names(self) -> set[str]:
        """The names to look for on the roster."""
        return {*self.table["rater"], *self.table["ratee"]}


def read_ratings(assignment: Assignment) -> Ratings | None:
    """Read the assignment's `contributions`, or return None if it has none."""
    if not assignment.contributions:
        return None
    with errors_under_key("contributions", assignment):
        judgements = read(assignment.contributions, **_choose_reading_options(assignment, assignment.contributions[0]))
        criteria = _choose_criteria(judgements)
    task_headings = [header_key(use.column) for use in judgements.columns if use.role == "task"]
    tasks_are_teams = any(header_key(heading) in task_headings for heading in GROUP_HEADINGS)
    tables = []
    for criterion in criteria:
        columns = {
            "team": criterion.tasks[criterion.item_task[criterion.item]] if tasks_are_teams else "",
            "rater": criterion.raters[criterion.rater],
            "ratee": criterion.items[criterion.item],
            "rating": criterion.score,
        }
        tables.append(pd.DataFrame(columns))
    return Ratings(pd.concat(tables, ignore_index=True), judgements)


def _choose_reading_options(assignment: Assignment, first_file: Path) -> dict[str, Any]:
    """Choose how to read the ratings. The assignment's options and reading are for its reviews, if it has any."""
    options = {} if assignment.reviews else dict(assignment.options)
    if assignment.reading and not assignment.reviews:
        return options | {"reading": assignment.reading}
    table = read_table(first_file)
    member_column = table.find(*_MEMBER_HEADINGS)
    has_rater_column = any(vocabulary.meaning(heading)[0] in vocabulary.RATER for heading in table.columns)
    if member_column is not None and has_rater_column:
        options.setdefault("item", table.columns[member_column])
    team_column = table.find(*GROUP_HEADINGS)
    if team_column is not None:
        options.setdefault("task", table.columns[team_column])
    return options


def _choose_criteria(judgements: Judgements) -> list[Scores]:
    """Return the questions that rate a member's work. A total would count them twice, so it is skipped."""
    scores = [question for question in judgements.questions if isinstance(question, Scores) and not question.aside]
    criteria = [question for question in scores if not vocabulary.is_total(folded(question.name).split())] or scores
    if not criteria or criteria[0].anonymous:
        raise InputError("it needs a row for each rating, with the columns 'rater', 'reviewee' and 'score'.")
    if any(criterion.score.min() < 0 or criterion.lower_is_better for criterion in criteria):
        raise InputError("ratings of a member's part of the work cannot be negative, and higher must mean more.")
    return criteria


def mark_contributions(sheet: MarkSheet, ratings: Ratings | None) -> tuple[pd.DataFrame | None, list[Notice]]:
    """Enter each student's factor on the sheet, with any teams that the ratings name. Return the rows of teams.csv."""
    if ratings is None:
        return None, []
    assignment = sheet.assignment
    roster = sheet.roster_for(ratings.names, ratings.judgements.people)
    row_of_name, roster_notices = sheet.find_students(roster, ratings.names, "contributions")
    table = ratings.table
    table = table.assign(rater=table["rater"].map(row_of_name), ratee=table["ratee"].map(row_of_name))
    with errors_under_key("contributions", assignment):
        if table[["rater", "ratee"]].isna().any(axis=1).all():
            raise InputError(
                f"no rating is between two students on the roster. It names {listed(sorted(ratings.names))}, and the "
                f"roster has {listed(roster.students)}."
            )
        rows_of_name = {name: roster.rows_named(name) for name in ratings.names}
        refuse_many_strangers(sheet, "contributions", rows_of_name)
        groups, group_notices = _choose_groups(sheet, table)
    sheet.roster = replace(sheet.roster, groups=groups)
    notices = [*ratings.judgements.warnings, *roster_notices, *group_notices]

    notices += _doubt_misspelt_teams(sheet, ratings.table, row_of_name, groups, find_strangers(sheet, rows_of_name))
    table = table.dropna()
    rater = table["rater"].to_numpy(np.int64)
    ratee = table["ratee"].to_numpy(np.int64)
    team = _code_teams(groups, rater, ratee)
    is_within_team = team[rater] == team[ratee]
    if not is_within_team.all():
        notices.append(catalogue.rated_outside_team(students=sheet.student_ids(np.unique(rater[~is_within_team]))))
    rating = table["rating"].to_numpy()[is_within_team]
    contributions = webpa(
        rater[is_within_team], ratee[is_within_team], rating, team, self_ratings=assignment.self_ratings
    )

    # A team of one has no ratings to report.
    is_member = (np.bincount(team)[team] > 1) & ~sheet.marks["in_doubt"].to_numpy()
    notices += _enter_factors(sheet, contributions, is_member)
    return _tabulate_members(sheet, contributions, is_member), notices


def _choose_groups(sheet: MarkSheet, ratings: pd.DataFrame) -> tuple[list[str], list[Notice]]:
    """Return each student's team: the one that the `ratings` name for them, or else their group on the roster.

    Here the `rater` and `ratee` of the ratings are rows of the roster, or NaN for a name that matched no single row.
    """
    memberships = ratings.melt("team", ["rater", "ratee"], value_name="row").dropna().query("team != ''")
    memberships = memberships.assign(key=memberships["team"].map(group_key)).drop_duplicates(["row", "key"])
    in_several_teams = memberships.loc[memberships["row"].duplicated(), "row"]
    if len(in_several_teams):
        row = int(in_several_teams.iloc[0])
        teams = listed(memberships.loc[memberships["row"] == row, "team"])
        raise InputError(f"{listed(sheet.student_ids([row]))} is in several teams: {teams}. Correct the ratings.")
    roster_groups = sheet.roster.groups
    if memberships.empty:
        return roster_groups, []

    team_of_row = dict(zip(memberships["row"].astype(int), memberships["team"], strict=True))
    moved = [
        row
        for row, team in team_of_row.items()
        if roster_groups[row] and group_key(roster_groups[row]) != group_key(team)
    ]
    # If most students moved, the roster's groups are those of some other work, and nobody keeps theirs.
    roster_is_stale = 2 * len(moved) > len(team_of_row)
    groups = [team_of_row.get(row, "" if roster_is_stale else group) for row, group in enumerate(roster_groups)]
    notices = [catalogue.other_teams(students=sheet.student_ids(moved))] if moved else []
    return groups, notices


def _doubt_misspelt_teams(
    sheet: MarkSheet, ratings: pd.DataFrame, row_of_name: Mapping[str, int], groups: list[str], strangers: list[str]
) -> list[Notice]:
    """Withhold a team's grades if a stranger in its ratings stands just where one of its members is lacking.

    Either a member rated the stranger and left out a teammate, or the stranger rated the team and a member did not.
    """
    members = members_by_group(groups)
    pairs = ratings[["rater", "ratee"]].drop_duplicates()
    answered = set(pairs["rater"].map(row_of_name).dropna())
    suspects = set()
    doubtful_rows = set()
    for rater, ratees in pairs.groupby("rater")["ratee"]:
        rated_rows = {row_of_name[name] for name in ratees if name in row_of_name}
        if rater in row_of_name:
            row = row_of_name[rater]
            names = set(strangers).intersection(ratees)
            team = members.get(group_key(groups[row]), [])
            lacks_member = bool(set(team) - rated_rows - {row})
        else:
            # One rating alone compares nobody, and would count for nothing under any name.
            names = {rater}.intersection(strangers) if len(rated_rows) > 1 else set()
            team = [member for row in rated_rows for member in members.get(group_key(groups[row]), [])]
            lacks_member = bool(set(team) - answered)
        if names and lacks_member:
            suspects |= names
            doubtful_rows.update(team)
    if not doubtful_rows:
        return []
    sheet.put_in_doubt(doubtful_rows, "a name in the team's ratings matches nobody")
    return [catalogue.ratings_may_be_theirs(names=sorted(suspects), students=sheet.student_ids(sorted(doubtful_rows)))]


def _code_teams(groups: list[str], rater: Ints, ratee: Ints) -> Ints:
    """Return a code for each student's team. If no file names teams, a team is those who are linked by ratings."""
    if any(groups):
        # A student without a group is a team of one.
        team_keys = [group_key(group) or row for row, group in enumerate(groups)]
        team, _ = pd.factorize(np.array(team_keys, dtype=object))
    else:
        links = coo_array((np.ones(len(rater)), (rater, ratee)), (len(groups), len(groups)))
        _, team = connected_components(links, directed=False)
    return np.asarray(team)


def _enter_factors(sheet: MarkSheet, contributions: Contributions, is_member: Bools) -> list[Notice]:
    """Enter the factors, within any cap and with 1 for a student whom nobody rated, and note what was unusual."""
    is_in_doubt = sheet.marks["in_doubt"].to_numpy()
    factor = np.minimum(np.nan_to_num(contributions.factor, nan=1), sheet.assignment.cap or np.inf)
    sheet.marks["factor"] = np.where(is_in_doubt, np.nan, factor)
    sheet.marks["team_raters"] = contributions.n_raters

    did_not_answer = is_member & ~contributions.answered
    is_unrated = np.isnan(contributions.factor) & ~is_in_doubt
    sheet.add_note(np.flatnonzero(did_not_answer), "did not rate the team")
    sheet.add_note(np.flatnonzero(is_unrated), "no ratings to go by, so the factor is 1")
    sheet.add_note(np.flatnonzero(contributions.factor > factor), "factor capped")

    notices = []
    for entry, applies in (
        (catalogue.team_not_rated, did_not_answer),
        (catalogue.teammate_left_blank, contributions.left_blank),
        (catalogue.member_not_rated, is_member & is_unrated),
    ):
        if applies.any():
            notices.append(entry(students=sheet.student_ids(np.flatnonzero(applies))))
    return notices


def _tabulate_members(sheet: MarkSheet, contributions: Contributions, is_member: Bools) -> pd.DataFrame:
    columns = {
        "student": sheet.cohort.roster.students,
        "assignment": sheet.assignment.name,
        "group": sheet.roster.groups,
        "factor": sheet.marks["factor"].to_numpy(),
        "self": contributions.claimed,
        "peers": contributions.from_peers,
        "gap": contributions.claimed - contributions.from_peers,
        "answered": contributions.answered,
    }
    table = pd.DataFrame(columns)[is_member].copy()
    figures = table.select_dtypes(float).columns
    table[figures] = round_half_up(table[figures], 4)
    return table.sort_values("group", kind="stable")
