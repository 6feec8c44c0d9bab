"""The results of annotations as judgements, by the type of each control."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

from peerrank.data.questions import DEFAULT_TASK, Kind, Span
from peerrank.io.collect import Collector
from peerrank.io.options import FILE_NAME
from peerrank.io.platforms.common.answers import (
    Form,
    Outcome,
    Value,
    add_pair,
    is_offset,
    located,
    span_of,
    title_among,
)
from peerrank.io.platforms.common.identity import ID_LIKE, OneOffRaters
from peerrank.io.platforms.common.records import Record, field_named, plain
from peerrank.io.platforms.label_studio.annotations import ADDRESS, Annotation, ControlResult
from peerrank.wording import counted, listed, quoted

KIND_OF_CONTROL: dict[str, Kind | None] = {
    "": None,
    "choices": None,
    "rating": "scores",
    "number": "scores",
    "textarea": "text",
    "spans": "spans",
}


def collect_results(annotations: Sequence[Annotation], collector: Collector) -> None:
    one_off = OneOffRaters()
    for annotation in annotations:
        annotation.rater = one_off.name(annotation.rater, annotation.item)
    anonymous = one_off.conclude(collector, f"If each file is one person's, use --rater {FILE_NAME}.")
    _assign_tasks(annotations, collector)

    controls = _controls(annotations, collector)
    form = Form(collector)
    astray: list[str] = []
    for name, control in controls.items():
        if control in KIND_OF_CONTROL:
            form[name].kind = KIND_OF_CONTROL[control]
    for annotation in annotations:
        answered = _add_answers(annotation, controls, form, astray)
        if not answered and not annotation.results:
            collector.dropped["blank"] += 1
        if answered and (title := title_among(annotation.shown)):
            collector.add_title(annotation.item, title, task=annotation.task)
    if astray:
        collector.warn(
            "span_mismatch",
            f"{counted(len(astray), 'span')} did not match the text at the stated offsets, as code points or as "
            f"UTF-16 units (items {listed(dict.fromkeys(astray))}). They were kept as stated; check them.",
        )

    for name, control in controls.items():
        if control == "pairwise":
            collect_pairs(name, annotations, collector, anonymous, alone=len(controls) == 1)
        elif control == "ranker":
            collect_rankers(name, annotations, form, anonymous)
    form.settle(anonymous=anonymous)


def _assign_tasks(annotations: Sequence[Annotation], collector: Collector) -> None:
    wanted = collector.options.task
    name = None
    if wanted not in (None, FILE_NAME) and annotations:
        name = field_named([{"id": ""}, *(annotation.shown for annotation in annotations)], wanted, "--task")
    for annotation in annotations:
        if name is None:
            annotation.task = annotation.file if wanted == FILE_NAME else DEFAULT_TASK
        else:
            annotation.task = annotation.item if name == "id" else annotation.shown.get(name, "")


def _control(result: ControlResult) -> str:
    """What a result is read as. Labels and choices on a stretch of text are both spans."""
    value = result.value
    if not any(key in value for key in ("start", "x", "points", "ranges")):
        return result.type if result.type not in ("labels", "spans") else "labels without a span"
    on_text = is_offset(value.get("start")) and is_offset(value.get("end")) and "channel" not in value
    if on_text and result.type in ("labels", "choices"):
        return "spans"
    return f"{result.type} on a region"


def _controls(annotations: Sequence[Annotation], collector: Collector) -> dict[str, str]:
    """The control behind each question that can be read. Results of other types are counted."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for annotation in annotations:
        for result in annotation.results:
            found[result.question][_control(result)] += 1
    controls, unread = {}, []
    for name, counts in found.items():
        types = sorted(set(counts) - {""}) or [""]
        if not set(types) <= {*KIND_OF_CONTROL, "pairwise", "ranker"}:
            collector.dropped["unsupported type"] += counts.total()
            unread.append(f"{name} ({', '.join(types)})")
        elif len(types) > 1:
            raise annotations[0].record.source.error(f"{name!r} holds {listed(types)} results, which cannot be pooled.")
        else:
            controls[name] = types[0]
    if unread:
        collector.warn(
            "results_not_read", f"Results of these types cannot be compared and were left out: {listed(unread)}."
        )
    return controls


def _add_answers(annotation: Annotation, controls: dict[str, str], form: Form, astray: list[str]) -> bool:
    """Add what this annotation says on each question about the task as a whole, and say if there was anything."""
    empty = form.collector.options.empty
    answered = False
    for name, replies in form.items():
        control = controls[name]
        given = [result.value for result in annotation.results if result.question == name]
        value: Value
        if control == "spans":
            value = tuple(span for entry in given for span in _spans(entry, annotation, astray))
            if not value and empty == "missing":
                value = ""
        elif not given and not (control == "choices" and empty == "none"):
            continue
        elif control in ("rating", "number"):
            value = given[-1].score(control)
            # No star is lit until one is chosen, and that state is stored as 0.
            value = "" if control == "rating" and value == 0 else value
        else:
            key = "text" if control == "textarea" else "choices"
            value = tuple(word for entry in given for word in entry.strings(key))
            if not value and not (key == "choices" and empty == "none"):
                value = ""
        replies.add(annotation.item, annotation.rater, value, time=annotation.time, task=annotation.task)
        if annotation.ground_truth:
            replies.add_gold(annotation.item, value, task=annotation.task, rater=annotation.rater)
        answered = True
    return answered


def _spans(value: Record, annotation: Annotation, astray: list[str]) -> list[Span]:
    if "start" not in value:
        raise value.error(f"{listed(value.strings('text'))} stands where spans should be.")
    start, end, quote = int(value.fields["start"]), int(value.fields["end"]), value.get("text")
    if isinstance(quote, str):
        texts = [text for text in annotation.data.values() if isinstance(text, str)]
        found = located(texts, start, end, quote)
        if found is None and any(ADDRESS.match(text) for text in texts):
            # The text lives elsewhere, so the quote is all there is to go by.
            found = (start, max(start, end - len(quote) + len(quote.rstrip())))
        if found is None:
            astray.append(annotation.item)
        start, end = found or (start, end)
    labels = value.strings("labels" if "labels" in value else "choices")
    return [span_of(value, label, start, end) for label in labels or ["(unlabelled)"]]


LEFT_AND_RIGHT = ((r"(?<!\d)1$", "2"), ("left", "right"), ("Left", "Right"), (r"(?<=[\W_])a$|^a$", "b"), ("A$", "B"))
UNPLACED = "_"


def collect_pairs(
    name: str, annotations: Sequence[Annotation], collector: Collector, anonymous: bool, *, alone: bool
) -> None:
    """`alone` says that the export has no other question, so that it is useless without the sides."""
    choices = list(_values(name, annotations))
    sides = _sides(name, [annotation for annotation, _ in choices], collector)
    if sides is None:
        fields = listed(choices[0][0].shown, 20)
        cause = f"{quoted(name)} compares two things, but the export does not say which. Name the left and right one "
        cause += f"with --sides LEFT,RIGHT; the fields are {fields}."
        if alone:
            raise choices[0][1].source.error(cause)
        collector.warn("sides_unknown", cause)
        collector.dropped["pair without sides"] += len(choices)
        return
    for annotation, value in choices:
        selected = value.text("selected").lower()
        left, right = (annotation.shown.get(side, "") for side in sides)
        if selected in ("", "none"):
            collector.dropped["blank"] += 1
        elif selected not in ("left", "right"):
            raise value.error(f"the side chosen is {quoted(selected)}, not 'left' or 'right'.")
        elif not (left and right):
            raise value.error(f"one of {listed(sides)} is empty. Name the two sides with --sides.")
        else:
            where: dict[str, Any] = {"unit": annotation.item, "task": annotation.task, "time": annotation.time}
            add_pair(
                collector, name, annotation.rater, (left, right), cast(Outcome, selected), anonymous=anonymous, **where
            )


def collect_rankers(name: str, annotations: Sequence[Annotation], form: Form, anonymous: bool) -> None:
    """One list is a ranking. Several buckets have no order of their own, so they are labels of the things in them."""
    collector = form.collector
    answers = [(annotation, value.child("ranker")) for annotation, value in _values(name, annotations)]
    buckets = sorted({bucket for _, lists in answers for bucket in lists.fields} - {UNPLACED})
    untouched = []
    for annotation, lists in answers:
        collector.dropped["unplaced"] += len(lists.entries(UNPLACED))
        if len(buckets) != 1:
            for bucket in buckets:
                for item in lists.strings(bucket):
                    where = f"{annotation.item}: {item}"
                    form[name].add(where, annotation.rater, bucket, time=annotation.time, task=annotation.task)
            continue
        order = lists.strings(buckets[0])
        if len(set(order)) < len(order):
            raise lists.error("the ranking holds an item twice.")
        if not order:
            collector.dropped["blank"] += 1
        question = collector.question(name, "rankings", anonymous=anonymous)
        question.add_ranking(annotation.rater, [[item] for item in order], task=annotation.task)
        if len(order) > 1 and order in ([plain(thing["id"]) for thing in things] for things in _lists(annotation)):
            untouched.append(f"{annotation.rater} on {annotation.item}")
    if untouched:
        collector.warn(
            "untouched_rankings",
            f"{quoted(name)}: {counted(len(untouched), 'ranking')} kept the order shown ({listed(untouched)}) and may "
            "have been submitted untouched. All were read.",
        )
    if len(buckets) == 1:
        _describe_things(name, [annotation for annotation, _ in answers], collector)


def _values(name: str, annotations: Sequence[Annotation]) -> Iterator[tuple[Annotation, Record]]:
    return (
        (annotation, result.value)
        for annotation in annotations
        for result in annotation.results
        if result.question == name
    )


def _sides(name: str, annotations: Sequence[Annotation], collector: Collector) -> tuple[str, str] | None:
    """The fields named by `--sides`, or the only pair of fields whose names say left and right."""
    shown = [annotation.shown for annotation in annotations]
    if collector.options.sides:
        left, right = (field_named(shown, side, "--sides") for side in collector.options.sides)
    else:
        fields = {field for data in shown for field in data}
        twins = {
            (field, twin): re.sub(pattern, "", field).strip("_-. ")
            for field in fields
            for pattern, other in LEFT_AND_RIGHT
            if (twin := re.sub(pattern, other, field)) != field and twin in fields
        }
        pairs = [pair for pair, stem in twins.items() if ID_LIKE.search(stem)] or list(twins)
        if len(pairs) != 1:
            return None
        left, right = pairs[0]
        collector.warn(
            "sides_guessed",
            f"{quoted(name)}: the export does not say what was shown on each side; {quoted(left)} was taken as left "
            f"and {quoted(right)} as right. Check the labelling configuration, and confirm with "
            f"--sides {left},{right}.",
        )
    collector.reading["sides"] = f"{left}, {right}"
    return left, right


def _lists(annotation: Annotation) -> list[list[dict[str, Any]]]:
    """The lists of things with ids in a task's data."""
    return [
        value
        for value in annotation.data.values()
        if isinstance(value, list) and all(isinstance(thing, dict) and "id" in thing for thing in value)
    ]


def _describe_things(name: str, annotations: Sequence[Annotation], collector: Collector) -> None:
    versions = defaultdict(set)
    for annotation in annotations:
        for thing in (thing for things in _lists(annotation) for thing in things):
            versions[annotation.task, plain(thing["id"])].add(json.dumps(thing, sort_keys=True))
            if plain(thing.get("title")):
                collector.add_title(plain(thing["id"]), plain(thing["title"]), task=annotation.task)
    if changing := sorted({item for (_, item), found in versions.items() if len(found) > 1}):
        collector.warn(
            "shared_item_ids",
            f"{quoted(name)}: {listed(changing)} have different content in different tasks, and each id was read as "
            "one item. If ids only number the things within a task, rank each task apart with --task id.",
        )
