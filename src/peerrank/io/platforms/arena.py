"""Arena-style battles, in which a judge sees two models' answers to a prompt and prefers one side.

The export is JSON or a table, with a record for each battle: `model_a`, `model_b`, and either `winner` or the three
columns `winner_model_a`, `winner_model_b` and `winner_tie`. The models are the items, `judge` is the rater, and the one
question, `winner`, holds pairs. There is one task unless `--task` is given. With `--kind labels`, the item is instead a
prompt with a pair of models, and the winner is its label.

There may be millions of battles, so they are read a column at a time, and not as Records like other exports.
"""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from peerrank.data.context import TIME, Context, Fields
from peerrank.data.ids import Coded, Factorized, code_cells, concatenate_cells, constant
from peerrank.data.judgements import Judgements
from peerrank.data.names import folded, header_key, unify_spelling
from peerrank.data.questions import DEFAULT_TASK
from peerrank.data.reading import FILE_NAME
from peerrank.errors import InputError
from peerrank.io.apply import prepared
from peerrank.io.collect import Collector, FieldUse
from peerrank.io.notices import platforms as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.both_orders import join_both_orders
from peerrank.io.platforms.common.anonymous import AnonymousRaters
from peerrank.io.platforms.common.field_uses import HOLDS_NO_JUDGEMENT
from peerrank.io.platforms.common.form import UNSUPPORTED
from peerrank.io.platforms.common.records import field_names, first_record, read_records
from peerrank.io.platforms.common.tables import has_columns, require_table
from peerrank.io.platforms.common.user_options import FILE_NAME_IN_WORDS, pick_field, refuse_options
from peerrank.io.platforms.common.values import parse_embedded_json
from peerrank.io.source import Source, file_names
from peerrank.options import ColumnRef
from peerrank.stats.arrays import Bools, Ids, Ints
from peerrank.wording import listed, quoted

OPTIONAL_FIELDS = "anony language"

_QUESTION = "winner"
_MODEL_FIELDS = ("model_a", "model_b")
_SIDE_FIELDS = ("left", "right")
_LEFT_WON = "winner_model_a"
_RIGHT_WON = "winner_model_b"
_TIED = "winner_tie"
_ONE_HOT_FIELDS = (_LEFT_WON, _RIGHT_WON, _TIED)
_JUDGE_FIELDS = ("judge", "worker", "rater", "annotator", "judge_hash")
_PROMPT_FIELDS = ("question_id", "prompt_id", "prompt")
_TIME_FIELDS = ("tstamp", "timestamp")
_RESPONSE_PREFIXES = ("response_", "answer_", "conversation_")
_KNOWN_FIELDS = (
    *_MODEL_FIELDS,
    *_SIDE_FIELDS,
    *_ONE_HOT_FIELDS,
    *_JUDGE_FIELDS,
    *_PROMPT_FIELDS,
    *_TIME_FIELDS,
    "winner",
    "turn",
    "anony",
)

# These are the outcomes of a battle. The first three are positions in `prepared.OUTCOMES` and in _ONE_HOT_FIELDS.
_LEFT = 0
_RIGHT = 1
_TIE = 2
_BLANK = 3
_UNKNOWN = 4
_OUTCOME_OF_WORD = {
    **dict.fromkeys(("model_a", "left", "a"), _LEFT),
    **dict.fromkeys(("model_b", "right", "b"), _RIGHT),
    **dict.fromkeys(("tie", "tie (bothbad)", "tie (inconsistent)", "both_bad"), _TIE),
}
_TRUE_WORDS = ("1", "true", "yes")
_FALSE_WORDS = ("0", "false", "no")
_NOT_A_MODEL = -2
"""This code equals no model's, nor the -1 of a blank."""
_MOST_UNKNOWN_SHARE = 0.05
"""More unknown winners than this share are an outcome that we do not know, and the rest would be a biased sample."""


class _Battles(NamedTuple):
    """The columns of all the files, with a row for each battle."""

    columns: Context
    size: int
    error: Callable[[str, int], InputError]
    """Given a cause and a row, this returns an error that names the row's file and place."""

    def first_present(self, names: Sequence[str]) -> str | None:
        """Return the first of these fields that the battles have."""
        return next((name for name in names if name in self.columns), None)

    def coded(self, name: str | None) -> Coded:
        """Return a column's codes and distinct values. A column that is absent is all blank, which has code -1."""
        return self.columns.coded(name) if name and name in self.columns else code_cells(constant("", self.size))

    def required(self, name: str) -> Coded:
        """Return a coded column, and stop at its first blank."""
        column = self.coded(name)
        if (column.codes < 0).any():
            raise self.error(f"{quoted(name)} is empty.", int(np.argmax(column.codes < 0)))
        return column

    def is_one_of(self, name: str, words: Sequence[str]) -> Bools:
        """Tell for each battle whether a field holds one of these lower-case words."""
        codes, values = self.coded(name)
        # The last entry is for blanks, whose code is -1.
        return np.array([*(value.lower() in words for value in values), False])[codes]


class _ChosenFields(NamedTuple):
    """The fields that hold each part of a battle."""

    sides: list[str]
    judge: str | None
    prompt: str | None
    task: str | None


class _Votes(NamedTuple):
    """The battles that have an outcome and two different models. Every array but `models` has shape (votes,)."""

    rows: Ints
    left: Ints
    right: Ints
    outcome: Ints
    models: Ids
    """The sorted names of the models, which `left` and `right` index."""


def detect(source: Source) -> bool:
    """Tell whether the records name two models and a winner."""

    def has_fields(*names: str) -> bool:
        return first_record(source).keys() >= set(names) or has_columns(source, names)

    has_votes = has_fields(*_MODEL_FIELDS, "winner") or has_fields(*_MODEL_FIELDS, _LEFT_WON, _RIGHT_WON)
    # Left and right, or a task, mark a plain table of pairs, unless its battles are wanted as labels.
    if source.options.kind == "labels":
        return has_votes or has_fields(*_SIDE_FIELDS, "winner")
    return has_votes and (has_fields("judge") or not has_fields("task"))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the battles as pairs or, with `--kind labels`, as labels."""
    refuse_options(options, "an arena", "author")
    collector = Collector(options)
    battles = _load_battles(sources, collector)
    if not battles.size:
        return collector.finish()
    fields = _choose_fields(battles, sources[0], options)
    _describe_fields(battles, fields, collector)
    votes = _find_votes(battles, fields, collector)
    if not len(votes.rows):
        return collector.finish()
    _warn_if_not_blind(battles, fields, votes, collector)

    raters, anonymous = _read_judges(battles, fields, votes, collector)
    records = battles.columns.take(votes.rows)
    long_table: dict[str, Any] = {"rater": raters}
    details: dict[str, Any] = {"anonymous": anonymous}
    if fields.task:
        long_table["task"] = _as_cells(battles.required(fields.task).take(votes.rows))
    both_orders = {}
    if options.kind == "labels":
        labels, both_orders[_QUESTION] = join_both_orders(_label_table(battles, fields, votes, long_table, records))
        long_table = {role: labels[role].to_numpy() for role in [*long_table, "item", "value", "time"]}
        records = records.take(labels.index.to_numpy())
        assembled = prepared.assemble_question(_QUESTION, "labels", long_table, options)
    else:
        long_table |= _pair_columns(votes)
        details["cluster"] = fields.prompt
        if anonymous:
            # Each vote is a separate rater. Their numbered names are attached afterwards, which spares sorting them.
            long_table["rater"] = constant("anonymous", len(votes.rows))
            details |= {"rater": raters.codes, "raters": np.array(raters.values, dtype=object)}
        assembled = prepared.assemble_question(_QUESTION, "pairs", long_table, options)

    collector.warnings += assembled.warnings
    questions = tuple(replace(prepared.with_records(question, records), **details) for question in assembled.questions)
    both_orders = {name: pairs for name, pairs in both_orders.items() if len(pairs)}
    judgements = replace(collector.finish(), questions=questions, _both_orders=both_orders)
    return judgements.select(options.value) if options.value else judgements


def _load_battles(sources: Sequence[Source], collector: Collector) -> _Battles:
    """Load the files, and join their columns. A field that a file lacks is blank in that file's rows."""
    names = file_names(source.path for source in sources)
    files = [_load_file(source, names[source.path], collector) for source in sources]
    if len(files) == 1:
        return files[0]

    def error(cause: str, row: int) -> InputError:
        for file in files:
            if row < file.size:
                break
            row -= file.size
        return file.error(cause, row)

    columns = {}
    for name in field_names(file.columns for file in files):
        parts = [file.columns.cells(name) if name in file.columns else constant("", file.size) for file in files]
        columns[name] = concatenate_cells(parts)
    return _Battles(Context(columns, decimal=collector.options.decimal), sum(file.size for file in files), error)


def _load_file(source: Source, file_name: str, collector: Collector) -> _Battles:
    """Load a file's columns, and add its name, the time, and the length of each side's response."""
    columns: Mapping[str, Any]
    error: Callable[[str, int], InputError]
    if first_record(source):
        records = read_records(source, "battle")
        columns = Fields([record.fields for record in records])
        size = len(records)

        def error(cause: str, row: int) -> InputError:
            return records[row].error(cause)

    else:
        table = require_table(source, ["winner" if has_columns(source, ["winner"]) else _LEFT_WON], collector)
        spelling = {header_key(name): name for name in _KNOWN_FIELDS}
        columns = {spelling.get(header_key(name), name): cells for name, cells in table.by_name().items()}
        size = len(table)
        error = table.error
    if "winner" not in columns and _LEFT_WON not in columns:
        raise source.error(f"this format needs the field 'winner', or {listed(_ONE_HOT_FIELDS)}.")

    times = next((columns[name] for name in _TIME_FIELDS if name in columns), constant("", size))
    added = {FILE_NAME: constant(file_name, size), TIME: times, **_response_lengths(Context(columns))}
    all_columns = ChainMap[str, Any](added, columns)  # type: ignore[arg-type]
    return _Battles(Context(all_columns, np.arange(size), source.options.decimal), size, error)


def _response_lengths(columns: Context) -> dict[str, Factorized]:
    """Return the columns `length_a` and `length_b`, where the file has the responses but not their lengths."""
    prefixes = [prefix for prefix in _RESPONSE_PREFIXES if f"{prefix}a" in columns and f"{prefix}b" in columns]
    lengths = {}
    for side in ("a", "b"):
        if prefixes and f"length_{side}" not in columns:
            codes, responses = columns.cells(prefixes[0] + side)
            lengths[f"length_{side}"] = Factorized(codes, list(map(_count_characters, responses)))
    return lengths


def _count_characters(response: Any) -> int:
    """Count the characters in a response, in a list of them, or in the assistant's turns of a conversation."""
    if isinstance(response, str):
        response = parse_embedded_json(response)
    if isinstance(response, list):
        return sum(map(_count_characters, response))
    if isinstance(response, dict):
        if response.get("role") in ("user", "system"):
            return 0
        return _count_characters(response.get("content", response.get("text")))
    return len(str(response or ""))


def _export_fields(battles: _Battles) -> list[str]:
    return [name for name in battles.columns if name not in (TIME, FILE_NAME)]


def _choose_fields(battles: _Battles, source: Source, options: ReadOptions) -> _ChosenFields:
    """Return the fields that the options name, and the usual ones for the rest."""
    available = _export_fields(battles)

    def pick(wanted: ColumnRef, option: str) -> str:
        return FILE_NAME if wanted == FILE_NAME else pick_field([available], wanted, option)

    return _ChosenFields(
        sides=[pick(side, "--sides") for side in options.sides] if options.sides else _usual_sides(available, source),
        judge=battles.first_present(_JUDGE_FIELDS) if options.rater is None else pick(options.rater, "--rater"),
        prompt=battles.first_present(_PROMPT_FIELDS) if options.item is None else pick(options.item, "--item"),
        task=None if options.task is None else pick(options.task, "--task"),
    )


def _usual_sides(available: Sequence[str], source: Source) -> list[str]:
    usual = _MODEL_FIELDS if "model_a" in available else _SIDE_FIELDS
    try:
        return [pick_field([available], side, "--sides") for side in usual]
    except InputError as error:
        cause = f"this format needs the fields {listed(_MODEL_FIELDS)}, or others that --sides names."
        raise source.error(f"{cause} The fields are {listed(available, 20)}.", code=error.code) from None


def _describe_fields(battles: _Battles, fields: _ChosenFields, collector: Collector) -> None:
    """Record the summary of the reading, and the use of every field."""
    summary = {
        "rater": fields.judge or "none",
        "sides": ", ".join(fields.sides),
        "prompt": fields.prompt,
        "task": fields.task,
    }
    collector.reading |= {role: name.replace(FILE_NAME, FILE_NAME_IN_WORDS) for role, name in summary.items() if name}

    available = _export_fields(battles)
    left, right = fields.sides
    roles = {fields.judge: "rater", fields.task: "task", fields.prompt: "context", left: "left", right: "right"}
    roles |= dict.fromkeys(["winner"] if "winner" in available else _ONE_HOT_FIELDS, "winner")
    roles[battles.first_present(_TIME_FIELDS)] = "time"
    roles["anony"] = "context"
    if collector.options.kind == "labels":
        roles["turn"] = "context"
    for name in available:
        collector.field_uses[name] = FieldUse(roles[name]) if name in roles else HOLDS_NO_JUDGEMENT


def _find_votes(battles: _Battles, fields: _ChosenFields, collector: Collector) -> _Votes:
    """Code the models and the outcomes, and count the battles that cannot be used."""
    both_sides = code_cells(concatenate_cells([battles.columns.cells(side) for side in fields.sides]))
    if not collector.options.exact_ids:
        both_sides, warnings = unify_spelling(both_sides, "item")
        collector.warnings += warnings
    models = both_sides.ids
    left, right = np.split(both_sides.codes, 2)

    if "winner" in battles.columns:
        outcome = _outcomes_from_winner(battles, left, right, models.tolist())
    else:
        outcome = _outcomes_from_one_hot(battles)
    collector.dropped["blank"] += int(np.count_nonzero(outcome == _BLANK))
    _report_unknown_winners(battles, np.flatnonzero(outcome == _UNKNOWN), collector)

    has_outcome = outcome <= _TIE
    lacks_model = has_outcome & (np.minimum(left, right) < 0)
    if lacks_model.any():
        raise battles.error(f"one of {listed(fields.sides)} is empty.", int(np.argmax(lacks_model)))
    collector.dropped["item against itself"] += int(np.count_nonzero(has_outcome & (left == right)))
    rows = np.flatnonzero(has_outcome & (left != right))
    return _Votes(rows, left[rows], right[rows], outcome[rows], models)


def _outcomes_from_winner(battles: _Battles, left: Ints, right: Ints, models: list[str]) -> Ints:
    """Return each battle's outcome from the field `winner`, which names either a side or a model.

    The field is read in both ways, as `as_side` and `as_model`. One of the two is preferred for all the battles, and
    the other fills in where it gives no outcome. `left`, `right` and the result have shape (battles,).
    """
    codes, winners = battles.coded("winner")
    # In both of these lookups, the last entry is for blanks, whose code is -1.
    as_side = np.array([*(_OUTCOME_OF_WORD.get(folded(winner), _UNKNOWN) for winner in winners), _BLANK])[codes]
    code_of_model = {model: code for code, model in enumerate(models)}
    winning_model = np.array([*(code_of_model.get(winner, _NOT_A_MODEL) for winner in winners), _NOT_A_MODEL])[codes]
    # Ties and blanks are the same in both readings, but a word for a side is unknown among the names of models.
    if_no_model_won = np.where(as_side < _TIE, _UNKNOWN, as_side)
    as_model = np.select([winning_model == left, winning_model == right], [_LEFT, _RIGHT], if_no_model_won)

    # "b" could be a side or a model. It is a side, unless the models' names explain as many of the winners.
    names_explain_as_many = np.count_nonzero(as_model == _UNKNOWN) <= np.count_nonzero(as_side == _UNKNOWN)
    only_usual_sides = set(winners) <= {*_MODEL_FIELDS, *_SIDE_FIELDS}
    if names_explain_as_many and not only_usual_sides:
        return np.where(as_model == _UNKNOWN, as_side, as_model)
    return np.where(as_side == _UNKNOWN, as_model, as_side)


def _outcomes_from_one_hot(battles: _Battles) -> Ints:
    """Return each battle's outcome from the three columns of which one should hold 1. The shape is (battles,)."""
    # These two arrays have shape (3, battles).
    is_set = np.array([battles.is_one_of(name, _TRUE_WORDS) for name in _ONE_HOT_FIELDS])
    is_unset = np.array(
        [battles.is_one_of(name, _FALSE_WORDS) | (battles.coded(name).codes < 0) for name in _ONE_HOT_FIELDS]
    )
    is_malformed = (is_set.sum(axis=0) > 1) | ~(is_set | is_unset).all(axis=0)
    if_none_is_set: int | Ints = _BLANK
    if _TIED not in battles.columns:  # Two zeros then mean a tie.
        if_none_is_set = np.where(battles.is_one_of(_LEFT_WON, _FALSE_WORDS), _TIE, _BLANK)
    return np.select([is_malformed, is_set.any(axis=0)], [_UNKNOWN, is_set.argmax(axis=0)], if_none_is_set)


def _report_unknown_winners(battles: _Battles, rows: Ints, collector: Collector) -> None:
    """Count the battles in these rows as left out, with a warning. Stop if there are many."""
    if not len(rows):
        return
    first_row = int(rows[0])
    if "winner" in battles.columns:
        codes, winners = battles.coded("winner")
        cause = f"the winner is {quoted(winners[codes[first_row]])}; expected one of {listed(_OUTCOME_OF_WORD, 10)}."
    else:
        cause = "one of the winner's columns should hold 1, and the others 0."
    error = battles.error(cause, first_row)
    if len(rows) > _MOST_UNKNOWN_SHARE * battles.size:
        raise error
    collector.dropped[UNSUPPORTED] += len(rows)
    collector.warn(notices.unknown_winners(battles=len(rows), first_error=str(error)))


def _warn_if_not_blind(battles: _Battles, fields: _ChosenFields, votes: _Votes, collector: Collector) -> None:
    rows = votes.rows[battles.is_one_of("anony", _FALSE_WORDS)[votes.rows]]
    if len(rows):
        prompts = list(battles.coded(fields.prompt).take(rows).row_ids()) if fields.prompt else []
        collector.warn(notices.not_blind(battles=len(rows), prompts=prompts))


def _read_judges(
    battles: _Battles, fields: _ChosenFields, votes: _Votes, collector: Collector
) -> tuple[Factorized, bool]:
    """Return the judge of each vote, and whether none is named. A vote without a judge gets a separate one."""
    codes, cells = battles.coded(fields.judge).take(votes.rows)
    if (codes < 0).all():
        collector.reading["rater"] = "none"
        collector.warn(notices.anonymous_raters(platform="arena"))
        return Factorized(np.arange(len(votes.rows)), [f"vote {row:09}" for row in votes.rows.tolist()]), True

    names = [_judge_name(cell) for cell in cells]
    unnamed = np.flatnonzero(codes < 0)
    if len(unnamed):
        anonymous = AnonymousRaters(any_named=True)
        codes[unnamed] = len(names) + np.arange(len(unnamed))
        prompts = battles.coded(fields.prompt).take(votes.rows[unnamed]).row_ids()
        names += [anonymous.fill_in("", prompt or "battles") for prompt in prompts]
        anonymous.warn(collector, "arena")
    return Factorized(codes, names), False


def _judge_name(cell: str) -> str:
    """Name a judge. An automatic one is a list of its model and its prompt, which are joined by a slash."""
    parts = parse_embedded_json(cell)
    return "/".join(map(str, parts)) if isinstance(parts, list) and any(parts) else cell


def _pair_columns(votes: _Votes) -> dict[str, Factorized]:
    return {
        "left": _as_cells(Coded(votes.left, votes.models)),
        "right": _as_cells(Coded(votes.right, votes.models)),
        "value": Factorized(votes.outcome, list(prepared.OUTCOMES)),
    }


def _label_table(
    battles: _Battles, fields: _ChosenFields, votes: _Votes, ids: Mapping[str, Factorized], records: Context
) -> pd.DataFrame:
    """Return a row for each vote, with its label and an item such as `q7, turn 1: A vs B`, whose models are sorted.

    `ids` has the votes' raters, and their tasks if they have any.
    """
    prompts = battles.coded(fields.prompt).take(votes.rows).row_ids()
    turns = battles.coded("turn").take(votes.rows).row_ids()
    first_models = votes.models[np.minimum(votes.left, votes.right)]
    second_models = votes.models[np.maximum(votes.left, votes.right)]
    items = []
    for prompt, turn, first, second in zip(prompts, turns, first_models, second_models, strict=True):
        occasion = f"{prompt}, turn {turn}" if turn else prompt
        items.append(f"{occasion}: {first} vs {second}" if occasion else f"{first} vs {second}")

    # The codes follow the sorted names, so the model on the left is the first if it has the lower code.
    first_won = (votes.outcome == _LEFT) == (votes.left < votes.right)
    labels = np.where(votes.outcome == _TIE, "tie", np.where(first_won, "first", "second"))
    columns = {role: np.array(cells.values, dtype=object)[cells.codes] for role, cells in ids.items()}
    table = pd.DataFrame({"task": DEFAULT_TASK, **columns, "item": items, "value": labels.tolist()})
    return table.assign(time=records.times(TIME), swapped=votes.left > votes.right)


def _as_cells(column: Coded) -> Factorized:
    return Factorized(column.codes, column.ids.tolist())
