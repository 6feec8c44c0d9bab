"""What the reply of `/v1/agree` has for a question of boxes or segments."""

from peerrank.web.replies.common import SOMETIMES, Number, Object, QuestionRow


class AgreeRegion(QuestionRow):
    """A box or a segment that most of an item's raters marked."""

    task: str
    item: str
    label: str | None
    """The commonest label. It is null on a tie."""
    alternative: str
    """The labels that are tied."""
    x: Number = SOMETIMES
    y: Number = SOMETIMES
    width: Number = SOMETIMES
    height: Number = SOMETIMES
    rotation: Number = SOMETIMES
    """The degrees by which the box is turned clockwise about its corner at `x` and `y`."""
    start: Number = SOMETIMES
    end: Number = SOMETIMES
    votes: int
    """How many raters marked it."""
    reviews: int
    """How many raters judged the item."""
    confidence: float
    """The share of the item's vote that marked it."""


class RegionRaterColumns(Object):
    """The columns that a rater has on a question of regions."""

    regions: int | None = SOMETIMES
    """How many regions the rater marked."""
    misses: int | None = SOMETIMES
    """The regions that most of the other raters marked, and this one did not."""
    extras: int | None = SOMETIMES
    """The rater's regions that no other rater marked."""
    precision: Number = SOMETIMES
    recall: Number = SOMETIMES
    overlap: Number = SOMETIMES
    """The mean intersection over union of the rater's matched regions."""
    label_agreement: Number = SOMETIMES
    """The share of those matches in which both regions have the same label."""
