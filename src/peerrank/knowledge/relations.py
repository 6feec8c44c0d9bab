"""English relation names: one form for each, which say the same the other way round, and which contradict."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

OPPOSED = (
    ("treats", "causes"),
    ("inhibits", "activates"),
    ("increases", "decreases"),
    ("upregulates", "downregulates"),
)
SYMMETRIC = (
    *("interacts with", "associated with", "associates with", "correlates with", "binds", "binds to", "binds with"),
    *("co-occurs with", "co-expressed with", "co-localizes with", "coexists with", "forms complex with", "resembles"),
    *("related to", "similar to", "equivalent to", "same as", "synonym of", "adjacent to", "borders", "overlaps with"),
    *("married to", "spouse of", "sibling of", "collaborates with", "competes with"),
)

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
    """What the plain, -s and -ed forms of a verb share, after steps 1 and 5 of Porter's algorithm.

    A full stemmer would go too far: it joins `employer` with `employs`.
    """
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


# These are written in this form even if no extractor used it.
_USUAL_FORMS = {stem(verb): verb for pair in OPPOSED for verb in pair}
# Before a preposition a past form is passive (`treated with`), unless the verb takes no object (`interacted with`).
_INTRANSITIVE = frozenset(
    map(stem, ["act", "belong", "bind", "contribute", "correlate", "depend", "interact", "lead", "occur", "result"])
)
# These say the same in both voices: `is bound to`, `binds to`.
_MUTUAL = frozenset(map(stem, ["bind", "correlate"]))
_PREPOSITIONS = frozenset(
    {"about", "after", "against", "as", "at", "by", "during", "for", "from", "in", "into", "on", "through", "to"}
    | {"under", "upon", "via", "with", "within"}
)
_BE = frozenset({"is", "are", "was", "were", "be", "been", "being", "gets", "get", "got"})
_DO = frozenset({"does", "do", "did"})
_HAVE = frozenset({"has", "have", "had"})
_MODALS = frozenset({"can", "could", "may", "might", "must", "should", "will", "would"})
_NEGATIONS = frozenset({"not", "never"})


class Relation(NamedTuple):
    """Two spellings are the same relation if they parse to the same value."""

    before: tuple[str, ...]
    """Hedges and adverbs: may, strongly."""
    verb: str
    after: tuple[str, ...]
    passive: bool
    negated: bool


def parse_relation(text: str) -> Relation:
    words = _words(text)
    if set(words) <= _NEGATIONS:
        return Relation((), " ".join(words) or text, (), False, False)
    negated = sum(word in _NEGATIONS for word in words) % 2 == 1
    words = [word for word in words if word not in _NEGATIONS]
    before, after_be = [], False
    while len(words) > 1 and _leads_up_to_verb(words):
        word = words.pop(0)
        after_be |= word in _BE
        if word not in _BE | _DO | _HAVE:
            before.append(word)
    verb, *after = words
    ongoing = after_be and verb.endswith("ing") and len(verb) > 5
    root = progressive_stem(verb) if ongoing else stem(verb)
    following = after[0] if after else ""
    if following == "by" or (after_be and not after):
        could_be_passive = True
    elif after_be:
        could_be_passive = root not in _MUTUAL
    else:
        could_be_passive = root not in _INTRANSITIVE and following in _PREPOSITIONS
    return Relation(tuple(before), root, tuple(after), could_be_passive and is_participle(verb), negated)


def relation_names(uses: Mapping[str, int], established: Mapping[str, int]) -> dict[str, str]:
    """For each spelling, the one that its relation is written in. Both arguments count the uses of spellings.

    An existing graph keeps its own spelling. Otherwise the -s form is preferred, in lower case with underscores.
    """
    spellings = defaultdict(list)
    for text in {*uses, *established}:
        spellings[parse_relation(text)].append(text)
    names: dict[str, str] = {}
    for relation, texts in spellings.items():
        best = min(texts, key=lambda text: (-established.get(text, 0), _awkwardness(text), -uses.get(text, 0), text))
        names |= dict.fromkeys(texts, best if best in established else _tidied(best, relation))
    return names


def symmetric_relations(further: Iterable[str] = ()) -> set[Relation]:
    return {_bare(parse_relation(name)) for name in (*SYMMETRIC, *further)}


def claim(head: str, relation: Relation, tail: str, symmetric: Collection[Relation]) -> tuple[str, Relation, str]:
    """What two triples share if they say the same: the active voice, and a symmetric relation's ends in order."""
    if relation.passive and relation.after == ("by",):
        head, relation, tail = tail, relation._replace(passive=False, after=()), head
    return (tail, relation, head) if tail < head and _bare(relation) in symmetric else (head, relation, tail)


def contradictions(
    names: Iterable[str], opposed: Iterable[tuple[str, str]], symmetric: Collection[Relation] = ()
) -> set[tuple[str, str, bool]]:
    """Each pair of these relations that cannot both hold, and whether the second has head and tail exchanged."""
    named = {parse_relation(name): name for name in names}
    table = _both_ways(opposed)
    return {
        (name, named[other], exchanged)
        for relation, name in named.items()
        for form, turned in _voices(relation)
        for opposite in (*_opposites(form, table), *_denial(form))
        for other, turned_again in _voices(opposite)
        if other in named
        for exchanged in (
            {True, False} if _bare(form) in symmetric or _bare(opposite) in symmetric else {turned != turned_again}
        )
    }


def opposable(names: Iterable[str], opposed: Iterable[tuple[str, str]]) -> set[str]:
    """The relations for which the table has an opposite, which an extractor could have chosen instead."""
    table = _both_ways(opposed)
    return {name for name in names if any(_opposites(form, table) for form, _ in _voices(parse_relation(name)))}


def split_humps(text: str) -> str:
    """`hasPart` as `has Part`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)


def _words(text: str) -> list[str]:
    text = split_humps(text).casefold().replace("’", "'").rstrip(". ")
    text = re.sub(r"(?<=\w)-(?=\w)|_", " ", text)
    text = re.sub(r"\bcan(not|'t)\b", "can not", text).replace("won't", "will not").replace("n't", " not")
    return re.sub(r"\b(up|down) +(?=regulat)", r"\1", text).split()


def _leads_up_to_verb(words: list[str]) -> bool:
    first, second = words[:2]
    if first in _BE:
        # `is part of` is `part of`, but `is a` and `is target` say nothing without their `is`.
        return len(words) > 2 or is_past(second) or second.endswith("ing")
    if first in _HAVE:
        # `has inhibited` is a tense, and `has approved use` is not.
        return second == "been" or (is_past(second) and (len(words) == 2 or words[2] in _PREPOSITIONS))
    return first in _DO | _MODALS or (first.endswith("ly") and not first.endswith("ply") and len(first) > 4)


def _awkwardness(text: str) -> tuple[int, bool]:
    words = _words(text)
    return sum(word in _BE | _HAVE for word in words), not any(word.endswith("s") for word in words[:2])


def _tidied(text: str, relation: Relation) -> str:
    if _is_plain_verb(relation) and relation.verb in _USUAL_FORMS:
        return _USUAL_FORMS[relation.verb]
    # An identifier such as `hasPart`, `P31` or a URI stays as it is.
    joined = "_".join(text.split())
    wordy = re.fullmatch(r"([^\W\d]|['’-])+", joined) and parse_relation(joined.lower()) == relation
    return joined.lower() if wordy else joined


def _bare(relation: Relation) -> Relation:
    """A hedge or a negation leaves a symmetric relation symmetric."""
    return relation._replace(before=(), negated=False)


def _is_plain_verb(relation: Relation) -> bool:
    return not (relation.before or relation.after or relation.passive or relation.negated)


def _both_ways(opposed: Iterable[tuple[str, str]]) -> dict[Relation, set[Relation]]:
    table = defaultdict(set)
    for pair in opposed:
        first, second = map(parse_relation, pair)
        table[first].add(second)
        table[second].add(first)
    return dict(table)


def _voices(relation: Relation) -> Iterator[tuple[Relation, bool]]:
    """The relation itself, and the same claim in the other voice, in which head and tail change places."""
    yield relation, False
    if relation.after == (("by",) if relation.passive else ()):
        yield relation._replace(passive=not relation.passive, after=() if relation.passive else ("by",)), True


def _opposites(relation: Relation, table: Mapping[Relation, set[Relation]]) -> set[Relation]:
    """Opposed verbs stay opposed in a longer phrase: `increases risk of`, `decreases risk of`."""
    listed = table.get(relation, set())
    if relation.negated or _MODALS.intersection(relation.before):
        return listed
    verbs = table.get(Relation((), relation.verb, (), False, False), set())
    return listed | {relation._replace(verb=other.verb) for other in verbs if _is_plain_verb(other)}


def _denial(relation: Relation) -> list[Relation]:
    hedged = {"may", "might"}.intersection(relation.before)
    return [] if hedged else [relation._replace(negated=not relation.negated)]
