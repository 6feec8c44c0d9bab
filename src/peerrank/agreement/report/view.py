"""One question's result, arranged in the ways that both the page and the terminal show it."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import answer_name, quote_spans, quoted_span_columns, ratings_of, score_name
from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.coefficients import RELIABLE, TENTATIVE
from peerrank.agreement.report.models import passing_models
from peerrank.agreement.report.sentences import summarise
from peerrank.coefficients.distances import Nominal
from peerrank.coefficients.pool import RatingPool
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Scores
from peerrank.data.ratings import count_rated_twice, expand_ranges
from peerrank.stats.arrays import Ints
from peerrank.wording import counted

_MAX_ANSWERS = 50
"""The most answers that are listed under an item."""
_MAX_FLAGGED = 3
"""The most flagged raters that a question's row names."""


class QuestionView:
    """A question's result, with its counts, summary and rows to show.

    `judgements` supplies the items' texts, and `settings` are those of the whole run.
    """

    def __init__(self, result: QuestionResult, judgements: Judgements, settings: Mapping[str, Any]) -> None:
        question = result.question
        self.result = result
        self.judgements = judgements
        self.settings = settings
        self.name = question.name
        self.counts = {
            "judgements": len(question),
            "items": len(question.items),
            "items_rated_twice": count_rated_twice(question.item),
            "raters": len(question.raters),
        }
        if "labels" in result.tables:
            self.counts["categories"] = len(result.tables["labels"])

    @cached_property
    def sentences(self) -> list[str]:
        """The summary that goes with the full table of coefficients."""
        return summarise(self.result, self.settings, list(self.result.coefficients))

    @property
    def design(self) -> str:
        """A line on how many judged how much, and at which level."""
        counts = self.counts
        items = counted(counts["items"], "item")
        if counts["items_rated_twice"] < counts["items"]:
            items += f" ({counts['items_rated_twice']:,} rated twice or more)"
        raters = "unnamed raters" if self.result.question.anonymous else counted(counts["raters"], "rater")
        sizes = f"{counted(counts['judgements'], 'judgement')} of {items} by {raters}"
        if "categories" in counts:
            sizes += f", in {counted(counts['categories'], 'category', 'categories')}"
        reason = self.result.settings.get("level_reason")
        level = f"{self.result.level} ({reason})" if reason else self.result.level
        return f"{sizes}. Level: {level}."

    def coefficient_rows(self, names: Collection[str]) -> pd.DataFrame:
        """Return the rows of these coefficients under their titles, with the leading one first."""
        table = self.result.coefficient_table()
        assert table is not None
        table = table[table["coefficient"].isin(list(names))]
        return table.assign(coefficient=[title_of(name, self.result.level) for name in table["coefficient"]])

    @property
    def weakest_raters(self) -> pd.DataFrame:
        """The table of raters, with the flagged ones first, and then the least reliable."""
        table = self.result.raters
        assert table is not None
        if self.result.level in ("interval", "ratio") and "labels" not in self.result.tables:
            table = table.drop(columns="agreement")  # Measurements hardly ever match exactly, however close they are.
        return table.iloc[np.lexsort((table["reliability"].fillna(np.inf), table["flag"] == ""))]

    @property
    def disputed_items(self) -> Ints:
        """The codes of the items on which raters differ: ties first, then the widest apart or the least agreed.

        Confidence only breaks ties in that order, since a known answer makes it 1 however much raters differ.
        """
        table = self._items
        tie = table["tie"].to_numpy(dtype=bool) if "tie" in table else np.zeros(len(table), dtype=bool)
        dissent = (1 - table["agreement"]).round(9) if "agreement" in table else table["range"]
        spread = table.get("range", dissent)
        order = np.lexsort((table["confidence"], -dissent, -spread, ~tie))
        is_disputed = (spread > 0).to_numpy() | tie
        return order[is_disputed[order]]

    def item_rows(self, items: Ints, max_text_length: int) -> pd.DataFrame:
        """Return the rows of these items, with their texts, ties spelt out, and their tasks if there are several."""
        table = self._items.iloc[items]
        keys = zip(table["task"], table["item"], strict=True)
        titles = [self.judgements.titles.get(key, "")[:max_text_length] for key in keys]
        table = table.assign(text=titles, label=table["label"].fillna("(tie)"))
        if self.result.level == "spans":
            consensus = [self.result.consensus[item] for item in items]
            table = table.assign(**quoted_span_columns(consensus, self._texts_of(items)))
        return table if self._items["task"].nunique() > 1 else table.drop(columns="task")

    def answers_to(self, items: Ints) -> pd.DataFrame:
        """Return who said what about these items, up to a limit for each. `owner` is the item's place in `items`."""
        question = self.result.question
        start = np.searchsorted(question.item, items)
        end = np.searchsorted(question.item, items, "right")
        owner, rows = expand_ranges(start, np.minimum(end - start, _MAX_ANSWERS))
        if isinstance(question, Scores):
            answers = [score_name(score, question.words) for score in question.score[rows].tolist()]
        elif question.kind == "spans":
            texts = self._texts_of(items)
            codes = question.code[rows]
            answers = [
                quote_spans(question.values[code], texts[place]) for code, place in zip(codes, owner, strict=True)
            ]
        else:
            answers = [answer_name(question.values[code]) for code in question.code[rows].tolist()]
        return pd.DataFrame({"owner": owner, "rater": question.raters[question.rater[rows]], "answer": answers})

    @cached_property
    def _items(self) -> pd.DataFrame:
        """The table of items. A run without details skips their agreement, which the report needs all the same."""
        items = self.result.items
        assert items is not None
        if "agreement" in items or "range" in items:
            return items
        question = self.result.question
        code, values = pd.factorize(question.score if isinstance(question, Scores) else question.code)
        pool = RatingPool(ratings_of(question, code, len(values)), Nominal())
        return items.assign(agreement=1 - pool.item_disagreement)

    def _texts_of(self, items: Ints) -> list[str | None]:
        question = self.result.question
        keys = zip(question.tasks[question.item_task[items]], question.items[items], strict=True)
        return [self.judgements.texts.get(key) for key in keys]


def question_table(views: Sequence[QuestionView]) -> pd.DataFrame:
    """Return a row for each question, the weakest first. The index is the question's place in `views`."""
    rows = []
    for view in views:
        result = view.result
        table = result.coefficient_table()
        row: dict[str, Any] = {
            "question": view.name,
            "coefficient": title_of(result.lead, result.level) if result.lead else None,
            "value": result.lead_estimate.value,
            "low": result.lead_estimate.low,
            "high": result.lead_estimate.high,
            "items": view.counts["items_rated_twice"] if table is None else table["items"].iloc[0],
        }
        if result.raters is not None:
            flagged = result.raters["rater"][result.raters["flag"] != ""].tolist()
            row["flagged"] = ", ".join(flagged[:_MAX_FLAGGED]) + (", ..." if len(flagged) > _MAX_FLAGGED else "")
        if "models" in result.tables:
            row["passed"] = ", ".join(passing_models(result.tables["models"])) or "none"
        rows.append(row)
    return pd.DataFrame(rows).sort_values("value", kind="stable")


def about_questions(views: Sequence[QuestionView]) -> str:
    """Return a sentence on how many of the questions reach each of the usual bars."""
    values = np.array([view.result.lead_estimate.value for view in views])
    text = (
        f"Of {len(views):,} questions, {np.sum(values >= RELIABLE):,} reach an agreement of {RELIABLE}, the usual bar "
        f"for relying on one rater, and {np.sum(values < TENTATIVE):,} are under {TENTATIVE}, the bar for even "
        "tentative conclusions."
    )
    if np.isnan(values).any():
        text += f" For {np.isnan(values).sum():,}, agreement is undefined."
    return text
