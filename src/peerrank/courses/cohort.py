"""The class: its roster, keyed by whichever column of ids each file uses, and its groups."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from peerrank.courses.course_file import errors_under_key
from peerrank.courses.policy import Policy
from peerrank.data.names import folded
from peerrank.io.roster import People, Roster, read_roster, with_logins
from peerrank.notices import Notice


@dataclass(eq=False)
class Cohort:
    """The students of a course.

    One file may name them by address and another by number, so the roster is read once for each column of ids that is
    needed. A roster is "keyed by" the column that its `students` come from. Its rows are the same whichever column that
    is, and so a row identifies a student.
    """

    policy: Policy
    keyed_rosters: list[Roster] = field(default_factory=list)

    @cached_property
    def roster(self) -> Roster:
        """The roster whose ids the results show. It is keyed for the first file that was matched to it."""
        first = self.keyed_rosters[0] if self.keyed_rosters else self.roster_for(())
        return replace(first, internal_ids=None)

    def roster_for(self, names: Collection[str], people: People | None = None) -> Roster:
        """Return the roster keyed by the column that these `names` come from. `people` is a platform's own list."""
        if not people:
            folded_names = {folded(name) for name in names}
            for roster in self.keyed_rosters:
                if roster.internal_ids is None and _is_keyed_by_best_column(roster, folded_names):
                    return with_logins(roster, names)
        policy = self.policy
        with errors_under_key("roster"):
            roster = read_roster(
                policy.roster, student=policy.student, group=policy.group, matching=names, people=people
            )
        roster = with_logins(roster, names)
        self.keyed_rosters.append(roster)
        return roster

    def is_outsider(self, name: str) -> bool:
        """Tell whether the key `outsiders` says that this name is no student's."""
        return folded(name) in self._outsiders

    @cached_property
    def _outsiders(self) -> set[str]:
        return set(map(folded, self.policy.outsiders))

    def roster_notices(self) -> list[Notice]:
        """Return the warnings from reading the roster."""
        notices = []
        for roster in self.keyed_rosters:
            for notice in roster.warnings:
                # Canvas's own rows above the students are in every export, and are worth no warning.
                if not (roster.is_canvas and "no student" in notice):
                    notices.append(notice)
        return notices


def _is_keyed_by_best_column(roster: Roster, folded_names: set[str]) -> bool:
    """Tell whether the roster's ids match more of the names than any of its other columns of ids does."""

    def count_matches(ids: Iterable[str]) -> int:
        return len(folded_names.intersection(map(folded, ids)))

    return count_matches(roster.students) > max(map(count_matches, roster.other_ids), default=0)
