"""One question's share of a report, and the views of it that the page and the terminal both show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from peerrank.agreement.names import title_of
from peerrank.report.content import Section
from peerrank.stats.arrays import Ints
from peerrank.wording import counted


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    name: str
    level: str
    level_reason: str
    consensus: str
    counts: Mapping[str, int]
    sentences: Sequence[str]
    agreement: pd.DataFrame | None
    """The leading coefficient comes first."""
    items: pd.DataFrame | None
    raters: pd.DataFrame | None
    tables: Mapping[str, pd.DataFrame]
    sections: Sequence[Section]
    titles: Mapping[tuple[str, str], str]
    answers: Callable[[Ints], pd.DataFrame]
    """Who said what about the items at these places: `owner`, `rater` and `answer`."""

    @property
    def design(self) -> str:
        counts = self.counts
        items = counted(counts["items"], "item")
        if counts["items_rated_twice"] < counts["items"]:
            items += f" ({counts['items_rated_twice']:,} rated twice or more)"
        sizes = f"{counted(counts['judgements'], 'judgement')} of {items} by {counted(counts['raters'], 'rater')}"
        if "categories" in counts:
            sizes += f", in {counted(counts['categories'], 'category', 'categories')}"
        return f"{sizes}. Level: {self.level}" + (f" ({self.level_reason})." if self.level_reason else ".")

    @property
    def coefficients(self) -> pd.DataFrame:
        assert self.agreement is not None
        return self.agreement.assign(coefficient=self.agreement["coefficient"].map(title_of))

    @property
    def weakest_raters(self) -> pd.DataFrame:
        """Flagged raters first, then the least reliable."""
        assert self.raters is not None
        table = self.raters
        if self.level in ("interval", "ratio") and "labels" not in self.tables:
            table = table.drop(columns="agreement")  # Measurements hardly ever match exactly, however close they are.
        return table.iloc[np.lexsort((table["reliability"].fillna(np.inf), table["flag"] == ""))]

    @property
    def disputed(self) -> Ints:
        """The places of the items on which raters differ: ties first, then the widest apart or least agreed.

        Confidence only orders equals, as a known answer makes it 1 however much the raters differ.
        """
        assert self.items is not None
        table = self.items
        tie = table["tie"].to_numpy(dtype=bool) if "tie" in table else np.zeros(len(table), dtype=bool)
        dissent = (1 - table["agreement"]).round(9) if "agreement" in table else table["range"]
        apart = table.get("range", dissent)
        order = np.lexsort((table["confidence"], -dissent, -apart, ~tie))
        return order[((apart > 0).to_numpy() | tie)[order]]

    def item_rows(self, places: Ints, longest_title: int) -> pd.DataFrame:
        """These items with their texts, ties spelt out, and their tasks only if there are several."""
        assert self.items is not None
        table = self.items.iloc[places]
        titles = [self.titles.get(key, "")[:longest_title] for key in zip(table["task"], table["item"], strict=True)]
        table = table.assign(text=titles, label=table["label"].fillna("(tie)"))
        return table if self.items["task"].nunique() > 1 else table.drop(columns="task")


def present(table: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """The headings of the columns that the table has, and that hold something."""
    return {
        name: heading
        for name, heading in headings.items()
        if name in table and (table[name].notna() & (table[name] != "")).any()
    }
