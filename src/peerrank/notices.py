"""Warnings, each with a stable code, the facts behind it, and a wording.

Every task has one catalogue, `notices.py`, which holds the wording of all its warnings. A model or a reader calls an
entry of the catalogue with the facts, and never builds a sentence itself:

    @warning("too_few_pairs")
    def too_few_pairs(*, found: int, wanted: int) -> str:
        '''Fewer next pairs were found than `--next-pairs` asked for.'''
        return f"Only {found:,} of the {wanted:,} next pairs were found."

    notice = too_few_pairs(found=3, wanted=10)

docs/warnings.md lists each code with the first paragraph of its entry's docstring.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, Self

from peerrank.wording import listed

Facts = ParamSpec("Facts")


class Notice(str):
    """The text of a warning. Its `code` stays the same when the wording changes."""

    code: str
    facts: Mapping[str, Any]
    """What the text was made from. The fact `question` names the question that the warning is about."""

    def __new__(cls, code: str, text: str, facts: Mapping[str, Any] | None = None) -> Self:
        notice = super().__new__(cls, text)
        notice.code = code
        notice.facts = facts or {}
        return notice

    def reworded(self, text: str) -> Self:
        """Return the same warning in other words."""
        return type(self)(self.code, text, self.facts)

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        """Tell pickle and copy how to call `__new__`. The method of `str` would pass the text alone."""
        return self.code, str(self)


class CatalogueEntry(NamedTuple):
    code: str
    meaning: str
    module: str


ENTRIES: list[CatalogueEntry] = []
"""The entries of every catalogue that has been imported. Several wordings may share a code."""


def warning(code: str) -> Callable[[Callable[Facts, str]], Callable[Facts, Notice]]:
    """Make an entry of a catalogue from a function that takes facts as keywords and returns a sentence."""

    def register(wording: Callable[Facts, str]) -> Callable[Facts, Notice]:
        meaning = (inspect.getdoc(wording) or "").partition("\n\n")[0]
        ENTRIES.append(CatalogueEntry(code, " ".join(meaning.split()), wording.__module__))

        @wraps(wording)
        def make_notice(*args: Facts.args, **facts: Facts.kwargs) -> Notice:
            return Notice(code, wording(*args, **facts), facts)

        return make_notice

    return register


def condense(warnings: Iterable[str]) -> list[str]:
    """Return the warnings as a person should see them: one that repeats for several questions stands once.

    It keeps its wording for the first of those questions, and names the others.
    """
    shown: list[str] = []
    # By code: the position of its first warning in `shown`, and that warning's question.
    first_seen: dict[str, tuple[int, str]] = {}
    other_questions: dict[int, list[str]] = defaultdict(list)
    for text in warnings:
        question = text.facts.get("question") if isinstance(text, Notice) else None
        if question and isinstance(text, Notice):
            place, first_question = first_seen.setdefault(text.code, (len(shown), question))
            if question != first_question:
                other_questions[place].append(question)
                continue
        shown.append(text)
    for place, questions in other_questions.items():
        shown[place] += f" The same warning applies to {listed(dict.fromkeys(questions))}."
    return shown
