"""Who is in a class, and the ways in which each person's name may be written."""

import re
from collections.abc import Collection, Iterable, Iterator, Set
from itertools import accumulate, permutations
from typing import NamedTuple

from peerrank.grading.redaction.words import Words, is_unspaced
from peerrank.io.people import People, first_name_first
from peerrank.io.roster import Roster

_UMLAUTS_SPELT_OUT = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
)
"""Müller also signs as Mueller."""
_BETWEEN_NAMES = re.compile(r"[\s,._+()·・]+")
"""A hyphen or an apostrophe is not among these, since "Mary-Jane" and "O'Brien" are one name each."""
_NUMBER_AFTER_A_NAME = re.compile(r"(?<=[^\W\d]{3})\d+$")
_MAX_WORDS_IN_A_NAME = 8
"""An id with more words than this is a description, and only the whole of it is looked for."""
_MAX_LETTERS = 200
"""No text is searched for a longer name."""


class Spelling(NamedTuple):
    """One way to write a name: its folded letters, and the places among them where a space or punctuation may stand."""

    letters: str
    breaks: frozenset[int]
    has_initial: bool = False
    """Whether this is one name run together with the initial of another, as "tsmith" and "toms" are."""


class Names(NamedTuple):
    """The ways to refer to one person."""

    full: set[Spelling]
    """What tells any reader who is meant: a full name, an id, a login or an address."""
    parts: set[Spelling]
    """Each first or last name, alone or joined to an initial. These give away only the writer."""


class Directory:
    """Everyone who may be named in a comment. A person is a number, which for a student is their row of the roster."""

    def __init__(self, roster: Roster | None) -> None:
        self.aliases: list[set[str]] = []
        """Each person's ids, names and addresses, as the files have them."""
        self._person_of_stranger: dict[str, int] = {}
        self._named: set[int] = set()
        """The people whose names we know, and not just an id or an address."""
        if roster is not None:
            columns = [roster.students, roster.names, *roster.other_ids]
            self.aliases = [set(aliases) for aliases in zip(*columns, strict=True)]
            self._named = {row for row, name in enumerate(roster.names) if _is_full_name(name)}

    def identify(self, name: str, rows: Iterable[int], people: People) -> frozenset[int]:
        """Record a rater or an author under their `name` in an export, and return the people behind it.

        `rows` are the students whom the name was matched to: one, the members of a group, or none. `people` is what the
        export knows of those who go by a platform's numbers.
        """
        persons = set(rows)
        if len(persons) == 1:
            (person,) = persons
        else:
            person = self._person_of_stranger.setdefault(name, len(self.aliases))
            if person == len(self.aliases):
                self.aliases.append(set())
        self.aliases[person].update([name, *people.get(name, {}).values()])
        if len(persons) > 1 or any(map(_is_full_name, people.get(name, {}).values())):
            self._named.add(person)  # A group has no name to sign with besides its own and those of its members.
        return frozenset({person, *persons})

    def knows_names_of(self, persons: Set[int]) -> bool:
        """Tell whether the roster or the platform gives the names of all these people.

        What a rater typed as their own id does not count, since it may be a private address or a misspelling.
        """
        return persons <= self._named


def spell_names(aliases: Collection[str]) -> Names:
    """Return every spelling of a person's ids, names and addresses."""
    names = Names(set(), set())
    logins: set[Spelling] = set()
    spelt_out = [alias.translate(_UMLAUTS_SPELT_OUT) for alias in aliases]
    without_zeros = [alias.lstrip("0") for alias in aliases if alias.isdecimal()]
    for alias in {*aliases, *spelt_out, *without_zeros}:
        login, at, _ = alias.partition("@")
        words = _split_name(login if at else first_name_first(alias))
        names.full.update(_spell([alias]), _spell_full_names(words))
        names.parts.update(_spell_parts(words), _spell_with_initials(words))
        if at:
            logins.update(_spell([login]))
    # The "ben" of ben@x.org is a login. But if he is Ben Ode it is also a first name, which many others may bear.
    parts_of_names: set[Spelling] = set()
    for alias in aliases:
        words = _split_name(alias)
        if "@" not in alias and len(words) > 1:
            parts_of_names.update(_spell_parts(words))
    names.full.update(logins - parts_of_names)
    return names


def _is_full_name(alias: str) -> bool:
    """Tell whether an alias is a first and a last name, and no id, login or address."""
    is_id = "@" in alias or any(map(str.isdecimal, alias))
    return not is_id and (" " in alias or is_unspaced(alias))


def _split_name(name: str) -> list[str]:
    """Split a name or a login into first and last names. "AnnaZhang2" has two, but "McKay" in "Ann McKay" is one."""
    words = [_NUMBER_AFTER_A_NAME.sub("", word) for word in _BETWEEN_NAMES.split(name) if len(Words(word))]
    if len(words) == 1:
        (word,) = words
        pieces = Words(word)
        if is_unspaced(word):
            # A Chinese, Japanese or Korean name of this length nearly always ends in a given name of two characters.
            return [word[:-2], word[-2:]] if len(word) in (3, 4) else words
        if not any(piece.isdecimal() for piece in pieces.folded):
            words = [pieces.typed(position) for position in range(len(pieces))]
    return words if len(words) <= _MAX_WORDS_IN_A_NAME else []


def _spell_full_names(words: list[str]) -> Iterator[Spelling]:
    """Yield the name with any of its words first, and each two of its names in either order."""
    if len(words) < 2:
        return
    for first in range(len(words)):
        yield from _spell([*words[first:], *words[:first]])
    for pair in permutations(_without_particles(words), 2):
        yield from _spell(pair)


def _spell_parts(words: list[str]) -> Iterator[Spelling]:
    """Yield each first or last name alone, and each half of a double one."""
    for word in _without_particles(words):
        for part in {word, *word.split("-")}:
            yield from _spell([part])


def _spell_with_initials(words: list[str]) -> Iterator[Spelling]:
    """Yield each first or last name run together with the initial of another, before it and after it."""
    names = [word.lower() for word in _without_particles(words) if word[0].isalpha() and not is_unspaced(word)]
    for name, other in permutations(names, 2):
        for joined in (other[0] + name, name + other[0]):
            for spelling in _spell([joined]):
                yield spelling._replace(has_initial=True)


def _without_particles(words: list[str]) -> list[str]:
    """Leave out initials, and words such as the "van" and "der" of "Eva van der Berg"."""
    has_capitals = len(words) > 2 and not words[0].islower()
    names = []
    for position, word in enumerate(words):
        is_particle = has_capitals and word.islower() and position < len(words) - 1
        is_initial = len(word) == 1 and not is_unspaced(word)
        if not is_particle and not is_initial:
            names.append(word)
    return names


def _spell(parts: Iterable[str]) -> Iterator[Spelling]:
    """Yield the spelling of these parts in this order, unless it is so short that it would be found in any text."""
    words = Words(" ".join(parts))
    letters = "".join(words.folded)
    is_too_short = len(letters) <= 2 if letters.isdecimal() else len(letters) <= 1 and not is_unspaced(letters)
    if is_too_short or len(letters) > _MAX_LETTERS:
        return
    breaks = set()
    for position, offset in enumerate(accumulate(map(len, words.folded[:-1])), 1):
        if words.gap_before(position) or is_unspaced(words.folded[position]):
            breaks.add(offset)
    yield Spelling(letters, frozenset(breaks))
