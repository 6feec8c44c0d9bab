"""A page for each submission's authors: its grade, reviews and comments, and nothing that identifies a reviewer."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from peerrank.data.convert import as_collections, is_numeric
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, ItemKey
from peerrank.grading.report.sentences import explanations
from peerrank.grading.tables import QuestionResult
from peerrank.report.html import templates

_SHORTEST_NAME = 3  # Blanking out an id such as "a" or "12" would ruin the text and hide nobody.
Comments = Mapping[tuple[str, str], Mapping[str, Sequence[str]]]
"""By (task, item), then by question."""

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def comment_questions(judgements: Judgements) -> list[Answers]:
    """The questions that were answered in words. Short comments that recur are read as labels."""
    answered = (question for question in judgements.questions if isinstance(question, Answers))
    return [as_collections(one, "text") for one in answered if one.kind in ("text", "labels") and not is_numeric(one)]


def comments_of(questions: Sequence[Answers]) -> dict[ItemKey, dict[str, list[str]]]:
    """The answers by item, in alphabetical order, with the writer's own id taken out."""
    comments: dict[ItemKey, dict[str, list[str]]] = defaultdict(dict)
    for question in questions:
        keys = question.item_keys()
        for item, rater, code in zip(question.item, question.raters[question.rater], question.code, strict=True):
            if text := _unsigned("\n".join(question.values[code]), rater):
                comments[keys[item]].setdefault(question.name, []).append(text)
    return {key: {name: sorted(texts) for name, texts in answers.items()} for key, answers in comments.items()}


def _unsigned(text: str, rater: str) -> str:
    if len(rater) < _SHORTEST_NAME or rater.casefold() not in text.casefold():
        return text
    return re.sub(rf"(?<!\w){re.escape(rater)}(?!\w)", "[reviewer]", text, flags=re.IGNORECASE)


def feedback_pages(graded: Sequence[QuestionResult], comments: Comments, settings: Mapping[str, Any]) -> dict[str, str]:
    """The pages by file name."""
    parts: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for one in graded:
        given = _reviews_in_words(one)
        rows = zip(one.items.index, one.items.to_dict("records"), explanations(one, settings["method"]), strict=True)
        for code, row, why in rows:
            parts[row["task"], row["item"]].append({"graded": one, "row": row, "why": why, "reviews": given[code]})
    several_tasks = len({task for task, _ in parts}) > 1
    template = templates().get_template("feedback.html")
    return {
        name: template.render(
            task=task if several_tasks else "",
            item=item,
            parts=parts[task, item],
            comments=comments.get((task, item), {}),
            interval=settings["interval"],
        )
        for (task, item), name in zip(parts, file_names(list(parts), several_tasks), strict=True)
    }


def _reviews_in_words(graded: QuestionResult) -> dict[int, list[str]]:
    """In order of value, so that a review's position says nothing about who wrote it."""
    reviews = graded.reviews
    if graded.evidence == "scores":
        words = [f"{score:g}" for score in reviews["score"]]
    else:
        places = zip(reviews["place"], reviews["of"], reviews["tied"], strict=True)
        words = [f"place {place} of {length}" + " (tied)" * bool(tied) for place, length, tied in places]
    return dict(pd.Series(words, dtype=object).groupby(reviews["item"]).agg(list))


def file_names(keys: Sequence[tuple[str, str]], with_task: bool) -> list[str]:
    """Safe on any file system. An id that had to be altered, or clashes with another, gets a digest of itself."""
    wanted = [f"{task}-{item}" if with_task else item for task, item in keys]
    safe = [re.sub(r"[^\w@.-]+", "_", name).strip("._-")[:50] for name in wanted]
    uses = Counter(name.casefold() for name in safe)
    return [
        f"{stem}.html"
        if stem == name and uses[stem.casefold()] == 1 and not _RESERVED_ON_WINDOWS.fullmatch(stem)
        else f"{stem.replace('.', '_')}~{hashlib.sha256(ascii(key).encode()).hexdigest()[:10]}.html"
        for key, name, stem in zip(keys, wanted, safe, strict=True)
    ]
