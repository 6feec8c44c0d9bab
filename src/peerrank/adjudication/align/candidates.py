"""Turns lined-up documents into ballots, by grouping the texts of each field into candidates."""

import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from peerrank.adjudication import notices
from peerrank.adjudication.align.ballots import Ballots, Group
from peerrank.adjudication.align.grid import NORMALISED, TEXT, AlignmentLog, Document, Grid
from peerrank.adjudication.align.text import extract_numbers, normalised

AreAlike = Callable[[list[str], list[str]], Sequence[bool]]
"""Tells for each pair of texts, one from each list, whether they are alike."""


class _GroupNumbers(dict[Group, int]):
    """Gives the number of a group, and the next free number to a group that is new."""

    def __init__(self, known_groups: Sequence[Group]) -> None:
        super().__init__((group, number) for number, group in enumerate(known_groups))

    def __missing__(self, group: Group) -> int:
        self[group] = len(self)
        return self[group]


def collect_ballots(
    grids: Iterable[Grid], match: str, log: AlignmentLog, known_groups: Sequence[Group] = ((),)
) -> Ballots:
    """Count the votes of all documents. `match` says which texts agree.

    When documents are added to a job, its `known_groups` keep their numbers.
    """
    group_numbers = _GroupNumbers(known_groups)
    documents: list[Document] = []
    row_document: list[int] = []
    row_having = []
    row_lacking = []
    row_item = []
    row_title = []
    row_content = []
    gaps = {}
    texts = []
    voters = []
    candidate_start = [0]
    symbol_clashes: list[tuple[str, ...]] = []
    for grid in grids:
        document = grid.document.with_match(match)
        first_field = len(candidate_start) - 1
        log.bounding_boxes |= {first_field + field: box for field, box in grid.bounding_boxes.items()}
        for slot in grid.slots:
            versions = {annotator: row for annotator, row in slot.versions.items() if row is not None}
            having = tuple(versions)
            lacking = tuple(annotator for annotator in slot.versions if annotator not in versions)
            if slot.gap != " ":
                gaps[len(row_document)] = slot.gap
            row_document.append(len(documents))
            row_having.append(group_numbers[having])
            row_lacking.append(group_numbers[lacking])
            row_item.append(slot.item)
            row_title.append(slot.title)
            row_content.append(slot.content)
            for column, cells in enumerate(zip(*versions.values(), strict=True)):
                for group, text in _group_cells(document, column, having, cells, symbol_clashes):
                    texts.append(text)
                    voters.append(group_numbers[group])
                candidate_start.append(len(texts))
        documents.append(document)
    if symbol_clashes:
        log.warnings.append(notices.symbols_ignored(n_fields=len(symbol_clashes), example=symbol_clashes[0]))
    return Ballots(
        documents=documents,
        groups=list(group_numbers),
        row_document=np.array(row_document, dtype=np.int64),
        row_item=row_item,
        row_title=row_title,
        row_content=row_content,
        row_having=np.array(row_having, dtype=np.int64),
        row_lacking=np.array(row_lacking, dtype=np.int64),
        candidate_start=np.array(candidate_start),
        texts=texts,
        voters=np.array(voters),
        gaps=gaps,
    )


def _group_cells(
    document: Document,
    column: int,
    annotators: Group,
    cells: Sequence[str | None],
    symbol_clashes: list[tuple[str, ...]],
) -> list[tuple[Group, str]]:
    """Return the voters and the text of each candidate of one field, spelt as most of its voters spell it.

    Spellings that agree although their symbols differ are added to `symbol_clashes`. A field that nobody filled in
    gets one empty candidate without voters.
    """
    if cells[0] is not None and cells.count(cells[0]) == len(cells):
        return [(annotators, cells[0])]
    votes_by_key: dict[str, dict[int, str]] = {}
    for annotator, text in zip(annotators, cells, strict=True):
        if text is not None:
            votes_by_key.setdefault(document.key(column, text), {})[annotator] = text
    candidates = []
    for votes in votes_by_key.values():
        spellings = list(votes.values())
        if document.match == NORMALISED and document.form != TEXT and _differ_in_symbols(spellings):
            symbol_clashes.append(tuple(dict.fromkeys(spellings)))
        candidates.append((tuple(votes), max(spellings, key=spellings.count)))
    return candidates or [((), "")]


def _differ_in_symbols(spellings: Sequence[str]) -> bool:
    """Tell whether the spellings differ as "A+" and "A-" do, or "<5" and ">5", or a tick and a blank."""
    if spellings.count(spellings[0]) == len(spellings):
        return False
    return len(set(map(_symbols_in, spellings))) > 1


def _symbols_in(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character).startswith("S"))


def merge_alike(ballots: Ballots, are_alike: AreAlike) -> Ballots:
    """Merge candidates of which every two are alike. The one with the most voters gives its spelling to the rest."""
    alike_pairs = _find_alike_pairs(ballots, are_alike)
    group_numbers = _GroupNumbers(ballots.groups)
    texts = list(ballots.texts)
    voters = ballots.voters.copy()
    kept = np.ones(len(texts), dtype=bool)
    for field in sorted({int(ballots.candidate_field[first]) for first, _ in alike_pairs}):
        groups = {candidate: ballots.groups[ballots.voters[candidate]] for candidate in ballots.candidates_of(field)}
        for cluster in _cluster_candidates(groups, alike_pairs):
            # The merged candidate takes the earliest place, so that candidates stay in order of their first voters.
            survivor = min(cluster)
            kept[cluster] = False
            kept[survivor] = True
            texts[survivor] = ballots.texts[cluster[0]]
            annotators = sorted(annotator for candidate in cluster for annotator in groups[candidate])
            voters[survivor] = group_numbers[tuple(annotators)]
    return replace(
        ballots,
        groups=list(group_numbers),
        candidate_start=np.append(0, np.cumsum(kept))[ballots.candidate_start],
        texts=[text for text, is_kept in zip(texts, kept.tolist(), strict=True) if is_kept],
        voters=voters[kept],
    )


def _find_alike_pairs(ballots: Ballots, are_alike: AreAlike) -> set[tuple[int, int]]:
    """Find the pairs of candidates of one field that are alike, each with the lower number first."""
    texts = ballots.texts
    pairs = []
    for field in np.flatnonzero(np.diff(ballots.candidate_start) > 1).tolist():
        document, _, column = ballots.place_of(field)
        if column in document.exact:
            continue
        with_words = [candidate for candidate in ballots.candidates_of(field) if normalised(texts[candidate])]
        for first, second in combinations(with_words, 2):
            # However alike two texts are, they do not agree if their numbers differ.
            numbers = {extract_numbers(texts[first]), extract_numbers(texts[second])} - {""}
            if len(numbers) < 2:
                pairs.append((first, second))
    if not pairs:
        return set()
    outcomes = are_alike([texts[first] for first, _ in pairs], [texts[second] for _, second in pairs])
    return {pair for pair, is_alike in zip(pairs, outcomes, strict=True) if is_alike}


def _cluster_candidates(groups: Mapping[int, Group], alike_pairs: set[tuple[int, int]]) -> list[list[int]]:
    """Put each candidate, those with the most voters first, into the first cluster whose members are all like it."""
    clusters: list[list[int]] = []
    for candidate in sorted(groups, key=lambda candidate: -len(groups[candidate])):
        for cluster in clusters:
            if all((min(member, candidate), max(member, candidate)) in alike_pairs for member in cluster):
                cluster.append(candidate)
                break
        else:
            clusters.append([candidate])
    return clusters
