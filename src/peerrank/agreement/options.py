"""The options of `agree`, checked before any file is read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from peerrank.aggregation.registry import LABEL_MODELS
from peerrank.agreement.coefficients.names import COEFFICIENTS
from peerrank.backends.options import model_option
from peerrank.errors import OptionError
from peerrank.io.options import ReadOptions
from peerrank.options import IntervalOption, Lookup, ProgressOption, SeedOption, Table, option
from peerrank.similarity.options import MeasureOptions, Soft, soft_option

MIN_AUDITED, MAX_AUDITED = 10, 10_000


def _names(names: Any) -> Any:
    if not (isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)):
        return names
    return list(dict.fromkeys(name.strip() for name in names if name.strip()))


@dataclass(frozen=True, kw_only=True, eq=False)
class AgreeOptions(IntervalOption, SeedOption, MeasureOptions, ReadOptions, ProgressOption):
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = option(
        None, "the level of measurement (default: inferred)"
    )
    coefficients: Sequence[str] | None = option(
        None, "such as krippendorff_alpha (default: all that suit)", "NAME,...", choices=COEFFICIENTS, convert=_names
    )
    consensus: str | None = option(
        "auto",
        "how each item is decided; auto is calibrated for labels, and mean for scores",
        choices=("auto", *LABEL_MODELS, "mean", "none"),
        convert=lambda name: None if name == "none" else name,
    )
    gold: Lookup | None = option(None, "known answers for some items: they are pinned, and test the raters", "FILE")
    reliability_from: Lookup | None = option(None, "an earlier raters.csv, whose weights are the votes", "FILE")
    fail_under: float | None = option(None, "fail (exit 3) if a question's leading coefficient is under X", "X")
    raters: bool = option(True, "do not assess the raters")
    intervals: bool = option(True, "leave out the intervals")

    soft: Soft = soft_option("read the answers as free text, and compare them by")
    matching: Literal["hungarian", "greedy"] | None = model_option("of sets of texts (default hungarian)")
    calibration: Table | None = model_option("pairs of texts, to fit the correction for your own nli model", "FILE")
    audit: int | None = model_option("write N pairs of texts for a person to mark", "N", least=MIN_AUDITED)
    audited: Table | None = model_option("read the marked pairs back, and correct kappa", "FILE")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fail_under is not None and not -1 <= self.fail_under <= 1:
            raise OptionError(f"--fail-under must lie between -1 and 1, such as 0.8, not {self.fail_under}.")
        if self.fail_under is not None and self.coefficients == []:
            raise OptionError("--fail-under needs a coefficient to test.")
        self._check_soft()

    def _check_soft(self) -> None:
        if not self.soft:
            self._refuse(("matching", "calibration", "audit", "audited"), "needs --soft")
            return
        self._refuse(("level", "gold", "reliability_from"), "does not go with --soft")
        if self.consensus not in (None, "auto", "majority"):
            raise OptionError(
                f"--consensus {self.consensus} needs categories or numbers, so it does not go with --soft."
            )
        if self.audit is not None and self.audit > MAX_AUDITED:
            raise OptionError(f"--audit can draw at most {MAX_AUDITED:,} pairs.")
        if self.audit is not None and self.audited is not None:
            raise OptionError("Give --audit or --audited, not both: a new sheet could overwrite the one filled in.")
        if self.soft != "nli":
            self._refuse(("calibration",), "applies only to --soft nli")

    def _refuse(self, names: Sequence[str], rule: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise OptionError(f"--{name.replace('_', '-')} {rule}.")

    @property
    def coverage(self) -> float | None:
        return self.interval if self.intervals else None

    @property
    def everything(self) -> bool:
        """Whether to add the tables that explain the coefficients."""
        return self.coefficients is None

    def named(self, usual: Iterable[str]) -> list[str]:
        """The coefficients that were asked for, or else the usual ones."""
        return list(usual if self.coefficients is None else self.coefficients)

    def settings(self) -> dict[str, Any]:
        """The choices that a result records. These keys are public."""
        names = "level coefficients consensus raters interval intervals fail_under"
        return {name: getattr(self, name) for name in names.split()}
