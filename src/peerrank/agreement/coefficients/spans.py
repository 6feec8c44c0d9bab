"""F1 between raters' spans. It ignores unmarked text, which would swamp any agreement counted by character."""

from dataclasses import dataclass

import numpy as np

from peerrank.agreement.coefficients.means import estimate_means
from peerrank.coefficients.estimates import Estimates
from peerrank.coefficients.members import Members
from peerrank.data.ratings import Ratings, count_cells, group_sums, safe_divide
from peerrank.stats.arrays import Floats, Ints
from peerrank.stats.compiled import kernel

MATCH_RULES = ("exact", "overlap")
"""Two spans of one label match if they have the same boundaries, or if they only overlap."""
_MAX_PARTNERS = 500
"""On an item with more distinct answers than this, each is compared with an evenly spaced sample of the others."""


@dataclass(frozen=True, eq=False)
class SpanMatches:
    """How far the other raters marked each span too. Arrays have a row for each span of each answer to an item.

    Raters who gave an item the very same answer share its rows, and `ratings.votes` says how many they are.
    """

    ratings: Ratings
    answer: Ints
    """The place of the span's answer in `ratings.votes`."""
    label: Ints
    label_names: list[str]
    share_matched: dict[str, Floats]
    """By rule, the share of the item's other raters who marked the span too."""

    @property
    def n_items(self) -> int:
        """The number of items that have a span. The others do not count in F1."""
        return len(np.unique(self.ratings.votes.group[self.answer]))

    def f1(self, rule: str, interval: float | None, *, by_label: bool = False) -> Estimates:
        """Return 2 x matches / spans over all pairs of raters, which is the mean of `share_matched` over the spans."""
        votes = self.ratings.votes
        n_groups = len(self.label_names) if by_label else 1
        group = self.label if by_label else np.zeros_like(self.label)
        return estimate_means(
            self.share_matched[rule],
            votes.weight[self.answer],
            interval,
            item=votes.group[self.answer],
            n_items=self.ratings.items,
            group=group,
            n_groups=n_groups,
        )

    def rater_f1(self, rule: str) -> Floats:
        """Return each rater's F1 against the others. A missed span costs as much as one that nobody else marked."""
        ratings = self.ratings
        votes = ratings.votes
        n_marked = group_sums(self.answer, None, len(votes.code))[votes.of_row]
        n_matched = group_sums(self.answer, self.share_matched[rule], len(votes.code))[votes.of_row]
        mean_of_others = (group_sums(ratings.item, n_marked, ratings.items)[ratings.item] - n_marked) / ratings.others
        return safe_divide(
            group_sums(ratings.rater, 2 * n_matched, ratings.raters),
            group_sums(ratings.rater, n_marked + mean_of_others, ratings.raters),
        )


def match_spans(ratings: Ratings, members: Members) -> SpanMatches:
    """Match the raters' spans within each item, under the same label and one to one.

    A long span therefore does not match two short ones.
    """
    ratings = ratings.pairable
    votes = ratings.votes
    spans = members.names
    label_names = sorted({span.label for span in spans})
    label_code = {name: code for code, name in enumerate(label_names)}
    label = np.array([label_code[span.label] for span in spans], dtype=np.int64)
    # A span may be in several pieces. Those of span s are `pieces[piece_start[s]:piece_start[s + 1]]`.
    pieces = np.array([piece for span in spans for piece in span.pieces], dtype=np.int64).reshape(-1, 2)
    piece_start = np.cumsum([0, *(len(span.pieces) for span in spans)])

    answer, span = members.expand(votes.code)
    span_end = pieces[piece_start[span + 1] - 1, 1]
    # Each answer's spans are sorted by label and then by end, as `_count_overlaps` needs.
    span = span[np.lexsort((span_end, label[span], answer))]
    item = votes.group[answer]
    identical = count_cells(item, ratings.items, span, max(len(spans), 1), votes.weight[answer])

    answer_start = np.searchsorted(answer, np.arange(len(votes.code) + 1))
    item_edges = np.append(np.flatnonzero(np.diff(votes.group, prepend=-1)), len(votes.code))
    n_overlapping = _count_overlaps(item_edges, votes.weight, answer_start, span, label, piece_start, pieces)
    n_others = ratings.item_reviews[item] - 1
    share_matched = {
        "exact": (identical.weight[identical.of_row] - 1) / n_others,
        "overlap": np.minimum(n_overlapping / n_others, 1.0),
    }
    return SpanMatches(ratings, answer, label[span], label_names, share_matched)


@kernel
def _spans_overlap(piece_start: Ints, pieces: Ints, first: int, second: int) -> bool:
    """Tell whether two spans share a character. `pieces`, of shape (n_pieces, 2), holds starts and ends."""
    for a in range(piece_start[first], piece_start[first + 1]):
        for b in range(piece_start[second], piece_start[second + 1]):
            if pieces[a, 0] < pieces[b, 1] and pieces[b, 0] < pieces[a, 1]:
                return True
    return first == second


@kernel
def _count_overlaps(
    item_edges: Ints, votes: Floats, answer_start: Ints, span: Ints, label: Ints, piece_start: Ints, pieces: Ints
) -> Floats:
    """Return, for each row of `span`, how many other raters have a span that matches it.

    Item i has the distinct answers from `item_edges[i]` up to `item_edges[i + 1]`. Answer a was given by `votes[a]`
    raters, and has the rows from `answer_start[a]` up to `answer_start[a + 1]`. Within a label, those rows are sorted
    by the spans' ends, so that taking the first free match gives the largest matching.
    """
    n_matched = np.zeros(len(span))
    taken = np.zeros(len(span), dtype=np.bool_)
    for item in range(len(item_edges) - 1):
        low = item_edges[item]
        high = item_edges[item + 1]
        stride = (high - low - 1) // _MAX_PARTNERS + 1
        for answer in range(low, high):
            # The other raters who gave the very same answer match all of its spans.
            n_matched[answer_start[answer] : answer_start[answer + 1]] += votes[answer] - 1
            for partner in range(low + (answer + 1 - low) % stride, high, stride):
                if partner == answer:
                    continue
                taken[answer_start[partner] : answer_start[partner + 1]] = False
                for row in range(answer_start[answer], answer_start[answer + 1]):
                    for candidate in range(answer_start[partner], answer_start[partner + 1]):
                        eligible = not taken[candidate] and label[span[row]] == label[span[candidate]]
                        if eligible and _spans_overlap(piece_start, pieces, span[row], span[candidate]):
                            taken[candidate] = True
                            n_matched[row] += stride * votes[partner]
                            break
    return n_matched
