"""The grids of a survey form, which hold ratings, ticked boxes or ranks."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from peerrank.data.names import folded
from peerrank.data.numbers import parse_number
from peerrank.io.collect import Collector
from peerrank.io.plain.contents import rank_named
from peerrank.io.platforms.common.answers import Form
from peerrank.io.platforms.common.cells import are_numbers, is_missing, is_prose, split_choices
from peerrank.io.platforms.common.records import Record
from peerrank.io.platforms.common.responses import Response, Survey
from peerrank.wording import listed, quoted

Grid = Mapping[str, str]
"""The header of each of a grid's columns, and the wording of its row."""
Cells = Sequence[Mapping[str, str]]
"""For each response, its answer in each row of a grid."""


def collect_grids(grids: Mapping[str, Grid], survey: Survey, collector: Collector) -> None:
    """The rows of each grid are items. With `--item` they are questions instead, as is every other column."""
    form = Form(collector)
    if collector.options.item is not None:
        rows = Counter(row for grid in grids.values() for row in grid.values())
        names = {column: row if rows[row] == 1 else column for grid in grids.values() for column, row in grid.items()}
        names |= {column: column for column in survey.others}
        for column, name in names.items():
            cells = [{response.item: _cell(response, column)} for response in survey.responses]
            _add_ratings(name, cells, survey.responses, form)
    else:
        for name, grid in grids.items():
            cells = [
                {row: _cell(response, column) for column, row in grid.items() if column in response.row}
                for response in survey.responses
            ]
            if _words(cells) and (ranks_in := _ranks_in(name, cells, survey.responses[0].row, collector)):
                _add_rankings(name, cells, survey.responses, ranks_in, collector)
            else:
                _add_ratings(name, cells, survey.responses, form)
    form.settle(prose_is_comment=True, anonymous=survey.anonymous)


def _cell(response: Response, column: str) -> str:
    cell = response.row.text(column).replace("\xa0", " ")
    # "None" is a point on many scales.
    return "" if is_missing(cell) and folded(cell) != "none" else cell


def _words(cells: Cells) -> Counter[str]:
    return Counter(cell for given in cells for cell in given.values() if cell)


def _add_ratings(name: str, cells: Cells, responses: Sequence[Response], form: Form) -> None:
    options, words = form.collector.options, _words(cells)
    parts = split_choices(words, ";" if any(";" in word for word in words) else ", ", options)
    if is_prose(words):
        form[name].kind, parts = "text", {word: (word,) for word in words}
    for response, given in zip(responses, cells, strict=True):
        for item, cell in given.items():
            form[name].add(item, response.rater, parts.get(cell, ""), task=response.task, time=response.time)
    single = {len(choices) for choices in parts.values()} == {1}
    if single and not (options.order or options.kind or form[name].kind or are_numbers(words)):
        form.collector.warnings.append(
            f"{quoted(name)} is answered in words ({listed(sorted(words), 7)}), whose order the export does not "
            "give. To treat them as a scale, list them from worst to best with --order."
        )


def _ranks_in(name: str, cells: Cells, row: Record, collector: Collector) -> str | None:
    """Whether a grid holds ranks in its "cells" or its "rows"; None if it holds ratings."""
    options, words = collector.options, _words(cells)
    rows = {row for given in cells for row in given}
    if options.layout == "rank-columns":
        return "rows"
    if options.kind not in (None, "rankings") or options.order or options.lower_is_better or options.scale:
        return None
    if all(map(rank_named, rows)) and not are_numbers(words):
        return "rows"
    if all(map(rank_named, words)) or (options.kind == "rankings" and are_numbers(words)):
        return "cells"
    if not are_numbers(words):
        return None
    answers = [sorted(parse_number(cell) or 0 for cell in given.values() if cell) for given in cells]
    permutations = (
        len(rows) > 2 and len(answers) > 1 and all(answer == list(range(1, len(answer) + 1)) for answer in answers)
    )
    if permutations or re.search(r"\brank", name, re.IGNORECASE):
        raise row.source.error(
            f"{quoted(name)} looks like a ranking. Use --kind rankings if its rows are the items and 1 is best, "
            "--layout rank-columns if its rows are the ranks, or --kind scores if higher is better."
        )
    return None


def _add_rankings(name: str, cells: Cells, responses: Sequence[Response], ranks_in: str, collector: Collector) -> None:
    question = collector.question(name, "rankings")
    for response, given in zip(responses, cells, strict=True):
        ranks: dict[str, float] = {}
        for place, (row, cell) in enumerate(given.items(), 1):
            if cell and ranks_in == "cells":
                ranks[row] = rank_named(cell) or parse_number(cell) or 0
            elif cell:
                # Someone who names an item for two ranks is taken at the better one.
                question.dropped["ranked twice"] += cell in ranks
                ranks[cell] = min(ranks.get(cell, math.inf), rank_named(row) or parse_number(row) or place)
        tiers = [[item for item in ranks if ranks[item] == rank] for rank in sorted(set(ranks.values()))]
        question.dropped["blank"] += not tiers
        question.add_ranking(response.rater, tiers, task=response.task)
