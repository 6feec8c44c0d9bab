"""What the app's screen for the reading shows: the `Reading` to edit, and what comes of applying it."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from peerrank.agreement.checks import likely_model_names
from peerrank.data.judgements import Judgements
from peerrank.data.questions import named_raters
from peerrank.data.reading import NOT_USED, InputReading, Reading, Use
from peerrank.errors import InputError
from peerrank.io.advice import example_judgements
from peerrank.io.api import read_sources
from peerrank.io.detection import detect_format
from peerrank.io.inputs import sources_of
from peerrank.io.inspect import describe_question
from peerrank.io.options import ReadOptions
from peerrank.io.plain.saved import map_tables
from peerrank.io.plain.tables import examine_table, tables_of
from peerrank.io.reading_file import reading_text
from peerrank.io.source import Source
from peerrank.io.table import RawTable
from peerrank.notices import condense
from peerrank.web.recognition import describe_contents

_MOST_RATERS = 2_000
"""The most raters whose names are offered to be ticked."""
_SAMPLE_ROWS = 100
_SAMPLE_VALUES = 4
_SAMPLE_CHARACTERS = 60


def view_reading(data: Any, options: ReadOptions) -> dict[str, Any]:
    """Read the data, and return the reading with the first judgements that it gives."""
    sources = sources_of(data, options)
    judgements = read_sources(sources, options)
    reading = judgements._reading
    assert reading is not None
    raters = sorted(named_raters(judgements.questions))
    models = likely_model_names(raters)
    return {
        "reading": _as_keys(reading),
        "reasons": {use.column: use.reason for use in (*judgements.columns, *reading.tables[0].columns) if use.reason},
        "samples": _sample_read_tables(sources, reading),
        "counts": judgements.counts,
        "holds": describe_contents(judgements),
        "questions": _describe_questions(judgements),
        "examples": example_judgements(judgements),
        "raters": list(dict.fromkeys([*models, *raters]))[:_MOST_RATERS],
        "models": models,
        "warnings": condense(judgements.warnings),
    }


def view_unread_table(data: Any, options: ReadOptions) -> dict[str, Any]:
    """Return a reading in which no column has a role yet, or nothing if the data is no plain table."""
    with suppress(InputError):
        format_name, files = detect_format(sources_of(data, options), [])
        if format_name == "table":
            found = examine_table(files[0], tables_of(files[0])[0], "")
            flat = found.flattenings[0]
            columns = tuple(Use(name, NOT_USED) for name in flat.table.names())
            table = Reading(columns=columns, steps=flat.steps, sheet=found.table.sheet, header_rows=found.header_rows)
            return {"reading": _as_keys(InputReading(format="table", tables=(table,))), "samples": _sample(flat.table)}
    return {}


def _as_keys(reading: InputReading) -> dict[str, Any]:
    """Return the keys of `reading.toml`, which the option `reading` takes back.

    Each table's columns become a list of pairs, since their order matters and JavaScript sorts keys such as "1".
    """
    keys = tomllib.loads(reading_text(reading))
    for table in keys["table"]:
        table["columns"] = list(table["columns"].items())
    return keys


def _describe_questions(judgements: Judgements) -> list[dict[str, Any]]:
    return [describe_question(question) | {"aside": question.aside} for question in judgements.questions]


def _sample_read_tables(sources: Sequence[Source], reading: InputReading) -> dict[str, list[str]]:
    """Return some values of each column, as it is after reshaping. A platform's fields have none."""
    samples: dict[str, list[str]] = {}
    if reading.format == "table":
        # The samples are only a help, so a reading that worked is shown even if they cannot be had.
        with suppress(InputError):
            for mapped in map_tables(detect_format(sources, [])[1], reading.tables):
                samples = _sample(mapped.table) | samples
    return samples


def _sample(table: RawTable) -> dict[str, list[str]]:
    """Return the first few distinct values of each column."""
    first_rows = table.rows(np.arange(min(len(table), _SAMPLE_ROWS)))
    samples = {}
    for column, name in enumerate(table.names()):
        distinct = dict.fromkeys(text[:_SAMPLE_CHARACTERS] for text in first_rows.texts(column) if text)
        samples[name] = list(distinct)[:_SAMPLE_VALUES]
    return samples
