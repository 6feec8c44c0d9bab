"""`peerrank.read`, which turns files, frames and records into Judgements with the reader that fits them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from peerrank.data.judgements import Judgements
from peerrank.data.reading import InputReading
from peerrank.errors import InputError, OptionError
from peerrank.io.advice import with_advice
from peerrank.io.context import with_context
from peerrank.io.copies import read_copies_once, without_repeated_paths
from peerrank.io.declared import apply_declarations
from peerrank.io.detection import detect_format
from peerrank.io.exports import read_export
from peerrank.io.facets import find_facets, keeping_repeats, split_by_facets
from peerrank.io.gold_raters import with_gold_from
from peerrank.io.inputs import sources_of
from peerrank.io.options import FORMATS, ReadOptions
from peerrank.io.ranks import find_ranks, with_ranks
from peerrank.io.reading_file import load_reading, reading_to_save, with_saved_options
from peerrank.io.source import Source
from peerrank.io.table import TableInput
from peerrank.io.weights import repeat_by_weight
from peerrank.notices import Notice
from peerrank.options import ColumnRef, Frame, OpenFile, takes
from peerrank.progress import report_progress
from peerrank.wording import counted, listed

Readable: TypeAlias = TableInput | Frame | np.ndarray | bytes | OpenFile | Mapping[Any, Any] | Sequence[Any]
"""What `read` takes. A sequence holds the rows of a table, or several inputs."""
Input: TypeAlias = Judgements | Readable
"""What a task such as `grade` takes."""

_OPTIONS_AFTER_READING = {"value", "kind", "scale", "order", "lower_is_better", "unranked", "context"}
"""The options that can still be applied to Judgements that have been read."""


@takes(ReadOptions)
def read(data: Readable, options: ReadOptions) -> Judgements:
    """Read judgements. The format, the header and the columns are detected.

    Parameters
    ----------
    data : a path, a DataFrame, a list of dicts, an array, bytes or an open file, or a list of these
        A path may be a file, a folder, an archive, or `-` for standard input. A frame may be of pandas, Polars or
        Arrow. An array needs `layout`, and has no header and no column of ids. A list of `(winner, loser)` tuples is
        read as pairs. A pair such as `("ana.csv", content)` gives a name to anything but a path.
    {options}

    Raises
    ------
    InputError
        For input that is broken or ambiguous. It names the place and the cause, and its `suggestions` hold
        the options of up to three readings, with their counts.

    Examples
    --------
    >>> data = peerrank.read("examples/class/reviews.csv", scale=(0, 10))
    >>> [question.kind for question in data.questions]
    ['scores']
    """
    return read_sources(sources_of(data, options), options)


def as_judgements(data: Input, options: ReadOptions, context: Sequence[ColumnRef] = ()) -> Judgements:
    """Read a task's input, unless it is Judgements already. Those take only the options that concern their values.

    `context` names columns that describe the judgements and are not questions, such as a confidence. Each question's
    `context` then has them, under these names.
    """
    context = tuple(dict.fromkeys([*options.context, *context]))
    options = options.changed({"context": context})
    if not isinstance(data, Judgements):
        return read_sources(sources_of(data, options), options)
    too_late = [name for name in options.given() if name not in _OPTIONS_AFTER_READING]
    if too_late:
        raise OptionError(f"The judgements have been read already. Give {listed(too_late)} to peerrank.read.")
    data = with_context(data, context, options.value)
    if options.value:
        data = data.select(options.value)
    return apply_declarations(data, options)


def read_sources(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the sources, under the options of a saved reading if there is one.

    An error may suggest other options. Each suggestion is tried, so that the user sees only those that work.
    """
    report_progress("Reading")
    saved = None if options.reading is None else load_reading(options.reading)
    if saved is not None:
        options = with_saved_options(options, saved)
        sources = [source.with_options(options) for source in sources]

    def read_with(suggested: ReadOptions) -> Judgements:
        return _read([source.with_options(suggested) for source in sources], suggested, saved)

    try:
        return _read(sources, options, saved)
    except InputError as error:
        if not error.suggestions:
            raise
        raise with_advice(error, options, read_with) from None


def _read(sources: Sequence[Source], options: ReadOptions, saved: InputReading | None) -> Judgements:
    """Detect the format, call its reader, and apply the options that mean the same in every format.

    `saved` is the content of a `reading.toml`, if the user gave one.
    """
    warnings: list[Notice] = []
    reader_options = keeping_repeats(options)
    if reader_options is not options:
        sources = [source.with_options(reader_options) for source in sources]
    sources = without_repeated_paths(sources, warnings)
    format_name, files = detect_format(sources, warnings)
    label = _name_inputs(sources)
    judgements = read_copies_once(
        files, lambda distinct: _call_reader(format_name, label, distinct, reader_options, saved)
    )
    for source in files:
        warnings += source.warnings
    judgements = replace(judgements, warnings=(*warnings, *judgements.warnings))
    if not judgements.questions:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in judgements.counts["dropped"].items())
        cause = f"holds no judgements (left out: {left_out})" if left_out else "holds no judgements"
        raise InputError(f"{label} {cause}.", code="no_judgements")

    facets = find_facets(judgements, options.facet)
    context = [*options.context, *(facet.name for facet in facets if not facet.is_across_questions)]
    judgements = _with_weights_and_context(judgements, options.changed({"context": context}))
    judgements = split_by_facets(judgements, facets, options)
    # These are the names of the questions whose scores are really ranks.
    rank_questions = find_ranks(judgements, options) if saved is None else saved.ranks
    judgements = replace(judgements, _reading=reading_to_save(judgements, options, rank_questions))
    judgements = apply_declarations(with_ranks(judgements, rank_questions, options), options)
    return with_gold_from(judgements, options.gold_from)


def _name_inputs(sources: Sequence[Source]) -> str:
    """Return what messages and reports call the inputs together."""
    names = list(dict.fromkeys(source.name for source in sources))
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {counted(len(names) - 1, 'other file')}"


def _call_reader(
    format_name: str, label: str, sources: Sequence[Source], options: ReadOptions, saved: InputReading | None
) -> Judgements:
    """Read sources of one format, and note that format, and any encoding that the user should check, in the result."""
    reader = import_module(FORMATS[format_name])
    if format_name != "table":
        judgements = read_export(reader, format_name, label, sources, options, saved)
    elif saved is not None and saved.format == "table":
        judgements = reader.read_as_saved(sources, options, saved)
    else:
        judgements = reader.read(sources, options)
    reading = dict(judgements.reading)
    # A browser's archive of a page is unpacked by its reader, and has no encoding of its own.
    detected = {source.encoding for source in sources if not source.unsupported_format}
    encodings = sorted(encoding for encoding in detected if not encoding.startswith(("utf", "ascii")))
    if encodings:
        reading["encoding"] = ", ".join(encodings)
    return replace(judgements, source=label, format=format_name, reading=reading)


def _with_weights_and_context(judgements: Judgements, options: ReadOptions) -> Judgements:
    """Find the columns that options such as `--by` name, and apply `--weight` if the reader has not done so."""
    if options.weight is None or any(use.role == "weight" for use in judgements.columns):
        return with_context(judgements, options.context, options.value)
    judgements = with_context(judgements, [*options.context, options.weight], options.value)
    questions = tuple(repeat_by_weight(question, str(options.weight)) for question in judgements.questions)
    return replace(judgements, questions=questions)
