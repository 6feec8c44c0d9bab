"""The options that choose a measure. Every task that compares texts inherits them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from peerrank.backends.options import ModelOptions, model_option
from peerrank.errors import OptionError

SpellingMeasure = Literal["exact", "jaccard", "masi", "levenshtein", "indel", "lcs"]
SPELLING_MEASURES: tuple[str, ...] = get_args(SpellingMeasure)
MODEL_MEASURES = ("embedding", "nli", "llm")
"""The measures that load or call a model."""
MEASURES = (*SPELLING_MEASURES, *MODEL_MEASURES)

APPLIES_TO = {
    "model": MODEL_MEASURES,
    "template": ("embedding", "nli"),
    "cache": MODEL_MEASURES,
    **dict.fromkeys(["endpoint", "verdict", "concurrency", "timeout", "max_tokens", "dry_run"], ("llm",)),
}
"""The measures that each option applies to."""

MeasureChoice = str | Callable[[str, str], float] | None
"""The name of a measure, or a function of two texts."""


def soft_option(purpose: str) -> Any:
    """Declare the field `soft`, with help that starts with what the task uses the measure for."""
    return model_option(f"{purpose}: {', '.join(MEASURES)}", "MEASURE", choices=MEASURES)


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasureOptions(ModelOptions):
    """A measure and its model. An option that does not apply to the measure is refused."""

    soft: MeasureChoice = soft_option("compare texts by")
    template: str | None = model_option('a sentence to put each text in: "The patient has {}."', "TEXT")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in sorted(self.given(MeasureOptions).keys() - {"soft", *self.used_otherwise()}):
            measures = APPLIES_TO[name]
            if self.soft not in measures:
                rule = "needs --soft" if self.soft is None else f"applies only to --soft {' or '.join(measures)}"
                raise OptionError(f"--{name.replace('_', '-')} {rule}.")
        if self.template is not None and self.template.count("{}") != 1:
            raise OptionError('--template needs one {} where the text goes, as in "The patient has {}."')
        if self.soft == "llm":
            self.check_judge()

    def used_otherwise(self) -> Collection[str]:
        """Return the options that need not suit the measure. A task overrides this if it has another use for some."""
        return ()
