"""Finding the members of a group by its name, however a file spells that."""

from collections import defaultdict
from collections.abc import Iterable

from peerrank.data.names import spelling_key


def members_by_group(groups: Iterable[str]) -> dict[str, list[int]]:
    """Return the rows of each group under its `group_key`, given each student's group."""
    members = defaultdict(list)
    for row, group in enumerate(groups):
        if group:
            members[group_key(group)].append(row)
    return dict(members)


def group_key(name: str) -> str:
    """Return a group's name without its case and spacing, which differ between files."""
    return spelling_key(name, loose=True)
