"""The reply of `/v1/assign`."""

from peerrank.web.replies.common import SOMETIMES, Counts, Number, Object, Summary


class AssignBids(Object):
    """The reviews of the plan, by their reviewer's bid."""

    wanted: int
    neutral: int
    unwanted: int


class AssignCounts(Counts):
    """The size of the plan."""

    barred: int
    """The reviews that conflicts rule out."""
    own_work: int = SOMETIMES
    """The papers that have a reviewer among their authors."""
    bids: AssignBids = SOMETIMES


class AssignSettings(Object):
    """The choices that the plan was made with."""

    reviews: int
    student: str
    """The roster's column of ids."""
    group: str | None
    """The roster's column of groups."""
    individual: bool
    seed: int
    pairs: bool
    cap: int | None


class Assignment(Object):
    """A review of `item` or, with the option `pairs`, a comparison of `left` and `right`."""

    rater: str
    item: str = SOMETIMES
    task: str = SOMETIMES
    """The paper's track."""
    left: str = SOMETIMES
    right: str = SOMETIMES
    winner: str = SOMETIMES
    """This is empty, for the rater to fill in."""


class AssignSubmission(Object):
    """A piece of work that is to be reviewed."""

    item: str
    authors: str
    title: str = SOMETIMES
    task: str = SOMETIMES
    reviews: int
    part: int
    """The connected part of the design that it lies in, from 1."""
    weight: Number = SOMETIMES
    """The mean weight of its reviewers."""
    bid: Number = SOMETIMES
    """The mean bid of its reviewers."""


class AssignLoad(Object):
    """A reviewer, and how much they are to do."""

    rater: str
    group: str
    reviews: int
    weight: Number = SOMETIMES
    bid: Number = SOMETIMES
    """Their mean bid on the papers that they get."""
    cap: int | None = SOMETIMES


class AssignReply(Summary):
    """Who reviews what."""

    counts: AssignCounts
    settings: AssignSettings
    connected: bool
    """Whether each submission is linked to every other by a chain of shared reviewers, or of pairs."""
    assignments: list[Assignment]
    submissions: list[AssignSubmission]
    loads: list[AssignLoad]
