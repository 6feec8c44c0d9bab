"""The results inside annotations, as judgements."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from peerrank.data.questions import DEFAULT_TASK, Kind, Span
from peerrank.io.collect import Collector
from peerrank.io.options import FILE_NAME
from peerrank.io.platforms.common.answers import Form, Value
from peerrank.io.platforms.common.cells import title_among
from peerrank.io.platforms.common.choices import field_named
from peerrank.io.platforms.common.identity import OneOffRaters
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.common.spans import is_offset, located, span_of
from peerrank.io.platforms.label_studio.annotation import Annotation, Result
from peerrank.io.platforms.label_studio.comparisons import collect_pairs, collect_rankers
from peerrank.io.platforms.label_studio.flat import ADDRESS
from peerrank.wording import counted, listed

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
        collector.warnings.append(
            f"{counted(len(astray), 'span')} did not match the text at the stated offsets, as code points or as "
            f"UTF-16 units (items {listed(dict.fromkeys(astray))}). They were kept as stated; check them."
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


def _control(result: Result) -> str:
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
        collector.warnings.append(f"Results of these types cannot be compared and were left out: {listed(unread)}.")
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
