import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from peerrank.knowledge.sampling import draw, precision_table


def marks(domains, passed):
    return pd.DataFrame({"domain": domains, "accuracy": passed, "context": 1.0, "relevance": 1.0})


def test_one_domain_gives_the_binomial_interval():
    row = precision_table(marks("x", [1.0] * 41 + [0.0] * 9), {"x": 1000}, 0.95).iloc[0]
    assert (row["precision"], row["low"], row["high"]) == pytest.approx(
        (0.82, *proportion_confint(41, 50, method="jeffreys"))
    )


def test_the_stratified_estimate_is_unbiased_and_its_interval_covers():
    rng = np.random.default_rng(0)
    domains = pd.Series(["large"] * 4000 + ["small"] * 500)
    true = (rng.random(4500) < np.where(domains == "large", 0.85, 0.4)).astype(float)
    rows = []
    for seed in range(120):
        places = draw(domains, 60, seed)
        assert domains[places].value_counts().tolist() == [60, 60]
        rows.append(precision_table(marks(domains[places], true[places]), {"large": 4000, "small": 500}, 0.95).iloc[0])
    found = pd.DataFrame(rows)
    assert found["precision"].mean() == pytest.approx(true.mean(), abs=0.012)
    assert ((found["low"] <= true.mean()) & (true.mean() <= found["high"])).mean() >= 0.92
