"""The small pieces that the tables and sentences of the report share."""

from collections.abc import Mapping

import pandas as pd

from peerrank.report.content import Table
from peerrank.report.rounding import format_fixed

LIMITS = {"low": "Low", "high": "High"}
"""The headings of an interval's two columns."""


def filled_columns(table: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """Return the headings of the columns that the table has, and that hold something."""
    return {
        name: heading
        for name, heading in headings.items()
        if name in table and (table[name].notna() & (table[name] != "")).any()
    }


def statistic_table(table: pd.DataFrame, names: Mapping[str, str], title: str = "") -> Table:
    """Return a table of statistics and their intervals to show, with each statistic under its name in `names`."""
    shown = table.assign(statistic=table["statistic"].map(names))
    return Table(shown, {"statistic": "Statistic", "value": "Value", **LIMITS}, title, decimals=3)


def with_interval(value: float, low: float, high: float, decimals: int = 2) -> str:
    """Return a figure with its interval in brackets, as in "0.58 (0.41 to 0.72)", or alone if it has none."""
    figure = format_fixed(value, decimals)
    return figure if pd.isna(low) else f"{figure} ({format_fixed(low, decimals)} to {format_fixed(high, decimals)})"
