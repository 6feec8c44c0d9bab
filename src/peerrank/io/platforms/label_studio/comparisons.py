"""Pairwise and ranker results, which judge the things inside a task rather than the task."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, cast

from peerrank.io.collect import Collector
from peerrank.io.platforms.common.answers import Form
from peerrank.io.platforms.common.choices import field_named
from peerrank.io.platforms.common.identity import ID_LIKE
from peerrank.io.platforms.common.pairs import Outcome, add_pair
from peerrank.io.platforms.common.records import Record, plain
from peerrank.io.platforms.label_studio.annotation import Annotation
from peerrank.wording import counted, listed, quoted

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
        collector.warnings.append(cause)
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
        collector.warnings.append(
            f"{quoted(name)}: {counted(len(untouched), 'ranking')} kept the order shown ({listed(untouched)}) and may "
            "have been submitted untouched. All were read."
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
        collector.warnings.append(
            f"{quoted(name)}: the export does not say what was shown on each side; {quoted(left)} was taken as left "
            f"and {quoted(right)} as right. Check the labelling configuration, and confirm with --sides {left},{right}."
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
        collector.warnings.append(
            f"{quoted(name)}: {listed(changing)} have different content in different tasks, and each id was read as "
            "one item. If ids only number the things within a task, rank each task apart with --task id."
        )
