"""The responses to a survey form: whose each is, and which of them stand."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from peerrank.data.times import parse_times
from peerrank.io.collect import Collector
from peerrank.io.options import FILE_NAME
from peerrank.io.platforms.common.cells import is_prose
from peerrank.io.platforms.common.choices import Choices
from peerrank.io.platforms.common.records import Record
from peerrank.wording import counted, listed, quoted


class Bookkeeping(NamedTuple):
    """The columns that a platform may add to say who answered, when, and with which serial number."""

    people: Sequence[str]
    times: Sequence[str]
    serial: str = ""


class Response(NamedTuple):
    row: Record
    rater: str
    task: str
    item: str
    """What the whole response is about, if `--item` names a column; else the rows of the grids are the items."""
    time: float


class Survey(NamedTuple):
    responses: list[Response]
    others: list[str]
    """The questions outside any known grid, less those that name the rater, item or task."""
    anonymous: bool


def survey_of(rows: Sequence[Record], columns: Bookkeeping, others: Sequence[str], collector: Collector) -> Survey:
    chosen = Choices(rows, collector.options)
    people = [_person(chosen.rater(row, *columns.people)) for row in rows]
    times = parse_times([row.text(*columns.times) for row in rows]).tolist()
    serial = columns.serial if len(chosen.files) == 1 else ""
    responses = [
        Response(row, person or row.text(serial) or f"response {number}", chosen.task(row), chosen.item(row), time)
        for number, (row, person, time) in enumerate(zip(rows, people, times, strict=True), 1)
    ]
    usual = next((name for name in columns.people if any(row.text(name) for row in rows)), "")
    collector.reading |= chosen.described(rater=usual if any(people) else "each response", item="the rows of each grid")
    if unnamed := people.count(""):
        collector.warnings.append(
            f"No name or email came with {counted(unnamed, 'response')}; each counts as a rater of its own, so "
            "anyone who answered twice counts twice. If a question asks who is answering, name it with --rater."
        )

    others = [name for name in others if name not in chosen.fields.values()]
    about_one_item = collector.options.item not in (None, FILE_NAME)
    if not about_one_item:
        _refuse_one_item_a_response(responses, others)
    if collector.options.duplicates == "last":
        responses = _latest(responses, collector)
    return Survey(responses, others, anonymous=about_one_item and not any(people))


def _person(name: str) -> str:
    if name.casefold() == "anonymous":
        return ""
    return name.casefold() if "@" in name else name


def _refuse_one_item_a_response(responses: Sequence[Response], others: Sequence[str]) -> None:
    """Stop if people fill in the form once for each item, as the repeats would otherwise replace each other."""
    raters = [(response.rater, response.task, response.row.source.path) for response in responses]
    repeats = len(raters) - len(set(raters))
    if 3 * repeats < len(responses):
        return
    columns = {name: [response.row.text(name) for response in responses] for name in others}
    # A column that shares answers with another may be part of a grid, where a few people do change their minds.
    uses = Counter(cell for cells in columns.values() for cell in set(cells))
    for name, cells in columns.items():
        unexplained = len(raters) - len(set(zip(raters, cells, strict=True)))
        apart = 2 * repeats >= len(responses) or all(uses[cell] == 1 for cell in cells)
        if apart and all(cells) and not is_prose(Counter(cells)) and 2 * unexplained < repeats:
            raise responses[0].row.source.error(
                f"people answered several times, with a different {quoted(name)} each time. If that says what is "
                f"being judged, use --item {quoted(name, 200)}; if it says which occasion, use --task."
            )


def _latest(responses: Sequence[Response], collector: Collector) -> list[Response]:
    """A later response to a form replaces all of an earlier one, even where it leaves a cell empty."""
    latest: dict[tuple[object, ...], Response] = {}
    replaced = []
    for response in responses:
        key = (response.rater, response.task, response.item, frozenset(response.row.fields))
        if key in latest:
            replaced.append(response.rater)
        if key not in latest or not response.time < latest[key].time:
            latest[key] = response
    if replaced:
        collector.dropped["superseded"] += len(replaced)
        collector.warnings.append(
            f"{counted(len(replaced), 'response')} gave way to a later one by the same person "
            f"({listed(dict.fromkeys(replaced))}). See --duplicates."
        )
    return list(latest.values())
