"""The grading methods. A new one is a module with a fitting function, and a line here."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple


class Method(NamedTuple):
    title: str
    takes: Literal["scores", "order", "either"]
    function: str
    """`module:name` in this package, imported on use. It takes a question and Settings, and returns a Fit."""
    switches: tuple[str, ...] = ()
    """The yes-or-no fields of Settings that it heeds."""

    def load(self) -> Callable[..., Any]:
        module, name = self.function.split(":")
        function: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), name)
        return function


_PAIRWISE = ("model_ties", "adjacent_pairs")
METHODS = {
    "auto": Method("the default model", "either", "auto.default:fit_default"),
    "mal": Method("the Mallows model", "order", "classic.mallows:fit_mallows", ("borda", "kemen", "exact")),
    "mals": Method("the score-weighted Mallows model", "order", "classic.ordinal:fit_score_mallows"),
    "bt": Method("the Bradley-Terry model", "order", "classic.ordinal:fit_bradley_terry", _PAIRWISE),
    "thur": Method("Thurstone's model", "order", "classic.ordinal:fit_thurstone", _PAIRWISE),
    "pl": Method("the Plackett-Luce model", "order", "classic.ordinal:fit_plackett_luce", ("model_ties",)),
    "scavg": Method("the plain mean", "scores", "classic.cardinal:fit_mean"),
    "ncs": Method("the bias and precision model", "scores", "classic.cardinal:fit_bias_and_precision"),
}
SWITCHES = {
    "borda": "order by weighted mean rank instead of the greedy rule",
    "kemen": "then swap neighbours until no swap helps (local Kemenisation)",
    "exact": "find the optimal Kemeny ranking by integer programming",
    "model_ties": "count a tie as evidence that two items are alike",
    "adjacent_pairs": "use only pairs from neighbouring places of a list",
}
