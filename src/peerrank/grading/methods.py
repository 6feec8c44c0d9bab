"""The grading methods, and what each supports. A new one is a module with a fitting function, and an entry here."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple


class Method(NamedTuple):
    """A grading method, and what it supports. Other modules ask these fields. `pairs.analysis` also goes by name."""

    title: str
    takes: Literal["scores", "order", "either"]
    function: str
    """`module:name` in this package, imported on use. It takes a question and Settings, and returns a Fit."""
    switches: tuple[str, ...] = ()
    """The yes-or-no fields of Settings that it heeds."""

    heeds_iterations: bool = True
    """Whether `--iterations` limits its rounds. Otherwise it always runs to convergence."""
    models_raters: bool = True
    """Whether its scores allow for differences between raters, so that earlier reliabilities are of use."""
    allows_covariates: bool = False
    """Whether `--covariate` may replace its fit with a Bradley-Terry regression."""
    judges_raters: bool = False
    """Whether its own fit finds careless raters and camps. Other methods borrow those from the default model."""
    calibrates_order: bool = False
    """Whether it puts an order on the scale of the staff grades itself. For other methods, `anchors` does that."""
    uses_confidence: bool = False
    """Whether it weighs each score by its rater's own confidence."""
    limits_stray_scores: bool = False
    """Whether it draws in a score that lies far outside the rest."""
    corrects_position: bool = False
    """Whether it allows for raters who favour the left or the right item of a pair."""
    always_models_ties: bool = False
    """Whether it counts a tie as evidence even without `--model-ties`."""

    def load(self) -> Callable[..., Any]:
        """Import and return the fitting function."""
        module, name = self.function.split(":")
        function: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), name)
        return function


DEFAULT_METHOD = Method(
    "the default model",
    "either",
    "auto.default:fit_default",
    heeds_iterations=False,
    allows_covariates=True,
    judges_raters=True,
    calibrates_order=True,
    uses_confidence=True,
    limits_stray_scores=True,
    corrects_position=True,
    always_models_ties=True,
)
_PAIR_SWITCHES = ("model_ties", "adjacent_pairs")
METHODS = {
    "auto": DEFAULT_METHOD,
    "mal": Method("the Mallows model", "order", "classic:fit_mallows", ("borda", "kemen", "exact")),
    "mals": Method("the score-weighted Mallows model", "order", "classic:fit_score_mallows"),
    "bt": Method(
        "the Bradley-Terry model", "order", "classic:fit_bradley_terry", _PAIR_SWITCHES, allows_covariates=True
    ),
    "thur": Method("Thurstone's model", "order", "classic:fit_thurstone", _PAIR_SWITCHES),
    "pl": Method("the Plackett-Luce model", "order", "classic:fit_plackett_luce", ("model_ties",)),
    "scavg": Method("the plain mean", "scores", "classic:fit_mean", models_raters=False),
    "ncs": Method("the bias and precision model", "scores", "classic:fit_bias_and_precision"),
}
SWITCHES = {
    "borda": "order by weighted mean rank instead of the greedy rule",
    "kemen": "then swap neighbours until no swap helps (local Kemenisation)",
    "exact": "find the optimal Kemeny ranking by integer programming",
    "model_ties": "count a tie as evidence that two items are alike",
    "adjacent_pairs": "use only pairs from neighbouring places of a list",
}
"""The help text of each switch."""
