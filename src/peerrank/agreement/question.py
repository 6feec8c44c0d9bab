"""What is found out about one question, whatever its kind. These are facts: `report` words them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.labels import label_alphas
from peerrank.agreement.coefficients.names import ICC_FORMS, corrects_for_chance, meaning_of
from peerrank.data.questions import Answers, Question, Scores
from peerrank.data.ratings import Cells, Ratings, rated_twice, sums
from peerrank.stats.arrays import Floats, Ids
from peerrank.wording import counted

if TYPE_CHECKING:
    from peerrank.aggregation.outliers import Outliers

EVERYONE = "(all)"
"""In a column of groups or raters."""
ANONYMOUS = "withheld: the export does not say which judgements came from the same rater"

Offered = dict[str, Callable[[], Estimate]]
"""The coefficients that a kind of question has, each computed when it is called."""


@dataclass(eq=False, kw_only=True)
class TextFacts:
    """How the texts of a question were compared."""

    measure: str
    threshold: float
    scores: int
    """The comparisons that were read."""
    total: float
    """The sum of their scores."""
    unread: int
    identical: float = np.nan
    """The share of two answers to an item that are the same text."""
    matches: pd.DataFrame | None = None
    """All of them, where the table of that name holds the closest calls."""
    drawn: int | None = None
    """The pairs on the audit's sheet."""


@dataclass(eq=False, kw_only=True)
class QuestionResult:
    """One question's part of the result. Its tables get their `question` column when the parts are joined."""

    question: Scores | Answers
    level: str
    """How two answers are compared: nominal, ordinal, interval, ratio, sets, spans or text."""
    coefficients: dict[str, Estimate]
    lead: str | None
    """The coefficient that suits the design: the report opens with it, and --fail-under tests it."""
    items: pd.DataFrame | None = None
    raters: pd.DataFrame | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Further CSV files, by name."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the summary records of it."""
    earlier_weights: bool = False
    gold_matched: int | None = None
    """The known answers that the consensus would have matched without them."""
    outliers: "Outliers | None" = None
    all_pairs: bool = True
    """Whether every pair of raters who share items was compared."""
    texts: TextFacts | None = None
    decided: Sequence[Any] = ()
    """Each item's consensus: a label's name, or None on a tie; for sets and spans, the members that won and tied."""
    paired: tuple[Floats, Floats] | None = None
    """Two raters' scores of the items that they share."""
    groups: dict[str, "QuestionResult"] = field(default_factory=dict)
    ordered: bool = False
    """Whether the groups follow one another."""
    ungrouped: int = 0
    rejudged: int = 0
    """Superseded judgements that stand in a group of their own."""
    measures: dict[str, "QuestionResult"] = field(default_factory=dict)
    """By the measures of text after the first."""
    unlike_sample: Sequence[str] = ()
    """In what the items that people judged differ from the models' others."""

    def agreement(self) -> pd.DataFrame | None:
        """A row a coefficient, the leading one first."""
        if not self.coefficients:
            return None
        ordered = sorted(self.coefficients.items(), key=lambda entry: entry[0] != self.lead)
        rows = [
            (name, row.value, row.low, row.high, row.note or meaning_of(name), self.level, row.se)
            for name, row in ordered
        ]
        table = pd.DataFrame(rows, columns=["coefficient", "value", "low", "high", "note", "level", "se"])
        if any(name in ICC_FORMS for name in self.coefficients):
            table[["cautious_low", "cautious_high"]] = [(row.cautious_low, row.cautious_high) for _, row in ordered]
        return table

    def items_needed(self, margin: float) -> int | None:
        """Items rated twice or more, in this design, for the leading interval to reach only `margin` each way."""
        lead = self.coefficients.get(self.lead or "", Estimate())
        needed = rated_twice(self.question.item) * ((lead.high - lead.low) / 2 / margin) ** 2
        return int(np.ceil(needed)) if needed > 0 else None


def computed(question: Question, level: str, offered: Offered, names: Sequence[str]) -> dict[str, Estimate]:
    """The named coefficients, or why each is undefined."""
    twice = rated_twice(question.item)

    def estimate(name: str) -> Estimate:
        if name not in offered:
            return Estimate(note=f"undefined at the level of this question ({level})")
        if twice == 0:
            cause = "there is only one rater, so " if len(question.raters) == 1 else ""
            return Estimate(note=f"undefined: {cause}0 of {counted(len(question.items), 'item')} were rated twice")
        if twice == 1 and corrects_for_chance(name):
            return Estimate(note="undefined: only 1 item was rated twice, which shows nothing of chance")
        found = offered[name]()
        unexplained = np.isnan(found.value) and not found.note.startswith(("undefined", "withheld"))
        return Estimate(note="undefined: only one category was used") if unexplained else found

    return {name: estimate(name) for name in names}


def leading(coefficients: Mapping[str, Estimate], preferred: Sequence[str]) -> str | None:
    """The first preferred coefficient that is defined; failing that, any that was computed."""
    present = [name for name in preferred if name in coefficients]
    defined = [name for name in present if not np.isnan(coefficients[name].value)]
    return next(iter([*defined, *reversed(present), *coefficients]), None)


def item_table(question: Question, label: Any, confidence: Any, **more: Any) -> pd.DataFrame:
    """A row an item. The report also knows the columns `agreement`, `tie` and `alternative`."""
    reviews = np.bincount(question.item, minlength=len(question.items))
    columns = {"item": question.items, "label": label, "confidence": confidence, "reviews": reviews}
    return pd.DataFrame({**columns, **more, "task": question.tasks[question.item_task]})


def label_table(ratings: Ratings, votes: Cells, names: Ids, interval: float | None) -> pd.DataFrame:
    """How often each label was given, and the agreement on whether it applies."""
    uses = sums(votes.code, votes.weight, len(names))
    alpha = label_alphas(ratings, votes, len(names), interval)
    note = np.where(np.isnan(alpha.value), "undefined: given to none, or all, of the items rated twice", "")
    columns = {"label": names, "count": uses.astype(np.int64), "share": uses / len(ratings)}
    return pd.DataFrame(columns | {"alpha": alpha.value, "low": alpha.low, "high": alpha.high, "note": note})[uses > 0]
