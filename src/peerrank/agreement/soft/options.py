"""The keywords of soft agreement, checked before anything is read or scored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from peerrank.agreement.soft.matching import MATCHINGS
from peerrank.errors import OptionError
from peerrank.io.table import TableInput
from peerrank.options import check_choice, check_count
from peerrank.similarity.options import MeasureOptions, split_measure_options

COEFFICIENTS = ("soft_kappa", "soft_kappa_corrected", "soft_kappa_audited", "soft_alpha", "soft_agreement")
FEWEST_AUDITED, MOST_AUDITED = 10, 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class SoftOptions:
    measure: MeasureOptions
    matching: str = "hungarian"
    calibration: TableInput | None = None
    audit: int | None = None
    audited: TableInput | None = None

    def __post_init__(self) -> None:
        check_choice("--matching", self.matching, list(MATCHINGS))
        check_count("--audit", self.audit, FEWEST_AUDITED)
        if self.audit is not None and self.audit > MOST_AUDITED:
            raise OptionError(f"--audit can draw at most {MOST_AUDITED:,} pairs.")
        if self.audit is not None and self.audited is not None:
            raise OptionError("Give --audit or --audited, not both: a new sheet could overwrite the one filled in.")
        if self.calibration is not None and self.measure.soft != "nli":
            raise OptionError("--calibration applies only to --soft nli.")


def split_soft_options(
    soft: str | Callable[[str, str], float] | None, keywords: Mapping[str, Any]
) -> tuple[SoftOptions | None, dict[str, Any]]:
    """The options of soft agreement (None without `soft`), and the other keywords."""
    measure, rest = split_measure_options({**keywords, "soft": soft})
    own = {name: rest.pop(name, None) for name in ("matching", "calibration", "audit", "audited")}
    given = {name: value for name, value in own.items() if value is not None}
    if given and measure is None:
        raise OptionError(f"--{next(iter(given))} needs --soft.")
    return None if measure is None else SoftOptions(measure=measure, **given), rest
