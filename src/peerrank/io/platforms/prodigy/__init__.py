"""Prodigy: the JSON Lines that `db-out` writes, with a line for each rater's answer to one of Prodigy's tasks.

A line holds the input, such as `text`, and `answer`, which is accept, reject or ignore. Depending on the interface, it
also holds the options chosen, the spans drawn or the text typed. `_input_hash` is the item and `_annotator_id` is the
rater. The question is named after the line's `label`, or is `choice`, `spans` or the name of a custom field. There is
one task in our sense unless `--task` is given. A line from Prodigy's review step is gold.

A line mixes what was shown with what was answered, and a recipe may add any field. So reading takes three steps:

1. `examples` gives each line its item and its rater.
2. `layout` looks at all the lines of an interface together, to decide which of their fields are answers.
3. This module takes those answers from each line.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from peerrank.data.judgements import Judgements
from peerrank.data.questions import Kind
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses, mark_unused
from peerrank.io.platforms.common.form import COMMENT, UNSUPPORTED, Form
from peerrank.io.platforms.common.records import Record, first_record, read_records, scalar_text
from peerrank.io.platforms.common.spans import keep_marked_text, read_spans
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.platforms.common.values import Unsupported, Value
from peerrank.io.platforms.prodigy.examples import RATER_FIELDS, Example, option_ids, read_examples, suggested_span
from peerrank.io.platforms.prodigy.layout import AnswerParts, Layout, infer_layout
from peerrank.io.source import Source
from peerrank.wording import quoted

OPTIONAL_FIELDS = """
    _timestamp config default flagged meta priority relations score sessions spans tokens user_input versions
    view_id
"""

_LABEL_OF_VERDICT = {"accept": "yes", "reject": "no"}
_FIELD_ROLES = {
    "answer": "value",
    "accept": "value",
    "versions": "value",
    "label": "question",
    "options": "question",
    "text": "title",
    "_timestamp": "time",
    "_view_id": "context",
    **dict.fromkeys(RATER_FIELDS, "rater"),
}


class _Answer(NamedTuple):
    """A line's answer to one question."""

    question: str
    value: Value
    kind: Kind | None = None
    """The question's kind, if this answer shows it."""
    is_multiple_choice: bool = False


def detect(source: Source) -> bool:
    """Tell whether the first line has Prodigy's hash of the input."""
    line = first_record(source)
    return "_input_hash" in line and ("answer" in line or "_task_hash" in line)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the raters' answers as judgements, and the answers of the review step as gold."""
    refuse_options(options, "Prodigy", "author")
    collector = Collector(options)
    form = Form(collector)
    lines = [line for source in sources for line in read_records(source, "record")]
    examples = read_examples(lines, collector)
    layout = infer_layout(examples, collector)

    answered = set()
    for question, origin, value in _judgements_in(examples.originals, layout, form):
        form[question].add(origin, value)
        answered.add((question, origin.task, origin.item, origin.rater))
    # The versions in a reviewed line stand in for the raters' own lines, unless those are here too.
    for question, origin, value in _judgements_in(examples.versions, layout, form):
        if (question, origin.task, origin.item, origin.rater) in answered:
            collector.dropped["exported twice"] += 1
        else:
            form[question].add(origin, value)
    for question, origin, value in _judgements_in(examples.reviews, layout, form):
        form[question].add_gold(origin, value)

    if collector.dropped["relation"]:
        mark_unused(collector, ["relations"], UNSUPPORTED)
        collector.unread_questions.append("relations")
        collector.warn(notices.relations_not_read(relations=collector.dropped["relation"]))
    _mark_comment_boxes(layout, form)
    form.settle(numbers_are_labels=True)
    question_of_field = {name: name for name in form}
    return finish_with_field_uses(collector, (line.fields for line in lines), _FIELD_ROLES, question_of_field)


def _judgements_in(examples: Sequence[Example], layout: Layout, form: Form) -> Iterator[tuple[str, Origin, Value]]:
    """Yield the question, origin and value of each answer. Store the titles, texts and kinds that the lines show."""
    collector = form.collector
    for example in examples:
        line = example.record
        origin = example.origin._replace(item=layout.item_of(example))
        collector.add_title(origin.item, line.text("text"), task=origin.task)
        parts = layout.parts[example.interface]
        collector.add_fields(origin.item, _shown_fields(line, parts), task=origin.task)
        for answer in _read_answers(line, parts, layout.has_several_menus, collector):
            if answer.kind:
                form[answer.question].kind = answer.kind
            if answer.is_multiple_choice:
                form[answer.question].is_multiple_choice = True
            keep_marked_text(collector, origin, [answer.value], line.fields)
            yield answer.question, origin, answer.value


def _shown_fields(line: Record, parts: AnswerParts) -> dict[str, Any]:
    """Return the line's text, and the fields that are neither Prodigy's own nor answers."""
    others = {*_FIELD_ROLES, *OPTIONAL_FIELDS.split(), *parts.custom_fields} - {"text"}
    return {name: value for name, value in line.fields.items() if name not in others and not name.startswith("_")}


def _read_answers(line: Record, parts: AnswerParts, has_several_menus: bool, collector: Collector) -> list[_Answer]:
    """Return a line's answers. It has none if the rater ignored the task, or rejected it as unusable."""
    options = collector.options
    verdict = line.required("answer").lower()
    if verdict not in (*_LABEL_OF_VERDICT, "ignore"):
        raise line.error(f"the answer is {quoted(verdict)}, not 'accept', 'reject' or 'ignore'.")
    if verdict == "ignore" or (verdict == "reject" and not parts.verdict):
        collector.dropped["skipped" if verdict == "ignore" else "rejected"] += 1
        return []

    answers = []
    if parts.verdict:
        answers.append(_read_verdict(line, verdict))
    if "options" in line:
        answers.append(_read_choice(line, has_several_menus, options))
    if parts.spans:
        answers.append(_read_drawn_spans(line, options))
    answers += [_read_custom_field(line, name, options) for name in parts.custom_fields]

    relations = line.entries("relations")
    collector.dropped["relation"] += len(relations)
    if "audio_spans" in line and not parts.verdict:
        answers.append(_Answer("audio_spans", Unsupported("regions of a recording")))
    elif not answers and not relations:
        description = "all merely submitted; if a field holds the answers, name it with --value"
        answers.append(_Answer("answer", Unsupported(description)))
    return answers


def _read_verdict(line: Record, verdict: str) -> _Answer:
    """Read accept or reject as yes or no or, where two outputs are compared, as the name of the better one."""
    # Which output stands for accepting is drawn at random for each task, and stored in `mapping`.
    output_of_verdict = {scalar_text(side): output for output, side in line.child("mapping").fields.items()}
    span = suggested_span(line)
    question = span.required("label") if span else line.text("label") or "answer"
    return _Answer(question, (_LABEL_OF_VERDICT | output_of_verdict)[verdict])


def _read_choice(line: Record, has_several_menus: bool, options: ReadOptions) -> _Answer:
    """Read the options that were ticked. Ticking none is an answer too, unless exactly one was asked for."""
    question = line.text("label") or "choice"
    if has_several_menus:
        question += f" ({', '.join(option_ids(line))})"
    chosen: Value = tuple(line.strings("accept"))
    style = line.child("config").text("choice_style")
    none_is_an_answer = options.empty == "none" or (options.empty is None and style != "single")
    if not chosen and not none_is_an_answer:
        chosen = ""
    return _Answer(question, chosen, "sets" if style == "multiple" else None, is_multiple_choice=True)


def _read_drawn_spans(line: Record, options: ReadOptions) -> _Answer:
    spans = line.children("spans", "span")
    if ("image" in line and "text" not in line) or any("start" not in span for span in spans):
        return _Answer("spans", Unsupported("regions of an image"))
    if not spans and options.empty == "missing":
        return _Answer("spans", "", "spans")
    return _Answer("spans", read_spans(spans), "spans")


def _read_custom_field(line: Record, name: str, options: ReadOptions) -> _Answer:
    """Read a text box, or a field that the recipe added, by the type of its value."""
    value = line.get(name)
    if isinstance(value, dict) or (isinstance(value, list) and not all(map(scalar_text, value))):
        return _Answer(name, Unsupported())
    if isinstance(value, list):
        return _Answer(name, tuple(line.strings(name)), "sets")
    if type(value) in (int, float) and name != "user_input":
        return _Answer(name, line.score(name), "scores")
    is_typed = name == "user_input" or (isinstance(value, str) and " " in value.strip())
    return _Answer(name, scalar_text(value), "text" if is_typed and not options.kind else None)


def _mark_comment_boxes(layout: Layout, form: Form) -> None:
    """Take a text box for a comment if it is mostly left empty and there are other questions."""
    custom_fields = {name for parts in layout.parts.values() for name in parts.custom_fields}
    for name, question in form.items():
        is_mostly_empty = len(question.rows) < question.dropped["blank"]
        if name in custom_fields and question.kind == "text" and is_mostly_empty and len(form) > 1:
            question.optional_because = COMMENT
