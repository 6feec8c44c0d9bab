"""The reply of `/v1/assign`."""

from typing import Literal

from pydantic import ConfigDict

from peerrank.web.replies.common import SOMETIMES, Counts, Number, Object, Summary


class AssignBids(Object):
    """The reviews of the plan, by their reviewer's bid."""

    wanted: int
    neutral: int
    unwanted: int


class AssignChangeCounts(Object):
    """The reviews, by what became of them with the option `keep`."""

    kept: int
    removed: int
    added: int
    to_tell: int
    """The reviewers who are still on the roster, and whose work has changed."""


class AssignCounts(Counts):
    """The size of the plan."""

    barred: int
    """The reviews that conflicts rule out."""
    own_work: int = SOMETIMES
    """The papers that have a reviewer among their authors."""
    bids: AssignBids = SOMETIMES
    changes: AssignChangeCounts = SOMETIMES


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
    """A review of `item` or, with the option `pairs`, a comparison of `left` and `right`.

    With the option `keep`, it also has any further columns of the earlier plan.
    """

    model_config = ConfigDict(extra="allow")

    rater: str
    item: str = SOMETIMES
    task: str = SOMETIMES
    """The paper's track."""
    left: str = SOMETIMES
    right: str = SOMETIMES
    winner: str | float | None = SOMETIMES
    """This is for the rater to fill in. It is empty, unless it comes from an earlier round."""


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


class AssignList(Object):
    """A reviewer and their work, for a mail merge. Each list is one text, with semicolons between its entries."""

    rater: str
    name: str
    email: str
    login: str = SOMETIMES
    """This is given if the roster has a column of logins."""
    reviews: int
    items: str
    titles: str = SOMETIMES
    added: str = SOMETIMES
    removed: str = SOMETIMES


class AssignChange(Object):
    """A review or comparison that was added to the earlier plan, or removed from it."""

    rater: str
    item: str = SOMETIMES
    left: str = SOMETIMES
    right: str = SOMETIMES
    change: Literal["added", "removed"]
    reason: str


class AssignReply(Summary):
    """Who reviews what."""

    counts: AssignCounts
    settings: AssignSettings
    connected: bool
    """Whether each submission is linked to every other by a chain of shared reviewers, or of pairs."""
    assignments: list[Assignment]
    submissions: list[AssignSubmission]
    loads: list[AssignLoad]
    lists: list[AssignList]
    plan_changes: list[AssignChange] = SOMETIMES
    withdrawn: list[Assignment] = SOMETIMES
    """The removed reviews that had answers, with those answers."""
