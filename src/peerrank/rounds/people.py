"""The people of a round."""

import re
from dataclasses import dataclass

from peerrank.data.names import header_key
from peerrank.io.roster import Roster
from peerrank.io.table import read_table

_ADDRESS = re.compile(r"[^\s@,;<>]+@[^\s@,;<>]+\.\w+")
_HEADING_OF_OWN_ADDRESS = re.compile(r"(student|reviewer|judge|user)?e?mail(address)?")


@dataclass(frozen=True)
class Person:
    """Someone who has a link: a student, a judge or a member of staff."""

    id: str
    name: str
    """The name as a letter would have it, such as `Ana Lee`. It is the id if the roster has no names."""
    email: str = ""
    group: str = ""
    other_ids: tuple[str, ...] = ()
    """Everything else by which the roster knows the person, such as a login or a platform's number."""

    @property
    def aliases(self) -> set[str]:
        """Every id, name and address by which the person is known."""
        return {self.id, self.name, self.email, *self.other_ids} - {""}


def read_people(roster: Roster) -> list[Person]:
    """Return everyone on the roster, in its order."""
    emails = _find_emails(roster)
    people = []
    for row, student in enumerate(roster.students):
        name = roster.spoken_names[row]
        aliases = dict.fromkeys([roster.names[row], *(column[row] for column in roster.other_ids)])
        other_ids = tuple(alias for alias in aliases if alias not in ("", student, name, emails[row]))
        people.append(Person(student, name, emails[row], roster.groups[row], other_ids))
    return people


def _find_emails(roster: Roster) -> list[str]:
    """Return each person's address, or "". A private link is sent to it, so it must not be somebody else's.

    A column such as `Email` comes first, and then the columns of ids. Only if those hold no address is another column
    used, and it must be the only one that has a different address for each person, which a tutor's would not.
    """
    table = read_table(roster.cells)
    headed = []
    ids = []
    others = []
    for column, heading in enumerate(table.columns):
        cells = table.texts(column)
        addresses = [cell if _ADDRESS.fullmatch(cell) else "" for cell in cells]
        filled = list(filter(None, addresses))
        if not filled:
            continue
        if _HEADING_OF_OWN_ADDRESS.fullmatch(header_key(heading)):
            headed.append(addresses)
        elif column in roster.id_columns:
            ids.append(addresses)
        elif len(set(filled)) == len(filled) and not _holds_conflicts(addresses, roster):
            others.append(addresses)
    columns = headed + ids or (others if len(others) == 1 else [])
    return [next((column[row] for column in columns if column[row]), "") for row in range(len(roster.students))]


def _holds_conflicts(addresses: list[str], roster: Roster) -> bool:
    """Tell whether a column's addresses are of those whom each person may not review."""
    return any(address in conflicts for address, conflicts in zip(addresses, roster.conflicts, strict=True))
