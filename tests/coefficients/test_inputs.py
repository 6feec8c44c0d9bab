"""What the functions take, what they refuse, and what they leave undefined."""

import re
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

from peerrank import InputError
from peerrank.coefficients import cohen_kappa, fleiss_kappa, gwet_ac, icc, kendall_w, krippendorff_alpha, soft_kappa

pytestmark = pytest.mark.filterwarnings("error")

ROWS = [[1, 1, 2], [2, None, 2], [3, 3, 3], [1, 2, None], [4, 3, 4]]
FLOATS = np.array(ROWS, dtype=float)
ON_TABLES = [fleiss_kappa, gwet_ac, icc, kendall_w, krippendorff_alpha, partial(krippendorff_alpha, level="ratio")]
TABLES = {
    "array": FLOATS,
    "column-major array": np.asfortranarray(FLOATS, dtype=np.float32),
    "objects": np.array(ROWS, dtype=object),
    "masked": np.ma.masked_equal(np.nan_to_num(FLOATS).astype(int), 0),
    "tuples": tuple(map(tuple, ROWS)),
    "list of arrays": list(FLOATS),
    "list of Series": [pd.Series(row) for row in ROWS],
    "Series of lists": pd.Series(ROWS),
    "decimals": [[value and Decimal(value) for value in row] for row in ROWS],
    "DataFrame": pd.DataFrame(ROWS),
    "nullable": pd.DataFrame(ROWS, dtype="Int64"),
    "categorical": pd.DataFrame(ROWS).astype("category"),
    "polars": pl.DataFrame(ROWS, orient="row"),
    "empty row and column": [[None] * 4, *([None, *row] for row in ROWS)],
}


def figures(result):
    return [result.value, result.low, result.high]


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_every_form_of_table_gives_the_same(table):
    for function in ON_TABLES:
        assert figures(function(table)) == pytest.approx(figures(function(ROWS)))


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, np.float32("nan")])
@pytest.mark.parametrize("container", [list, tuple, pd.Series, partial(np.array, dtype=object)])
def test_a_gap_among_texts_is_no_label(gap, container):
    result = cohen_kappa(container(["x", "y", gap, "y", "x", gap]), container(["x", "y", gap, "x", "x", "y"]))
    assert figures(result) == pytest.approx(figures(cohen_kappa(list("xyyx"), list("xyxx"))))
    assert result.value == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("first", "second"),
    [("a", "A"), (1, "1"), ("1", "1.0"), ("a", "a "), ("a", "a\0b"), ("", "nan"), ((1, 2), (2, 1)), (2**60, 2**60 + 1)],
)
def test_labels_are_compared_exactly(first, second):
    a = [first, second, second, first, None]
    b = [first, second, first, first, first]
    assert cohen_kappa(a, b).value == pytest.approx(0.5)
    assert fleiss_kappa(list(zip(a, b, strict=True))[:4]).value == pytest.approx(7 / 15)


def test_large_whole_numbers_are_not_rounded():
    frame = pd.DataFrame({"a": [0, 1, 1, 0, None], "b": [0, 1, 0, 0, 0]}, dtype="Int64") + 2**60
    assert cohen_kappa(frame["a"], frame["b"]).value == pytest.approx(0.5)
    assert krippendorff_alpha(frame).value == pytest.approx(8 / 15)


def test_equal_numbers_are_one_label_whatever_their_type():
    assert cohen_kappa(np.array([1, 0, 1]), np.array([1.0, 0.0, 1.0])).value == 1
    assert cohen_kappa(np.array([True, False, True]), [1, 0, 1]).value == 1


def test_series_can_be_matched_as_the_error_advises():
    a = pd.Series(["x", "y", "y", "x"], index=list("pqrs"))
    b = a.iloc[[1, 0, 3, 2]]
    with pytest.raises(InputError, match="different indexes"):
        cohen_kappa(a, b)
    assert cohen_kappa(*a.align(b)).value == 1
    assert cohen_kappa(a.to_numpy(), b.to_numpy()).value == -1


WORDS = [["a", "b"], ["b", "b"]]
REFUSED = [
    (partial(cohen_kappa, [1, 2], [1]), "`a` and `b` differ in length: 2 and 1"),
    (partial(cohen_kappa, [], []), "no answers in `a` and `b`"),
    (partial(cohen_kappa, "ab", "ab"), "`a` must be a list"),
    (partial(cohen_kappa, [1, 2], {1, 2}), "`b` must be a list"),
    (partial(cohen_kappa, FLOATS, FLOATS), "of the shape (5, 3)"),
    (partial(cohen_kappa, [1, 2], [1, [2]]), "b[1] is [2], which cannot be hashed"),
    (partial(cohen_kappa, ["x", "y"], ["x", -np.inf]), "b[1] is -inf"),
    (partial(cohen_kappa, [1, "2"], [1, 2], weights="linear"), "a[1] is '2', which is not a number"),
    (partial(cohen_kappa, [1, 2], [1, 2], weights="square"), "`weights` must be one of"),
    (partial(cohen_kappa, [1, 2], [1, 2], weights=np.eye(2)), "`weights` must be one of"),
    (partial(cohen_kappa, [1, 2], [1, 2], interval=95), "`interval` must lie between 0 and 1"),
    (partial(cohen_kappa, [1, 2], [1, 2], weights="linear", categories=[1, 3, 2]), "in rising order"),
    (partial(gwet_ac, WORDS, categories=["b", "c"]), "ratings[0][0] is 'a', which is not among `categories`"),
    (partial(gwet_ac, WORDS, categories=["a", "b", "a"]), "categories[2] repeats 'a'"),
    (partial(gwet_ac, WORDS, categories=["a", "b", None]), "categories[2] is None"),
    (partial(fleiss_kappa, [[1, 2], [1]]), "ratings[0] and ratings[1] differ in length"),
    (partial(fleiss_kappa, ["ab", "ab"]), "`ratings[0]` must be a list"),
    (partial(fleiss_kappa, {"ana": [1, 2]}), "`ratings` must have a row an item"),
    (partial(fleiss_kappa, np.ones((2, 2, 2))), "of the shape (2, 2, 2)"),
    (partial(fleiss_kappa, []), "no answers in `ratings`"),
    (partial(fleiss_kappa, [pd.Series([1, 2]), pd.Series([1, 2], index=[1, 0])]), "different indexes"),
    (partial(krippendorff_alpha, ROWS, level="metric"), "`level` must be one of"),
    (partial(krippendorff_alpha, WORDS, level="ordinal"), "`categories`"),
    (partial(krippendorff_alpha, WORDS, level="interval", categories=["a", "b"]), "ratings[0][0] is 'a'"),
    (partial(krippendorff_alpha, [[1, 2], [-1, 2]], level="ratio"), "ratings[1][0] is -1"),
    (partial(icc, np.array([[1, 2], [np.nan, np.inf]])), "ratings[1][1] is inf"),
    (partial(icc, ROWS, form="ICC2"), "`form` must be one of"),
    (partial(kendall_w, np.array([["1", "2"], ["2", "1"]])), "ratings[0][0] is '1'"),
    (partial(soft_kappa, *WORDS, lambda first, second: 1.5), "`similarity` gave 1.5 for 'a' and 'b'"),
    (partial(soft_kappa, *WORDS, lambda first, second: np.nan), "`similarity` gave nan"),
    (partial(soft_kappa, *WORDS, lambda first, second: "1"), "`similarity` gave '1'"),
    (partial(soft_kappa, *WORDS, "nli"), "`similarity` must be a function"),
    (partial(soft_kappa, *WORDS, "lcs", seed=-1), "`seed` must be"),
    (partial(soft_kappa, ["a", "b"], ["a", 2], "lcs"), "b[1] is 2"),
]


@pytest.mark.parametrize(("call", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=re.escape(message)):
        call()


@pytest.mark.parametrize(
    "table",
    [[[2, 2], [2, 2]], [[None, None], [None, None]], [[1, None], [None, 2]], [[1, 2]]],
    ids=["constant", "only gaps", "no overlap", "one item"],
)
def test_undefined_is_nan_with_a_note(table):
    a, b = zip(*table, strict=True)
    results = [function(table) for function in ON_TABLES]
    results += [cohen_kappa(a, b), cohen_kappa(a, b, weights="linear"), soft_kappa(a, b, lambda first, second: 0.5)]
    for result in results:
        assert np.isnan(figures(result)).all()
        assert result.note.startswith("undefined: ")


def test_the_value_alone():
    for function in ON_TABLES:
        result = function(ROWS, interval=None)
        assert float(result) == pytest.approx(function(ROWS).value)
        assert np.isnan([result.low, result.high]).all()
        assert "interval" not in result.note
