from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
import pytest

from peerrank.report.rounding import format_fixed, format_percent, is_rounding_of, round_half_up


@pytest.mark.parametrize("decimals", [0, 1, 2, 4])
@pytest.mark.parametrize("start", [-5_000, 995_000, 99_995_000])
def test_rounding_is_that_of_decimal_arithmetic(decimals, start):
    exact = [Decimal(number).scaleb(-decimals - 1) for number in range(start, start + 10_000)]
    expected = [float(number.quantize(Decimal(1).scaleb(-decimals), ROUND_HALF_UP)) for number in exact]
    assert round_half_up(np.array(exact, dtype=float), decimals).tolist() == expected


def test_a_half_from_arithmetic_goes_up_and_a_gap_stays():
    rounded = round_half_up(pd.Series([(70.01 + 70.02) / 2, 64.69 * 50 / 100, 1.00499999, np.nan]))
    pd.testing.assert_series_equal(rounded, pd.Series([70.02, 32.35, 1.0, np.nan]), check_exact=True)


def test_formatting():
    assert [format_fixed(2.675), format_fixed(-0.001), format_fixed(0.125, signed=True)] == ["2.68", "0.00", "+0.13"]
    assert [format_percent(0.125), format_percent(0.0625, 1)] == ["13%", "6.3%"]


def test_only_a_half_has_two_roundings():
    entries = np.array([7.61, 7.62, 7.625, 7.63, 7.64, np.nan])
    assert entries[is_rounding_of(entries, 7.625)].tolist() == [7.62, 7.63]
    assert entries[is_rounding_of(entries, 7.624)].tolist() == [7.62]
