"""Intervals at the edges, and small odd designs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import peerrank
from bench.pools import label_pool
from peerrank.coefficients.distances import Nominal
from peerrank.coefficients.pool import RatingPool, krippendorff_alpha
from peerrank.data.build import build_answers, build_scores
from peerrank.data.questions import Span
from peerrank.data.ratings import Ratings


@pytest.mark.parametrize(
    ("items", "shares", "skill"),
    [(200, (0.5, 0.5), 0.8), (200, (0.9, 0.1), 0.8), (200, (0.5, 0.5), 0.98), (40, (0.5, 0.5), 0.8)],
)
def test_alpha_covers_the_truth(items, shares, skill):
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        columns = label_pool(rng, items, 5, 3, shares, skill)[0].to_numpy().T
        alpha = krippendorff_alpha(RatingPool(Ratings(*columns, items, 5, 2), Nominal()), 0.95).single(0.95)
        covered.append(alpha.low <= skill**2 <= alpha.high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_perfect_agreement_has_an_interval_that_narrows_with_items(table, coefficients):
    few, many = (coefficients(table(*["1 2 3 " * times] * 2, value="score")) for times in (3, 60))
    assert (few["value"] == 1).all()
    assert ((few["low"] < many["low"]) | few["low"].isna()).all()
    assert many["low"].between(0.9, 0.999).all()


ANSWERS = {
    "labels": ["a", "b", "c"],
    "sets": [[], ["a"], ["a", "b"]],
    "spans": [[], [Span("x", ((0, 3),))], [Span("x", ((2, 5), (7, 9))), Span("y", ((0, 1),))]],
    "text": [["one"], ["two", "three"], []],
    "grades": [1.0, 2.0, 5.0],
    "measurements": [0.1, 0.3, 70.5],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ANSWERS)
@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 3)), st.integers(0, 2), min_size=1))
def test_any_small_design_gives_numbers_or_reasons(kind, judgements):
    ids = dict(zip(("item", "rater"), map(list, zip(*judgements, strict=True)), strict=True))
    answers = [ANSWERS[kind][code] for code in judgements.values()]
    if kind in ("grades", "measurements"):
        question, _ = build_scores("q", score=np.array(answers), **ids)
    else:
        question, _ = build_answers("q", kind, answer=answers, **ids)
    result = peerrank.agree(peerrank.Judgements(questions=(question,)))
    rows = result.agreement
    assert (rows["value"].notna() != rows["note"].str.startswith("undefined")).all()
    assert not (
        (rows["low"] > rows["value"] + 1e-9) | (rows["high"] < rows["value"] - 1e-9) | (rows["value"] > 1)
    ).any()
    assert (result.raters["reliability"].notna() | (result.raters["note"] != "")).all()
    assert np.isfinite(result.raters["weight"]).all()
    assert result.items["confidence"].between(0, 1 + 1e-9).all()
    assert (result.items["label"].notna() | result.items.get("tie", False)).all()
    assert result._page().sections


def test_many_distinct_sets_sample_chance_closely(monkeypatch, coefficients):
    rng = np.random.default_rng(0)
    chosen = np.repeat(rng.random((600, 12)) < 0.3, 2, axis=0) ^ (rng.random((1200, 12)) < 0.1)
    item, rater = np.divmod(np.arange(1200), 2)
    frame = pd.DataFrame(
        {"item": item, "rater": rater, "label": [[f"l{n}" for n in np.flatnonzero(row)] or ["x"] for row in chosen]}
    )
    exact = coefficients(frame).loc["krippendorff_alpha"]
    monkeypatch.setattr("peerrank.agreement.coefficients.sets.MAX_EXACT", 100)
    sampled = coefficients(frame).loc["krippendorff_alpha"]
    assert 0 < abs(sampled["value"] - exact["value"]) < 0.005
    assert "sample" in sampled["note"]


CELLS = {
    "labels": ["a", "b", "c"],
    "scores": [1, 2, 4.5],
    "sets": [["a"], ["a", "b"], ["c"]],
    "text": ["abc", "abd", "x"],
}


@pytest.mark.filterwarnings("error")
@settings(max_examples=12)
@pytest.mark.parametrize("kind", CELLS)
@given(rows=st.lists(st.tuples(*(st.integers(0, most) for most in (5, 3, 2, 1))), max_size=30))
def test_any_small_design_takes_every_request(kind, rows):
    frame = pd.DataFrame([(0, 0, 0, 0), (0, 1, 1, 0), *rows], columns=["item", "rater", "value", "batch"])
    frame["value"] = [CELLS[kind][code] for code in frame["value"]]
    options = {"model_raters": "0", "by": "batch", "relabel": 3, "pair": "0,1", "margin": 0.1, "methods": True}
    columns = {"item": "item", "rater": "rater", "value": "value", "kind": kind, "duplicates": "last"}
    result = peerrank.agree(frame, soft="indel,exact" if kind == "text" else None, **columns, **options)
    assert result.models["model"].tolist() == ["0"]
    assert result.models["note"].all()
    assert all(warning.code for warning in result.warnings)
    assert "Models, best first" in str(result)
    assert result.to_dict()["relabel"]
    assert result._page().sections


def test_no_note_explains_intervals_that_were_not_asked_for(root):
    table = peerrank.agree(root / "examples/tickets/labels.csv", intervals=False).agreement
    assert not table["note"].str.contains("no interval").any()
