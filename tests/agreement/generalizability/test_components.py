"""Variance components, G and Phi, against published values, an independent ANOVA, and brute force."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

import peerrank
from bench.generalizability import NESTED, ONE_FACET, TWO_FACETS, estimated_g, simulate_scores, true_g
from peerrank.agreement.generalizability.components import errors_as_scored, estimate_components
from peerrank.agreement.generalizability.decision import reliability, smallest_designs
from peerrank.agreement.generalizability.design import Design

# Brennan's (2001) synthetic data set 3 has ten people, each with four scores on each of two occasions.
BRENNAN = "26752555 45676757 55465455 59865776 43564564 44476478 26652775 34456664 05455553 68766886"


def study(table, *facets):
    return peerrank.agree(table, facet=facets, consensus=None, raters=False)


def variances_of(result):
    return dict(zip(result.variance["source"], result.variance["variance"], strict=True))


def design_of(table):
    return Design([pd.factorize(table[column])[0] for column in table.columns.drop("score")])


def brennans_table():
    rows = [
        (f"p{person}", f"r{place % 4}", f"o{place // 4}", int(score))
        for person, scores in enumerate(BRENNAN.split())
        for place, score in enumerate(scores)
    ]
    return pd.DataFrame(rows, columns=["item", "rater", "occasion", "score"])


def test_brennans_crossed_example():
    result = study(brennans_table(), "occasion")
    published = {
        "item": 0.5528,
        "rater": 0.4417,
        "occasion": 0.0074,
        "item x rater": 0.5750,
        "item x occasion": 0.1009,
        "rater x occasion": 0.1565,
        "residual": 0.9352,
    }
    assert variances_of(result) == pytest.approx(published, abs=5e-5)
    row = result.design.query("raters == 4 and occasion == 2").iloc[0]
    assert (row["g"], row["phi"]) == pytest.approx((0.64, 0.55), abs=0.005)


def test_brennans_nested_example():
    """His data set 2 has the same scores, with each from a rater of its own."""
    table = brennans_table()
    result = study(table.assign(rater=table["item"] + table["rater"] + table["occasion"]).drop(columns="occasion"))
    assert variances_of(result) == pytest.approx({"item": 0.6108, "residual": 2.0250}, abs=5e-5)
    assert result.design.set_index("raters").loc[8, ["g", "phi"]].tolist() == pytest.approx([0.71, 0.71], abs=0.005)


def solve_mean_squares(table):
    """Return the components of a complete crossed design, from statsmodels' mean squares by alternating sums."""
    factors = list(table.columns.drop("score"))
    effects = [effect for order in range(1, len(factors) + 1) for effect in combinations(factors, order)]
    formula = "score ~ " + " + ".join(":".join(effect) for effect in effects[:-1])
    mean_squares = anova_lm(ols(formula, table).fit())["mean_sq"].rename({"Residual": ":".join(factors)})
    components = {}
    for effect in effects:
        containing = [other for other in effects if set(effect) <= set(other)]
        total = sum((-1) ** (len(other) - len(effect)) * mean_squares[":".join(other)] for other in containing)
        components[effect] = total / np.prod([table[factor].nunique() for factor in factors if factor not in effect])
    return components


@pytest.mark.parametrize(("shape", "variances"), [((9, 4, 3), ONE_FACET), ((6, 3, 3, 2), TWO_FACETS)])
@pytest.mark.parametrize("seed", range(3))
def test_balanced_data_gives_the_solution_of_the_expected_mean_squares(shape, variances, seed):
    table = simulate_scores(np.random.default_rng(seed), shape, variances)
    facets = list(table.columns[2:-1])
    expected = {effect: max(variance, 0) for effect, variance in solve_mean_squares(table).items()}
    result = study(table.sample(frac=1, random_state=seed), *facets)
    assert result.variance["variance"].tolist() == pytest.approx(list(expected.values()))
    assert result.variance["source"].tolist() == [*map(" x ".join, list(expected)[:-1]), "residual"]
    assert result.variance["share"].sum() == pytest.approx(1)

    design = result.design.assign(item=1, rater=result.design["raters"])
    in_mean = {effect: variance / design[list(effect)].prod(axis=1) for effect, variance in expected.items()}
    with_items = sum(variance for effect, variance in in_mean.items() if "item" in effect)
    assert design["g"].tolist() == pytest.approx((expected["item",] / with_items).tolist())
    assert design["phi"].tolist() == pytest.approx((expected["item",] / sum(in_mean.values())).tolist())


def test_nested_raters_pool_the_crossed_components():
    crossed = simulate_scores(np.random.default_rng(0), (12, 3, 4), ONE_FACET)
    parts = solve_mean_squares(crossed)
    nested = crossed.assign(rater=crossed["item"] + crossed["rater"])
    # The sums of squares of raters and of items by raters are pooled, and so are those of their interactions.
    within_cells = nested["score"] - nested.groupby(["item", "station"])["score"].transform("mean")
    of_raters = within_cells.groupby(nested["rater"]).transform("mean")
    residual = ((within_cells - of_raters) ** 2).sum() / (12 * 2 * 3)
    found = variances_of(study(nested, "station"))
    assert list(found) == ["item", "station", "rater within item", "item x station", "residual"]
    assert found["residual"] == pytest.approx(residual)
    assert found["rater within item"] == pytest.approx(parts["rater",] + parts["item", "rater"])
    assert found["item"] == pytest.approx(parts["item",] - parts["rater",] / 3)


def indicators(table, effect):
    """Return a matrix with a row for each score and a column for each cell of the effect."""
    cell = table.groupby([table.columns[factor] for factor in effect]).ngroup()
    return pd.get_dummies(cell).to_numpy(float)


@pytest.mark.parametrize(
    ("shape", "variances"), [((6, 3, 3), ONE_FACET), ((4, 2, 3, 2), TWO_FACETS), ((6, 3, 3), NESTED)]
)
def test_the_estimates_are_exactly_unbiased_with_gaps(shape, variances):
    """An estimate is a quadratic form, so its expectation under an effect is its sum over that effect's cells."""
    table = simulate_scores(np.random.default_rng(0), shape, variances).sample(frac=0.75, random_state=1)
    design = design_of(table)
    for effect in design.effects():
        expectation = pd.DataFrame([estimate_components(design, cell) for cell in indicators(table, effect).T]).sum()
        expected = [float(other == effect) for other in design.effects()]
        assert expectation.tolist() == pytest.approx(expected, abs=1e-9)


def test_the_errors_of_the_scores_at_hand_follow_from_their_covariance():
    table = simulate_scores(np.random.default_rng(0), (8, 4, 3), ONE_FACET).sample(frac=0.6, random_state=1)
    design = design_of(table)
    variances = dict(zip(design.effects(), ONE_FACET.values(), strict=True))
    averaging = indicators(table, (0,)) / indicators(table, (0,)).sum(axis=0)
    covariance = 0
    for effect in design.effects()[1:]:
        loadings = averaging.T @ indicators(table, effect)
        covariance += variances[effect] * loadings @ loadings.T
    relative = (np.trace(covariance) - covariance.sum() / 8) / 7
    assert errors_as_scored(design, variances) == pytest.approx((relative, np.trace(covariance) / 8))


@pytest.mark.parametrize("variances", [ONE_FACET, NESTED])
def test_g_is_near_the_truth_with_30_percent_missing(variances):
    rng = np.random.default_rng(0)
    shape = (100, 4, 3)
    tables = [simulate_scores(rng, shape, variances) for _ in range(25)]
    estimates = [estimated_g(table[rng.random(len(table)) >= 0.3], shape) for table in tables]
    assert np.mean(estimates) == pytest.approx(true_g(shape, variances), abs=0.03)


@pytest.mark.parametrize("coefficient", ["g", "phi"])
@pytest.mark.parametrize("n_facets", [0, 1, 2])
def test_the_smallest_designs_are_those_of_a_full_search(n_facets, coefficient):
    factors = range(n_facets + 2)
    effects = [effect for order in range(1, n_facets + 3) for effect in combinations(factors, order)]
    variances = dict(zip(effects, np.random.default_rng(n_facets).random(len(effects)), strict=True)) | {(0,): 2.0}
    sizes = np.array(list(product(range(1, 21), repeat=n_facets + 1)))
    enough = set(map(tuple, sizes[reliability(variances, sizes, coefficient) >= 0.8].tolist()))
    steps = np.eye(n_facets + 1, dtype=int)
    expected = {size for size in enough if not any(tuple(size - step) in enough for step in steps)}
    found = smallest_designs(variances, n_facets, coefficient)
    assert {size for size in found if max(size) <= 20} == expected != set()
    assert np.prod(found[0]) == min(map(np.prod, enough))


def test_a_design_that_gives_just_the_target_is_enough():
    assert smallest_designs({(0,): 0.1, (0, 1): 0.1}, 0, "g") == [(4,)]


@pytest.mark.parametrize("share", [1, 0.7])
@pytest.mark.parametrize("harshness", [0.0, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_without_facets_the_study_agrees_with_the_iccs(seed, harshness, share):
    table = simulate_scores(np.random.default_rng(seed), (40, 4), {"i": 1, "r": harshness, "ir": 0.8})
    result = study(table.sample(frac=share, random_state=seed))
    iccs = result.agreement.set_index("coefficient")["value"]
    raters = result.design["raters"]
    for column, icc in (("g", iccs["icc_3_1"]), ("phi", iccs["icc_2_1"])):
        assert result.design[column].tolist() == pytest.approx((raters * icc / (1 + (raters - 1) * icc)).tolist())
    needed = int(np.ceil(4 * (1 - iccs["icc_2_1"]) / iccs["icc_2_1"]))
    [line] = [line for line in str(result).splitlines() if "reliability of 0.8" in line]
    assert f"needs {needed} raters" in line
    assert line.endswith(".")
    assert share == 1 or "only the order" not in line
    if share == 1:
        expected = np.maximum(list(solve_mean_squares(table).values()), 0)
        assert result.variance["variance"].tolist() == pytest.approx(expected)
