"""Choosing and naming the columns of a table that is shown."""

from collections.abc import Mapping

import pandas as pd

LIMITS = {"low": "Low", "high": "High"}


def present(table: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """The headings of the columns that the table has, and that hold something."""
    return {
        name: heading
        for name, heading in headings.items()
        if name in table and (table[name].notna() & (table[name] != "")).any()
    }


def limits(low: float, high: float, form: str = "z.2f") -> str:
    """An interval in brackets, to follow its value; nothing where there is none."""
    return "" if pd.isna(low) else f" ({low:{form}} to {high:{form}})"
