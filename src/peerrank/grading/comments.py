"""Reviewers' written comments, made ready for the feedback pages."""

import re
from collections import defaultdict
from collections.abc import Sequence

from peerrank.data.convert import as_collections, is_numeric
from peerrank.data.judgements import Judgements
from peerrank.data.questions import Answers, ItemKey

_SHORTEST_NAME = 3  # Blanking out an id such as "a" or "12" would ruin the text and hide nobody.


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
