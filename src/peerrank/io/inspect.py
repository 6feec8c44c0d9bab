"""What `peerrank inspect` tells: what was read, question by question, and what was left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Rankings, Scores
from peerrank.io.api import Input, as_judgements
from peerrank.io.options import ReadOptions
from peerrank.report.content import Block, Facts, Table
from peerrank.report.reading import reading_facts
from peerrank.report.result import Result
from peerrank.wording import counted, listed

_SHOWN = ("question", "kind", "judgements", "items", "raters")


@dataclass(eq=False, repr=False, kw_only=True)
class Inspection(Result):
    questions: pd.DataFrame

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {"questions": self.questions}

    def _overview(self) -> list[Block]:
        facts = reading_facts(self.counts, self.settings)
        if self.counts["tasks"] > 1:
            facts["Used"] += f", {counted(self.counts['tasks'], 'task')}"
        table = Table(self.questions, {name: name.capitalize() for name in _SHOWN}, most=100)
        values = dict(zip(self.questions["question"][:100], self.questions["values"][:100], strict=True))
        return [Facts(facts), table, Facts(values)]


def inspect(data: Input, **reading: Any) -> Inspection:
    judgements = as_judgements(data, ReadOptions(**reading))
    return Inspection(
        counts=judgements.counts,
        warnings=list(judgements.warnings),
        settings={"source": judgements.source, "format": judgements.format, "reading": dict(judgements.reading)},
        questions=pd.DataFrame(map(_described, judgements.questions)),
    )


def _described(question: Question) -> dict[str, Any]:
    reviews = np.bincount(question.item)
    remarks = [
        _values(question),
        f"judgements an item: {_span(reviews.min(), reviews.max())}",
        counted(len(question.gold), "known answer") if question.gold else "",
        "anonymous raters" if question.anonymous else "",
        "graded only if named by --value" if question.aside else "",
    ]
    return {
        "question": question.name,
        "kind": question.kind,
        "judgements": len(question),
        "items": len(question.items),
        "raters": len(question.raters),
        "tasks": len(question.tasks),
        "gold": len(question.gold),
        "anonymous": question.anonymous,
        "values": "; ".join(filter(None, remarks)),
    }


def _values(question: Question) -> str:
    if isinstance(question, Scores):
        return _scores(question, question.score)
    if isinstance(question, Rankings):
        lengths = question.lengths
        lists = "pairs" if (lengths == 2).all() else f"lists of {_span(lengths.min(), lengths.max())}"
        tied = np.count_nonzero(question.tier[question.start[1:] - 1] < lengths - 1)
        scores = np.empty(0) if question.score is None else question.score[~np.isnan(question.score)]
        return f"{lists}, {tied:,} with ties" + (f"; {_scores(question, scores)}" if len(scores) else "")
    assert isinstance(question, Answers)
    if question.kind == "text":
        return counted(len(question.values), "different answer")
    if question.kind == "labels":
        return listed(question.values, 10)
    return listed(sorted({getattr(member, "label", member) for answer in question.values for member in answer}), 10)


def _scores(question: Scores | Rankings, scores: np.ndarray) -> str:
    if isinstance(question, Scores) and question.words:
        return " < ".join(question.words)
    scale = f" on a scale of {_span(*question.scale)}" if question.scale else ""
    direction = "lower" if question.lower_is_better else "higher"
    return f"scores {_span(scores.min(), scores.max())}{scale}, {direction} is better"


def _span(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(number_text(round(float(end), 6)) for end in (low, high)))
