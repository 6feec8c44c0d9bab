"""Plain tables of judgements, whose columns the reader has to make sense of.

`choose` leads each table through the first four of these stages:

1. `tables` finds the tables and lays them out flat, with the help of `headers` and `nested`. `groups` and `name_parts`
   find further ways to reshape them. Each reshaped form is a `views.View`.
2. `profile` and `compare` measure the columns of a view, by the statistics in `chance`. `hints` and `unused` say what
   their names suggest.
3. The generators in `suggest` propose readings, called candidates, and `candidates` gathers them.
4. `trial` applies a candidate with `io.apply` and looks for signs that it is wrong. `gate` accepts one, or stops.
5. `explain` tells the user what was decided, and `caveats` finds what to warn of.

With `--reading`, the module `saved` takes the place of the first four stages.

Some terms recur throughout the package:

- A "stop" is an InputError that ends reading. Its "offers" are its `suggestions`: options that the user may add.
- A column's "stem" is its name reduced to one term, so that of `Reviewer ID` is "reviewer". See `data.vocabulary`.
- An "origin" stands for a role that no column holds, as the file's name may stand for the rater. See `data.reading`.
- A "word" in a cell is any text that is neither a number nor a mark for a missing one.
"""

from collections.abc import Sequence
from dataclasses import replace

from peerrank.data.judgements import Judgements
from peerrank.data.reading import SHEET_NAME, WIDE_LAYOUTS, InputReading, Reading
from peerrank.io.apply.assemble import assemble
from peerrank.io.apply.mapped import MappedTable
from peerrank.io.checks import allows_repeats, object_to_many_repeats
from peerrank.io.context import with_context
from peerrank.io.options import ReadOptions
from peerrank.io.plain.caveats import warn_of_totals_as_ids, warnings_about
from peerrank.io.plain.choose import choose_readings
from peerrank.io.plain.explain import list_column_uses, summarise
from peerrank.io.plain.given import GivenRoles
from peerrank.io.plain.saved import map_tables
from peerrank.io.plain.trial import VALUE_OPTIONS
from peerrank.io.source import Source
from peerrank.options import ColumnRef


def detect(source: Source) -> bool:
    """Tell whether the source has any table. This format is tried last."""
    return bool(source.tables)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Find a reading for each table, and apply them."""
    trials, warnings = choose_readings(sources)
    tables = [mapped for trial in trials for mapped in trial.tables]
    # The gate has applied each reading already. Only tables of several shapes have to be pooled anew.
    judgements = trials[0].judgements if len(trials) == 1 else assemble(tables, options)
    assert judgements is not None
    for trial in trials:
        warnings += warnings_about(trial.candidate, header_was_given=options.header is not None)
    judgements = replace(judgements, warnings=tuple(dict.fromkeys([*warnings, *judgements.warnings])))
    readings = [_record_other_sheets(trial.candidate.reading, tables, sources) for trial in trials]
    if len(readings) == 1 and not options.kind:
        readings = [_record_kinds(readings[0], judgements)]
    return with_account(judgements, tables, readings, trials[0].options)


def read_as_saved(sources: Sequence[Source], options: ReadOptions, saved: InputReading) -> Judgements:
    """Apply the readings of an earlier run."""
    tables = map_tables(sources, saved.tables)
    # One reading is kept for each set of columns. The order is reversed so that the first table's is the one kept.
    readings = {repr(mapped.reading.columns): mapped.reading for mapped in reversed(tables)}
    judgements = assemble(tables, options)
    # An export that now holds several weeks has the same columns, and would lose all but the last.
    if not (allows_repeats(options) or options.context or options.facet):
        objection = object_to_many_repeats(judgements.questions)
        if objection:
            raise objection.as_error(tables[0].table.place())
    return with_account(judgements, tables, list(readings.values()), options)


def with_account(
    judgements: Judgements, tables: Sequence[MappedTable], readings: Sequence[Reading], options: ReadOptions
) -> Judgements:
    """Record in the judgements how the tables were read: a summary, each column's use, and the readings to save.

    If a column such as `criterion` lists the questions and `--value` names some of them, only those are kept.
    """
    saved_options = {name: value for name, value in options.given(ReadOptions).items() if name in VALUE_OPTIONS}
    chosen = _listed_questions_chosen(tables[0], options) if judgements.questions else []
    if chosen:
        context = [*options.context, *tables[0].reading.columns_for("context")] if options.context else []
        judgements = with_context(judgements, context, chosen).select(chosen)
        saved_options["value"] = tuple(question.name for question in judgements.questions)
    return replace(
        judgements,
        reading=summarise(tables),
        columns=list_column_uses(tables),
        warnings=(*judgements.warnings, *warn_of_totals_as_ids(judgements)),
        _reading=InputReading(format="table", tables=tuple(readings), options=saved_options),
    )


def _listed_questions_chosen(mapped: MappedTable, options: ReadOptions) -> list[ColumnRef]:
    """Return the names in `--value` that are no columns, but questions that a column such as `criterion` lists."""
    question_columns = mapped.reading.columns_for("question")
    if not question_columns or not options.value:
        return []
    table = mapped.table.with_options(ReadOptions(question=question_columns[0], value=options.value))
    return GivenRoles(table).questions


def _record_kinds(reading: Reading, judgements: Judgements) -> Reading:
    """Record what the columns turned out to hold, so that a later export is not judged afresh by its cells."""
    if reading.layout not in ("long", *WIDE_LAYOUTS):
        return reading
    kind_of_question = {question.name: question.kind for question in judgements.questions}
    all_kinds = set(kind_of_question.values())
    kinds = dict(reading.kinds)
    for column in reading.columns_for("value"):
        kind = next(iter(all_kinds)) if len(all_kinds) == 1 else kind_of_question.get(column)
        if (kind == "scores" or kind == "labels" or kind == "sets") and kinds.get(column) != "ranks":
            kinds[column] = kind
    return replace(reading, kinds=kinds)


def _record_other_sheets(reading: Reading, tables: Sequence[MappedTable], sources: Sequence[Source]) -> Reading:
    """Record the sheets that were passed over, where every other sheet stands for a rater or a task."""
    if SHEET_NAME not in reading.origins.values():
        return reading
    used = {mapped.table.sheet for mapped in tables}
    others = dict.fromkeys(table.sheet for source in sources for table in source.tables if table.sheet not in used)
    return replace(reading, other_sheets=tuple(others))
