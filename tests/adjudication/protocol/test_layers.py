import itertools

import pytest

from bench.simulate_documents import simulate
from peerrank import Triangle
from tests.workspaces import answers_of, versions


def systems(a1, a2, b1, b2, **options):
    return Triangle.init(None, system=[versions(a1=a1, a2=a2), versions(b1=b1, b2=b2)], **options)


def test_every_way_that_four_annotators_can_split():
    """The juries are wrong whenever they can be; the expert is right."""
    splits = list(itertools.product("rxy", repeat=4))
    job = systems(*zip(*splits, strict=True))
    result = job.run(
        jury1=lambda case: max(case.candidates), jury2=lambda case: max(case.candidates), expert=lambda _: "r"
    )
    found = answers_of(result).set_index("document")["value"]
    shown = result.decisions.groupby("document")["role"].agg(sorted)
    for n, (a1, a2, b1, b2) in enumerate(splits):
        first, second = max(a1, a2), max(b1, b2)
        assert found[f"d{n}"] == (first if first == second else "r")
        assert shown.get(f"d{n}", []) == ["expert"] * (first != second) + ["jury1"] * (a1 != a2) + ["jury2"] * (
            b1 != b2
        )


def test_the_expert_waits_for_the_juries_and_sees_their_corrections():
    job, seen = systems("x", "y", "z", "z"), []
    assert job.run(expert=seen.append).counts["undecided"] == 1
    assert not seen
    job.run(jury1=lambda case: "Typed", expert=seen.append)
    assert sorted(seen[0].candidates) == ["Typed", "z"]
    assert seen[0].context == {"key": "a long key, number 0"}


def test_the_expert_s_spelling_is_final():
    result = systems("x", "y", "z", "z").run(jury1=lambda case: "X!", expert=lambda case: "x")
    assert answers_of(result)[["value", "source"]].to_numpy().tolist() == [["x", "expert"]]


def test_one_system_with_a_silent_annotator():
    pair = versions(a="xy", b="x")
    result = Triangle.init(None, system=[pair]).run(jury1=lambda case: case.candidates[0])
    assert result.fields["source"].tolist() == ["agreement", "agreement", "jury", "jury"]


@pytest.mark.parametrize(
    ("reviewers", "warning"),
    [
        (["Ana=jury1", "ana=expert"], "holds roles in both layers"),
        (["a1=expert"], "holds roles in both layers"),
        (["ana=jury1", "ana=jury2"], "sits on both juries"),
        (["ana=jury1", "ben=jury2", "cy=expert"], None),
    ],
)
def test_roles_that_undo_the_independence(reviewers, warning):
    warnings = systems("x", "y", "z", "z", reviewer=reviewers).result().warnings
    assert [warning in text for text in warnings] == [True] * bool(warning)


def test_perfect_people_leave_only_shared_errors_and_the_audit_measures_them():
    gold, found = simulate(dict.fromkeys("abcd", 0.05), documents=4, rows=50, shared=0.03, mishaps=0.02)
    pairs = [{name: found[name] for name in pair} for pair in ("ab", "cd")]
    result = Triangle.init(None, system=pairs, audit=300).replay(gold)
    decided = result.fields.query("source != 'agreement'")
    assert all(
        gold[d][row][gold[d][0].index(c)] == v
        for d, row, c, v in decided[["document", "final_row", "column", "value"]].to_numpy()
    )
    assert result.estimated_error["low"] < result.scores["field_error"] < result.estimated_error["high"]
    assert result.layers.set_index("layer")["showings"]["audit"] == 300
