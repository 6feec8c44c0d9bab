import numpy as np
import pytest

from bench.simulate_documents import simulate
from peerrank import Triangle
from tests.workspaces import answers_of, find_warning, pool

ERRORS = {"a": 0.02, "b": 0.05, "c": 0.1, "d": 0.2}
GOLD, VERSIONS = simulate(ERRORS, documents=6, rows=50, mishaps=0.01)


def says(text):
    return lambda case: text


def test_accuracy_is_recovered_without_gold():
    versions = simulate(ERRORS, documents=6, rows=50)[1]
    result = Triangle.init(None, pool=versions, budget=0).result()
    assert result.raters["reliability"].tolist() == pytest.approx([1 - e for e in ERRORS.values()], abs=0.02)
    assert result.raters["weight"].is_monotonic_decreasing
    assert not result.warnings


@pytest.mark.parametrize("jury_error", [0, 0.1])
def test_the_budget_is_kept_and_more_of_it_helps(jury_error):
    gold, versions = simulate(dict.fromkeys("abc", 0.2), documents=3, rows=50)
    job = Triangle.init(None, pool=versions)
    errors = []
    for budget in 0, 0.03, 0.15:
        job.adjust(budget=budget)
        result = job.replay(gold, jury_error=jury_error)
        assert len(result.decisions) == int(budget * result.counts["fields"])
        errors.append(result.scores["field_error"])
    assert errors[0] > errors[1] > errors[2]


def test_a_target_stops_the_work():
    job = Triangle.init(None, pool=VERSIONS)
    efforts = []
    for target in 0.01, 0.002:
        job.adjust(target_error=target, audit=0)
        result = job.replay(GOLD)
        assert result.scores["field_error"] <= target
        efforts.append(result.effort)
    assert efforts[0] < efforts[1] < 0.3


def test_the_least_certain_field_goes_first():
    job = pool({"budget": 0.04}, a="x" * 20, b="x" * 20, c="xxxxxy" + "x" * 14, d="yyyyyy" + "x" * 14)
    assert job.run(says("x")).decisions["document"].tolist() == ["d5"]


@pytest.mark.parametrize(("weights", "winner"), [({"a": 3, "b": 1, "c": 1}, "x"), ({"a": 1.5, "b": 1, "c": 1}, "y")])
def test_given_weights_decide_the_vote(weights, winner):
    result = pool({"budget": 0, "reliability_from": weights}, a="x", b="y", c="y").result()
    assert answers_of(result)["value"].tolist() == [winner]


def test_an_overruling_gets_a_second_opinion_and_a_third_if_they_differ():
    votes = dict.fromkeys("abc", "x" * 30) | {"d": "y" + "x" * 29}
    replies = iter("yxx")
    result = pool(**votes).run({name: lambda case: next(replies) for name in ("ana", "ben", "cy")})
    assert result.decisions["purpose"].tolist()[:2] == ["dispute", "second opinion"]
    assert result.decisions["reviewer"].is_unique
    assert answers_of(result)["value"].iloc[0] == "x"
    assert len(pool(**votes).run({"ana": says("x"), "ben": says("x")}).decisions) == 1


def test_a_lone_juror_has_the_last_word_and_their_own_spelling():
    result = pool(a="xx", b="xx", c="yx").run(lambda case: "Z!")
    assert answers_of(result)[["value", "source"]].to_numpy().tolist() == [["Z!", "jury"], ["x", "agreement"]]
    assert result.counts["open"] == 0


@pytest.mark.parametrize(("best", "worst"), [("ana", "ben"), ("ben", "ana")])
def test_the_hardest_case_goes_to_the_most_reliable_juror(best, worst):
    votes = {"a": "x" * 20, "b": "x" * 20, "c": "y" + "x" * 19, "d": "y" * 6 + "x" * 14}
    options = {"reliability_from": {best: 1.5, worst: 0.5}}
    first = pool(options, **votes).run({worst: says("x"), best: says("x")}).decisions.query("document == 'd0'")
    assert first["reviewer"].iloc[0] == best


def test_a_careless_juror_is_found_out():
    def careless(case):
        return case.candidates[0]

    def careful(case):
        header, *rows = gold[case.document]
        return rows[case.row - 1][header.index(case.column)]

    gold, versions = simulate(ERRORS, documents=3, rows=40)
    result = Triangle.init(None, pool=versions).run({"ana": careful, "ben": careless, "cy": careful})
    accuracy = result.raters.set_index("rater")["reliability"]
    assert accuracy["ben"] < 0.7 < 0.93 < min(accuracy["ana"], accuracy["cy"])
    assert [table.to_numpy().tolist() for table in result.final.values()] == [rows[1:] for rows in gold.values()]


def test_copies_are_discounted_and_named():
    gold, versions = simulate({"a": 0.03, "b": 0.03, "c": 0.03, "copied": 0.1}, documents=4, rows=50)
    result = Triangle.init(None, pool=versions | {"copy": versions["copied"]}, budget=0).replay(gold)
    worst_pair = find_warning(result, "shared_errors").facts["pairs"][0]
    assert (worst_pair.first, worst_pair.second) == ("copied", "copy")
    assert result.raters["flag"].astype(bool).tolist() == [False, False, False, True, True]
    job = result._snapshot.job
    group_weight = dict(zip(job.ballots.groups, job.group_weight, strict=True))
    assert group_weight[3, 4] < 1.1 * job.annotators[3].weight


def test_one_answer_settles_an_invented_row():
    rows = [{"name": f"entry number {n}", "town": f"town {n}", "year": "1900"} for n in range(30)]
    extra = {"name": "Continued", "town": "overleaf", "year": ""}
    job = Triangle.init(None, pool={"a": {"d": rows}, "b": {"d": rows}, "c": {"d": [*rows, extra]}})
    assert job.result().final["d"].iloc[-1].tolist() == ["[undecided] Continued", "[undecided] overleaf", "[undecided]"]
    result = job.run(says(Triangle.NO_ROW))
    assert result.final["d"].to_dict("records") == rows
    assert result.decisions["action"].tolist() == ["no row"]


def test_words_taken_out_of_a_field_are_sought_next_door():
    def version(town):
        return {"d": [{"name": "Ada Bell the elder", "street": "Quay 12", "town": town}]}

    right = {"street": "Quay 12 by the mill", "town": "Eelmouth"}
    sides = {
        "a": version("by the mill Eelmouth"),
        "b": version("by the mill Eelmouth"),
        "c": version("by the mill Eel"),
    }
    result = Triangle.init(None, pool=sides).run(lambda case: right[case.column])
    assert result.decisions["purpose"].tolist() == ["dispute", "neighbour"]
    assert result.final["d"].iloc[0].tolist()[1:] == list(right.values())


def test_ties_and_skips_stay_undecided():
    tied = pool({"budget": 0}, a="xx", b="yx").result()
    skipped = pool(a="xx", b="xx", c="yx").run(says(None))
    for result in tied, skipped:
        assert answers_of(result)["source"].tolist() == ["undecided", "agreement"]
        assert result.final["d0"]["answer"].tolist() == ["[undecided] x"]


def test_an_audit_finds_what_everybody_got_wrong():
    gold, versions = simulate({"a": 0.03, "b": 0.03, "c": 0.03}, documents=6, rows=50, shared=0.04)
    job = Triangle.init(None, pool=versions, budget=0.1)
    blind = job.replay(gold)
    assert blind.scores["field_error"] > 0.02 and blind.estimated_error["value"] is None
    job.adjust(budget=0.25, audit=200)
    results = [job.replay(gold, seed=seed) for seed in range(3)]
    for result in results:
        assert result.effort <= 0.25
        assert result.estimated_error["audited"] == (result.decisions["purpose"] == "audit").sum() == 200
    is_covered = [
        result.estimated_error["low"] < result.scores["field_error"] < result.estimated_error["high"]
        for result in results
    ]
    assert np.mean(is_covered) > 0.6
    surprise = find_warning(results[0], "audit_surprise")
    assert surprise.facts["found"] > 2 * surprise.facts["expected"]
