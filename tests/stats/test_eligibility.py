import numpy as np
import pytest

from peerrank.stats.balanced_assignment import assign_panels
from peerrank.stats.eligibility import Bar, Eligibility


def as_matrix(eligible):
    return eligible.allows(np.arange(eligible.raters), np.arange(eligible.items)[:, None])


def random_bars(rng, n_raters, n_items):
    """Return overlapping bars of all sizes, and the matrix of what they allow."""
    allowed = np.ones((n_items, n_raters), dtype=bool)
    bars = []
    for _ in range(rng.integers(8)):
        raters = rng.choice(n_raters, rng.choice([0, 1, 1, 4]))
        items = rng.choice(n_items, rng.choice([0, 1, 1, 4]))
        allowed[np.ix_(items, raters)] = False
        bars.append(Bar(frozenset(raters.tolist()), frozenset(items.tolist())))
    return bars, allowed


@pytest.mark.parametrize("seed", range(40))
def test_bars_give_what_a_full_matrix_gives(seed):
    rng = np.random.default_rng(seed)
    bars, allowed = random_bars(rng, 9, 7)
    eligible = Eligibility.from_bars(9, 7, bars)
    assert (as_matrix(eligible) == allowed).all()
    assert ([eligible.allowed_for(item) for item in range(7)] == allowed).all()
    assert (eligible.choices_by_item == allowed.sum(axis=1)).all()
    assert (eligible.choices_by_rater == allowed.sum(axis=0)).all()
    some = rng.random(9) < 0.5
    assert (eligible.choices_among(some) == allowed[:, some].sum(axis=1)).all()

    left, right = rng.integers(7, size=(2, 12))
    for_pairs = eligible.of_pairs(left, right)
    assert (as_matrix(for_pairs) == allowed[left] & allowed[right]).all()
    assert (for_pairs.choices_by_item == (allowed[left] & allowed[right]).sum(axis=1)).all()

    seats = int(min(allowed.sum(axis=1).min(), 3))
    pair_by_pair = Eligibility.barring(9, 7, *np.nonzero(~allowed.T))
    panels = [assign_panels(form, seats, np.random.default_rng(seed)) for form in (eligible, pair_by_pair)]
    assert (panels[0] == panels[1]).all()
