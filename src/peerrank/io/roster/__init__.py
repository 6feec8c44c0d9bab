"""A class list, plain or exported from a learning platform, and the conflicts of interest among its students.

`students.py` reads the list into the `Roster` of `model.py`. `platforms.py` knows each platform's gradebook,
`canvas.py` finds the extra rows of Canvas's, `groups.py` finds a group's members, and `conflicts.py` works out who may
not review whom.
"""

from peerrank.io.people import People
from peerrank.io.roster.conflicts import read_conflicts
from peerrank.io.roster.groups import group_key, members_by_group
from peerrank.io.roster.logins import with_logins
from peerrank.io.roster.model import Roster
from peerrank.io.roster.students import has_heading, read_roster

__all__ = [
    "People",
    "Roster",
    "group_key",
    "has_heading",
    "members_by_group",
    "read_conflicts",
    "read_roster",
    "with_logins",
]
