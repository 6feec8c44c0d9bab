"""Splitting text into words that can be compared with names, whatever their case, accents or script."""

import re
import unicodedata
from functools import cache, lru_cache

_SCRIPTS_WITHOUT_SPACES = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
"""How Unicode's names of their characters begin. Korean has spaces, but joins its particles to a name."""
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"})
"""Unicode does not split these letters into a plain letter and an accent."""

# This is matched against the classes of a text's characters, which `_classify` gives. A capital after a small letter
# begins a new word, as in "AnnaZhang", and a number keeps its decimals.
_WORD = re.compile(r"U[Um]*[lm]*|l[lm]*|d+(?:\.d+)*|s[jm]*|j[jm]*")
_SENTENCE_ENDS = frozenset('.!?:\n"\u201c\u2018(*\u2022¿¡')
"""A word after one of these has a capital whether it is a name or not."""
_APOSTROPHES = ("'", "\u2019")
# This is matched against a text in which each letter, digit or accent is `a`, or `s` in a script without spaces. The
# two do not mix in one part of an address, so that the sentence around an address in such a script stays.
_ADDRESS = re.compile(r"(?:a[a._+%'\u2019-]{0,63}|s{1,64})@(?:(?:[a-]{1,63}|s{1,63})\.){1,8}(?:a{2,63}|s{2,63})")
_CLASS_IN_AN_ADDRESS = dict.fromkeys("Uldm", "a") | dict.fromkeys("sj", "s")


def _classify(character: str) -> str:
    """Return the class of a character.

    `U` is a capital, `l` any other letter, `d` a digit, `s` a character of a script without spaces, `j` the rest of a
    Korean syllable that is stored in pieces, `m` an accent or an invisible character, and `.` a point or a comma.
    """
    category = unicodedata.category(character)
    if category.startswith("M") or category == "Cf":
        return "m"
    if category == "Nd":
        return "d"
    if not category.startswith("L"):
        return "." if character in ".," else " "
    name = unicodedata.name(character, "").removeprefix("HALFWIDTH ")
    if name.startswith(("HANGUL JUNGSEONG", "HANGUL JONGSEONG")):
        return "j"
    if name.startswith(_SCRIPTS_WITHOUT_SPACES):
        return "s"
    return "U" if character.isupper() else "l"


class _CharacterClasses(dict[int, str]):
    """A table for `str.translate` that classifies each character when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = _classify(chr(code))
        return self[code]


_CLASSES = _CharacterClasses()


@lru_cache(maxsize=100_000)
def fold(word: str) -> str:
    """Return a word in lower case, without accents and invisible characters."""
    letters = unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN_LETTERS)
    return "".join(filter(_is_kept_in_folding, letters))


@cache
def _is_kept_in_folding(character: str) -> bool:
    return not unicodedata.combining(character) and unicodedata.category(character) != "Cf"


def is_unspaced(text: str) -> bool:
    """Tell whether the text begins in a script that puts no spaces around a name."""
    return text[:1].translate(_CLASSES) == "s"


def find_addresses(text: str) -> list[tuple[int, int]]:
    """Return the spans of the email addresses in a text, in any script."""
    if "@" not in text:
        return []
    classes = text.translate(_CLASSES)
    outline = "".join(map(_CLASS_IN_AN_ADDRESS.get, classes, text))
    return [address.span() for address in _ADDRESS.finditer(outline)]


class Words:
    """A text and its words. In a script without spaces, each character counts as a word.

    The methods take positions in the list of words. `first` and `last` both belong to the run of words between them.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = [match.span() for match in _WORD.finditer(text.translate(_CLASSES))]
        self.folded = [fold(text[start:end]) for start, end in self.spans]

    def __len__(self) -> int:
        return len(self.spans)

    def typed(self, position: int) -> str:
        """Return a word as it was typed."""
        start, end = self.spans[position]
        return self.text[start:end]

    def gap_before(self, position: int) -> str:
        """Return what stands between a word and the one before it. The text's start and end count as line breaks."""
        if position in (0, len(self)):
            return "\n"
        return self.text[self.spans[position - 1][1] : self.spans[position][0]]

    def is_capitalised(self, position: int) -> bool:
        """Tell whether a word begins with a capital and goes on in small letters."""
        word = self.typed(position)
        return word[0].isupper() and not word.isupper()

    def is_initial(self, position: int) -> bool:
        """Tell whether a word is one capital letter."""
        word = self.typed(position)
        return len(word) == 1 and word.isupper()

    def has_number_attached(self, position: int) -> bool:
        """Tell whether digits follow a word directly, as in "Grace123"."""
        return self.gap_before(position + 1) == "" and self.folded[position + 1].isdecimal()

    def begins_sentence(self, position: int) -> bool:
        """Tell whether any word would have a capital here: at the start of a sentence, a quotation or a list's item."""
        gap = self.gap_before(position)
        return not _SENTENCE_ENDS.isdisjoint(gap)

    def continues_phrase(self, position: int) -> bool:
        """Tell whether a word follows on from the one before it, as in "well done", "well-done" and "won't"."""
        gap = self.gap_before(position)
        return gap in ("", "-", *_APOSTROPHES) or (gap.isspace() and "\n" not in gap)

    def stands_apart(self, first: int, last: int) -> bool:
        """Tell whether these words are a phrase of their own, as a signature is."""
        return not self.continues_phrase(first) and not self.continues_phrase(last + 1)

    def is_possessive(self, position: int) -> bool:
        """Tell whether a word is followed by an apostrophe and an s."""
        return self.gap_before(position + 1) in _APOSTROPHES and self.folded[position + 1] == "s"
