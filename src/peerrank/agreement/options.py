"""The options of `agree`, checked before any file is read."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from peerrank.aggregation.registry import LABEL_MODELS
from peerrank.agreement.coefficients.names import COEFFICIENTS
from peerrank.backends.options import model_option
from peerrank.errors import OptionError
from peerrank.io.options import ReadOptions
from peerrank.options import ColumnRef, IntervalOption, Lookup, ProgressOption, Reliabilities, SeedOption, Table, option
from peerrank.similarity.options import APPLIES_TO, MEASURES, MeasureOptions

MIN_AUDITED = 10
"""The fewest pairs of texts that --audit draws."""
MAX_AUDITED = 10_000
"""The most pairs of texts that --audit draws."""
MAX_RELABELLED = 1_000_000
"""The most labels that --relabel lists."""
MAX_FACETS = 2
"""The most facets that a study has besides its items and raters."""
PERIODS = ("day", "week", "month")
RECORDED_OPTIONS = ("level", "coefficients", "consensus", "raters", "interval", "intervals", "fail_under")
RECORDED_IF_GIVEN = ("model_raters", "confidence", "by", "relabel", "pair", "margin", "methods", "audit")

_model_rater_option = partial(option, group="models as raters")
_pool_option = partial(option, group="running a pool")
_write_up_option = partial(option, group="writing it up")


def _clean_names(names: Any) -> Any:
    """Return a list of names as distinct, stripped texts, since raters may be known by numbers.

    Anything else is returned as it is, for the check of the option's type to refuse.
    """
    if not (isinstance(names, list | tuple) and all(isinstance(name, str | int) for name in names)):
        return names
    stripped = [str(name).strip() for name in names]
    return list(dict.fromkeys(name for name in stripped if name))


def _split_measures(entries: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the measures of --soft one by one. An entry is a function, or names with commas between them."""
    measures: list[Any] = []
    for entry in entries:
        if isinstance(entry, str):
            measures += [name.strip() for name in entry.split(",")]
        else:
            measures.append(entry)
    return tuple(measures)


@dataclass(frozen=True, kw_only=True, eq=False)
class AgreeOptions(IntervalOption, SeedOption, MeasureOptions, ReadOptions, ProgressOption):
    """The flags of `peerrank agree`, and the keywords of `peerrank.agree`."""

    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = option(
        None, "the level of measurement (default: inferred)"
    )
    coefficients: Sequence[str] | None = option(
        None,
        "the coefficients to compute and print, such as krippendorff_alpha (default: compute all that suit)",
        "NAME,...",
        choices=COEFFICIENTS,
        convert=_clean_names,
    )
    consensus: str | None = option(
        "auto",
        "how each item is decided; auto is calibrated for labels, and mean for scores",
        choices=("auto", *LABEL_MODELS, "mean", "none"),
        convert=lambda name: None if name == "none" else name,
    )
    gold: Lookup | None = option(
        None, "known answers for some items, which decide those items and test the raters", "FILE"
    )
    reliability_from: Reliabilities | None = option(
        None, "an earlier run's raters.csv, whose weights become the raters' votes", "FILE"
    )
    fail_under: float | None = option(None, "fail (exit 3) if a question's leading coefficient is under X", "X")
    overlap: float = option(0.5, "the least overlap, as intersection over union, at which two regions match", "X")
    raters: bool = option(True, "do not assess the raters")
    intervals: bool = option(True, "leave out the intervals")

    model_raters: Sequence[str] | None = _model_rater_option(
        None,
        "the raters that are models, which are tested against the people and do not vote",
        "NAME,...",
        convert=_clean_names,
        accepts=int,
    )
    epsilon: float = _model_rater_option(
        0.1, "how far a model may trail a person: 0.1 for a crowd, up to 0.2 for experts", "E"
    )
    confidence: ColumnRef | None = _model_rater_option(
        None, "the column of the models' own confidence, which helps to tell which items need people", "COLUMN"
    )

    by: ColumnRef | None = _pool_option(
        None, "measure agreement in each group: give a column, day, week, month, or COLUMN:week", "COLUMN"
    )
    relabel: int | None = _pool_option(None, "list the N labels to get next, and from whom", "N", least=1)

    pair: Sequence[str] | None = _write_up_option(
        None,
        "two raters for a cross-table and Bland-Altman limits (default: the only two)",
        "A,B",
        convert=_clean_names,
        accepts=int,
    )
    facet: tuple[ColumnRef, ...] = _write_up_option(
        (),
        "a further source of variation, such as the station; give NAME:columns if each has a column of scores",
        "COLUMN",
        repeats=True,
    )
    margin: float | None = _write_up_option(None, "say how many items would give an interval of plus or minus M", "M")
    methods: bool = _write_up_option(False, "print a methods paragraph; the report always has one")

    soft: tuple[str | Callable[[str, str], float], ...] | None = model_option(  # type: ignore[assignment]
        f"read the answers as free text, and compare them by one or more of: {', '.join(MEASURES)}",
        "MEASURE,...",
        choices=MEASURES,
        repeats=True,
        convert=_split_measures,
    )
    matching: Literal["hungarian", "greedy"] | None = model_option(
        "how the texts of two sets are paired (default hungarian)"
    )
    calibration: Table | None = model_option("pairs of texts, to fit the correction for your own nli model", "FILE")
    audit: int | None = model_option("write N pairs of texts for a person to mark", "N", least=MIN_AUDITED)
    audited: Table | None = model_option("read the marked pairs back, and correct soft kappa by them", "FILE")

    @property
    def asks_for_values(self) -> bool:
        """A level of measurement is one of scores or labels too."""
        return super().asks_for_values or self.level is not None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fail_under is not None and not -1 <= self.fail_under <= 1:
            raise OptionError(f"--fail-under must lie between -1 and 1, such as 0.8, not {self.fail_under}.")
        if self.fail_under is not None and self.coefficients == []:
            raise OptionError("--fail-under needs a coefficient to test.")
        if not 0 < self.overlap <= 1:
            raise OptionError(f"--overlap must be above 0 and at most 1, such as 0.5, not {self.overlap}.")
        if not 0 <= self.epsilon < 1:
            raise OptionError(f"--epsilon must be at least 0 and under 1, such as 0.1, not {self.epsilon}.")
        if self.margin is not None and not 0.001 <= self.margin < 1:
            raise OptionError(f"--margin must be at least 0.001 and under 1, such as 0.05, not {self.margin}.")
        if self.pair is not None and len(self.pair) != 2:
            raise OptionError("--pair takes two different raters, such as ana,ben.")
        if self.relabel is not None and self.relabel > MAX_RELABELLED:
            raise OptionError(f"--relabel can list at most {MAX_RELABELLED:,} labels.")
        if len(self.facet) > MAX_FACETS:
            raise OptionError(
                f"--facet is given {len(self.facet)} times, and designs with more than two facets besides the raters "
                "are not supported. Join two of them in one column, or study one level of a facet at a time."
            )
        if not self.model_raters:
            self._refuse(("epsilon", "confidence"), "needs --model-raters")
        if not self.consensus:
            self._refuse(("relabel",), "rests on the consensus, so it cannot go with --consensus none")
        if not self.intervals or self.coefficients == []:
            self._refuse(("margin",), "needs a coefficient and its interval")
        self._check_soft()

    def used_otherwise(self) -> Collection[str]:
        """Exempt all options from the base class's check against one measure. `measures` checks them for several."""
        return APPLIES_TO

    def _check_soft(self) -> None:
        if not self.soft:
            self._refuse(("matching", "calibration", "audit", "audited", *APPLIES_TO), "needs --soft")
            return
        self.measures()
        self._refuse(("level", "gold", "reliability_from", "facet"), "does not go with --soft")
        if self.consensus not in (None, "auto", "majority"):
            raise OptionError(
                f"--consensus {self.consensus} needs categories or numbers, so it does not go with --soft."
            )
        if self.audit is not None and self.audit > MAX_AUDITED:
            raise OptionError(f"--audit can draw at most {MAX_AUDITED:,} pairs.")
        if self.audit is not None and self.audited is not None:
            raise OptionError("Give --audit or --audited, not both: a new sheet could overwrite the one filled in.")
        if "nli" not in self.soft:
            self._refuse(("calibration",), "applies only to --soft nli")

    def _refuse(self, names: Sequence[str], rule: str) -> None:
        """Stop if any of these options was given, with `rule` as the rest of the sentence."""
        given = self.given()
        for name in names:
            if name in given:
                raise OptionError(f"--{name.replace('_', '-')} {rule}.")

    def measures(self) -> list[MeasureOptions]:
        """Return each measure of --soft with the options that concern it."""
        soft = self.soft or ()
        if self.model is not None and "llm" not in soft and "nli" in soft and "embedding" in soft:
            raise OptionError("--model cannot serve both embedding and nli. Leave it out, or run them one at a time.")
        given = {name: value for name, value in self.given(MeasureOptions).items() if name != "soft"}
        measures = []
        for measure in soft:
            relevant = {name: value for name, value in given.items() if measure in self._measures_taking(name)}
            measures.append(MeasureOptions(soft=measure, **relevant))
        return measures

    def _measures_taking(self, name: str) -> Sequence[Any]:
        """Return the measures that an option is for. If it suits none, it goes to the first, which refuses it."""
        soft = self.soft or ()
        if name == "model" and "llm" in soft:
            return ["llm"]
        return [measure for measure in soft if measure in APPLIES_TO[name]] or soft[:1]

    def only(self, **changes: Any) -> "AgreeOptions":
        """Return options for a further analysis of the same judgements, which does only what `changes` ask for."""
        kept_names = ("level", "interval", "intervals", "seed", "soft", "matching", "overlap")
        kept = {name: getattr(self, name) for name in kept_names}
        nothing: dict[str, Any] = {"coefficients": [], "consensus": None, "raters": False}
        return AgreeOptions(**self.given(MeasureOptions) | kept | nothing | changes)

    @property
    def coverage(self) -> float | None:
        """The coverage of the intervals, such as 0.95, or None if they are left out."""
        return self.interval if self.intervals else None

    @property
    def wants_details(self) -> bool:
        """Whether to add the tables that explain the coefficients. A user who names coefficients gets only those."""
        return self.coefficients is None

    def chosen_coefficients(self, default: Iterable[str]) -> list[str]:
        """Return the coefficients that the user named, or else the default ones."""
        return list(default if self.coefficients is None else self.coefficients)

    def settings(self) -> dict[str, Any]:
        """Return the choices that a result records. These keys are public."""
        if_given = list(RECORDED_IF_GIVEN)
        if self.model_raters:
            if_given.append("epsilon")
        settings = {name: getattr(self, name) for name in RECORDED_OPTIONS}
        for name in if_given:
            value = getattr(self, name)
            if value is not None and value is not False:
                settings[name] = value
        return settings
