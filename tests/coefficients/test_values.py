"""The functions against published examples, peer libraries and slow, obvious twins."""

import json
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from peerrank.coefficients import cohen_kappa, fleiss_kappa, gwet_ac, icc, krippendorff_alpha, soft_kappa

CASES = json.loads((Path(__file__).parents[1] / "agreement/published.json").read_text(encoding="utf-8"))
# The checks without a level are on sets, which only `agree` takes.
CHECKS = [(name, check) for name, case in CASES.items() for check in case["checks"] if check["level"]]
WEIGHTS = [None, "linear", "quadratic"]
seeded = pytest.mark.parametrize("seed", range(4))


@pytest.mark.parametrize(("name", "check"), CHECKS, ids=[f"{name}-{check['coefficient']}" for name, check in CHECKS])
def test_published_example(name, check, by_name):
    columns = [[None if word == "." else int(word) for word in line.split()] for line in CASES[name]["raters"]]
    result = by_name(check["coefficient"], list(zip(*columns, strict=True)), check["level"])
    assert result.value == pytest.approx(check["value"], abs=1e-8)
    if "interval" in check:
        assert [result.low, result.high] == pytest.approx(check["interval"], abs=1e-5)


@seeded
@pytest.mark.parametrize("weights", WEIGHTS)
def test_cohen_against_scikit_learn_and_statsmodels(seed, weights, simulate):
    a, b = simulate(seed, raters=2, missing=0).astype(int).T
    result = cohen_kappa(a, b, weights=weights)
    assert result.value == pytest.approx(cohen_kappa_score(a, b, weights=weights, labels=range(8)))
    counts = np.histogram2d(a, b, bins=[range(9), range(9)])[0]
    assert result.se == pytest.approx(inter_rater.cohens_kappa(counts, wt=weights).std_kappa)


@seeded
@pytest.mark.parametrize("weights", WEIGHTS)
def test_words_stand_at_their_places_among_the_categories(seed, weights, simulate):
    words = ["none", "few", "some", "half", "many", "most", "nearly all", "all"]
    a, b = np.array(words)[simulate(seed, raters=2, missing=0).astype(int)].T
    expected = cohen_kappa_score(a, b, weights=weights, labels=words)
    assert cohen_kappa(a, b, weights=weights, categories=words).value == pytest.approx(expected)


@seeded
def test_fleiss_against_statsmodels(seed, simulate):
    grid = simulate(seed, missing=0)
    assert fleiss_kappa(grid).value == pytest.approx(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(grid)[0]))


@seeded
@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize("many_values", [False, True])
def test_alpha_against_krippendorff(seed, level, many_values, simulate):
    grid = simulate(seed)
    if many_values:
        grid += np.random.default_rng(seed).integers(0, 20, (len(grid), 1)) / 20
    expected = krippendorff.alpha(grid.T, level_of_measurement=level)
    assert krippendorff_alpha(grid, level=level).value == pytest.approx(expected, abs=1e-8)


def test_ordinal_alpha_follows_the_order_of_the_categories(simulate):
    grid = simulate(0)
    words = list("hcagbfed")
    worded = [[None if np.isnan(value) else words[int(value)] for value in row] for row in grid]
    expected = krippendorff.alpha(grid.T, level_of_measurement="ordinal")
    assert krippendorff_alpha(worded, level="ordinal", categories=words).value == pytest.approx(expected)


@seeded
@pytest.mark.parametrize("weights", WEIGHTS)
def test_gwet_and_fleiss_against_their_matrix_formulas(seed, weights, simulate):
    grid = simulate(seed)
    scale = np.arange(10)
    gap = np.abs(scale[:, None] - scale) / 9
    credit = {None: np.eye(10), "linear": 1 - gap, "quadratic": 1 - gap**2}[weights]
    counts = (grid[:, :, None] == scale).sum(axis=1)
    counts = counts[counts.any(axis=1)]
    observed = np.mean(
        [(row @ credit @ row - row.sum()) / (row.sum() ** 2 - row.sum()) for row in counts if row.sum() > 1]
    )
    share = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    for function, chance in (gwet_ac, credit.sum() / 90 * share @ (1 - share)), (fleiss_kappa, share @ credit @ share):
        result = function(grid, weights=weights, categories=range(10))
        assert result.value == pytest.approx((observed - chance) / (1 - chance))


def test_the_default_icc_counts_leniency_as_error():
    scores = [[score, score + 3] for score in (1, 2, 3, 4, 5)]
    assert icc(scores).value == pytest.approx(2.5 / (2.5 + 4.5))
    assert icc(scores, form="3,1").value == pytest.approx(1)


def overlap(first, second):
    return len(first & second) / len(first | second)


def likeness(first, second):
    return SequenceMatcher(None, *sorted([first, second])).ratio()


@pytest.mark.parametrize(
    ("answers", "similarity"),
    [
        (["", "cough", "Cough", "dry cough", "fever "], likeness),
        ([0, 1, 2.5, 10], lambda first, second: 1 - abs(first - second) / 10),
        ([frozenset("a"), frozenset("ab"), frozenset("bc"), frozenset("d")], overlap),
    ],
    ids=["texts", "numbers", "sets"],
)
def test_soft_kappa_against_every_pair(answers, similarity):
    a, b = ([answers[place] for place in row] for row in np.random.default_rng(0).integers(0, len(answers), (2, 30)))
    observed = np.mean(list(map(similarity, a, b)))
    chance = np.mean([similarity(*pair) for pair in product(a, b)])
    result = soft_kappa([*a, None], [*b, answers[0]], similarity)
    assert result.value == pytest.approx((observed - chance) / (1 - chance))


def test_soft_kappa_by_exact_match_is_cohens():
    a, b = np.random.default_rng(0).choice(["a", "A", "b", ""], (2, 50))
    assert soft_kappa(a, b, "exact").value == pytest.approx(cohen_kappa_score(a, b))


def test_soft_kappa_samples_chance_only_beyond_max_pairs_and_says_so():
    rng = np.random.default_rng(0)  # The answers share the sample's default seed.
    a = rng.random(150)
    b = np.clip(a + rng.normal(0, 0.1, 150), 0, 1)
    in_full = soft_kappa(a, b, lambda first, second: 1 - abs(first - second))
    assert (in_full.value, in_full.note) == (pytest.approx(cohen_kappa(a, b, weights="linear").value), "")
    result = soft_kappa(a, b, lambda first, second: 1 - abs(first - second), max_pairs=5000)
    assert "sample" in result.note
    assert result.value == pytest.approx(cohen_kappa(a, b, weights="linear").value, abs=0.02)
