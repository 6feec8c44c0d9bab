"""English inflection for relation names. A full stemmer would go too far: it joins `employer` with `employs`."""

import re

_IRREGULAR = {
    "bound": "bind", "built": "build", "driven": "drive", "gave": "give", "given": "give", "had": "have", "has": "have",
    "held": "hold", "hidden": "hide", "led": "lead", "made": "make", "sold": "sell", "taken": "take", "taught": "teach",
    "took": "take", "won": "win", "written": "write", "wrote": "write",
}  # fmt: skip
# As a bare word these name a role, and point the other way from the verb: (book, author, ana), (ana, authored, book).
_ROLES = frozenset(
    {"author", "captain", "chair", "coach", "father", "head", "host", "mentor", "mother", "parent", "sponsor"}
)
_OWN_PARTICIPLE = frozenset({"broadcast", "cut", "hit", "put", "read", "run", "set", "shed", "split", "spread"})
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiouy][^aeiouwxy]")


def stem(word: str) -> str:
    """What the plain, -s and -ed forms of a verb share, after steps 1 and 5 of Porter's algorithm."""
    if word in _ROLES:
        return word + " (role)"
    word = _IRREGULAR.get(word, word)
    if re.fullmatch(r"..+ie[sd]", word):
        word = word[:-3] + "y"
    elif re.fullmatch(r".+[^isu]s", word):
        word = word[:-1]
    elif is_past(word):
        word = _restored(word[:-2])
    # The e of `hope` tells it from `hop`; that of `activate` and `passe(s)` tells nothing.
    if word.endswith("e") and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        word = word[:-1]
    return re.sub(r"(?<=[aeiou][^aeiou])(.*[aeiou]l)l$", r"\1", word)


def progressive_stem(word: str) -> str:
    """The stem of an -ing form."""
    return stem(_restored(word[:-3]))


def is_past(word: str) -> bool:
    return bool(re.fullmatch(r".*[aeiouy].*(?<!e)ed", word)) or (word in _IRREGULAR and word != "has")


def is_participle(word: str) -> bool:
    """Whether the word could make a passive: `is read from` is not `reads from`."""
    return is_past(word) or word in _OWN_PARTICIPLE


def _restored(root: str) -> str:
    """The verb whose ending was cut off: `stopp` is stop, and `hop` is hope."""
    if re.search(r"..([bdgmnprt])\1$", root):
        return root[:-1]
    return root + "e" if _SHORT_SYLLABLE.fullmatch(root) else root
