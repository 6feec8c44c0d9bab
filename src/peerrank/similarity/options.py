"""What a user can say about a measure. Each field is the command-line option of its name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any

from peerrank.errors import OptionError
from peerrank.wording import listed, quoted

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


@dataclass(frozen=True, kw_only=True)
class MeasureOptions:
    soft: str | Callable[[str, str], float]
    """The name of a measure, or a function of two texts."""
    model: str | PathLike[str] | None = None
    template: str | None = None
    """A sentence with {} where each text goes."""
    cache: str | PathLike[str] | None = None
    """A folder, or "off"."""
    endpoint: str | None = None
    verdict: str | None = None
    concurrency: int | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if not callable(self.soft) and self.soft not in MEASURES:
            raise OptionError(f"--soft {quoted(self.soft)} is not one of {listed(MEASURES, 30)}.")
        for option, measures in _APPLIES_TO.items():
            if getattr(self, option) is not None and self.soft not in measures:
                raise OptionError(f"--{option} applies only to --soft {' or '.join(measures)}.")
        if self.template is not None and str(self.template).count("{}") != 1:
            raise OptionError('--template needs one {} where the text goes, as in "The patient has {}."')
        if self.verdict is not None and self.verdict not in VERDICTS:
            raise OptionError(f"--verdict {quoted(self.verdict)} is not one of {listed(VERDICTS)}.")
        if self.concurrency is not None and not (isinstance(self.concurrency, Integral) and 0 < self.concurrency <= 64):
            raise OptionError(f"--concurrency must be a whole number from 1 to 64, not {self.concurrency}.")
        if self.timeout is not None and not (isinstance(self.timeout, Real) and 0 < self.timeout <= 86_400):
            raise OptionError(f"--timeout must be a number of seconds above 0 and up to 86400, not {self.timeout}.")
        if self.soft == "llm" and not (self.endpoint and self.model):
            raise OptionError(
                "The llm judge needs --endpoint (the address of an OpenAI-compatible server, up to and including /v1) "
                "and --model (the name of a model that it serves)."
            )


MEASURE_KEYWORDS = tuple(field.name for field in fields(MeasureOptions))


def split_measure_options(keywords: Mapping[str, Any]) -> tuple[MeasureOptions | None, dict[str, Any]]:
    """The measure among a function's keywords (None without `soft`), and the other keywords."""
    given = {name: keywords[name] for name in MEASURE_KEYWORDS if keywords.get(name) is not None}
    if given and "soft" not in given:
        raise OptionError(f"--{next(iter(given))} needs --soft.")
    rest = {name: value for name, value in keywords.items() if name not in MEASURE_KEYWORDS}
    return MeasureOptions(**given) if given else None, rest
