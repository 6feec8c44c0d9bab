"""The one way in which a figure is rounded for people: a half goes up, as on paper and in a spreadsheet.

Python, NumPy and JavaScript each have a rule of their own, so 2.25 would be 2.2 in one place and 2.3 in another. Every
grade, and every figure that a report shows, is therefore rounded here before it is formatted.

NumPy is imported inside the functions, because `--help` loads the warnings, which use this module.
"""

from typing import Any

_NOISE = 1e-8
"""In units of the last place. A value this close below a half is a half that binary cannot hold, such as 1.005."""


def round_half_up(values: Any, decimals: int = 2) -> Any:
    """Round a number, an array or a table of numbers, with a half going away from zero. NaN stays NaN."""
    import numpy as np

    unit = 10.0**decimals
    magnitude = np.floor(np.abs(values) * unit + (0.5 + _NOISE)) / unit
    return np.sign(values) * magnitude + 0.0  # Adding zero turns -0.0 into 0.0.


def is_rounding_of(rounded: Any, exact: Any) -> Any:
    """Tell whether `rounded` is `exact` to two places, by any rule for a half."""
    import numpy as np

    hundredths = 100 * rounded
    return (np.abs(hundredths - np.rint(hundredths)) < _NOISE) & (np.abs(hundredths - 100 * exact) < 0.5 + _NOISE)


def format_fixed(value: float, decimals: int = 2, *, signed: bool = False) -> str:
    """Return a number with this many decimal places. If it is `signed`, a positive one gets a plus."""
    return f"{round_half_up(value, decimals):{'+' if signed else ''}.{decimals}f}"


def format_percent(share: float, decimals: int = 0) -> str:
    """Return a share of 1 as a percentage, such as "13%" for 0.125."""
    return f"{format_fixed(100 * share, decimals)}%"
