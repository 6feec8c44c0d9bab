"""Google Forms responses with a grid, whose columns are headed `Question [Row]`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.records import refuse, rows_of, starting, table_with
from peerrank.io.platforms.common.surveys import Bookkeeping, collect_grids, survey_of
from peerrank.io.source import Source
from peerrank.wording import listed

TIMES = (
    "Timestamp",
    "Zeitstempel",
    "Horodateur",
    "Marca temporal",
    "Carimbo de data/hora",
    "Informazioni cronologiche",
    "Tijdstempel",
)
PEOPLE = (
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
MARKS = (starting(f"({'|'.join(TIMES)})$"), starting(r".*\]$"))


def detect(source: Source) -> bool:
    table = table_with(source, MARKS)
    return table is not None and bool(_grids(table.columns))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Google Forms", "author")
    collector = Collector(options)
    rows = [row for source in sources for row in rows_of(source, MARKS, [*TIMES, *PEOPLE], collector)]
    columns = list(dict.fromkeys(name for row in rows for name in row.fields))
    grids = _grids(columns)
    others = [
        name for name in columns if name not in (*TIMES, *PEOPLE) and not any(name in grid for grid in grids.values())
    ]
    survey = survey_of(rows, Bookkeeping(PEOPLE, TIMES), others, collector)
    if survey.others and options.item is None:
        collector.reading["columns outside the grids, not read"] = listed(survey.others, 10)
    collect_grids(grids, survey, collector)
    return collector.finish()


def _grids(columns: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each question with two or more columns. Its title ends at the bracket that the last one closes."""
    grids: dict[str, dict[str, str]] = defaultdict(dict)
    for column in columns:
        if column.endswith("]") and "[" in column:
            opening = _opening_bracket(column)
            grids[column[:opening].strip() or "grid"][column] = column[opening + 1 : -1].strip()
    # A row such as "Team [a] [b]" cannot be told from a longer title by itself, only by its neighbours.
    for title in [title for title, grid in grids.items() if len(grid) == 1]:
        (column,) = grids[title]
        if owner := next((other for other in grids if other != title and column.startswith(f"{other} [")), None):
            grids[owner][column] = column[len(owner) + 2 : -1].strip()
    return {title: grid for title, grid in grids.items() if len(grid) > 1}


def _opening_bracket(column: str) -> int:
    depth = 0
    for place in range(len(column) - 1, -1, -1):
        depth += (column[place] == "]") - (column[place] == "[")
        if depth == 0:
            return place
    return column.index("[")
