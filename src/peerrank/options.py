"""Checks of the arguments that several public functions share."""

from collections.abc import Collection
from numbers import Integral

from peerrank.errors import OptionError
from peerrank.wording import listed, quoted


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise OptionError(f"{option} {quoted(value)} is not one of {listed(choices, 30)}.")


def check_count(option: str, value: object, least: int = 1) -> None:
    """None, which leaves the option off, passes."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise OptionError(f"{option} must be a whole number of at least {least}, not {value}.")


def check_interval(interval: float) -> None:
    if not 0 < interval < 1:
        raise OptionError(f"--interval must lie between 0 and 1, such as 0.95, not {interval}.")
