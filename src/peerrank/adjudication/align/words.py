"""Lines up the versions of running text word by word.

A field is a word, and a version that lacks the word has an empty text there. Only where versions cannot be paired word
for word, because one has split, joined, lost or garbled some, do neighbouring words make one field.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from statistics import median_high

from peerrank.adjudication import notices
from peerrank.adjudication.align.annotations import Annotations, warn_of_missing_versions
from peerrank.adjudication.align.grid import TEXT, AlignmentLog, Document, Grid, Slot
from peerrank.adjudication.align.sequences import align_versions, match_rows
from peerrank.adjudication.align.text import normalised
from peerrank.adjudication.align.tokens import (
    GAPS,
    LINE_BREAK,
    PARAGRAPH_BREAK,
    SPACE,
    Word,
    find_compounds,
    join_words,
    split_words,
)
from peerrank.errors import InputError
from peerrank.progress import report_progress
from peerrank.wording import listed

_MAX_WORDS_IN_FIELD = 12
_MAX_WORDS_ACROSS_LINES = 3
"""A run of disputed words that is longer than this gets a new field at each line break."""
_MIN_AGREEMENT = 0.3
"""If the annotators agree on a smaller share of a document's words, a warning says so."""

_AlignedWord = Mapping[int, Word | None]
"""One word as each annotator has it, with None for those who lack it."""


def line_up_words(annotators: Mapping[str, Annotations], match: str, log: AlignmentLog) -> Iterator[Grid]:
    """Yield a grid for each document that anybody has words for, in order of name."""
    names = sorted({name for annotations in annotators.values() for name in annotations})
    voters = {}
    unlike_documents = []
    for done, name in enumerate(names):
        report_progress("Lining up the documents", done, len(names))
        versions = _split_versions(annotators.values(), name)
        if not versions:
            continue
        voters[name] = set(versions)
        document = Document(name, ("word",), frozenset(), TEXT).with_match(match)
        aligned = _align_words(versions)
        sides = [_find_sides(document, word) for word in aligned]
        n_agreed = sum(not any(word_sides) for word_sides in sides)
        if len(aligned) > _MAX_WORDS_IN_FIELD and n_agreed < _MIN_AGREEMENT * len(aligned):
            unlike_documents.append(name)
        gaps = _vote_on_gaps(aligned, versions)
        slots = [_make_slot(aligned[field], gaps[field.start]) for field in _group_into_fields(aligned, sides, gaps)]
        yield Grid(document, slots)
    if not voters:
        raise InputError(f"No annotator has any words: {listed(annotators)}.", code="no_documents")
    log.warnings += warn_of_missing_versions(list(annotators), names, voters, TEXT)
    if unlike_documents:
        log.warnings.append(notices.versions_unlike(documents=unlike_documents))


def assign_words_to_fields(fields: Sequence[Iterable[str]], words: Sequence[str]) -> list[int | None]:
    """Return the field that each word of a further version falls in, or None. A field is given as its candidates."""
    slots = []
    slot_fields = []
    for field, candidates in enumerate(fields):
        versions = [[normalised(word.text) for word in split_words(text)] for text in set(candidates)]
        for position in range(max(map(len, versions), default=0)):
            slots.append([version[position] for version in versions if position < len(version)])
            slot_fields.append(field)
    pairs = match_rows(slots, list(map(normalised, words)), by_word=True)
    return [None if slot is None else slot_fields[slot] for slot, word in pairs if word is not None]


def _split_versions(annotators: Iterable[Annotations], document: str) -> dict[int, list[Word]]:
    """Return the words of each annotator who has any for this document."""
    texts = {
        annotator: annotations[document].prose or ""
        for annotator, annotations in enumerate(annotators)
        if document in annotations
    }
    compounds = find_compounds(" ".join(texts.values()))
    versions = {annotator: split_words(text, compounds) for annotator, text in texts.items()}
    return {annotator: words for annotator, words in versions.items() if words}


def _align_words(versions: Mapping[int, Sequence[Word]]) -> list[_AlignedWord]:
    texts = [[normalised(word.text) for word in words] for words in versions.values()]
    aligned: list[_AlignedWord] = []
    for positions in align_versions(texts, by_word=True):
        pairs = zip(versions.items(), positions, strict=True)
        aligned.append({annotator: None if at is None else words[at] for (annotator, words), at in pairs})
    return aligned


def _find_sides(document: Document, aligned_word: _AlignedWord) -> list[int]:
    """Return, for each annotator, the position of the first who agrees with them.

    The readings "ship", "shop", "ship" give [0, 1, 0]. If all agree, all are 0.
    """
    keys = [document.key(0, word.text) if word else None for word in aligned_word.values()]
    return [keys.index(key) for key in keys]


def _vote_on_gaps(aligned: Sequence[_AlignedWord], versions: Mapping[int, Sequence[Word]]) -> list[int]:
    """Choose the gap before each word: the break that at least half have, of those who mark such breaks at all."""
    widest_gap_used = {annotator: max(word.gap for word in words) for annotator, words in versions.items()}
    gaps = []
    previous = aligned[0]
    for current in aligned:
        present = {annotator: word for annotator, word in current.items() if word}
        # If a version lacks the previous word, its break may belong before that word, so it votes only if all do.
        votes = {annotator: word.gap for annotator, word in present.items() if previous[annotator]}
        if not votes:
            votes = {annotator: word.gap for annotator, word in present.items()}
        widest_vote = max(votes.values())
        gap = median_high(vote for annotator, vote in votes.items() if widest_gap_used[annotator] >= widest_vote)
        if gap == PARAGRAPH_BREAK and min(votes.values()) < PARAGRAPH_BREAK:
            # OCR takes uneven spacing for a new paragraph, even in the middle of a sentence.
            first_version = next(iter(present.values()))
            if first_version.text[0].islower():
                gap = LINE_BREAK
        gaps.append(gap)
        previous = current
    return gaps


def _group_into_fields(
    aligned: Sequence[_AlignedWord], sides: Sequence[list[int]], gaps: Sequence[int]
) -> Iterator[slice]:
    """Yield the words of each field, as a slice of `aligned`.

    Neighbours share a field only if the annotators take the same sides on them, so that no vote is lost, and only if
    somebody lacks one of the words in that run. Otherwise each word is a field.
    """
    for _, positions in groupby(range(len(aligned)), key=sides.__getitem__):
        run = list(positions)
        is_word_for_word = all(all(aligned[position].values()) for position in run)
        start = run[0]
        for position in run[1:]:
            starts_line = gaps[position] >= LINE_BREAK and len(run) > _MAX_WORDS_ACROSS_LINES
            if is_word_for_word or starts_line or position - start == _MAX_WORDS_IN_FIELD:
                yield slice(start, position)
                start = position
        yield slice(start, run[-1] + 1)


def _make_slot(field_words: Sequence[_AlignedWord], gap: int) -> Slot:
    """Join each annotator's words of one field. A line break inside the field becomes a space."""
    versions: dict[int, list[str | None]] = {}
    for annotator in field_words[0]:
        words = [aligned_word[annotator] for aligned_word in field_words]
        versions[annotator] = [join_words((GAPS[min(word.gap, SPACE)], word.text) for word in words if word)]
    return Slot(versions, gap=GAPS[gap])
