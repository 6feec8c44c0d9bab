"""What is found out about one question, whatever its kind, and the tables that every kind shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.intervals import Estimate, Estimates
from peerrank.agreement.raters import FEWEST_TO_FLAG, FEWEST_TO_JUDGE, Standing, vote_weights
from peerrank.data.questions import Question
from peerrank.data.ratings import median
from peerrank.report.content import Section
from peerrank.stats.arrays import Bools, Floats

ANONYMOUS = "withheld: the export does not say which judgements came from the same rater"


@dataclass(eq=False, kw_only=True)
class Findings:
    """One question's part of the result. Its tables get their `question` column when the parts are joined."""

    question: Question
    level: str
    """How two answers are compared: nominal, ordinal, interval, ratio, sets, spans or text."""
    coefficients: dict[str, Estimate]
    lead: str | None
    """The coefficient that suits the design: the report opens with it, and --fail-under tests it."""
    items: pd.DataFrame | None = None
    raters: pd.DataFrame | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Further CSV files, by name. The report draws `pairs`, `labels` and `confusions` where they exist."""
    sentences: list[str] = field(default_factory=list)
    """What the reader should know after the leading coefficient, which is described for every kind alike."""
    sections: list[Section] = field(default_factory=list)
    """Parts of the report that only this kind has."""
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)


def item_table(question: Question, label: Any, confidence: Any, **more: Any) -> pd.DataFrame:
    """A row an item. The report also knows the columns `agreement`, `tie` and `alternative`."""
    reviews = np.bincount(question.item, minlength=len(question.items))
    columns = {"item": question.items, "label": label, "confidence": confidence, "reviews": reviews}
    return pd.DataFrame({**columns, **more, "task": question.tasks[question.item_task]})


def rater_table(
    question: Question,
    standing: Standing,
    *,
    measure: str = "kappa",
    reliability: Estimates | None = None,
    skill: Floats | None = None,
    flags: Mapping[str, Bools] | None = None,
    **more: Any,
) -> pd.DataFrame:
    """A row a rater. Reliability is kappa against the rest unless another, with the skill behind it, is given."""
    count = len(question.raters)
    reliability = reliability or standing.kappa
    idle = standing.at_chance
    if skill is not None:
        # A good rater whose items were shared with guessers has a low kappa too; the model of the truth sees that.
        idle = idle & (skill < median(skill, standing.compared) / 2)
    weight = vote_weights(standing.skill if skill is None else skill, standing.compared, standing.prior)
    if standing.all_guess and "gold_items" not in more:
        weight = np.ones(count)

    flag = np.select([idle & standing.below_chance, idle], ["below chance", "at chance"], "").astype(object)
    for text, marked in (flags or {}).items():
        flag[marked] = [f"{earlier}; {text}" if earlier else text for earlier in flag[marked]]
    has_accuracy = ~np.isnan(reliability.value) & (measure == "accuracy")
    causes = {
        "shares no item with another rater": standing.compared == 0,
        "too few shared items to judge": (standing.compared < FEWEST_TO_JUDGE) & ~has_accuracy,
        "kappa is undefined: the answers to shared items do not vary": np.isnan(standing.kappa.value),
        "too few shared items for a flag": standing.compared < FEWEST_TO_FLAG,
        "too few items to judge, but for those whose gold is their own answer": np.isnan(reliability.value),
    }
    return pd.DataFrame(
        {
            "rater": question.raters,
            "reliability": reliability.value,
            "low": reliability.low,
            "high": reliability.high,
            "measure": measure,
            "weight": np.where(idle, 0.0, weight),
            "reviews": np.bincount(question.rater, minlength=count),
            "flag": flag,
            "agreement": 1 - standing.disagreement,
            "kappa": standing.kappa.value,
            **more,
            "note": np.select(list(causes.values()), list(causes), ""),
        }
    )
