"""What is learnt about one question, whatever its kind. These are facts, and `report/` words them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.agreement.coefficients.names import COEFFICIENTS, ICC_FORMS
from peerrank.coefficients.estimates import Estimate
from peerrank.data.questions import Answers, Question, Scores
from peerrank.data.ratings import count_rated_twice
from peerrank.stats.arrays import Floats

if TYPE_CHECKING:
    from peerrank.aggregation.outliers import Outliers
    from peerrank.agreement.generalizability.study import Study
    from peerrank.similarity.measure import Measure

EVERYONE = "(all)"
"""What a column of groups or raters holds in the row that is about all of them."""
FEW_ITEMS = 20
"""With fewer items rated twice than this, the figures are called rough, and the consensus rests on its prior."""


class SetConsensus(NamedTuple):
    """The consensus on an item of sets or spans: the members that won the vote, and those that got exactly half."""

    won: tuple[Any, ...]
    tied: tuple[Any, ...]


@dataclass(eq=False, kw_only=True)
class TextFacts:
    """How the texts of a question were compared."""

    measure: str
    threshold: float
    """The score from which two texts are listed as alike."""
    n_scored: int
    """The pairs of answers to one item that got a score. `total_score` is the sum of those scores."""
    total_score: float
    n_unreadable: int
    """The comparisons on which a model's verdict could not be read."""
    share_identical: float = np.nan
    """How often two answers to an item are the very same text."""
    matches: pd.DataFrame | None = None
    """All the matched pairs of texts. The table of that name may hold only the closest calls."""
    n_audit_pairs: int | None = None
    """The pairs on the audit's sheet, if one was asked for."""


@dataclass(eq=False, kw_only=True)
class RegionFacts:
    """What was marked on a question of regions, and how it matched."""

    are_segments: bool
    n_regions: int
    overlaps: Floats
    """Shape (n_matches,): the intersection over union of each two regions that were matched."""


@dataclass(eq=False, kw_only=True)
class QuestionResult:
    """One question's share of the result. Its tables get their `question` column when the shares are joined."""

    question: Scores | Answers
    level: str
    """How two answers are compared: nominal, ordinal, interval, ratio, sets, spans, regions or text."""
    coefficients: dict[str, Estimate]
    lead: str | None
    """The coefficient that suits the design. The report opens with it, and --fail-under tests it."""
    unordered_lead: str | None = None
    """The coefficient that would lead if the numbers had no order, where nothing says whether they have one."""
    items: pd.DataFrame | None = None
    raters: pd.DataFrame | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Further CSV files, by name."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What `summary.json` records about this question."""

    consensus: Sequence[Any] = ()
    """For each item, a label's name, None on a tie, or a `SetConsensus`. It is empty for measurements and --soft."""
    uses_earlier_weights: bool = False
    n_gold_matched: int | None = None
    """The known answers that the consensus would have matched without being told them."""
    outliers: "Outliers | None" = None
    all_pairs_compared: bool = True
    """False if there were too many pairs of raters to compare them all."""
    paired_scores: tuple[Floats, Floats] | None = None
    """The scores of the two raters who are set side by side, on the items that they share."""
    study: "Study | None" = None
    """The sources of the scores' variance, and the reliability that other numbers of raters would give."""

    region_facts: RegionFacts | None = None
    text_facts: TextFacts | None = None
    other_measures: dict[str, "QuestionResult"] = field(default_factory=dict)
    """The coefficients by each measure of --soft after the first."""

    groups: dict[str, "QuestionResult"] = field(default_factory=dict)
    """The coefficients in each group of --by."""
    groups_ordered: bool = False
    """Whether the groups follow one another, as weeks do."""
    n_ungrouped: int = 0
    """The judgements that have no value for --by."""
    n_rejudged: int = 0
    """The superseded judgements that are in another group than the judgement that replaced them."""

    sample_differences: Sequence[str] = ()
    """In what the items that people judged differ from the other items of the models."""

    @property
    def has_facets(self) -> bool:
        """Whether --facet has divided each item, so that the coefficients are about an item at one level of each."""
        return self.study is not None and bool(self.study.facets)

    @property
    def lead_estimate(self) -> Estimate:
        """The leading coefficient, or an estimate of NaN if there is none."""
        return self.coefficients.get(self.lead or "", Estimate())

    def coefficient_table(self) -> pd.DataFrame | None:
        """Return a row for each coefficient, with the leading one first. `items` counts those that it rests on."""
        if not self.coefficients:
            return None
        names = sorted(self.coefficients, key=lambda name: name != self.lead)
        rows = []
        item_counts = []
        cautious_limits = []
        for name in names:
            estimate = self.coefficients[name]
            note = estimate.note or COEFFICIENTS[name].meaning
            rows.append((name, estimate.value, estimate.low, estimate.high, note, self.level, estimate.se))
            item_counts.append(estimate._n_items)
            cautious_limits.append((estimate.cautious_low, estimate.cautious_high))
        table = pd.DataFrame(rows, columns=["coefficient", "value", "low", "high", "note", "level", "se"])
        n_rated_twice = count_rated_twice(self.question.item)
        table["items"] = [n_rated_twice if count is None else count for count in item_counts]
        if any(name in ICC_FORMS for name in names):
            table[["cautious_low", "cautious_high"]] = cautious_limits
        return table

    def items_needed(self, margin: float) -> int | None:
        """Return how many items, rated as these were, would narrow the leading interval to plus or minus `margin`."""
        half_width = (self.lead_estimate.high - self.lead_estimate.low) / 2
        needed = count_rated_twice(self.question.item) * (half_width / margin) ** 2
        return int(np.ceil(needed)) if needed > 0 else None


@dataclass(frozen=True, eq=False)
class SoftRun:
    """What --soft gave for all the questions of free text. It is empty in a run without --soft."""

    results: dict[str, QuestionResult] = field(default_factory=dict)
    """By the question's name."""
    measure: "Measure | None" = None
    """The first measure, which decides the consensus and the raters' figures. The others give only coefficients."""
    audit_sheet: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def item_table(question: Question, label: Any, confidence: Any, **extra_columns: Any) -> pd.DataFrame:
    """Return a row for each item. Of the extra columns, the report uses `agreement`, `tie` and `alternative`."""
    reviews = np.bincount(question.item, minlength=len(question.items))
    columns = {"item": question.items, "label": label, "confidence": confidence, "reviews": reviews}
    return pd.DataFrame({**columns, **extra_columns, "task": question.tasks[question.item_task]})
