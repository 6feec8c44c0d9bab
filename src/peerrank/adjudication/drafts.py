"""One annotator's version of one document, as it was written."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Draft:
    rows: list[list[str]]
    """Rows of any length. Without a `header`, the first may be one."""
    header: tuple[str, ...] | None = None
    """The column names, where the format sets them apart, as JSON does."""
    dropped: Mapping[str, int] = field(default_factory=dict)
    """Lines that were left out, by reason."""


Drafts = Mapping[str, Draft]
"""An annotator's work, by document name."""
