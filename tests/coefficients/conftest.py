import numpy as np
import pytest

from peerrank import coefficients


@pytest.fixture
def simulate():
    """Return a simulated table of items x raters, on a scale from 0 to 7 of which some steps are never used."""

    def table(seed, raters=4, missing=0.3):
        rng = np.random.default_rng(seed)
        values = [0.0, 1.0, 2.0, 4.0, 7.0]
        shape = rng.integers(25, 50), raters
        grid = np.where(rng.random(shape) < 0.6, rng.choice(values, (shape[0], 1)), rng.choice(values, shape))
        grid[rng.random(shape) < missing] = np.nan
        return grid

    return table


@pytest.fixture
def by_name():
    """Return a function that computes the coefficient which `agree` knows by a name."""

    def compute(name, table, level, **options):
        if name == "krippendorff_alpha":
            return coefficients.krippendorff_alpha(table, level=level, **options)
        if name.startswith("icc"):
            return coefficients.icc(table, form=name.removeprefix("icc_").replace("_", ","), **options)
        if name.endswith("linear"):
            options["weights"] = "linear"
        elif name.endswith(("quadratic", "ac2")):
            options["weights"] = "quadratic"
        if name.startswith("cohen"):
            return coefficients.cohen_kappa(*zip(*table, strict=True), **options)
        return (coefficients.gwet_ac if name.startswith("gwet") else coefficients.fleiss_kappa)(table, **options)

    return compute
