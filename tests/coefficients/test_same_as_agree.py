"""The functions and `agree` give the same value and interval on the same data."""

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.coefficients import soft_kappa


def agreement(grid, column="score", **options):
    item, rater = np.nonzero(pd.notna(grid))
    frame = pd.DataFrame({"item": item, "rater": rater, column: grid[item, rater]})
    return peerrank.agree(frame, raters=False, consensus=None, **options).agreement.set_index("coefficient")


def assert_same(result, row):
    figures = ["value", "low", "high", "se"]
    expected = pytest.approx(row[figures].tolist(), abs=1e-9, nan_ok=True)
    assert [getattr(result, figure) for figure in figures] == expected, row.name


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval", "ratio"])
@pytest.mark.parametrize(("raters", "missing"), [(2, 0), (2, 0.3), (5, 0), (5, 0.6)])
def test_labels_and_scores(level, raters, missing, simulate, by_name):
    grid = simulate(raters, raters, missing)
    rows = agreement(grid, level=level, interval=0.9).drop("percent_agreement")
    assert len(rows) == (4 if level == "nominal" else 16)
    for name, row in rows.iterrows():
        if raters == 2 or not name.startswith("cohen"):
            assert_same(by_name(name, grid, level, interval=0.9), row)


def test_categories_are_the_scale(simulate, by_name):
    grid = simulate(0)
    rows = agreement(grid, scale=(0, 9))
    for name in "gwet_ac1", "gwet_ac2", "gwet_ac2_linear", "fleiss_kappa_linear", "krippendorff_alpha":
        assert_same(by_name(name, grid, "ordinal", categories=range(10)), rows.loc[name])


@pytest.mark.parametrize(
    "table",
    [[[1, 1], [2, 2], [3, 3]], [[1, 1], [1, 1], [1, 1]], [[1, 1], [1, 1], [2, None]], [[1, 2], [1, None], [None, 2]]],
    ids=["perfect", "constant", "constant where paired", "one item paired"],
)
def test_edges(table, by_name):
    rows = agreement(np.array(table, dtype=float), level="ordinal").drop("percent_agreement")
    for name, row in rows.iterrows():
        result = by_name(name, table, "ordinal")
        assert_same(result, row)
        if np.isnan(result.value):
            assert result.note == row["note"]


@pytest.mark.parametrize("similarity", ["jaccard", "indel", lambda first, second: len(first) / len(first + second)])
@pytest.mark.parametrize("n_words", [3, 40], ids=["few texts", "many texts"])
def test_free_text(similarity, n_words):
    rng = np.random.default_rng(0)
    texts = [[f"pain{word} Side{rng.integers(n_words)}" for _ in "ab"] for word in rng.integers(n_words, size=120)]
    grid = np.array(texts, dtype=object)
    grid[3, 0] = None
    row = agreement(grid, "label", soft=similarity, seed=3).loc["soft_kappa"]
    result = soft_kappa(*grid.T, similarity, seed=3, max_pairs=5000 if callable(similarity) else 500_000)
    assert_same(result, row)
    assert ("sample" in result.note) == ("sample" in row["note"]) == (callable(similarity) and n_words == 40)
