"""Signs that a rater is not doing the task. Each asks for strong evidence, as a flag is an accusation."""

import numpy as np

from peerrank.agreement.pairs import Pairs
from peerrank.agreement.pool import Pool
from peerrank.agreement.raters import FEWEST_TO_FLAG, Standing
from peerrank.data.ratings import Ratings, cells_of, divided, sums
from peerrank.stats.arrays import Bools, Floats, Ints

_FEWEST_SHARED = 20


def one_label_only(ratings: Ratings, exact: Standing) -> Bools:
    """Always the same answer, on items of which several clearly call for another. `exact` is under exact match."""
    used = cells_of(ratings.rater, ratings.raters, ratings.code, ratings.values)
    # Only part of the others' dissent is real; the rest is their own noise.
    called_for = exact.disagreement * exact.compared * np.sqrt(max(exact.typical, 0.1))
    return (sums(used.group, None, ratings.raters) == 1) & (exact.compared >= FEWEST_TO_FLAG) & (called_for >= 5)


def near_copies(pool: Pool, pairs: Pairs) -> Ints:
    """For each rater, another whose answers they all but duplicate, mistakes included; -1 for none.

    Two excellent raters agree as closely as copies do. But independent raters' kappa is about their kappa with the
    rest, squared, over the rest's own kappa, and only copies are far above that.
    """
    ratings, shared = pool.ratings, pairs.shared
    apart, met = (sums(ratings.rater, part, ratings.raters) for part in (pool.apart, ratings.others))
    both_apart, both_met = apart[pairs.first] + apart[pairs.second], met[pairs.first] + met[pairs.second]
    differing = pairs.disagreement * shared
    to_rest = np.fmin(pairs.to_rest, divided(both_apart - 2 * differing, both_met - 2 * shared))
    among_rest = divided(apart.sum() / 2 - both_apart + differing, met.sum() / 2 - both_met + shared)

    with np.errstate(divide="ignore", invalid="ignore"):
        with_rest = 1 - (to_rest - np.sqrt(to_rest * (1 - to_rest) / shared)) / pool.expected
        # A lone third rater cannot be checked, and is taken to be as good as the two; they must then be all but equal.
        rest = np.where(np.isnan(among_rest), with_rest, 1 - among_rest / pool.expected)
        alike = pairs.disagreement <= pool.expected * np.where(np.isnan(among_rest), 0.02, 0.12)
        foreseen = shared * pool.expected * (1 - np.clip(with_rest**2 / np.maximum(rest, 0.01), 0.0, 1.0))
        surprise = foreseen - differing - differing * np.log(foreseen / np.maximum(differing, 1e-9))  # Poisson.
    tested = shared >= _FEWEST_SHARED
    varied = next(iter(pairs.kappa.values())).value > 0.8
    copied = tested & varied & alike & (differing < foreseen / 3) & (surprise > np.log(200 * max(tested.sum(), 1)))

    original = np.full(ratings.raters, -1)
    for pair in np.flatnonzero(copied)[np.argsort(surprise[copied], kind="stable")]:
        original[pairs.first[pair]], original[pairs.second[pair]] = pairs.second[pair], pairs.first[pair]
    return original


def vote_parts(original: Ints) -> Floats:
    """Each rater's part of a vote, given `near_copies`: copies share one between them."""
    copies = 1 + np.bincount(original[original >= 0], minlength=len(original))
    return 1 / np.where(original >= 0, np.maximum(copies, copies[original]), 1)
