"""F1 between raters' spans. It ignores unmarked text, which would swamp any agreement counted by character."""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.coefficients.estimates import Estimates, agreement_estimates
from peerrank.agreement.coefficients.sets import Members
from peerrank.data.ratings import Ratings, cells_of, divided, sums
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

_MAX_PARTNERS = 500
"""On an item with more distinct answers, each is compared with an evenly spaced sample of the others."""


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each span in each distinct answer to an item."""

    ratings: Ratings
    answer: Ints
    """The place in `ratings.votes`."""
    label: Ints
    labels: list[str]
    found: dict[str, Floats]
    """The share of the item's other raters who have the span too, for "exact" and for "overlap"."""

    def f1(self, rule: str, interval: float | None, *, by_label: bool = False) -> Estimates:
        """2 x matches / spans over all pairs of raters, which is the mean over spans of the share who found them."""
        votes, labels = self.ratings.votes, len(self.labels) if by_label else 1
        weight = votes.weight[self.answer]
        label = self.label if by_label else np.zeros_like(self.label)
        rows = cells_of(label, labels, votes.group[self.answer], self.ratings.items, weight)
        missed = sums(rows.of_row, weight * (1 - self.found[rule]), len(rows.weight))
        size = divided(sums(rows.group, rows.weight, labels), sums(rows.group, None, labels))
        return agreement_estimates(
            missed, rows.weight, interval, group=rows.group, groups=labels, slip=size, rare=size, floor=0.0
        )

    def rater_f1(self, rule: str) -> Floats:
        """Each rater against the others, where spans that the rater missed count as much as those only they marked."""
        ratings, votes = self.ratings, self.ratings.votes
        own, found = (sums(self.answer, part, len(votes.code))[votes.of_row] for part in (None, self.found[rule]))
        theirs = (sums(ratings.item, own, ratings.items)[ratings.item] - own) / ratings.others
        return divided(
            sums(ratings.rater, 2 * found, ratings.raters), sums(ratings.rater, own + theirs, ratings.raters)
        )


def match_spans(ratings: Ratings, members: Members) -> Matches:
    """Spans match only under the same label, and one to one: a long span does not answer for two short ones."""
    ratings = ratings.pairable
    votes, spans = ratings.votes, members.names
    labels = sorted({span.label for span in spans})
    place = {name: number for number, name in enumerate(labels)}
    label = np.array([place[span.label] for span in spans], dtype=np.int64)
    pieces = np.array([piece for span in spans for piece in span.pieces], dtype=np.int64).reshape(-1, 2)
    piece_start = np.cumsum([0, *(len(span.pieces) for span in spans)])

    answer, span = members.of(votes.code)
    span = span[np.lexsort((pieces[piece_start[span + 1] - 1, 1], label[span], answer))]
    item = votes.group[answer]
    same = cells_of(item, ratings.items, span, max(len(spans), 1), votes.weight[answer])
    answer_start = np.searchsorted(answer, np.arange(len(votes.code) + 1))
    edges = np.append(np.flatnonzero(np.diff(votes.group, prepend=-1)), len(votes.code))
    overlapping = _overlaps(edges, votes.weight, answer_start, span, label, piece_start, pieces)
    others = ratings.item_reviews[item] - 1
    found = {"exact": (same.weight[same.of_row] - 1) / others, "overlap": np.minimum(overlapping / others, 1.0)}
    return Matches(ratings, answer, label[span], labels, found)


@kernel
def _touch(piece_start: Ints, pieces: Ints, one: int, other: int) -> bool:
    for a in range(piece_start[one], piece_start[one + 1]):
        for b in range(piece_start[other], piece_start[other + 1]):
            if pieces[a, 0] < pieces[b, 1] and pieces[b, 0] < pieces[a, 1]:
                return True
    return one == other


@kernel
def _overlaps(
    edges: Ints, votes: Floats, start: Ints, span: Ints, label: Ints, piece_start: Ints, pieces: Ints
) -> Floats:
    """How many other raters have a match for each span. Taking spans by their ends gives the largest matching."""
    found = np.zeros(len(span))
    taken = np.zeros(len(span), dtype=np.bool_)
    for item in range(len(edges) - 1):
        low, high = edges[item], edges[item + 1]
        stride = (high - low - 1) // _MAX_PARTNERS + 1
        for answer in range(low, high):
            found[start[answer] : start[answer + 1]] += votes[answer] - 1
            for partner in range(low + (answer + 1 - low) % stride, high, stride):
                if partner == answer:
                    continue
                taken[start[partner] : start[partner + 1]] = False
                for one in range(start[answer], start[answer + 1]):
                    for other in range(start[partner], start[partner + 1]):
                        free = not taken[other] and label[span[one]] == label[span[other]]
                        if free and _touch(piece_start, pieces, span[one], span[other]):
                            taken[other] = True
                            found[one] += stride * votes[partner]
                            break
    return found
