"""The reply of `/v1/grade`."""

from pydantic import ConfigDict

from peerrank.grading.methods import SWITCHES
from peerrank.grading.options import RECORDED_OPTIONS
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


class GradeCriterion(Object):
    """A row of the rubric."""

    name: str
    task: str
    """This is empty if the row is for every task."""
    maximum: float
    weight: float


class GradeSettings(ReadSettings):
    """How the input was read, and the options that it was graded with."""

    recorded_options = (*RECORDED_OPTIONS, *SWITCHES)

    method_title: str
    cutoff: float | dict[str, float | None] | None
    """A lone pass mark, or the lowest score of each band."""
    covariate: list[list[str]]
    """The left and the right column of each covariate."""
    rubric: list[GradeCriterion] = SOMETIMES


class GradeQuestion(QuestionRow):
    """What was fitted to one question, and what the model learnt."""

    evidence: str
    units: str
    scale: str
    """The scale, in words."""
    converged: bool
    typical_correlation: Number = SOMETIMES
    typical_noise: Number = SOMETIMES
    bias_spread: Number = SOMETIMES
    careless_share: Number = SOMETIMES
    reversed_share: Number = SOMETIMES
    # These come with staff grades.
    peer_offset: Number = SOMETIMES
    staff_disagreement: Number = SOMETIMES
    staff_move: Number = SOMETIMES
    grade_per_sd: Number = SOMETIMES
    # These come with pairs.
    ssr: Number = SOMETIMES
    """The scale separation reliability."""
    split_half: Number = SOMETIMES
    adaptive: bool = SOMETIMES
    """Whether the pairs seem to have been chosen adaptively, which inflates `ssr`."""
    more_needed: int | None = SOMETIMES
    """How many more comparisons the `target_reliability` needs."""
    # These come with some of the classic methods.
    proved_optimal: bool = SOMETIMES
    margins_reversed: Number = SOMETIMES
    lower_bound: Number = SOMETIMES
    tie_margin: Number = SOMETIMES
    approximated_lists: int = SOMETIMES


class ScoredItem(Object):
    task: str
    item: str
    score: Number


class GradeItem(QuestionRow, Interval, ScoredItem):
    """An item's result on one question. The best come first within each question and task."""

    rank: int
    rank_low: int | None
    rank_high: int | None
    reviews: int
    group: int
    """Items in different groups share no rater and no comparison."""
    se: Number = SOMETIMES
    mean: Number = SOMETIMES
    median: Number = SOMETIMES
    adjustment: Number = SOMETIMES
    """The score minus the plain mean."""
    staff_low: Number = SOMETIMES
    """The lower end of the range in which the organiser's own grade would probably fall."""
    staff_high: Number = SOMETIMES
    staff_graded: bool | None = SOMETIMES
    p_top: Number = SOMETIMES
    """The chance of being among the best `top`."""
    p_cutoff: Number = SOMETIMES
    """The chance of reaching the `cutoff`."""
    band: str | None = SOMETIMES
    p_band: Number = SOMETIMES
    infit: Number = SOMETIMES
    title: str | None = SOMETIMES
    author: str | None = SOMETIMES


class GradeRater(QuestionRow, Interval):
    """A rater on one question. The most reliable come first."""

    rater: str
    reliability: Number
    measure: str
    """What the method gives as the reliability."""
    weight: Number
    """How much their reviews count. 1 is typical."""
    reviews: int
    flag: str
    """A reason to read their reviews. This is empty if there is none."""
    bias: Number
    p_careless: Number = SOMETIMES
    p_reversed: Number = SOMETIMES
    infit: Number = SOMETIMES
    position: Number = SOMETIMES
    """How far they favour the left item of a pair, in log odds."""
    position_low: Number = SOMETIMES
    position_high: Number = SOMETIMES
    camp: int | None = SOMETIMES


class GradeReview(QuestionRow, ScoredItem):
    """A review, with what was subtracted from its score and its part in the grade."""

    rater: str
    bias: Number
    share: Number


class GradeRegrade(QuestionRow, Interval, ScoredItem):
    """An item for staff to grade next."""

    reviews: int
    reason: str


class GradebookRow(Object):
    """A student. The row also has the roster's columns of ids.

    With several questions or tasks, each has its own `grade`, `low`, `high`, `band` and `reviews_received`, with its
    name after a space.
    """

    model_config = ConfigDict(
        json_schema_extra={
            # A roster's heading, such as "high school", may start like one of ours, so text is allowed too.
            "patternProperties": {
                "^(grade|low|high|reviews_received) ": {"type": ["number", "null", "string"]},
                "^band ": {"type": ["string", "null"]},
            },
            "additionalProperties": {"type": "string"},
        }
    )

    grade: Number = SOMETIMES
    low: Number = SOMETIMES
    high: Number = SOMETIMES
    band: str | None = SOMETIMES
    reviews_received: int = SOMETIMES
    reviews_done: int | None
    note: str
    item: str


class GradeCampItem(QuestionRow, ScoredItem):
    """An item in one camp's own ranking."""

    camp: int
    rank: int


class GradeFriends(QuestionRow):
    """Two raters who mark each other up."""

    rater: str
    friend: str
    reviews: int
    gave: Number
    received: Number
    z: Number


class GradeEffect(Interval):
    """The effect of position or of a covariate on pairs, in log odds."""

    effect: str
    value: Number
    question: str = SOMETIMES


class GradeNextPair(Object):
    """A pair to judge next."""

    rater: str = SOMETIMES
    left: str
    right: str
    task: str = SOMETIMES


class GradeReply(Summary):
    """The items' scores and the raters' reliabilities."""

    counts: ReadCounts
    settings: GradeSettings
    questions: list[GradeQuestion]
    items: list[GradeItem]
    raters: list[GradeRater]
    reviews: list[GradeReview] = SOMETIMES
    """This is given where the default method graded scores."""
    regrade: list[GradeRegrade] = SOMETIMES
    gradebook: list[GradebookRow] = SOMETIMES
    """This is given with a `roster`."""
    camps: list[GradeCampItem] = SOMETIMES
    friends: list[GradeFriends] = SOMETIMES
    effects: list[GradeEffect] = SOMETIMES
    next_pairs: list[GradeNextPair] = SOMETIMES
