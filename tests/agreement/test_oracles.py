"""Random sparse data against peer libraries and slow, obvious twins."""

from itertools import combinations, permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import peerrank
from peerrank.coefficients import overlaps
from peerrank.data.build import build_answers
from peerrank.data.questions import Span

pytestmark = pytest.mark.parametrize("seed", range(6))
VALUES = np.array([0, 1, 2, 4, 7])


def sparse(seed, missing=0.35):
    """Raters x items, and the same as a long table."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 7), rng.integers(25, 50)
    grid = np.where(rng.random(shape) < 0.6, rng.choice(VALUES, shape[1]), rng.choice(VALUES, shape)).astype(float)
    grid[rng.random(shape) < missing] = np.nan
    rater, item = np.nonzero(~np.isnan(grid))
    return grid, pd.DataFrame({"item": item, "rater": rater, "score": grid[rater, item]})


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
def test_alpha_with_and_without_each_rater(seed, level):
    grid, frame = sparse(seed)
    result = peerrank.agree(frame, level=level, coefficients=["krippendorff_alpha"], consensus=None)
    grids = [grid, *(np.delete(grid, rater, axis=0) for rater in range(len(grid)))]
    expected = [krippendorff.alpha(rows, level_of_measurement=level) for rows in grids]
    assert [*result.agreement["value"], *result.raters["alpha_without"]] == pytest.approx(expected, abs=1e-8)


def test_alpha_of_each_label(seed):
    grid, frame = sparse(seed)
    expected = [krippendorff.alpha(np.where(np.isnan(grid), np.nan, grid == value)) for value in VALUES]
    assert peerrank.agree(frame, raters=False).details["labels"]["alpha"].tolist() == pytest.approx(expected)


def test_fleiss(seed, coefficients):
    grid, frame = sparse(seed, missing=0)
    expected = fleiss_kappa(aggregate_raters(grid.T)[0])
    assert coefficients(frame).loc["fleiss_kappa", "value"] == pytest.approx(expected)


def test_cohen_for_every_pair_and_their_mean(seed, monkeypatch):
    monkeypatch.setattr(overlaps, "_BLOCK_MEETINGS", 30)
    grid, frame = sparse(seed, missing=0.2)
    result = peerrank.agree(frame, raters=False, consensus=None)
    pairs, summary = result.details["pairs"], result.agreement.set_index("coefficient")["value"]
    shared = [grid[[a, b]][:, ~np.isnan(grid[a] + grid[b])].astype(int) for a, b in combinations(range(len(grid)), 2)]
    assert pairs["items"].tolist() == [both.shape[1] for both in shared]
    for weights, column in ((None, "kappa_plain"), ("linear", "kappa_linear"), ("quadratic", "kappa")):
        expected = [cohen_kappa_score(*both, labels=range(8), weights=weights) for both in shared]
        assert pairs[column].tolist() == pytest.approx(expected)
        mean = np.average(expected, weights=pairs["items"] * (pairs["items"] >= 10))
        assert summary["cohen_kappa" + (f"_{weights}" if weights else "")] == pytest.approx(mean)


def test_agreement_with_the_rest_leaves_the_own_vote_out(seed):
    grid, frame = sparse(seed)
    expected = []
    for rater, scores in enumerate(grid):
        rest = np.delete(grid, rater, axis=0)
        others = (~np.isnan(rest)).sum(axis=0)
        compared = ~np.isnan(scores) & (others > 0)
        expected.append(np.mean((rest == scores).sum(axis=0)[compared] / others[compared]))
    assert peerrank.agree(frame).raters["agreement"].tolist() == pytest.approx(expected)


def test_sparse_icc_against_least_squares(seed, coefficients):
    frame = sparse(seed)[1].groupby("item").filter(lambda rows: len(rows) > 1)
    items, raters = (pd.get_dummies(frame[name]).to_numpy(dtype=float) for name in ("item", "rater"))

    def mean_square(*columns):
        design, score = np.hstack(columns), frame["score"].to_numpy()
        fit, _, rank, _ = np.linalg.lstsq(design, score)
        return ((score - design @ fit) ** 2).sum() / (len(score) - rank)

    noise = mean_square(items, raters)
    of_items, of_raters = mean_square(raters) - noise, mean_square(items) - noise
    rows = coefficients(frame, level="interval")["value"]
    assert rows["icc_2_1"] == pytest.approx(of_items / (of_items + of_raters + noise))
    assert rows["icc_3_1"] == pytest.approx(of_items / (of_items + noise))


def test_span_f1_against_the_best_matching(seed, coefficients):
    rng = np.random.default_rng(seed)

    def spans():
        starts = rng.integers(0, 12, rng.integers(0, 5)).tolist()
        return {Span("xy"[rng.integers(2)], ((start, start + int(rng.integers(1, 5))),)) for start in starts}

    def overlapping(first, second):
        def touch(a, b):
            return a.label == b.label and a.pieces[0][0] < b.pieces[0][1] and b.pieces[0][0] < a.pieces[0][1]

        grid = np.array([[touch(a, b) for b in second] for a in first]).reshape(len(first), len(second))
        return grid[linear_sum_assignment(grid, maximize=True)].sum()

    answers = [[spans() for _ in range(3)] for _ in range(30)]
    item, rater = np.divmod(np.arange(90), 3)
    question, _ = build_answers(
        "q", "spans", item=item, rater=rater, answer=[answer for row in answers for answer in row]
    )
    rows = coefficients(peerrank.Judgements(questions=(question,)))["value"]
    pairs = [pair for row in answers for pair in permutations(row, 2)]
    total = sum(len(first) for first, _ in pairs)
    assert rows["span_f1_exact"] == pytest.approx(sum(len(first & second) for first, second in pairs) / total)
    assert rows["span_f1_overlap"] == pytest.approx(sum(overlapping(*pair) for pair in pairs) / total)
