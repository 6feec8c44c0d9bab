import pytest

from bench.simulate_documents import COLUMNS, simulate
from peerrank import InputError
from peerrank.adjudication.align.annotations import Annotation
from peerrank.adjudication.align.ballots import Tally
from peerrank.adjudication.align.tables import line_up

GOLD = simulate({}, 2, 40)[0]
PAGE, OTHER = GOLD
ROWS = GOLD[PAGE][1:]


def lined_up(version, columns=None, reference=GOLD[PAGE]):
    """The second annotator's rows of the first page, beside a faultless annotator."""
    rest, tally = {OTHER: Annotation(GOLD[OTHER])}, Tally()
    grid = next(
        line_up({"a": {PAGE: Annotation(reference)} | rest, "b": {PAGE: Annotation(version)} | rest}, columns, tally)
    )
    assert list(grid.document.columns) == COLUMNS
    return [slot.versions.get(1, "no vote") for slot in grid.slots], tally


@pytest.mark.parametrize(
    "spoil",
    [
        lambda row: [cell for cell in row if cell],
        lambda row: [row[0], "", *row[1:]],
        lambda row: [*row, ""],
        lambda row: row if row[2] or row[1] > "1865" else [*row[:2], *row[3:], ""],
        lambda row: [*row[:3], *row[3].split(" ", 1), row[4]] if row[2] else row,
    ],
    ids=["lost tab", "stray tab", "trailing tab", "shifted and padded", "cell cut in two"],
)
def test_shifted_cells_go_back(spoil):
    rows, tally = lined_up([COLUMNS, *map(spoil, ROWS)])
    assert rows == ROWS
    assert tally.repaired == sum(spoil(row) != row for row in ROWS) > 0


def test_a_shift_that_everybody_made_goes_back():
    version = [COLUMNS, *([cell for cell in row if cell] for row in ROWS)]
    assert lined_up(version, reference=version)[0] == ROWS


def test_one_cell_in_another_column_stays_a_disagreement():
    moved = [[row[0], "", row[1], *row[3:]] if not row[2] else row for row in ROWS]
    assert lined_up([COLUMNS, *moved])[0] == moved


@pytest.mark.parametrize(
    "version",
    [
        ROWS,
        [[name.upper() for name in COLUMNS], *ROWS[:5], COLUMNS, ["-", "", "", "", "."], *ROWS[5:]],
        [row[::-1] for row in GOLD[PAGE]],
        [[*row, "more"] for row in GOLD[PAGE]],
    ],
    ids=["no header", "repeated header", "columns reversed", "a column more"],
)
def test_headers(version):
    assert lined_up(version)[0] == ROWS


def test_a_missing_column_is_no_vote():
    assert lined_up([row[:4] for row in GOLD[PAGE]])[0] == [[*row[:4], None] for row in ROWS]


def test_files_without_headers():
    assert lined_up(ROWS, COLUMNS, reference=ROWS)[0] == ROWS
    tally = Tally()
    list(line_up({name: {page: Annotation(rows[1:]) for page, rows in GOLD.items()} for name in "ab"}, None, tally))
    assert "--columns" in tally.warnings[0]


def test_prose_abstains():
    rows, tally = lined_up([["I cannot read this page."], ["Please send another."]])
    assert set(rows) == {"no vote"}
    assert tally.warnings == [f"'b' has no table, and so no vote, for 1 document: '{PAGE}'."]
    with pytest.raises(InputError, match="No annotator has a table"):
        list(line_up({"a": {PAGE: Annotation([COLUMNS])}}, None, Tally()))
