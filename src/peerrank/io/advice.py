"""The suggestions that are offered when reading stops: options that the user may add, and what they would mean.

Each suggestion is tried before it is offered, so that none fails when it is pasted.
"""

import shlex
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from typing import Any

from peerrank.data.judgements import Judgements
from peerrank.data.numbers import number_text
from peerrank.data.questions import Answers, Question, Rankings, Scores
from peerrank.errors import InputError
from peerrank.io.options import ReadOptions
from peerrank.options import flags
from peerrank.wording import counted, listed, quoted

MOST_SUGGESTIONS = 3
ONE_OFFER = "If this is what you mean:"
SEVERAL_OFFERS = "Choose what you mean:"
_MOST_TRIED = 12
"""Trying a suggestion reads the whole input again, so only this many are tried."""
_MOST_FOLLOW_UPS = 2
"""If a suggestion leads to another stop, this many of that stop's suggestions are tried with it."""
_MOST_STOPS_FOLLOWED = 2
"""A suggestion is followed through this many further stops."""
_EXAMPLES = 3
"""The number of judgements that are shown as examples, and of items or labels within one."""
_LONGEST_ID = 30
"""The number of characters at which an id is cut short in an example."""

Suggestion = dict[str, Any]
Read = Callable[[ReadOptions], Judgements]


def suggestion(meaning: str, **options: Any) -> Suggestion:
    """Make an entry of `InputError.suggestions`: options to add, and in a few words what the file then means."""
    return {"options": options, "meaning": meaning}


def as_flags(keywords: Mapping[str, Any]) -> str:
    """Write reading options as they are typed in a shell."""
    return shlex.join(flags(ReadOptions, keywords))


def with_advice(error: InputError, options: ReadOptions, read: Read) -> InputError:
    """Return the error with only those of its suggestions that work, and with these listed in its message.

    Each suggestion gains the counts and some examples of the judgements that it gives.
    """
    given = {name: value for name, value in options.given(ReadOptions).items() if name != "context"}
    offers: list[Suggestion] = []
    lines = []
    for tried, judgements in _working_suggestions(error.suggestions, options, read):
        counts = judgements.counts
        examples = example_judgements(judgements)
        if any(offer["counts"] == counts and offer["examples"] == examples for offer in offers):
            continue
        all_options = {name: _as_json_value(value) for name, value in (given | tried["options"]).items()}
        offers.append({**tried, "options": all_options, "counts": counts, "examples": examples})
        added = {name: value for name, value in tried["options"].items() if _as_json_value(given.get(name)) != value}
        lines.append(f"  {as_flags(added)}\n      {describe_offer(offers[-1])}")
        if len(offers) == MOST_SUGGESTIONS:
            break
    if lines:
        lines.insert(0, ONE_OFFER if len(offers) == 1 else SEVERAL_OFFERS)
    return type(error)("\n".join([str(error), *lines]), code=error.code, suggestions=offers)


def describe_offer(offer: Suggestion) -> str:
    """Say what a suggestion that has been tried means, and how many judgements, items and raters it gives."""
    sizes = ", ".join(counted(offer["counts"][f"{noun}s"], noun) for noun in ("judgement", "item", "rater"))
    return f"{offer['meaning']}: {sizes}" if offer.get("meaning") else sizes


def _working_suggestions(
    suggestions: list[Suggestion], options: ReadOptions, read: Read
) -> Iterator[tuple[Suggestion, Judgements]]:
    """Yield each suggestion under which the input can be read, with its judgements.

    A suggestion that leads to another stop is combined with that stop's suggestions, which are tried next.
    """
    stack = [(waiting, 0) for waiting in reversed(suggestions)]
    for _ in range(_MOST_TRIED):
        if not stack:
            return
        current, stops_followed = stack.pop()
        try:
            yield current, read(options.changed(current["options"]))
        except InputError as error:
            if stops_followed >= _MOST_STOPS_FOLLOWED:
                continue
            for follow_up in reversed(error.suggestions[:_MOST_FOLLOW_UPS]):
                # A suggestion that is offered by itself is not offered again on top of another.
                if follow_up not in suggestions:
                    stack.append((_combine(current, follow_up), stops_followed + 1))


def _combine(first: Suggestion, second: Suggestion) -> Suggestion:
    meanings = dict.fromkeys(filter(None, [first.get("meaning"), second.get("meaning")]))
    return suggestion("; ".join(meanings), **first["options"] | second["options"])


def _as_json_value(value: Any) -> Any:
    if isinstance(value, PathLike):
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def example_judgements(judgements: Judgements) -> list[str]:
    """Put a few judgements into words, so that a person can tell whether a reading makes sense."""
    sentences = []
    for example in range(_EXAMPLES):
        for question in judgements.questions[:_EXAMPLES]:
            if example >= len(question):
                continue
            # Later examples come from further on, so that they show other items and raters.
            sentence = _describe_judgement(question, example * len(question) // _EXAMPLES)
            if len(judgements.questions) > 1:
                sentence += f" for {quoted(question.name)}"
            sentences.append(sentence)
    return list(dict.fromkeys(sentences))[:_EXAMPLES]


def _describe_judgement(question: Question, row: int) -> str:
    """Return a sentence such as "'ana' gave 'essay 1' the score 4"."""
    rater = "someone" if question.anonymous else quoted(question.raters[question.rater[row]], _LONGEST_ID)
    if isinstance(question, Rankings):
        places = range(question.start[row], question.start[row + 1])[:_EXAMPLES]
        order = quoted(question.items[question.item[places[0]]], _LONGEST_ID)
        for place in places[1:]:
            order += " level with " if question.tier[place] == question.tier[place - 1] else " above "
            order += quoted(question.items[question.item[place]], _LONGEST_ID)
        return f"{rater} put {order}"
    item = quoted(question.items[question.item[row]], _LONGEST_ID)
    if isinstance(question, Scores):
        return f"{rater} gave {item} the score {number_text(question.score[row])}"
    assert isinstance(question, Answers)
    answer = question.values[question.code[row]]
    if question.kind == "regions" and answer:
        # The coordinates tell apart two offers that take them from different columns.
        coordinates = ", ".join(map(number_text, answer[0][1:5]))
        return f"{rater} marked {counted(len(answer), 'region')} in {item}, the first at {coordinates}"
    if question.kind in ("spans", "regions"):
        return f"{rater} marked {counted(len(answer), question.kind.removesuffix('s'))} in {item}"
    if question.kind == "labels":
        return f"{rater} gave {item} the label {quoted(answer, _LONGEST_ID)}"
    return f"{rater} gave {item} the answer {listed(answer, _EXAMPLES) or 'that none apply'}"
