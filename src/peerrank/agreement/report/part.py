"""One question's share of a report, and the views of it that the page and the terminal both show."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from peerrank.agreement.coding import answer_name, ratings_of, score_name, worded_spans, words_of
from peerrank.agreement.coefficients.distances import Nominal
from peerrank.agreement.coefficients.estimates import Estimate
from peerrank.agreement.coefficients.names import title_of
from peerrank.agreement.coefficients.pool import Pool
from peerrank.agreement.question import QuestionResult
from peerrank.agreement.report.sentences import RELIABLE, TENTATIVE, sentences
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Scores
from peerrank.data.ratings import rated_twice, runs
from peerrank.stats.arrays import Ints
from peerrank.wording import counted

_MAX_ANSWERS = 50


class Part:
    def __init__(self, found: QuestionResult, judgements: Judgements, settings: Mapping[str, Any]) -> None:
        question = found.question
        self.found, self.judgements, self.settings = found, judgements, settings
        self.name, self.level, self.raters, self.tables = question.name, found.level, found.raters, found.tables
        self.agreement = found.agreement()
        self.sentences = sentences(found, settings)
        self.counts = {
            "judgements": len(question),
            "items": len(question.items),
            "items_rated_twice": rated_twice(question.item),
            "raters": len(question.raters),
        } | ({"categories": len(found.tables["labels"])} if "labels" in found.tables else {})

    @cached_property
    def items(self) -> pd.DataFrame | None:
        """A bare fit skips the agreement on each item, but its report must still know where the raters differ."""
        items, question = self.found.items, self.found.question
        if items is None or {"agreement", "range"} & set(items):
            return items
        code, values = pd.factorize(question.score if isinstance(question, Scores) else question.code)
        return items.assign(agreement=1 - Pool(ratings_of(question, code, len(values)), Nominal()).item_disagreement)

    def answers(self, items: Ints) -> pd.DataFrame:
        """Who said what about these items, up to a limit for each. `owner` is the item's place in `items`."""
        question = self.found.question
        first, end = np.searchsorted(question.item, items), np.searchsorted(question.item, items, "right")
        owner, rows = runs(first, np.minimum(end - first, _MAX_ANSWERS))
        if isinstance(question, Scores):
            answers = [score_name(score, question.words) for score in question.score[rows].tolist()]
        elif question.kind == "spans":
            texts = self._texts(items)
            answers = [
                words_of(question.values[code], texts[at]) for code, at in zip(question.code[rows], owner, strict=True)
            ]
        else:
            answers = [answer_name(question.values[code]) for code in question.code[rows].tolist()]
        return pd.DataFrame({"owner": owner, "rater": question.raters[question.rater[rows]], "answer": answers})

    @property
    def design(self) -> str:
        counts, reason = self.counts, self.found.settings.get("level_reason")
        items = counted(counts["items"], "item")
        if counts["items_rated_twice"] < counts["items"]:
            items += f" ({counts['items_rated_twice']:,} rated twice or more)"
        raters = "unnamed raters" if self.found.question.anonymous else counted(counts["raters"], "rater")
        sizes = f"{counted(counts['judgements'], 'judgement')} of {items} by {raters}"
        if "categories" in counts:
            sizes += f", in {counted(counts['categories'], 'category', 'categories')}"
        return f"{sizes}. Level: {self.level}" + (f" ({reason})." if reason else ".")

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

    def _texts(self, items: Ints) -> list[str | None]:
        question = self.found.question
        keys = zip(question.tasks[question.item_task[items]], question.items[items], strict=True)
        return list(map(self.judgements.texts.get, keys))

    def item_rows(self, places: Ints, longest_title: int) -> pd.DataFrame:
        """These items with their texts, ties spelt out, and their tasks only if there are several."""
        assert self.items is not None
        table = self.items.iloc[places]
        titles = [
            self.judgements.titles.get(key, "")[:longest_title]
            for key in zip(table["task"], table["item"], strict=True)
        ]
        table = table.assign(text=titles, label=table["label"].fillna("(tie)"))
        if self.level == "spans":
            spans: list[Any] = [
                (*self.found.decided[place], text) for place, text in zip(places, self._texts(places), strict=True)
            ]
            table = table.assign(**worded_spans(spans))
        return table if self.items["task"].nunique() > 1 else table.drop(columns="task")


def question_table(parts: Sequence[Part]) -> pd.DataFrame:
    """A row a question, the weakest first. The index is its place in `parts`."""
    rows = []
    for part in parts:
        lead = part.found.coefficients.get(part.found.lead or "", Estimate())
        row: dict[str, Any] = {"question": part.name, "coefficient": part.found.lead and title_of(part.found.lead)}
        row |= {"value": lead.value, "low": lead.low, "high": lead.high, "items": part.counts["items"]}
        if part.raters is not None:
            flagged = part.raters["rater"][part.raters["flag"] != ""].tolist()
            row["flagged"] = ", ".join(flagged[:3] + ["..."] * (len(flagged) > 3))
        if (models := part.tables.get("models")) is not None:
            row["passed"] = ", ".join(models["model"][models["passed"].eq(True)]) or "none"
        rows.append(row)
    return pd.DataFrame(rows).sort_values("value", kind="stable")


def about_questions(parts: Sequence[Part]) -> str:
    values = np.array([part.found.coefficients.get(part.found.lead or "", Estimate()).value for part in parts])
    undefined = f", and for {np.isnan(values).sum():,} it is undefined" * bool(np.isnan(values).any())
    return (
        f"Of {len(parts):,} questions, {np.sum(values >= RELIABLE):,} reach an agreement of {RELIABLE}, the usual bar "
        f"for relying on one rater; {np.sum(values < TENTATIVE):,} are under {TENTATIVE}, the bar for even tentative "
        f"conclusions{undefined}."
    )
