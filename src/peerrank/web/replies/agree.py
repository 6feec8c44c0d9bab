"""The reply of `/v1/agree`."""

from peerrank.agreement.options import RECORDED_IF_GIVEN, RECORDED_OPTIONS
from peerrank.web.replies.common import (
    SOMETIMES,
    Interval,
    Number,
    Object,
    QuestionRow,
    ReadCounts,
    ReadSettings,
    Summary,
)
from peerrank.web.replies.generalizability import AgreeDesign, AgreeVariance
from peerrank.web.replies.regions import AgreeRegion, RegionRaterColumns


class AgreeSettings(ReadSettings):
    """How the input was read, and the options that it was analysed with."""

    recorded_options = (*RECORDED_OPTIONS, *RECORDED_IF_GIVEN, "epsilon", "soft", "matching", "seed")

    measures: list[str] = SOMETIMES
    """The measures of `soft`, if there are several."""


class AgreeQuestionCounts(Object):
    """The size of one question."""

    judgements: int
    items: int
    items_rated_twice: int
    raters: int
    categories: int = SOMETIMES


class AgreeHeldOut(Object):
    """How well the confidence did on known answers that the consensus had not seen."""

    items: int
    accuracy: Number
    confidence: Number
    ece: Number
    """The expected calibration error."""
    ece_before: Number


class AgreeQuestion(QuestionRow):
    """How one question was analysed."""

    level: str
    level_reason: str = SOMETIMES
    lead: str | None
    """The coefficient that suits the design."""
    counts: AgreeQuestionCounts
    summary: list[str]
    consensus: str = SOMETIMES
    overlap: float = SOMETIMES
    """The least intersection over union at which two regions match."""
    converged: bool = SOMETIMES
    error_correlation: Number = SOMETIMES
    held_out: AgreeHeldOut | None = SOMETIMES
    items_needed: int | None = SOMETIMES
    """How many items would give an interval of plus or minus `margin`."""


class AgreeCoefficient(QuestionRow, Interval):
    """A coefficient of agreement. A question's first is the one that suits its design."""

    coefficient: str
    value: Number
    se: Number
    note: str
    level: str
    items: int
    """The number of items that the coefficient rests on."""
    cautious_low: Number = SOMETIMES
    cautious_high: Number = SOMETIMES
    group: str | None = SOMETIMES
    measure: str | None = SOMETIMES


class AgreeItem(QuestionRow):
    """An item's consensus."""

    task: str
    item: str
    label: str | float | None
    """The consensus. It is a number for measurements, and null on a tie."""
    confidence: Number
    reviews: int
    tie: bool | None = SOMETIMES
    alternative: str | None = SOMETIMES
    """The runner-up, or the labels that are tied."""
    majority: str | None = SOMETIMES
    agreement: Number = SOMETIMES
    score: Number = SOMETIMES
    error: Number = SOMETIMES
    range: Number = SOMETIMES
    gold: bool | None = SOMETIMES
    """Whether the item has a known answer."""
    words: str | None = SOMETIMES
    """The words that the spans mark."""


class AgreeRater(QuestionRow, Interval, RegionRaterColumns):
    """A rater on one question."""

    rater: str
    reliability: Number
    measure: str
    """What the reliability is: accuracy, kappa or f1."""
    weight: Number
    """The rater's vote. 1 is typical."""
    reviews: int
    flag: str
    agreement: Number
    kappa: Number
    note: str
    alpha_without: Number = SOMETIMES
    """The pool's alpha without this rater."""
    bias: Number = SOMETIMES
    f1_exact: Number = SOMETIMES
    f1_overlap: Number = SOMETIMES
    gold_items: int | None = SOMETIMES
    gold_accuracy: Number = SOMETIMES
    gold_error: Number = SOMETIMES


class AgreeLabel(QuestionRow):
    """A label, with its own alpha or, for spans and regions, its F1."""

    label: str
    count: int
    share: Number
    note: str
    alpha: Number = SOMETIMES
    low: Number = SOMETIMES
    high: Number = SOMETIMES
    f1: Number = SOMETIMES
    f1_exact: Number = SOMETIMES
    f1_exact_low: Number = SOMETIMES
    f1_exact_high: Number = SOMETIMES
    f1_overlap: Number = SOMETIMES
    f1_overlap_low: Number = SOMETIMES
    f1_overlap_high: Number = SOMETIMES


class AgreeConfusion(QuestionRow):
    """Two labels that were given to the same item."""

    label: str
    other: str
    count: float
    share: Number


class AgreeMatch(QuestionRow):
    """Two texts that were matched, and an item on which they were."""

    first: str
    second: str
    score: Number
    verdict: str
    count: int
    task: str
    item: str


class AgreeRelabel(QuestionRow):
    """A label to get next."""

    task: str
    item: str
    rater: str
    """Whom to ask. This is empty if it should be somebody new."""
    priority: Number
    label: str | float | None
    alternative: str | None
    reviews: int


class AgreeStatistic(QuestionRow, Interval):
    """A statistic of the error of measurement."""

    statistic: str
    value: Number


# Raters side by side


class AgreePair(QuestionRow, Interval):
    """Two raters, with their kappa."""

    rater: str
    other: str
    items: int
    kappa: Number
    note: str
    agreement: Number = SOMETIMES
    kappa_plain: Number = SOMETIMES
    kappa_linear: Number = SOMETIMES


class AgreeBothOrders(QuestionRow):
    """A judge's two verdicts on a pair: with the answers as the item names them, and swapped."""

    task: str
    item: str
    rater: str
    as_named: str
    swapped: str
    consistent: bool


class AgreeRetest(QuestionRow, Interval):
    """One rater's two occasions, with their kappa."""

    rater: str
    items: int
    agreement: Number
    kappa: Number


class AgreeCrossTableCell(QuestionRow):
    """How often one rater gave `label` while the other gave `other_label`."""

    rater: str
    other: str
    label: str
    other_label: str
    count: int


class AgreeLimit(AgreeStatistic):
    """Two raters' mean difference, or one of their limits of agreement."""

    rater: str
    other: str
    items: int


# Raters and models against the consensus


class Confusion(QuestionRow):
    consensus: str
    label: str
    count: int
    share: Number


class PrecisionAndRecall(QuestionRow):
    label: str
    given: int
    due: int
    matched: int
    precision: Number
    recall: Number
    f1: Number
    instead: str
    """The label that is most often given in its place."""


class AgreeRaterConfusion(Confusion):
    """How often a rater gave `label` where the consensus is `consensus`."""

    rater: str


class AgreeRaterLabel(PrecisionAndRecall):
    """A rater's precision and recall on one label."""

    rater: str


class AgreeModelConfusion(Confusion):
    """How often a model gave `label` where the people's consensus is `consensus`."""

    model: str


class AgreeModelLabel(PrecisionAndRecall):
    """A model's precision and recall on one label."""

    model: str
    precision_low: Number
    precision_high: Number
    recall_low: Number
    recall_high: Number


class AgreeModel(QuestionRow):
    """A model's test against the people. The best comes first."""

    model: str
    advantage: Number
    """How often the model does at least as well as a person."""
    advantage_low: Number
    advantage_high: Number
    winning_rate: Number
    """The share of the people whom it is shown to be able to replace."""
    passed: bool | None
    people: int
    items: int
    epsilon: float
    accuracy: Number = SOMETIMES
    accuracy_low: Number = SOMETIMES
    accuracy_high: Number = SOMETIMES
    error: Number = SOMETIMES
    agreement: Number = SOMETIMES
    next: str | None
    lead_in: str | None
    """The column in which its `lead` over the `next` model is measured."""
    lead: Number
    lead_low: Number
    lead_high: Number
    beats_next: bool | None
    note: str


class AgreeModelItem(QuestionRow):
    """A model's label for one item, with the risk that it is wrong."""

    model: str
    task: str
    item: str
    label: str
    p_error: Number
    checked: bool
    """Whether people judged the item."""
    words: str | None = SOMETIMES


class AgreeRate(QuestionRow, Interval):
    """A label's rate by a model, corrected by the people's sample."""

    model: str
    label: str
    rate: Number
    model_rate: Number
    sample_rate: Number
    sample_low: Number
    sample_high: Number
    sample: int
    items: int


class AgreeRouting(QuestionRow, Interval):
    """The accuracy if this `share` of a model's items, the riskiest, go to people."""

    model: str
    share: float
    accuracy: Number
    at_random: Number


# Groups


class AgreeDifference(QuestionRow, Interval):
    """The difference in a coefficient between two groups."""

    coefficient: str
    group: str
    other: str
    difference: Number


class AgreeRaterGroup(QuestionRow):
    """A rater in one group."""

    rater: str
    group: str
    reviews: int
    agreement: Number = SOMETIMES
    bias: Number = SOMETIMES
    gap: Number = SOMETIMES


class AgreeDrift(QuestionRow, Interval):
    """A rater whose `measure` changes in one group, or from that group `onwards`."""

    rater: str
    measure: str
    group: str
    onwards: bool
    value: Number
    otherwise: Number
    change: Number


class AgreeReply(Summary):
    """The agreement, each item's consensus, and the raters' reliabilities."""

    counts: ReadCounts
    settings: AgreeSettings
    questions: list[AgreeQuestion]
    failures: list[str]
    """Why questions missed `fail_under`."""
    methods: str = SOMETIMES
    agreement: list[AgreeCoefficient]
    items: list[AgreeItem]
    raters: list[AgreeRater]
    labels: list[AgreeLabel] = SOMETIMES
    confusions: list[AgreeConfusion] = SOMETIMES
    matches: list[AgreeMatch] = SOMETIMES
    regions: list[AgreeRegion] = SOMETIMES
    relabel: list[AgreeRelabel] = SOMETIMES
    measurement: list[AgreeStatistic] = SOMETIMES
    variance: list[AgreeVariance] = SOMETIMES
    design: list[AgreeDesign] = SOMETIMES
    pairs: list[AgreePair] = SOMETIMES
    both_orders: list[AgreeBothOrders] = SOMETIMES
    retest: list[AgreeRetest] = SOMETIMES
    cross_table: list[AgreeCrossTableCell] = SOMETIMES
    bland_altman: list[AgreeLimit] = SOMETIMES
    rater_confusions: list[AgreeRaterConfusion] = SOMETIMES
    rater_labels: list[AgreeRaterLabel] = SOMETIMES
    models: list[AgreeModel] = SOMETIMES
    model_confusions: list[AgreeModelConfusion] = SOMETIMES
    model_labels: list[AgreeModelLabel] = SOMETIMES
    model_items: list[AgreeModelItem] = SOMETIMES
    rates: list[AgreeRate] = SOMETIMES
    routing: list[AgreeRouting] = SOMETIMES
    differences: list[AgreeDifference] = SOMETIMES
    rater_groups: list[AgreeRaterGroup] = SOMETIMES
    drift: list[AgreeDrift] = SOMETIMES
