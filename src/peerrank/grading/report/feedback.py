"""A page for each submission's authors: its grade, reviews and comments, and nothing that identifies a reviewer."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.convert import as_collections, is_numeric
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, ItemKey, Question, Scores
from peerrank.grading.report.explanations import explanations
from peerrank.grading.tables import QuestionResult
from peerrank.report.html import templates

_SHORTEST_NAME = 3  # Blanking out an id such as "a" or "12" would ruin the text and hide nobody.
Comments = Mapping[tuple[str, str], Mapping[str, Sequence[str]]]
"""By (task, item), then by question."""

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Feedback(NamedTuple):
    """What the pages show besides the results."""

    comments: Comments
    criteria: Sequence[Question]
    """Those behind a plain sum."""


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


def feedback_pages(graded: Sequence[QuestionResult], feedback: Feedback, settings: Mapping[str, Any]) -> dict[str, str]:
    """The pages by file name."""
    parts: dict[ItemKey, list[dict[str, Any]]] = defaultdict(list)
    for one in graded:
        question, given = one.fitted.question, _reviews_in_words(one)
        grades = one.fitted.units == "grades"
        common = {"name": one.name, "places": one.decimals, "relative": one.fitted.units in ("relative", "elo")}
        corrected_reviews = _corrected_reviews(one)
        scales = _scales_in_words(question) if isinstance(question, Scores) else {}
        out_of = (
            question.scale[1]
            if grades and question.scale and not question.lower_is_better and not _words(question)
            else None
        )
        for at, (row, why) in enumerate(
            zip(one.shown.to_dict("records"), explanations(one, settings["method"]), strict=True)
        ):
            own = {"row": row, "why": why, "reviews": given[at], "scale": scales.get(row["task"], ""), "out_of": out_of}
            own["corrected_reviews"] = corrected_reviews.get(at, [])
            own["unpulled"] = sum(corrected * weight for _, corrected, weight in corrected_reviews.get(at, []))
            parts[row["task"], row["item"]].append(common | own)
    criteria = {
        one.name: (_scores_by_item(one), _scales_in_words(one)) for one in feedback.criteria if isinstance(one, Scores)
    }
    several_tasks = len({task for task, _ in parts}) > 1
    template = templates().get_template("feedback.html")
    return {
        name: template.render(
            task=key[0] if several_tasks else "",
            item=key[1],
            parts=parts[key],
            criteria={title: (given[key], scale[key[0]]) for title, (given, scale) in criteria.items() if key in given},
            comments=feedback.comments.get(key, {}),
            interval=settings["interval"],
        )
        for key, name in zip(parts, file_names(list(parts), several_tasks), strict=True)
    }


def _corrected_reviews(graded: QuestionResult) -> dict[int, list[tuple[float, float, float]]]:
    """Return, by row of the items, each review's score, corrected score and weight, in order of value."""
    corrected_reviews = defaultdict(list)
    if "share" in graded.reviews and graded.fitted.units == "grades":
        counted = graded.reviews[graded.reviews["share"] > 0].sort_values(["score", "bias", "own_weight"])
        for row, score, bias, weight in counted[["item", "score", "bias", "own_weight"]].itertuples(index=False):
            corrected_reviews[row].append((score, score - bias, weight))
    return corrected_reviews


def _words(question: Question) -> tuple[str, ...]:
    return question.words if isinstance(question, Scores) else ()


def _scales_in_words(scores: Scores) -> dict[str, str]:
    """By task. Without a declared scale, all that is known is the range of the class's reviews."""
    direction = " Lower is better." * scores.lower_is_better
    if scores.words:
        text = "The scale is " + ", ".join(f"{word} ({at})" for at, word in enumerate(scores.words, 1)) + "."
        return dict.fromkeys(scores.tasks, text + direction)
    if scores.scale:
        return dict.fromkeys(scores.tasks, "The scale runs from {:g} to {:g}.".format(*scores.scale) + direction)
    seen = pd.Series(scores.score).groupby(scores.tasks[scores.item_task[scores.item]]).agg(["min", "max"])
    return {
        task: f"Across the class, reviews ran from {low:g} to {high:g}.{direction}"
        for task, low, high in seen.itertuples()
    }


def _scores_by_item(scores: Scores) -> dict[ItemKey, str]:
    """In order of value, so that a review's position says nothing about who wrote it."""
    words = dict(enumerate(scores.words, 1))
    given = np.split(scores.score[np.lexsort((scores.score, scores.item))], np.cumsum(np.bincount(scores.item))[:-1])
    texts = (", ".join(words.get(score) or f"{round(score, 2):g}" for score in own.tolist()) for own in given)
    return dict(zip(scores.item_keys(), texts, strict=True))


def _reviews_in_words(graded: QuestionResult) -> list[str]:
    """For each row of the items. Of pairs, the explanation's wins and losses say it all."""
    question, reviews = graded.fitted.question, graded.reviews
    if isinstance(question, Scores):
        given = list(_scores_by_item(question).values())
        return [given[code] for code in graded.order]
    places: list[Counter[str]] = [Counter() for _ in graded.order]
    if graded.evidence == "rankings":
        for row, place, length, tied in reviews[["item", "place", "of", "tied"]].itertuples(index=False):
            places[row][f"place {place} of {length}" + " (tied)" * bool(tied)] += 1
    return [
        ", ".join(f"{text} ({times} times)" if times > 1 else text for text, times in own.items()) for own in places
    ]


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
