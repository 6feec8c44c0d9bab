"""The short result that `peerrank agree` prints."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import pandas as pd

from peerrank.agreement.report.part import Part, present
from peerrank.report.content import Block, Table
from peerrank.report.reading import reading_summary

_WIDTH = 110
_RATERS = ("rater", "reliability", "low", "high", "agreement", "bias", "gold_accuracy", "weight", "reviews", "flag")
_ITEMS = ("task", "item", "text", "label", "confidence", "alternative", "range", "reviews")


def overview(parts: Sequence[Part], counts: Mapping[str, Any], settings: Mapping[str, Any]) -> list[Block]:
    blocks: list[Block] = [reading_summary(counts, settings)]
    rows = 8 if len(parts) == 1 else 3
    for part in parts:
        blocks += [
            fill(f"{part.name}: {part.design}", _WIDTH),
            "\n".join(fill(text, _WIDTH) for text in part.sentences),
        ]
        if part.agreement is not None:
            table = part.coefficients
            blocks.append(
                Table(table, _shown(table, ("coefficient", "value", "low", "high", "note")), decimals=3, most=30)
            )
        if part.raters is not None:
            table = part.weakest_raters
            headings = _shown(table, _RATERS)
            if "reliability" in headings:
                headings["reliability"] = table["measure"].iloc[0]
            if {"reliability", "gold_accuracy"} & headings.keys():
                blocks.append(Table(table, headings, "Raters, weakest first", most=rows))
        if part.items is not None:
            disputed = part.disputed
            table = part.item_rows(disputed[: min(rows, 5)], 40)
            blocks.append(Table(table, _shown(table, _ITEMS), f"Most disputed items ({len(disputed):,} in all)"))
    return blocks


def _shown(table: pd.DataFrame, names: Sequence[str]) -> dict[str, str]:
    return present(table, {name: name for name in names})
