"""Applying a long table that a platform's reader has prepared, with the judgements of one question."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from peerrank.data.context import Context
from peerrank.data.ids import Factorized, code_ids, factorize_column
from peerrank.data.judgements import Judgements
from peerrank.data.numbers import NO_NUMBER
from peerrank.data.questions import Kind, Question
from peerrank.data.reading import OUTCOMES, Reading, Use
from peerrank.io.apply.assemble import assemble
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.options import ReadOptions
from peerrank.io.table.model import RawTable
from peerrank.wording import quoted

NO_ANSWER = NO_NUMBER | {"not applicable"}
"""What an export may hold in place of a score."""


class PreparedTable(RawTable):
    """A table whose columns are named after their roles. Its `name` is that of the question."""

    def distinct(self, column: int | str) -> Factorized:
        """Return a column as it is, since the platform's reader has factorized it already."""
        return self.data[self._position(column)]

    def place(self, row: int | None = None, column: int | str | None = None) -> str:
        """Name a row by its ids, since it is no row of the user's file."""
        parts = [quoted(self.name)]
        for role in ("rater", "item"):
            if row is None or role not in self.columns:
                continue
            name = code_ids(self.distinct(role)).row_ids()[row]
            if name:
                parts.append(f"{role} {quoted(name)}")
        return ", ".join(parts)


def assemble_question(
    name: str, kind: Kind | Literal["pairs"], columns: Mapping[str, Any], options: ReadOptions
) -> Judgements:
    """Build one question from a column for each role. The result has no question if every value is blank.

    A column is a list, an array or a Factorized. A value is a score, a label, a rank, one of OUTCOMES, or a tuple of
    labels, texts or spans.
    """
    # The reader has acted on the options that describe the export's cells, so those must not apply a second time.
    options = ReadOptions(
        kind="rankings" if kind == "pairs" else kind,
        # The blank says that every number is a score, since a platform has no codes such as 999 for no answer.
        missing=(*NO_ANSWER, "") if kind == "scores" else (),
        outcomes=OUTCOMES,
        decimal=options.decimal,
        duplicates=options.duplicates,
        exact_ids=options.exact_ids,
    )
    data = [cells if isinstance(cells, Factorized) else factorize_column(cells) for cells in columns.values()]
    rows = range(len(data[0].codes))
    table = PreparedTable(name=name, columns=tuple(columns), data=data, lines=rows, options=options, from_file=False)
    uses = tuple(Use(role, role) for role in columns)
    reading = Reading(columns=uses, layout="pairs" if kind == "pairs" else "long", prepared_for=name)
    return assemble([MappedTable(table, reading, name)], options)


def with_records(question: Question, records: Context) -> Question:
    """Give the question the export's own records as its context. `records` has an entry for each row of its table."""

    def records_of(context: Context) -> Context:
        assert context.record is not None
        return records.take(context.record)

    earlier = question.earlier
    if earlier is not None:
        earlier = earlier._replace(context=records_of(earlier.context))
    return replace(question, context=records_of(question.context), earlier=earlier)
