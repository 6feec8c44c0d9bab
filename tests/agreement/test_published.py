"""Worked examples from the literature. `value` is a peer library's recomputation; `published` is (value, decimals)."""

import json
from pathlib import Path

import pytest

CASES = json.loads(Path(__file__).with_name("published.json").read_text(encoding="utf-8"))
CHECKS = [(name, check) for name, case in CASES.items() for check in case["checks"]]


@pytest.mark.parametrize(("name", "check"), CHECKS, ids=[f"{name}-{check['coefficient']}" for name, check in CHECKS])
def test_worked_example(name, check, table, coefficients):
    row = coefficients(table(*CASES[name]["raters"]), level=check["level"]).loc[check["coefficient"]]
    assert row["value"] == pytest.approx(check["value"], abs=1e-8)
    assert row["low"] < row["value"] < row["high"] <= 1
    if "published" in check:
        value, decimals = check["published"]
        assert row["value"] == pytest.approx(value, abs=0.51 * 10**-decimals)
    if "interval" in check:
        assert [row["low"], row["high"]] == pytest.approx(check["interval"], abs=1e-5)
    if "error" in check:
        assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * check["error"], rel=0.25)


@pytest.mark.parametrize(("name", "published"), [("conger_kappa", 0.76282), ("brennan_prediger", 0.77273)])
def test_gwets_example_of_the_coefficients_on_request(name, published, table, coefficients):
    row = coefficients(table(*CASES["gwet_4x12"]["raters"]), level="nominal", coefficients=[name]).loc[name]
    assert row["value"] == pytest.approx(published, abs=5e-6)
    assert row["low"] < row["value"] < row["high"] <= 1
