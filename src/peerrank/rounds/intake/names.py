"""Finds people and groups in the name of a file or a folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from peerrank.grading.redaction.vocabulary import ORDINARY_WORDS
from peerrank.grading.redaction.words import Words, is_unspaced
from peerrank.rounds.people import Person
from peerrank.wording import listed, quoted

_DIGITS_OF_A_COUNTER = 4
"""A number this short may be a year, or count essays, pages or photographs."""
_LETTERS_OF_AN_ABBREVIATION = 2


class Mention(NamedTuple):
    """A run of words that spells a person's name or id, or a group's name."""

    letters: str
    people: frozenset[Person]
    """Everyone whom it may mean, counting each member of a group."""
    is_group: bool
    is_distinctive: bool
    """Whether it could hardly be there by chance, unlike "2", "May" or a first name."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """`before` and `after` are the other words of the name in which it stands."""

    @property
    def is_whole(self) -> bool:
        return not self.before and not self.after


class Doubt(NamedTuple):
    """The reason why a file is given to nobody, although its name points to somebody."""

    reason: str


class _Spelling(NamedTuple):
    """One way to refer to a person. `breaks` are the places among its letters where a gap may stand."""

    person: Person
    breaks: frozenset[int]
    is_group: bool


class NameIndex:
    """The ids, addresses, names and groups of the people on a roster, whatever their case, accents and punctuation."""

    def __init__(self, people: Sequence[Person]) -> None:
        self._by_id = {person.id: person for person in people}
        self._spellings: dict[str, set[_Spelling]] = defaultdict(set)
        self._common_words = set(ORDINARY_WORDS)
        """Ordinary words, and first and last names, which somebody who is not on the roster may have too."""
        for person in people:
            for alias in _spell_person(person):
                self._add(alias, person, is_group=False)
            if person.group:
                for alias in (person.group, f"group {person.group}", f"team {person.group}"):
                    self._add(alias, person, is_group=True)
            if person.name != person.id or " " in person.name:
                self._common_words.update(split_words(person.name).folded)
        self._most_letters = max(map(len, self._spellings), default=0)

    def _add(self, alias: str, person: Person, *, is_group: bool) -> None:
        """File one way to refer to a person under its letters, without the gaps."""
        words = split_words(alias)
        word_ends = accumulate(map(len, words.folded[:-1]))
        breaks = {end for word, end in enumerate(word_ends) if words.gap_before(word + 1) or is_unspaced(alias)}
        if words.folded:
            self._spellings["".join(words.folded)].add(_Spelling(person, frozenset(breaks), is_group))

    def find(self, label: str) -> list[Mention]:
        """Return the mentions in a name, except for those within a longer one, as "Ana Lee" is in "Ana Lee Smith"."""
        words = split_words(label)
        mentions: list[Mention] = []
        covered_up_to = -1
        for first in range(len(words)):
            runs = list(self._find_runs(words, first))
            if not runs:
                continue
            last, spellings = runs[-1]
            if last > covered_up_to:
                covered_up_to = last
                mentions += self._make_mentions(words, first, last, spellings)
        if label in self._by_id:
            # An exact id beats another person's look-alike, so that renaming a file to an id settles any doubt.
            exact = frozenset([self._by_id[label]])
            is_distinctive = any(mention.is_distinctive for mention in mentions)
            return [
                Mention(label, exact, False, is_distinctive),
                *(mention for mention in mentions if mention.is_group),
            ]
        return mentions

    def find_whole(self, label: str) -> list[Mention]:
        """Return the mentions that make up the whole of a name."""
        return [mention for mention in self.find(label) if mention.is_whole]

    def _find_runs(self, words: Words, first: int) -> Iterator[tuple[int, list[_Spelling]]]:
        """Yield the last word and the spellings of each run from this word on that somebody goes by, shortest first."""
        if not _is_boundary(words, first):
            return
        letters = ""
        breaks = set()
        for last in range(first, len(words)):
            if letters and words.gap_before(last):
                breaks.add(len(letters))
            letters += words.folded[last]
            if len(letters) > self._most_letters:
                return
            # A name may be run together, but "is a" does not spell Isa.
            spellings = [spelling for spelling in self._spellings.get(letters, ()) if breaks <= spelling.breaks]
            if spellings and _is_boundary(words, last + 1):
                yield last, spellings

    def _make_mentions(self, words: Words, first: int, last: int, spellings: list[_Spelling]) -> Iterator[Mention]:
        """Yield a run of words as a mention of people, of groups, or of both."""
        run = words.folded[first : last + 1]
        before = tuple(words.folded[:first])
        after = tuple(words.folded[last + 1 :])
        for is_group in (False, True):
            fitting = [spelling for spelling in spellings if spelling.is_group == is_group]
            if fitting:
                people = frozenset(spelling.person for spelling in fitting)
                yield Mention("".join(run), people, is_group, self._is_distinctive(run, fitting), before, after)

    def _is_distinctive(self, run: Sequence[str], spellings: list[_Spelling]) -> bool:
        """Tell whether a run of words, which has these spellings, could hardly stand in a file's name by chance."""
        letters = "".join(run)
        if letters.isdecimal():
            return len(letters) > _DIGITS_OF_A_COUNTER
        if len(run) > 1:
            return True
        # One word counts only as a login or an id. Li Ke's name, run together, is a word, as is many a group's.
        is_login = any(not spelling.is_group and not spelling.breaks for spelling in spellings)
        is_word = letters in self._common_words or len(letters) <= _LETTERS_OF_AN_ABBREVIATION
        return is_login and not is_word


def choose_author(mentions: Sequence[Mention]) -> Person | Doubt:
    """Return the one person who fits all these mentions, or a member of the one group that does."""
    teams = set.intersection(*({team_of(person) for person in mention.people} for mention in mentions))
    if len(teams) == 1:
        # A mention of a person says more than one of their group.
        personal = [mention for mention in mentions if not mention.is_group]
        for mention in personal or mentions:
            candidates = [person for person in mention.people if team_of(person) in teams]
            if mention.is_group or len(candidates) == 1:
                return min(candidates, key=lambda person: person.id)
    ids = sorted({person.id for mention in mentions for person in mention.people})
    cause = "Its name fits more than one person" if teams else "It names people who are not in one group"
    return Doubt(f"{cause}: {listed(ids)}. {renaming_advice(ids[0])}")


def renaming_advice(example_id: str) -> str:
    """Return the sentence that says how to settle whose a file is."""
    return f"Rename the file or its folder to its author's id alone, such as {quoted(example_id)}."


def team_of(person: Person) -> tuple[str, str]:
    """Return a key that the members of a group share, and that someone without a group has alone."""
    return ("group", person.group) if person.group else ("person", person.id)


def split_words(label: str) -> Words:
    """Split a name into words. A point or a comma between digits divides them, since it marks no decimals here."""
    return Words(label.replace(".", " ").replace(",", " "))


def _spell_person(person: Person) -> Iterator[str]:
    """Yield a person's ids, the login of each address, and their name with any of its words first."""
    for alias in person.aliases:
        yield alias
        if "@" in alias:
            yield alias.partition("@")[0]
    parts = person.name.split()
    for first in range(1, len(parts)):
        yield " ".join(parts[first:] + parts[:first])


def _is_boundary(words: Words, position: int) -> bool:
    """Tell whether a name may begin at this word or end before it. There is no `s1` in `s1b`, nor Ana in JoAna."""
    if words.gap_before(position):
        return True
    return is_unspaced(words.folded[position - 1]) != is_unspaced(words.folded[position])
