from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerrank.coefficients.soft import comparer
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.errors import InputError
from peerrank.similarity.measure import FunctionMeasure

sets = st.sets(st.sampled_from("abcdefg"), max_size=5).map(lambda texts: tuple(sorted(texts)))


def brute_force(left, right, score):
    if not left and not right:
        return 1.0
    short, long = sorted([left, right], key=len)
    totals = (sum(map(score, short, chosen)) for chosen in permutations(long, len(short)))
    return 2 * max(totals) / (len(left) + len(right))


@given(st.lists(sets, min_size=2, max_size=5, unique=True), st.integers(0, 1000))
def test_hungarian_equals_brute_force_and_is_never_below_greedy(answers, seed):
    table = np.random.default_rng(seed).integers(0, 5, (7, 7)) / 4

    def score(first, second):
        return 1.0 if first == second else table[tuple(sorted([ord(first) - 97, ord(second) - 97]))]

    left, right = np.indices((len(answers), len(answers))).reshape(2, -1)
    best = Comparer(answers, FunctionMeasure(score)).scores(left, right)
    greedy = Comparer(answers, FunctionMeasure(score), "greedy").scores(left, right)
    assert best == pytest.approx([brute_force(answers[a], answers[b], score) for a, b in zip(left, right, strict=True)])
    assert (best >= greedy - 1e-12).all()
    assert np.array_equal(greedy, greedy.reshape(len(answers), -1).T.ravel())


def test_greedy_takes_the_best_pair_first():
    scores = {("a", "c"): 0.9, ("a", "d"): 0.8, ("b", "c"): 0.7, ("b", "d"): 0.1}
    answers, measure, pair = (
        [("a", "b"), ("c", "d")],
        FunctionMeasure(lambda *texts: scores[texts]),
        np.array([[0], [1]]),
    )
    assert Comparer(answers, measure, "greedy").scores(*pair) == pytest.approx([0.5])
    assert Comparer(answers, measure).scores(*pair) == pytest.approx([0.75])


def test_too_many_pairs_are_refused_before_any_is_scored(monkeypatch):
    monkeypatch.setattr(comparer, "MAX_PAIRS", 3)
    with pytest.raises(InputError, match="4 pairs of texts"):
        Comparer([("a", "b"), ("c", "d")], FunctionMeasure(pytest.fail)).scores(np.array([0]), np.array([1]))
