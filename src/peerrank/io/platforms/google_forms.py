"""Google Forms: a table with a row for each response, for a form that has a grid.

A grid's columns are headed `Question [Row]`. Each grid is a question, its rows are the items, and the respondent's
email address is the rater. There is one task unless `--task` is given. This module finds the grids, and
`common/surveys.py` and `common/grids.py` read them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.field_uses import finish_with_field_uses, mark_unused
from peerrank.io.platforms.common.grids import Grid, collect_grids
from peerrank.io.platforms.common.records import Record, field_names
from peerrank.io.platforms.common.surveys import SurveyColumns, names_items_in_cells, no_grid_error, read_survey
from peerrank.io.platforms.common.tables import HeaderPattern, find_table, read_rows
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.source import Source
from peerrank.wording import listed

# Google writes its own headers in the form's language.
_TIME_COLUMNS = (
    "Timestamp",
    "Zeitstempel",
    "Horodateur",
    "Marca temporal",
    "Carimbo de data/hora",
    "Informazioni cronologiche",
    "Tijdstempel",
)
_PERSON_COLUMNS = (
    "Email Address",
    "Username",
    "Email",
    "E-Mail-Adresse",
    "Adresse e-mail",
    "Dirección de correo electrónico",
    "Endereço de e-mail",
    "Indirizzo email",
    "E-mailadres",
)
_KNOWN_COLUMNS = (*_TIME_COLUMNS, *_PERSON_COLUMNS)
_REQUIRED_COLUMNS = (
    HeaderPattern(f"({'|'.join(_TIME_COLUMNS)})$", "Timestamp"),
    HeaderPattern(r".*\]$", "Question [Row]"),
)
_QUIZ_TOTAL_COLUMNS = ("Total score", "Score")
_QUIZ_SUFFIXES = (" [Score]", " [Feedback]")
_QUIZ_POINTS = re.compile(r"(--|[\d.,]+) / [\d.,]+")


def detect(source: Source) -> bool:
    """Tell whether a table has Google's time stamp, and a grid whose rows are the items."""
    table = find_table(source, _REQUIRED_COLUMNS)
    if table is None:
        return False
    grid_columns = field_names(_find_grids(table.columns).values())
    return bool(grid_columns) and not names_items_in_cells(table, grid_columns)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read each grid as a question or, with `--item`, each column."""
    refuse_options(options, "Google Forms", "author")
    collector = Collector(options)
    rows = [row for source in sources for row in read_rows(source, _REQUIRED_COLUMNS, _KNOWN_COLUMNS, collector)]
    columns = [name for name in field_names(row.fields for row in rows) if name not in _KNOWN_COLUMNS]
    quiz_columns = _find_quiz_columns(columns, rows)
    mark_unused(collector, quiz_columns, "the quiz's own marking")
    columns = [name for name in columns if name not in quiz_columns]

    grids = _find_grids(columns)
    grid_columns = set(field_names(grids.values()))
    loose_columns = [name for name in columns if name not in grid_columns]
    survey = read_survey(rows, SurveyColumns(_PERSON_COLUMNS, _TIME_COLUMNS), loose_columns, collector)
    if survey.loose_columns and options.item is None:
        if not grids:
            raise no_grid_error(survey, sources[0])
        mark_unused(collector, survey.loose_columns, "in no grid")
        collector.reading["columns outside the grids, not read"] = listed(survey.loose_columns, 10)
    question_of_column = collect_grids(grids, survey, collector)
    roles = dict.fromkeys(_TIME_COLUMNS, "time")
    return finish_with_field_uses(collector, (row.fields for row in rows), roles, question_of_column)


def _find_quiz_columns(columns: Sequence[str], rows: Sequence[Record]) -> list[str]:
    """Return the columns in which Google marks a quiz.

    A quiz starts with its total, and follows each question with `Question [Score]` and `Question [Feedback]`. Those
    words are in the form's language, so the columns are also recognised by their position and their cells.
    """

    def holds_points(name: str) -> bool:
        return all(_QUIZ_POINTS.fullmatch(row.text(name)) for row in rows if row.text(name))

    by_position = []
    for question, score, feedback in zip(columns, columns[1:], columns[2:], strict=False):
        if score.startswith(f"{question} [") and feedback.startswith(f"{question} [") and holds_points(score):
            by_position += [score, feedback]
    by_name = [name for name in columns if name.endswith(_QUIZ_SUFFIXES) and name.rpartition(" [")[0] in columns]
    quiz_columns = by_position + by_name
    if columns and (by_position or columns[0] in _QUIZ_TOTAL_COLUMNS) and holds_points(columns[0]):
        quiz_columns.append(columns[0])
    return quiz_columns


def _find_grids(columns: Iterable[str]) -> dict[str, Grid]:
    """Return each question that has two or more columns headed `Question [Row]`, by its title."""
    grids: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        if column.endswith("]") and "[" in column:
            opening = _opening_bracket(column)
            title = column[:opening].strip() or "grid"
            grids[title][column] = column[opening + 1 : -1].strip()

    # Taken alone, "Team [a] [b]" is row "b" of the grid "Team [a]". Its neighbours may show that the grid is "Team".
    lone_titles = [title for title, grid in grids.items() if len(grid) == 1]
    for lone_title in lone_titles:
        [column] = grids[lone_title]
        for title, grid in grids.items():
            if title != lone_title and column.startswith(f"{title} ["):
                grid[column] = column.removeprefix(f"{title} [")[:-1].strip()
                break
    return {title: grid for title, grid in grids.items() if len(grid) > 1}


def _opening_bracket(column: str) -> int:
    """Return the position of the bracket that the header's last character closes."""
    depth = 0
    for position in reversed(range(len(column))):
        if column[position] == "]":
            depth += 1
        elif column[position] == "[":
            depth -= 1
        if depth == 0:
            return position
    return column.index("[")
