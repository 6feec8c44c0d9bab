"""The rows of a generalizability study, in the reply of `/v1/agree`."""

from pydantic import ConfigDict, Field

from peerrank.web.replies.common import Number, QuestionRow


class AgreeVariance(QuestionRow):
    """The variance of the scores that is due to one source."""

    source: str
    """`item`, `rater`, a facet, an interaction such as `item x rater`, or `residual`."""
    variance: float
    share: Number


class AgreeDesign(QuestionRow):
    """The reliability of an item's mean score in one design. Each facet adds a key, with its number of levels."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, int] = Field(init=False)

    raters: int
    g: Number
    """The reliability for comparing items with each other."""
    phi: Number
    """The reliability for comparing an item with a fixed mark."""
