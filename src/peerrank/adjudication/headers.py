"""Finding a document's columns, and telling each version's header from its rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rapidfuzz.distance import Levenshtein

from peerrank.adjudication.drafts import Draft, Drafts
from peerrank.adjudication.text import flattened, normalised

Row = list[str | None]
"""None stands in a column on which the annotator has no opinion."""

_SAME_HEADER = 0.8


class Headers:
    """What the first rows of all versions say about the columns. `named` overrides them, for files with no header."""

    def __init__(self, annotators: Sequence[Drafts], named: Sequence[str] | None = None) -> None:
        self._named = tuple(named or ())
        self._spelling: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.documents: Counter[tuple[str, ...]] = Counter()
        """For each first row, normalised, the number of documents that some version opens with it."""
        names = sorted({name for drafts in annotators for name in drafts})
        for name in names:
            tops = [top for drafts in annotators if name in drafts and (top := _top(drafts[name]))]
            self.documents.update({_key(top): 1 for top in tops})
            for top in tops:
                self._spelling.setdefault(_key(top), top)
        self._usual = next((key for key, n in self.documents.most_common(1) if n > max(1, len(names) / 2)), None)

    def columns(self, versions: Sequence[Draft]) -> tuple[str, ...]:
        """The header that most documents, and then most versions of this one, open with."""
        if self._named:
            return self._named
        votes = Counter(_key(top) for draft in versions if (top := _top(draft)))
        if not votes:
            return ()
        best = max(votes, key=lambda key: (len(key) > 1, self.documents[key] > 1, votes[key], self.documents[key]))
        stated = any(draft.header for draft in versions)
        usual = self._usual or ()
        is_row = self.documents[best] == 1 and len(best) == len(usual) and not set(best) & set(usual)
        if not stated and (is_row or len(best) == 1 < len(usual)):
            best = usual  # Every version left the header out, or is prose.
        return next((top for draft in versions if _key(top := _top(draft)) == best), self._spelling[best])

    def body(self, draft: Draft, columns: Sequence[str], dropped: Counter[str]) -> list[Row]:
        """The rows under the header, in the order of `columns`. They may still be of any length."""
        header, rows = draft.header, draft.rows
        if header is None and rows:
            recurs = not self._named and self.documents[_key(rows[0])] > 1
            if recurs or _reads_as(rows[0], columns):
                header, rows = tuple(rows[0]), rows[1:]
        repeats = {flattened(columns), flattened(header or ())} if len(columns) > 1 else set()
        kept: list[Row] = []
        for row in rows:
            text = flattened(row)
            if not "".join(row).strip() or (not text and len(columns) > 1):
                dropped["row without a letter or digit"] += 1
            elif text in repeats:
                dropped["repeated header"] += 1
            elif len(row) == 1 < len(columns):
                dropped["line that is not a table row"] += 1
            else:
                kept.append(list(row))
        places = _places(header, columns) if header else None
        if places is None:
            return kept
        dropped["column that the others lack"] += len(header or ()) - len(places)
        return [[_cell(row, places.get(column)) for column in range(len(columns))] for row in kept]


def _top(draft: Draft) -> tuple[str, ...]:
    return draft.header or (tuple(cell.strip() for cell in draft.rows[0]) if draft.rows else ())


def _key(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(normalised(name) or name for name in names)


def _reads_as(row: Sequence[str], columns: Sequence[str]) -> bool:
    named = sum(name in _key(columns) for name in _key(row))
    return 2 * named > len(row) or Levenshtein.normalized_similarity(flattened(row), flattened(columns)) >= _SAME_HEADER


def _places(header: Sequence[str], columns: Sequence[str]) -> Mapping[int, int] | None:
    """Where each column stands in this version, or None if cells are to be taken by position."""
    own, wanted = _key(header), _key(columns)
    if own == wanted or len(set(wanted)) < len(wanted):
        return None
    places = {column: own.index(name) for column, name in enumerate(wanted) if name in own}
    if len(own) == len(wanted):  # Names that differ are taken to be other spellings of those left over.
        spare = iter(place for place in range(len(own)) if place not in places.values())
        places |= {column: next(spare) for column in range(len(wanted)) if column not in places}
        return None if all(column == place for column, place in places.items()) else places
    return places or None


def _cell(row: Row, place: int | None) -> str | None:
    return None if place is None else row[place] if place < len(row) else ""
