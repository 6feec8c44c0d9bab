"""The reply of `/v1/inspect`."""

from peerrank.web.replies.common import Object, QuestionRow, ReadCounts, ReadSettings, Summary


class InspectQuestion(QuestionRow):
    """A question that was read."""

    kind: str
    """One of scores, rankings, labels, sets, spans, regions and text."""
    judgements: int
    items: int
    raters: int
    tasks: int
    gold: int
    """The number of known answers."""
    anonymous: bool
    values: str
    """The values, in words."""


class InspectColumn(Object):
    """A column of the input, and what it was taken for."""

    column: str
    role: str
    reason: str
    """Why it is not used. This is empty if it is used."""
    sample: list[str]


class InspectReply(Summary):
    """What was read, and what was left out."""

    counts: ReadCounts
    settings: ReadSettings
    columns: list[InspectColumn]
    sample: list[dict[str, str]]
    """The first rows of the input, as text."""
    questions: list[InspectQuestion]
