"""doccano: an archive with a file for each member of the project, or the single file of version 1.0."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from peerrank.data.judgements import Judgements
from peerrank.data.names import folded
from peerrank.data.questions import Span
from peerrank.data.vocabulary import RATER, meaning
from peerrank.io.collect import Collector
from peerrank.io.options import FILE_NAME, ReadOptions
from peerrank.io.platforms.common.answers import Form, Value, embedded_json, span_of, title_among
from peerrank.io.platforms.common.identity import Visit, identify
from peerrank.io.platforms.common.records import (
    Record,
    files_in,
    first_record,
    plain,
    records_of,
    refuse,
    rows_of,
    table_with,
)
from peerrank.io.source import Source, file_names
from peerrank.wording import counted, listed, quoted

TEXTS = ("text", "data", "filename")
QUESTIONS = ("label", "cats", "entities")
NOT_SHOWN = ("id", *QUESTIONS, "relations", "annotations", "Comments", "annotation_approver")
SUFFIXES = (".jsonl", ".json", ".csv")


@dataclass(kw_only=True)
class Line(Visit):
    answers: dict[str, tuple[str | Span, ...]]


def detect(source: Source) -> bool:
    files = files_in(source, SUFFIXES)
    return bool(files) and all(map(_is_member_file, files))


def _is_member_file(source: Source) -> bool:
    line = first_record(source)
    table = table_with(source, ["id", "label"])
    names = list(line if table is None else table.columns)
    has_rater = any(meaning(name)[0] in (*RATER, "user") for name in names)
    if has_rater or "id" not in names or not any(name in names for name in TEXTS):
        return False
    if table is not None:
        # A plain table may have these columns too, but only doccano adds Comments or zips them up.
        return (names[-1] == "Comments" or source.content is not None) and source.options.rater in (None, FILE_NAME)
    if isinstance(entries := line.get("annotations"), list):
        by_users = all(isinstance(entry, dict) and {"label", "user"} <= entry.keys() for entry in entries)
        return "annotation_approver" in line or (bool(entries) and by_users)
    return any(isinstance(line.get(name), list) for name in QUESTIONS)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "doccano", "task", "author")
    collector = Collector(options)
    collector.reading |= {"item": "id", "rater": "member"}
    names = file_names(source.path for source in sources)
    lines = []
    for source in sources:
        for file in files_in(source, SUFFIXES):
            member = names[source.path] if file is source else file.path.stem
            _refuse_shared(file)
            lines += [
                line
                for record in _records(file, collector)
                for line in _lines(record, names[source.path], member, collector)
            ]

    # Every member's file lists every item, even if they never opened the project.
    active = {(line.file, line.rater) for line in lines if any(line.answers.values())}
    if idle := [line.rater for line in lines if (line.file, line.rater) not in active]:
        collector.dropped["member without labels"] += len(idle)
        collector.reading["members without labels"] = listed(dict.fromkeys(idle))
    lines = [line for line in lines if (line.file, line.rater) in active]
    if options.rater == FILE_NAME and len(sources) == 1:
        for line in lines:
            line.file = line.rater
    _collect(identify(lines, collector), collector)
    return collector.finish()


def _refuse_shared(file: Source) -> None:
    if folded(file.path.stem) == "all" and "annotations" not in first_record(file):
        raise file.error(
            "this project shared annotations between its members, so the export does not say who labelled what and "
            "agreement cannot be measured. Annotate in a project with 'Share annotations across all users' off."
        )


def _records(file: Source, collector: Collector) -> list[Record]:
    if file.json is not None:
        return records_of(file, "record")
    return [
        row.holding({name: _listed_cell(cell) if name in QUESTIONS else cell for name, cell in row.fields.items()})
        for row in rows_of(file, ["id"], [*TEXTS, *NOT_SHOWN], collector)
    ]


def _listed_cell(cell: str) -> object:
    parsed = embedded_json(cell)
    return parsed if isinstance(parsed, list) else [label for label in cell.split("#") if label.strip()]


def _lines(record: Record, file: str, member: str, collector: Collector) -> Iterator[Line]:
    collector.dropped["relation"] += len(record.entries("relations"))
    answers: dict[str, dict[str, tuple[str | Span, ...]]]
    if "annotations" in record:
        by_user = defaultdict(list)
        for entry in record.children("annotations", "annotation"):
            by_user[entry.need("user")].append(_label(record, dict(entry.fields)))
        answers = {user: {"label": tuple(labels)} for user, labels in by_user.items()}
    else:
        answers = {
            member: {
                name: tuple(_label(record, entry) for entry in record.entries(name))
                for name in QUESTIONS
                if name in record
            }
        }
    shown = {
        "text" if name == "data" else name: plain(value)
        for name, value in record.fields.items()
        if name not in NOT_SHOWN
    }
    for rater, given in answers.items():
        yield Line(record=record, file=file, rater=rater, item=record.need("id"), shown=shown, answers=given)


def _label(record: Record, entry: object) -> str | Span:
    if isinstance(entry, list) and len(entry) == 3:
        return span_of(record, entry[2], entry[0], entry[1])
    if isinstance(entry, dict) and "start_offset" in entry:
        return span_of(record, entry.get("label"), entry["start_offset"], entry.get("end_offset"))
    label = plain(entry.get("label", entry.get("text")) if isinstance(entry, dict) else entry)
    if not label or (isinstance(entry, dict) and ("x" in entry or "points" in entry)):
        raise record.error(f"{quoted(entry)} is neither a class nor a span of text.")
    return label


def _collect(lines: Sequence[Line], collector: Collector) -> None:
    form = Form(collector)
    empty: Value = () if collector.options.empty == "none" else ""
    shapes: dict[str, type] = {}
    texts: dict[str, str] = {}
    shifted = set()
    for line in lines:
        text = line.shown.get("text", "")
        if texts.setdefault(line.item, text) != text and collector.reading["item"] == "id":
            raise line.record.error(
                f"id {quoted(line.item)} is also that of another text. Match on text with --item text."
            )
        collector.add_title(line.item, title_among(line.shown))
        for name, labels in line.answers.items():
            if any(type(label) is not shapes.setdefault(name, type(label)) for label in labels):
                raise line.record.error(f"{quoted(name)} mixes classes and spans, which cannot be pooled.")
            form[name].add(line.item, line.rater, labels or empty)
            if labels and shapes[name] is Span:
                form[name].kind = "spans"
                if max(text, default="") > "\uffff":
                    shifted.add(line.item)

    if collector.options.empty is None and (blank := sum(replies.dropped["blank"] for replies in form.values())):
        collector.warn(
            "empty_answers",
            f"doccano writes an empty list both for 'not seen' and for 'none apply'; {counted(blank, 'such list')} "
            "counted as not seen. If every member saw every item in their file, use --empty none.",
        )
    if shifted:
        collector.warn(
            "offsets_shifted",
            f"Some texts ({listed(sorted(shifted))}) hold emoji or other characters that doccano may count as two. "
            "Raters remain comparable with each other, but offsets after such a character may be shifted.",
        )
    form.settle(numbers_are_names=True)
