"""What a user can say about a measure. The options of every task that compares texts inherit these."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from peerrank.backends.options import ModelOptions, model_option
from peerrank.errors import OptionError

MEASURES = ("exact", "jaccard", "masi", "levenshtein", "indel", "lcs", "embedding", "nli", "llm")
VERDICTS = ("probabilities", "json")

_MODELS = ("embedding", "nli", "llm")
_APPLIES_TO = {
    "model": _MODELS,
    "template": ("embedding", "nli"),
    "cache": _MODELS,
    "endpoint": ("llm",),
    "verdict": ("llm",),
    "concurrency": ("llm",),
    "timeout": ("llm",),
}

Soft = str | Callable[[str, str], float] | None
"""The name of a measure, or a function of two texts."""


def soft_option(purpose: str) -> Any:
    """The field `soft`, for a task to declare again with what it uses the measure for."""
    return model_option(f"{purpose}: {', '.join(MEASURES)}", "MEASURE", choices=MEASURES)


@dataclass(frozen=True, kw_only=True, eq=False)
class MeasureOptions(ModelOptions):
    soft: Soft = soft_option("compare texts by")
    template: str | None = model_option('a sentence to put each text in: "The patient has {}."', "TEXT")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_measure()

    def check_measure(self) -> None:
        """Each option must suit the measure. A task with another use for the model replaces this rule."""
        for name, measures in _APPLIES_TO.items():
            if getattr(self, name) is not None and self.soft not in measures:
                rule = "needs --soft" if self.soft is None else f"applies only to --soft {' or '.join(measures)}"
                raise OptionError(f"--{name} {rule}.")
        if self.template is not None and self.template.count("{}") != 1:
            raise OptionError('--template needs one {} where the text goes, as in "The patient has {}."')
        if self.soft == "llm":
            self.check_judge()


MEASURE_KEYWORDS = tuple(field.name for field in fields(MeasureOptions))


def split_measure_options(keywords: Mapping[str, Any]) -> tuple[MeasureOptions | None, dict[str, Any]]:
    """The measure among a function's keywords (None without `soft`), and the other keywords."""
    given = {name: keywords[name] for name in MEASURE_KEYWORDS if keywords.get(name) is not None}
    rest = {name: value for name, value in keywords.items() if name not in MEASURE_KEYWORDS}
    return MeasureOptions(**given) if given else None, rest
