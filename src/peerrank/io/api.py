"""`peerrank.read`: files and DataFrames to Judgements."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError, OptionError
from peerrank.io.declared import apply_declarations
from peerrank.io.options import ReadOptions
from peerrank.io.registry import read_files
from peerrank.io.table import TableInput
from peerrank.io.table.records import frame_table
from peerrank.options import takes
from peerrank.progress import report
from peerrank.wording import listed, quoted

Readable: TypeAlias = TableInput | Sequence[TableInput]
Input: TypeAlias = Judgements | Readable

_FOR_JUDGEMENTS = {"value", "kind", "scale", "order", "lower_is_better", "unranked"}


@takes(ReadOptions)
def read(data: Readable, options: ReadOptions) -> Judgements:
    """Read judgements. The format, the header and the columns are detected.

    Parameters
    ----------
    data : a path, a DataFrame, or a list of either
        A path may be a file, a folder or an archive.
    {options}

    Raises
    ------
    InputError
        For input that is broken or ambiguous. It names the place and the cause.

    Examples
    --------
    >>> data = peerrank.read("examples/class/reviews.csv", scale=(0, 10))
    >>> [question.kind for question in data.questions]
    ['scores']
    """
    inputs: list[Any] = list(data) if isinstance(data, list | tuple) else [data]
    if inputs and all(isinstance(one, pd.DataFrame) for one in inputs):
        from peerrank.io.plain import read_tables

        if options.format not in (None, "table"):
            raise OptionError(f"A DataFrame is read as a plain table, so --format {options.format} does not apply.")
        judgements = replace(read_tables([frame_table(one, options) for one in inputs], options), source="DataFrame")
    elif inputs and all(isinstance(one, str | PathLike) for one in inputs):
        report("Reading")
        judgements = read_files([Path(one) for one in inputs], options)
    else:
        raise OptionError(f"The input must be a path, a DataFrame, or a list of either, not {quoted(data)}.")
    if not judgements.questions:
        left_out = ", ".join(f"{count:,} {reason}" for reason, count in judgements.counts["dropped"].items())
        raise InputError(f"{judgements.source} holds no judgements{left_out and f' (left out: {left_out})'}.")
    return apply_declarations(judgements, options)


def as_judgements(data: Input, options: ReadOptions) -> Judgements:
    """`data` read if need be. Judgements that were read before take only the options that concern their values."""
    given = options.given(ReadOptions)
    if not isinstance(data, Judgements):
        return read(data, **given)
    if late := [name for name in given if name not in _FOR_JUDGEMENTS]:
        raise OptionError(f"The judgements have been read already. Give {listed(late)} to peerrank.read.")
    return apply_declarations(data.select(options.value) if options.value else data, options)
