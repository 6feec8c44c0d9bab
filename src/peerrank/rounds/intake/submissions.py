"""What the readers of file names work on, and what they return."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from peerrank.rounds.intake.files import WorkFile, stem_of
from peerrank.rounds.intake.names import Doubt, renaming_advice
from peerrank.rounds.people import Person
from peerrank.wording import quoted

Author = Person | Doubt | None
"""Whose a file is. It is None if its name points to nobody."""


@dataclass(frozen=True)
class Entry:
    """A loose file, or a folder with all that is in it."""

    name: str
    files: list[WorkFile]
    depth: int | None = None
    """For a folder, how many parts of its files' names lead to it. It is None for a file."""

    @property
    def is_folder(self) -> bool:
        return self.depth is not None

    @property
    def label(self) -> str:
        """The name without a file's suffix."""
        return self.name if self.is_folder else stem_of(self.name)

    def children(self) -> list["Entry"]:
        """Return the files and folders that are directly in this folder."""
        if self.depth is None:
            return []
        loose = []
        folders = defaultdict(list)
        for file in self.files:
            name, *below = file.name.split("/")[self.depth :]
            if below:
                folders[name].append(file)
            else:
                loose.append(Entry(name, [file]))
        return loose + [Entry(name, files, self.depth + 1) for name, files in folders.items()]


class Submission(NamedTuple):
    """Files that were handed in together."""

    label: str
    """What to call them if they are nobody's."""
    files: list[WorkFile]
    author: Author


class Account(NamedTuple):
    """Who handed a file in, as a platform writes it in the file's name."""

    name: str
    number: str

    @property
    def label(self) -> str:
        return "_".join(filter(None, self))


def doubt_namesakes(authors: Mapping[Account, Author], certain: Iterable[Account] = ()) -> dict[Account, Author]:
    """Put in doubt the accounts that are matched to the same person, since one of them is a namesake's.

    The accounts in `certain` keep their match.
    """
    numbers_by_author = defaultdict(set)
    for account, author in authors.items():
        numbers_by_author[author].add(account.number)
    checked = dict(authors)
    for account in authors.keys() - certain:
        author = authors[account]
        if isinstance(author, Person) and len(numbers_by_author[author]) > 1:
            cause = f"The download has more than one {quoted(account.name)}, and the roster has only one."
            checked[account] = Doubt(f"{cause} {renaming_advice(author.id)}")
    return checked
