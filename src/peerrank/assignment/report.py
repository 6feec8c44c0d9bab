"""Describe a plan of reviews in the terminal."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from peerrank.assignment.options import Nouns
from peerrank.report.content import Block, Facts, Table
from peerrank.report.rounding import round_half_up
from peerrank.wording import counted, listed, quoted

_MAX_NAMED = 12
"""How many of the people to tell are named. lists.csv has them all."""


def overview(
    assignments: pd.DataFrame,
    items: pd.DataFrame,
    raters: pd.DataFrame,
    counts: Mapping[str, Any],
    settings: Mapping[str, Any],
    nouns: Nouns,
    changes: pd.DataFrame | None,
) -> list[Block]:
    """Return the plan's main figures, followed by its assignments or, if it keeps an earlier plan, its changes."""
    job = "comparison" if settings["pairs"] else "review"
    n_parts = items["part"].max()
    facts = {
        f"{nouns.rater.title()}s": f"{len(raters):,}, by the column {quoted(settings['student'])}",
        "Groups": "none" if settings["group"] is None else f"by the column {quoted(settings['group'])}",
        f"{nouns.item.title()}s": f"{len(items):,}, with {counted(settings['reviews'], job)} each",
        f"{job.title()}s for each {nouns.rater} to do": _describe_range(raters["reviews"]),
        "Reviews barred by conflicts": f"{counts['barred']:,}",
        "Connected": "yes" if n_parts == 1 else f"no: {n_parts:,} separate parts",
    }
    if "own_work" in counts:
        facts[f"{nouns.item.title()}s by a {nouns.rater}"] = f"{counts['own_work']:,}"
    if "weight" in items:
        facts[f"Mean weight of a {nouns.item}'s reviewers"] = _describe_range(round_half_up(items["weight"]))
    if "bids" in counts:
        facts["Bids"] = "{wanted:,} reviews wanted, {neutral:,} neutral, {unwanted:,} unwanted".format(**counts["bids"])
    if changes is None:
        return [Facts(facts), Table(assignments)]
    facts["Changes"] = "{kept:,} reviews kept, {removed:,} removed, {added:,} added".format(**counts["changes"])
    to_tell = raters["rater"][raters["rater"].isin(changes["rater"])]
    facts[f"{nouns.rater.title()}s to tell"] = listed(to_tell, _MAX_NAMED) or "none"
    return [Facts(facts), Table(changes)] if len(changes) else [Facts(facts)]


def _describe_range(values: pd.Series) -> str:
    low = values.min()
    high = values.max()
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"
