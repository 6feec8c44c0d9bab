"""Simulated documents and annotators' versions of them, for the adjudication benchmark and tests."""

import random
from collections.abc import Mapping
from pathlib import Path

COLUMNS = ["name", "year", "trade", "address", "hours"]
Tables = dict[str, list[list[str]]]

_SYLLABLES = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]
_TRADES = ["", "", "baker", "cooper", "glazier", "ship chandler", "notary", "dyer"]


def simulate(
    errors: Mapping[str, float],
    documents: int = 5,
    rows: int = 40,
    shared: float = 0.0,
    mishaps: float = 0.0,
    seed: int = 0,
) -> tuple[Tables, dict[str, Tables]]:
    """The gold and each annotator's tables, with their headers.

    `errors` is the share of fields that each annotator misreads alone, and `shared` the share that all misread alike.
    `mishaps` is the share of rows that each misses, and also the share that lose their empty cells.
    """
    draw = random.Random(seed)
    gold: Tables = {f"page-{n:05}": [COLUMNS, *(_row(draw) for _ in range(rows))] for n in range(documents)}
    versions: dict[str, Tables] = {name: {} for name in errors}
    for page, (_, *table) in gold.items():
        seen = [[_misread(cell, shared, draw) for cell in row] for row in table]
        for name, error in errors.items():
            own = [[_misread(cell, error, draw) for cell in row] for row in seen if draw.random() >= mishaps]
            versions[name][page] = [
                COLUMNS,
                *(list(filter(None, row)) if draw.random() < mishaps else row for row in own),
            ]
    return gold, versions


def write_tables(tables: Tables, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for page, table in tables.items():
        (folder / f"{page}.tsv").write_text("".join("\t".join(row) + "\n" for row in table), encoding="utf-8")
    return folder


def _row(draw: random.Random) -> list[str]:
    name, street = ("".join(draw.choices(_SYLLABLES, k=3)).title() for _ in range(2))
    hours = f"{draw.randint(7, 11)} to {draw.randint(1, 6)}"
    return [name, str(draw.randint(1850, 1899)), draw.choice(_TRADES), f"{street} Street {draw.randint(1, 200)}", hours]


def _misread(cell: str, chance: float, draw: random.Random) -> str:
    if draw.random() >= chance:
        return cell
    place = draw.randrange(max(1, len(cell)))
    return (
        cell[:place]
        + draw.choice([one for one in "chjqwxy" if one != cell[place : place + 1].lower()])
        + cell[place + 1 :]
    )
