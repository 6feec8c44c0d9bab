"""Removing from a comment whatever names its writer or a classmate.

A gap can give a writer away as surely as a name: anyone can fill in "This [a student] need a source". So a name that is
also an ordinary word is removed only where it stands as a name, and the capitalised words beside a removed first or
last name go with it, which leaves nothing of "Mark Twain" to guess from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from peerrank.grading.redaction.people import Directory, Spelling, spell_names
from peerrank.grading.redaction.signatures import find_common_words, find_signatures
from peerrank.grading.redaction.vocabulary import ORDINARY_WORDS
from peerrank.grading.redaction.words import Words, find_addresses, fold, is_unspaced

PLACEHOLDER = "[a student]"
"""It is the same for everyone, so that it does not say whether the writer or a classmate was named."""

_LONGEST_GAP = 3
"""The most characters between two words of one name, as in "Zhang - Anna"."""
_LONGEST_ACCIDENTAL_WORD = 5
"""In letters. Two short names may spell a word when they are run together, as Li Ke does."""
_DIGITS_OF_A_QUANTITY = 3
"""A number this short is more often a count or a page than a classmate's id."""
_USERS_OF_AN_ORDINARY_WORD = 2
"""A name is also an ordinary word if this many writers use it in small letters, in the middle of a phrase."""


class Comment(NamedTuple):
    """A text for a student's page. Its `writers` and `readers` are people in the `Directory`."""

    text: str
    writers: Set[int] | None
    """None if it is unknown whom a first name would give away, as in an anonymous review or a note from staff."""
    readers: Set[int]
    is_from_staff: bool = False
    """Staff may sign what they write."""


@dataclass
class _Bearers:
    """The people to whom one spelling refers."""

    in_full: set[int] = field(default_factory=set)
    """Those whose full name, id, login or address it is."""
    everyone: set[int] = field(default_factory=set)
    """Those, and the people whose first or last name it is."""


class _Mention(NamedTuple):
    """A run of words that spells somebody's name. `first` and `last` are positions among the comment's words."""

    first: int
    last: int
    spelling: Spelling
    bearers: _Bearers

    @property
    def positions(self) -> range:
        return range(self.first, self.last + 1)


class Redactor:
    """Removes names from comments. It is given all the `comments` first, to learn which names are also words."""

    def __init__(self, directory: Directory, comments: Sequence[Comment]) -> None:
        self._directory = directory
        self._bearers: dict[str, dict[Spelling, _Bearers]] = {}
        """By a spelling's letters, and then by the spelling."""
        for person, aliases in enumerate(directory.aliases):
            names = spell_names(aliases)
            for spelling in names.full | names.parts:
                bearers = self._bearers.setdefault(spelling.letters, {}).setdefault(spelling, _Bearers())
                bearers.everyone.add(person)
                if spelling in names.full:
                    bearers.in_full.add(person)
        self._prefixes = {letters[:end] for letters in self._bearers for end in range(1, len(letters) + 1)}
        self._ordinary_words = set(ORDINARY_WORDS)
        self._learn_ordinary_words(comments)
        self._common_words = find_common_words((comment.text, comment.writers) for comment in comments)

    def redact(self, comment: Comment) -> str:
        """Return the text with a placeholder for each name that its readers may not see."""
        words = Words(comment.text)
        mentions = list(self._find_mentions(words))
        # The reader's name stays, and their full name stays whole even where the writer shares a part of it.
        kept: set[int] = set()
        for mention in mentions:
            bearers = mention.bearers.everyone
            is_reader = not bearers.isdisjoint(comment.readers) and bearers.isdisjoint(comment.writers or ())
            # The reader's name with an initial may be somebody else's login.
            if is_reader and not mention.spelling.has_initial:
                kept.update(mention.positions)

        removed: set[int] = set()
        for mention in sorted(mentions, key=lambda mention: len(mention.positions), reverse=True):
            positions = set(mention.positions)
            if positions <= kept or positions <= removed or not self._gives_away(mention, words, comment):
                continue
            removed |= positions
            if mention.first == mention.last:
                removed |= _find_rest_of_name(words, mention.first) - kept
        if not self._knows_writer(comment) and not comment.is_from_staff:
            removed |= find_signatures(words, kept, self._common_words)
        removed |= {position + 1 for position in removed if words.has_number_attached(position)}
        spans = [words.spans[position] for position in removed]
        spans += _find_gaps_within_names(words, removed)
        spans += _find_unknown_addresses(words, mentions)
        return _replace(comment.text, spans)

    def find_full_names(self, text: str) -> list[str]:
        """Return each full name, id, login or address in a text, as it is written there, once and in order."""
        words = Words(text)
        found = []
        covered_up_to = -1
        for mention in sorted(self._find_mentions(words), key=lambda mention: (mention.first, -mention.last)):
            if mention.last <= covered_up_to or not mention.bearers.in_full:
                continue
            letters = mention.spelling.letters
            if letters.isdecimal() and len(letters) <= _DIGITS_OF_A_QUANTITY:
                continue
            # Ordinary words count only if there are several, and they stand as a name, as in "by Grace Hill".
            is_written_as_name = mention.first < mention.last and _stands_as_name(words, mention)
            if self._is_ordinary(mention, words) and not is_written_as_name:
                continue
            found.append(text[words.spans[mention.first][0] : words.spans[mention.last][1]])
            covered_up_to = mention.last
        return list(dict.fromkeys(found))

    def _knows_writer(self, comment: Comment) -> bool:
        return comment.writers is not None and self._directory.knows_names_of(comment.writers)

    def _find_mentions(self, words: Words) -> Iterator[_Mention]:
        """Yield every run of words that spells a name, with or without a middle initial. They may overlap."""
        for first, letters in enumerate(words.folded):
            if letters.isdecimal() and letters not in self._prefixes:
                letters = letters.lstrip("0")  # A spreadsheet may have taken the zeros off the roster's ids.
            last = first
            breaks: set[int] = set()
            while letters in self._prefixes:
                for spelling, bearers in self._bearers.get(letters, {}).items():
                    # A name may be run together, but "is a" does not spell Isa.
                    if breaks <= spelling.breaks:
                        yield _Mention(first, last, spelling, bearers)
                last += 1
                may_skip_word = last + 1 < len(words) and letters + words.folded[last] not in self._prefixes
                if may_skip_word and words.is_initial(last):
                    last += 1  # A middle initial is passed over.
                if last == len(words):
                    break
                gap = words.gap_before(last)
                if len(" ".join(gap.split())) > _LONGEST_GAP:
                    break
                if gap:
                    breaks.add(len(letters))
                letters += words.folded[last]
                if letters not in self._prefixes and words.is_capitalised(last):
                    # A possessive may lack its apostrophe, as in "Tom Smiths essay".
                    letters = letters.removesuffix("s")

    def _gives_away(self, mention: _Mention, words: Words, comment: Comment) -> bool:
        """Tell whether a mention names the writer, or names a classmate in full."""
        bearers = mention.bearers
        is_writer = comment.writers is not None and not bearers.everyone.isdisjoint(comment.writers)
        may_be_writer = not self._knows_writer(comment) and _may_be_a_name(words, mention)
        if not (is_writer or may_be_writer or bearers.in_full):
            return False
        letters = mention.spelling.letters
        if letters.isdecimal():
            return is_writer or len(letters) > _DIGITS_OF_A_QUANTITY or words.stands_apart(mention.first, mention.last)
        return not self._is_ordinary(mention, words) or _stands_as_name(words, mention)

    def _is_ordinary(self, mention: _Mention, words: Words) -> bool:
        """Tell whether the words of a mention could just as well be part of a sentence."""
        spelling = mention.spelling
        if is_unspaced(spelling.letters):
            return mention.first == mention.last  # One character is a part of many words.
        if mention.first == mention.last:
            is_run_together = bool(spelling.breaks) or spelling.has_initial
            is_accidental = is_run_together and len(spelling.letters) <= _LONGEST_ACCIDENTAL_WORD
            return is_accidental or spelling.letters in self._ordinary_words
        is_phrase = all(" " in words.gap_before(position) for position in mention.positions[1:])
        return is_phrase and self._ordinary_words.issuperset(words.folded[mention.first : mention.last + 1])

    def _learn_ordinary_words(self, comments: Iterable[Comment]) -> None:
        """Add the names that the class uses as words, where they can mean neither the writer nor the reader."""
        users: dict[str, set[frozenset[int]]] = defaultdict(set)
        for text, writers, readers, _ in comments:
            if writers is None:
                continue
            # Splitting at spaces is far quicker than finding the mentions, and rules out nearly every comment.
            lower_case_words = {fold(word) for word in set(text.split()) if word.isalpha() and not word[0].isupper()}
            names = (self._bearers.keys() & lower_case_words) - self._ordinary_words
            names_of_others = {name for name in names if not self._is_borne_by(name, {*writers, *readers})}
            if not names_of_others:
                continue
            for word in names_of_others & self._find_lower_case_names_in_phrases(Words(text)):
                users[word].add(frozenset(writers))
                if len(users[word]) >= _USERS_OF_AN_ORDINARY_WORD:
                    self._ordinary_words.add(word)

    def _is_borne_by(self, letters: str, people: Set[int]) -> bool:
        return any(not bearers.everyone.isdisjoint(people) for bearers in self._bearers[letters].values())

    def _find_lower_case_names_in_phrases(self, words: Words) -> set[str]:
        """Return the one-word names that have no capital, a word on either side, and no other part of a name beside."""
        mentions = list(self._find_mentions(words))
        in_longer_names: set[int] = set()
        for mention in mentions:
            if mention.first < mention.last:
                in_longer_names.update(mention.positions)
        found = set()
        for position in {mention.first for mention in mentions} - in_longer_names:
            is_inside_phrase = words.continues_phrase(position) and words.continues_phrase(position + 1)
            if is_inside_phrase and not words.typed(position)[0].isupper():
                found.add(words.folded[position])
        return found


def _may_be_a_name(words: Words, mention: _Mention) -> bool:
    """Tell whether a mention has a capital or stands apart. In a script without capitals, any mention may be a name."""
    return not words.typed(mention.first).islower() or words.stands_apart(mention.first, mention.last)


def _stands_as_name(words: Words, mention: _Mention) -> bool:
    """Tell whether an ordinary word is used as a name: alone, or with a capital that its sentence does not explain."""
    last = mention.last
    if words.stands_apart(mention.first, last):
        return True
    # No sentence runs a word into a number or into an initial, as "Will99", "WillG" and "GWill" do.
    if words.has_number_attached(last) and (words.is_capitalised(last) or words.stands_apart(mention.first, last + 1)):
        return True
    if words.is_capitalised(last) and (words.gap_before(last + 1) == "" or not words.typed(last).istitle()):
        return True
    if words.is_capitalised(last) and (words.is_possessive(last) or not words.begins_sentence(last)):
        return True
    # Capitals throughout may be for emphasis, but hardly in two names together or at the very end of a line.
    if words.typed(last).isupper() and (mention.first < last or "\n" in words.gap_before(last + 1)):
        return True
    # A sentence may also begin with a first name that an initial follows, as in "Will S. wrote this".
    has_initial = last + 1 < len(words) and words.is_initial(last + 1) and words.folded[last + 1] not in ("a", "i")
    return words.is_capitalised(last) and words.gap_before(last + 1) == " " and has_initial


def _find_rest_of_name(words: Words, position: int) -> set[int]:
    """Return the initials and capitalised words around a first or last name, which would let a reader guess it."""
    if not words.typed(position)[0].isupper():
        return set()

    def is_part_of_name(other: int) -> bool:
        is_initial = words.is_initial(other) and words.folded[other] != "i"
        return is_initial or words.is_capitalised(other)

    last = position
    while words.gap_before(last + 1) in ("", " ", "-") and is_part_of_name(last + 1):
        last += 1
    is_signature = not words.continues_phrase(last + 1)
    first = position
    while first > 0 and is_part_of_name(first - 1):
        gaps = ("", " ", "-", ".", ". ") if words.is_initial(first - 1) else ("", " ", "-")
        # The "Thanks" of "Thanks Tom." is no name, though the "Adam" of "Adam Smith argues" is.
        is_greeting = is_signature and words.begins_sentence(first - 1) and not words.is_initial(first - 1)
        if words.gap_before(first) not in gaps or is_greeting:
            break
        first -= 1
    return set(range(first, last + 1))


def _find_unknown_addresses(words: Words, mentions: Sequence[_Mention]) -> list[tuple[int, int]]:
    """Return the spans of the email addresses that no file lists, since a writer may sign with a private one."""
    spans = []
    for start, end in find_addresses(words.text):
        at = words.text.index("@", start)
        known = (range(words.spans[mention.first][0], words.spans[mention.last][1]) for mention in mentions)
        if not any(at in span and end - 1 in span for span in known):
            spans.append((start, end))
    return spans


def _find_gaps_within_names(words: Words, removed: Set[int]) -> list[tuple[int, int]]:
    """Return the gaps inside each removed name, so that one placeholder stands for all its words."""
    gaps = []
    for position in removed:
        gap = words.gap_before(position)
        if position - 1 in removed and not set(gap) & set("()[]<>"):
            gaps.append((words.spans[position - 1][1], words.spans[position][0]))
    return gaps


def _replace(text: str, spans: list[tuple[int, int]]) -> str:
    """Put one placeholder in place of each run of spans that touch or overlap."""
    pieces = []
    copied_up_to = 0
    for number, (start, end) in enumerate(sorted(spans)):
        if number == 0 or start > copied_up_to:
            pieces += [text[copied_up_to:start], PLACEHOLDER]
        copied_up_to = max(copied_up_to, end)
    return "".join([*pieces, text[copied_up_to:]])
