"""A page for each student: every grade step by step, and nothing that identifies a reviewer or a teammate's rating."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from peerrank.courses.term import Marked, Term
from peerrank.grading.report.feedback import file_names
from peerrank.report.files import Content
from peerrank.report.templates import templates

_WORD = re.compile(r"\w+(?:[.@+-]\w+)*")


def student_pages(term: Term, steps: pd.DataFrame) -> dict[str, Content]:
    """By file name. Each is made when it is written."""
    template, hidden = templates().get_template("student.html"), _Hider(term)
    own_steps = defaultdict(list)
    for row, name, step, points, total, reason in zip(
        *(steps[name].tolist() for name in ("row", "assignment", "step", "points", "total", "reason")), strict=True
    ):
        words = step.removesuffix(reason) + hidden(reason, row) if reason else step
        own_steps[row, name].append((words, f"{points:+.2f}", _number(total)))
    parts = [(one.policy, list(one.marks.itertuples()), _received(one)) for one in term.assignments]
    totals = list(term.totals.itertuples())

    def render(row: int) -> str:
        counting = sum(policy.weight for policy, marks, _ in parts if not marks[row].excused) or 1
        assignments = [
            {
                "policy": policy,
                "marks": marks[row],
                "grade": "excused" if marks[row].excused else _number(marks[row].grade),
                "share": 0 if marks[row].excused else 100 * policy.weight / counting,
                "steps": own_steps.get((row, policy.name), []),
                "scores": received[row].get("scores", []),
                "criteria": received[row].get("criteria", []),
                "comments": sorted(hidden(text, row) for text in received[row].get("comments", [])),
            }
            for policy, marks, received in parts
        ]
        return template.render(name=term.names[row], total=totals[row], assignments=assignments, known=pd.notna)

    names = file_names([("", student) for student in term.roster.students], False)
    return {name: partial(render, row) for row, name in enumerate(names)}


def _received(one: Marked) -> list[dict[str, Any]]:
    """By student. Scores stand in order of value, and criteria only as means, so that neither points to a writer."""
    received: list[dict[str, Any]] = [{} for _ in one.notes]
    if (reviews := one.reviews) is None:
        return received
    by_item: list[dict[str, Any]] = [{"scores": [], "comments": []} for _ in reviews.owners]
    table = reviews.table.sort_values("score")
    for item, score, comment in zip(*(table[name].tolist() for name in ("item", "score", "comment")), strict=True):
        by_item[item]["scores"] += [] if np.isnan(score) else [f"{round(score, 2):g}"]
        by_item[item]["comments"] += [comment.strip()] if comment else []
    if reviews.maxima:
        means = reviews.criteria[list(reviews.maxima)].groupby(reviews.table["item"]).mean()
        for item, *shares in means.itertuples():
            criteria = zip(reviews.maxima.items(), shares, strict=True)
            by_item[item]["criteria"] = [
                f"{name} {share * top:.1f} of {top:g}" for (name, top), share in criteria if not np.isnan(share)
            ]
    sure = one.marks["reviews"].notna() & ~one.marks["in_doubt"]
    for item, rows in enumerate(reviews.owners):
        for row in filter(sure.to_numpy().__getitem__, rows):
            received[row] = by_item[item]
    return received


class _Hider:
    """Takes other people's names, ids and addresses out of a comment or an override's reason."""

    def __init__(self, term: Term) -> None:
        self.rows: dict[tuple[str, ...], set[int]] = defaultdict(set)
        raters = (rater for one in term.assignments if one.reviews for rater in one.reviews.question.raters)
        for rater in set(raters):
            self.rows[self._key(rater)] = set()
        for names in (term.roster.students, term.names, *term.roster.other_ids):
            for row, name in enumerate(names):
                self.rows[self._key(name)].add(row)
        self.longest = min(max(map(len, self.rows)), 8)

    def __call__(self, text: str, own: int) -> str:
        words, pieces, end = list(_WORD.finditer(text)), [], 0
        keys = [word[0].casefold() for word in words]
        for first, word in enumerate(words):
            for last in range(min(first + self.longest, len(words)), first, -1) if word.start() >= end else ():
                key = tuple(keys[first:last])
                if key in self.rows and self.rows[key] != {own} and self._telling(key):
                    pieces += [text[end : word.start()], "[a student]"]
                    end = words[last - 1].end()
                    break
        return "".join([*pieces, text[end:]])

    @staticmethod
    def _key(name: str) -> tuple[str, ...]:
        return tuple(_WORD.findall(name.casefold()))

    @staticmethod
    def _telling(key: tuple[str, ...]) -> bool:
        """Hiding an id such as `a` or `12` would ruin the text."""
        text = "".join(key)
        return not re.fullmatch(r"\d{0,3}|[a-z]{1,2}", text)


def _number(value: float) -> str:
    return "–" if np.isnan(value) else f"{value:.2f}"
