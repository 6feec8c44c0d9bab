"""The short result that `peerrank agree` prints."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill
from typing import Any

import pandas as pd

from peerrank.agreement.report import groups, models
from peerrank.agreement.report.columns import present
from peerrank.agreement.report.methods import methods_text
from peerrank.agreement.report.part import Part, about_questions, question_table
from peerrank.agreement.report.soft import measure_table
from peerrank.agreement.report.write_up import pair_tables
from peerrank.report.content import Block, Table
from peerrank.report.reading import reading_summary

_WIDTH = 110
_MAX_IN_FULL = 3
_RATERS = ("rater", "reliability", "low", "high", "agreement", "bias", "gold_accuracy", "weight", "reviews", "flag")
_ITEMS = ("task", "item", "text", "label", "confidence", "alternative", "range", "reviews")


def overview(
    parts: Sequence[Part], counts: Mapping[str, Any], settings: Mapping[str, Any], queue: pd.DataFrame | None
) -> list[Block]:
    blocks: list[Block] = []
    if len(parts) > _MAX_IN_FULL:
        table = question_table(parts)
        blocks += [
            about_questions(parts),
            Table(table, _shown(table, table.columns), "Questions, weakest first", most=15),
        ]
        blocks.append("For one question in full, name it with --value. The files of --out have them all.")
    else:
        blocks += [block for part in parts for block in _question(part, 8 if len(parts) == 1 else 3)]
    if queue is not None:
        blocks += groups.queue_blocks(queue, most=5)
    if settings.get("methods"):
        blocks += methods_text([part.found for part in parts], settings)
    wrapped = (
        "\n".join(fill(line, _WIDTH) for line in one.split("\n")) if isinstance(one, str) else one for one in blocks
    )
    return [reading_summary(counts, settings), *wrapped]


def _question(part: Part, rows: int) -> Iterator[Block]:
    yield f"{part.name}: {part.design}"
    yield "\n".join(part.sentences)
    asked = "models" in part.tables  # They are the question; the report has the people.
    if part.agreement is not None and (part.settings["coefficients"] or not asked):
        table = part.coefficients
        yield Table(table, _shown(table, ("coefficient", "value", "low", "high", "note")), decimals=3, most=30)
    yield from measure_table(part.found)
    yield from groups.group_table(part.found)
    if "pair" in part.settings:
        yield from pair_tables(part.found)
    if asked:
        yield from models.short_tables(part.found)
        return
    if part.raters is not None:
        table = part.weakest_raters
        headings = _shown(table, _RATERS)
        if "reliability" in headings:
            headings["reliability"] = table["measure"].iloc[0]
        if {"reliability", "gold_accuracy"} & headings.keys():
            yield Table(table, headings, "Raters, weakest first", most=rows)
    if part.items is not None:
        disputed = part.disputed
        table = part.item_rows(disputed[: min(rows, 5)], 40)
        yield Table(table, _shown(table, _ITEMS), f"Most disputed items ({len(disputed):,} in all)")


def _shown(table: pd.DataFrame, names: Sequence[str]) -> dict[str, str]:
    return present(table, {name: name for name in names})
