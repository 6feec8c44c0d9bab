"""What a report says, apart from how it is drawn. Every command describes its page and terminal output with these.

A `Page` has `Section`s, and a section has blocks: paragraphs, `Table`s, `Chart`s and `Facts`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from peerrank.notices import condense

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_ROWS = 40_000
"""A page holds a table's first rows only, up to this many, and says so."""
MAX_DETAIL_ROWS = 120_000
"""The most rows that a page holds in one `Details`."""


@dataclass(frozen=True)
class Details:
    """What opens under a table's row when it is clicked: a sentence, and the rows of `frame` that belong to it."""

    frame: pd.DataFrame
    owner: Sequence[int]
    """For each row of `frame`, the position of its row in the main table."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns to show, as in `Table`."""
    notes: Sequence[str] = ()
    """A sentence for each row of the main table, or for its first `MAX_ROWS` rows."""
    title: str = ""
    """A heading, which tells it from the other details of the same table."""

    @property
    def headings(self) -> Mapping[str, str]:
        """The heading of each column that is shown."""
        return self.columns or {name: str(name) for name in self.frame.columns}


@dataclass(frozen=True)
class Table:
    """A table, which on a page is sortable, searchable and paged. A missing value is shown as a dash."""

    frame: pd.DataFrame
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns to show, with their headings. If this is empty, all are shown under their names."""
    title: str = ""
    decimals: int = 2
    details: Details | Sequence[Details] | None = None
    """What opens under a row. Of several details, a row shows those that have something about it."""
    most: int = 10
    """The most rows that the terminal and a notebook show."""

    @property
    def headings(self) -> Mapping[str, str]:
        """The heading of each column that is shown."""
        return self.columns or {name: str(name) for name in self.frame.columns}


@dataclass(frozen=True)
class Chart:
    """A chart, which the page shows and `plot` returns."""

    draw: Callable[["Axes"], None]
    """Draws the chart on matplotlib axes that already have the shared style."""
    caption: str
    """Says how to read the chart. Screen readers give it in place of the picture."""
    height: float = 3.6
    """The height in inches, at a width of 9. The chart is drawn again at half that width, for phones."""


@dataclass(frozen=True)
class Facts:
    """Names and their values, as a two-column list."""

    entries: Mapping[str, str]


Block = str | Table | Chart | Facts
"""A str is a paragraph of plain text."""


def first_chart(sections: Iterable[Iterable[Block]]) -> Chart | None:
    """Return the first chart among the blocks of these sections, if there is one."""
    return next((block for blocks in sections for block in blocks if isinstance(block, Chart)), None)


@dataclass(frozen=True)
class Section:
    """A part of a page, under its own heading."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """The whole content of a `report.html`."""

    title: str
    subtitle: str
    summary: Sequence[str]
    """The few plain sentences that come first."""
    sections: Sequence[Section]
    figures: Mapping[str, str] = field(default_factory=dict)
    """Up to five headline figures, shown large, by caption."""
    warnings: Sequence[str] = ()

    @property
    def condensed_warnings(self) -> list[str]:
        """The warnings, with one that repeats for several questions shown once."""
        return condense(self.warnings)
