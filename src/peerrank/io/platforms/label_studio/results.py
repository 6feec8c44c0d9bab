"""Turning the results of Label Studio's annotations into judgements, according to the type of each control."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from peerrank.data.questions import Kind, Span
from peerrank.data.reading import FILE_NAME
from peerrank.errors import InputError
from peerrank.io.collect import Collector, Origin
from peerrank.io.notices import platforms as notices
from peerrank.io.platforms.common.anonymous import AnonymousRaters
from peerrank.io.platforms.common.field_uses import mark_unused
from peerrank.io.platforms.common.form import UNSUPPORTED, Form
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.common.spans import keep_marked_text, locate_quote, make_span
from peerrank.io.platforms.common.user_options import is_requested, pick_field
from peerrank.io.platforms.common.values import Value, choose_title
from peerrank.io.platforms.label_studio.annotations import (
    BOXES,
    FILE_ADDRESS,
    SEGMENTS,
    SPANS,
    UNSTATED,
    Annotation,
    as_shown_text,
)
from peerrank.io.platforms.label_studio.comparisons import add_pairwise_results, add_ranker_results
from peerrank.io.platforms.label_studio.regions import RegionsByPage, read_regions
from peerrank.wording import listed

_KIND_OF_CONTROL: dict[str, Kind | None] = {
    UNSTATED: None,
    "choices": None,
    "taxonomy": None,
    "rating": "scores",
    "number": "scores",
    "textarea": "text",
    SPANS: "spans",
    BOXES: "regions",
    SEGMENTS: "regions",
}
"""The controls that give one answer about the task. If the kind is None, the Form decides it from the answers."""
_READABLE_CONTROLS = (*_KIND_OF_CONTROL, "pairwise", "ranker")
_FAULTY = "faulty region"
"""The reason under which the regions of a question are counted if one of them cannot be read."""


def collect_results(annotations: Sequence[Annotation], collector: Collector) -> None:
    """Pass every result that can be compared to the collector."""
    anonymous = AnonymousRaters()
    for annotation in annotations:
        annotation.rater = anonymous.fill_in(annotation.rater, annotation.item)
    anonymous.warn(collector, "label-studio")
    form = Form(collector, anonymous=anonymous.all_anonymous)
    _assign_tasks(annotations, collector)

    control_of_question = _find_controls(annotations, form)
    _add_answers(annotations, control_of_question, form)
    for name, control in control_of_question.items():
        if control == "pairwise":
            add_pairwise_results(name, annotations, form)
        elif control == "ranker":
            add_ranker_results(name, annotations, form)
    form.settle()


def _assign_tasks(annotations: Sequence[Annotation], collector: Collector) -> None:
    """Set each annotation's task from the file, the item or the field of the data that `--task` names."""
    wanted = collector.options.task
    if wanted is None or not annotations:
        return
    available = [["id"], *(annotation.shown for annotation in annotations)]
    field = FILE_NAME if wanted == FILE_NAME else pick_field(available, wanted, "--task")
    for annotation in annotations:
        fields = {**annotation.shown, "id": annotation.item, FILE_NAME: annotation.file}
        annotation.task = fields.get(field, "")


def _find_controls(annotations: Sequence[Annotation], form: Form) -> dict[str, str]:
    """Return the control of each question that can be read, and leave out the other questions."""
    control_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for annotation in annotations:
        for result in annotation.results:
            control_counts[result.question][result.control] += 1
    control_of_question = {}
    for name, counts in control_counts.items():
        controls = sorted(set(counts) - {UNSTATED}) or [UNSTATED]
        if controls == [SEGMENTS, SPANS]:  # A segment that starts and ends at whole seconds looks like a span.
            controls = [SEGMENTS]
        if len(controls) == 1 and controls[0] in _READABLE_CONTROLS:
            control_of_question[name] = controls[0]
        else:
            notice = notices.question_not_comparable(question=name, answer_types=controls)
            form.leave_out(name, notice, UNSUPPORTED, counts.total())
    return control_of_question


def _add_answers(annotations: Sequence[Annotation], control_of_question: Mapping[str, str], form: Form) -> None:
    """Add the answers to all the questions that are not comparisons."""
    collector = form.collector
    controls = {name: control for name, control in control_of_question.items() if control in _KIND_OF_CONTROL}
    regions = _read_region_questions(annotations, controls, form)
    controls = {name: control for name, control in controls.items() if name in regions or not _draws_regions(control)}
    for name, control in controls.items():
        form[name].kind = _KIND_OF_CONTROL[control]
        form[name].is_multiple_choice = control != UNSTATED
    reader = _AnswerReader(annotations, collector)

    for place, annotation in enumerate(annotations):
        has_answer = False
        for name, control in controls.items():
            if name in regions:
                answers = reader.region_answers(annotation, regions[name][place])
            else:
                answers = reader.answers(annotation, name, control)
            for origin, value in answers:
                form[name].add(origin, value)
                if annotation.is_ground_truth and name not in regions:
                    form[name].add_gold(origin, value)
                has_answer = True
        title = choose_title(annotation.shown) if has_answer else ""
        if title:
            collector.add_title(annotation.item, title, task=annotation.task)
        if not has_answer and not annotation.results:
            collector.dropped["blank"] += 1

    if reader.mismatched_items:
        items = list(dict.fromkeys(reader.mismatched_items))
        collector.warn(notices.label_studio_span_mismatch(spans=len(reader.mismatched_items), items=items))


def _draws_regions(control: str) -> bool:
    return _KIND_OF_CONTROL[control] == "regions"


def _read_region_questions(
    annotations: Sequence[Annotation], controls: Mapping[str, str], form: Form
) -> dict[str, list[RegionsByPage]]:
    """Return each annotation's boxes or segments, by question.

    A question with a faulty region is left out, so that the others can still be graded or adjudicated.
    """
    collector = form.collector
    regions = {}
    for name, control in controls.items():
        if not _draws_regions(control):
            continue
        try:
            regions[name] = read_regions(name, control, annotations)
        except InputError as error:
            if len(controls) == 1 or is_requested(name, collector.options):
                raise InputError(str(error), code="bad_region") from None
            count = sum(result.question == name for annotation in annotations for result in annotation.results)
            if collector.options.value:
                collector.dropped[_FAULTY] += count
                mark_unused(collector, [name], _FAULTY)
            else:
                form.leave_out(name, notices.bad_region(question=name, problem=str(error)), _FAULTY, count)
    return regions


class _AnswerReader:
    """Reads an annotation's answer to a question, and keeps a list of the spans that do not match their text."""

    def __init__(self, annotations: Sequence[Annotation], collector: Collector) -> None:
        self._collector = collector
        results = (result for annotation in annotations for result in annotation.results)
        self._per_page_questions = {result.question for result in results if result.item_index is not None}
        """These questions are asked about each of a task's several images or pages."""
        self.mismatched_items: list[str] = []
        """An item is listed once for each span whose offsets do not give its quotation."""

    def answers(self, annotation: Annotation, name: str, control: str) -> list[tuple[Origin, Value]]:
        """Return the answer about the whole task, or one for each of its pages. The list is empty if there is none."""
        # A question about the whole task always has an entry, since leaving its control empty may be an answer.
        values_by_page: dict[int | None, list[Record]] = {} if name in self._per_page_questions else {None: []}
        for result in annotation.results:
            if result.question == name:
                values_by_page.setdefault(result.item_index, []).append(result.value)

        empty_means = self._collector.options.empty
        answers: list[tuple[Origin, Value]] = []
        for page, values in values_by_page.items():
            origin = annotation.origin if page is None else self._origin_of_page(annotation, page)
            if control == SPANS:
                spans = tuple(span for value in values for span in self._read_spans(value, annotation, origin))
                answers.append((origin, "" if not spans and empty_means == "missing" else spans))
            elif values or (control in ("choices", "taxonomy") and empty_means == "none"):
                answers.append((origin, _combine_values(control, values, none_is_an_answer=empty_means == "none")))
        return answers

    def region_answers(self, annotation: Annotation, regions: RegionsByPage) -> list[tuple[Origin, Value]]:
        """Return the boxes or segments in the whole task, or in each of its pages, as answers."""
        empty_is_missing = self._collector.options.empty == "missing"
        answers: list[tuple[Origin, Value]] = []
        for page, drawn in regions.items():
            origin = annotation.origin if page is None else self._origin_of_page(annotation, page)
            answers.append((origin, "" if empty_is_missing and not drawn else drawn))
        return answers

    def _origin_of_page(self, annotation: Annotation, page: int) -> Origin:
        """Return an origin whose item is one image or page of the task, and store that page as its title."""
        origin = annotation.origin._replace(item=f"{annotation.item}, item {page + 1}")
        lists = [value for value in annotation.data.values() if isinstance(value, list) and 0 <= page < len(value)]
        self._collector.add_title(origin.item, as_shown_text(lists[0][page]) if lists else "", task=origin.task)
        return origin

    def _read_spans(self, value: Record, annotation: Annotation, origin: Origin) -> list[Span]:
        """Return a span for each label of a result, with its offsets checked against the text that it quotes."""
        if "start" not in value:
            raise value.error(f"{listed(value.strings('text'))} stands where spans should be.")
        start = int(value.fields["start"])
        end = int(value.fields["end"])
        quote = value.get("text")
        texts = [text for text in annotation.data.values() if isinstance(text, str)]
        text_may_be_in_a_file = any(map(FILE_ADDRESS.match, texts))
        item_key = (origin.task, origin.item)

        if isinstance(quote, str):
            located = locate_quote(texts, start, end, quote)
            if located:
                self._collector.texts[item_key] = located.text
                start = located.start
                end = located.end
            elif text_may_be_in_a_file:
                # Without the text, only the quotation shows how much trailing space to trim.
                trailing_space = len(quote) - len(quote.rstrip())
                end = max(start, end - trailing_space)
            else:
                self.mismatched_items.append(annotation.item)
        spans = [make_span(value, label, start, end) for label in _read_labels(value) or ["(unlabelled)"]]
        if not text_may_be_in_a_file and item_key not in self._collector.texts:
            keep_marked_text(self._collector, origin, [tuple(spans)], annotation.data)
        return spans


def _combine_values(control: str, values: Sequence[Record], *, none_is_an_answer: bool) -> Value:
    """Return one answer from the values that a control wrote: the last number, all the texts, or all the labels."""
    if control in ("rating", "number"):
        score = values[-1].score(control)
        # No star is lit until one is chosen, and that state is stored as 0.
        return "" if control == "rating" and score == 0 else score
    if control == "textarea":
        return tuple(text for value in values for text in value.strings("text")) or ""
    labels = tuple(label for value in values for label in _read_labels(value))
    return labels if labels or none_is_an_answer else ""


def _read_labels(value: Record) -> list[str]:
    """Return a result's labels. A choice in a taxonomy, or a nested choice, is its path, such as `Animal > Cat`."""
    key = next((key for key in ("labels", "taxonomy") if key in value), "choices")
    entries = value.entries(key)
    if not any(isinstance(entry, list) for entry in entries):
        return value.strings(key)
    labels = []
    for entry in entries:
        path = value.with_fields({key: entry if isinstance(entry, list) else [entry]}).strings(key)
        if path:
            labels.append(" > ".join(path))
    return labels
