import numpy as np
import pytest
from scipy.stats import binom
from statsmodels.stats.proportion import proportion_confint

from peerrank.stats.proportion import proportion


@pytest.mark.parametrize(("successes", "method"), [(0, "beta"), (1, "jeffreys"), (17, "jeffreys"), (40, "beta")])
def test_it_matches_statsmodels(successes, method):
    value, *bounds = proportion(successes, 40, 0.9)
    assert value == successes / 40
    assert bounds == pytest.approx(proportion_confint(successes, 40, 0.1, method))


@pytest.mark.parametrize("share", [0.005, 0.05, 0.5, 0.97])
def test_it_covers(share):
    covering = [k for k in range(201) if proportion(k, 200).low <= share <= proportion(k, 200).high]
    assert binom.pmf(covering, 200, share).sum() > 0.93


def test_no_trials_say_nothing():
    value, *bounds = proportion(0, 0)
    assert np.isnan(value)
    assert bounds == [0, 1]
