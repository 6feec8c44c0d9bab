"""Finds the authors' names in their own work, where a reviewer would see them."""

from collections.abc import Sequence

from peerrank.grading.redaction import Directory, Redactor
from peerrank.rounds.people import Person


def find_own_names(text: str, authors: Sequence[Person]) -> list[str]:
    """Return the authors' full names, ids and addresses that stand in a text, as they are written there.

    A first or last name alone is not reported, since an essay may well be about another Lee, or about May.
    """
    directory = Directory(None)
    directory.aliases = [author.aliases for author in authors]
    return Redactor(directory, comments=[]).find_full_names(text)
