"""`assign --keep`: joiners and leavers change an earlier plan as little as its rules allow."""

import json
from collections import Counter
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import peerrank
from peerrank.assignment.design import design_reviews
from peerrank.assignment.earlier import EarlierSeats
from peerrank.assignment.inputs.done import find_done
from peerrank.errors import InputError
from peerrank.stats.balanced_assignment import NO_CAP
from tests.assignment.test_design import eligibility, linked


def roster(numbers, n_groups=0):
    frame = pd.DataFrame({"student": [f"s{number}" for number in numbers]})
    return frame.assign(group=[f"g{number % n_groups}" for number in numbers]) if n_groups else frame


def rows(table, columns=("rater", "item")):
    return set(table[list(columns)].itertuples(index=False, name=None))


def assert_sound(result, reviews):
    assert set(result.assignments["item"].value_counts()) == {reviews}
    assert len(rows(result.assignments)) == reviews * len(result.items)
    assert np.ptp(result.raters["reviews"]) <= 1
    assert linked(result.assignments.groupby("item")["rater"].agg(list).tolist())


@pytest.mark.parametrize(("reviews", "seed", "n_groups"), list(product([3, 4, 5], range(4), [0, 25])))
def test_with_one_leaver_and_two_joiners_in_100_at_least_95_percent_stay(reviews, seed, n_groups):
    earlier = peerrank.assign(roster(range(100), n_groups), reviews, individual=True, seed=seed).assignments
    people = roster([number for number in range(102) if number != 17 * seed], n_groups)
    result = peerrank.assign(people, reviews, individual=True, seed=seed, keep=earlier)
    before = rows(earlier)
    after = rows(result.assignments)
    assert len(before & after) >= 0.95 * len(before)
    assert_sound(result, reviews)
    group = dict(zip(people["student"], people.get("group", people["student"]), strict=True))
    assert all(group[rater] != group[item] for rater, item in after)

    changes = dict(list(result.changes.groupby("change")))
    assert (rows(changes["added"]), rows(changes["removed"])) == (after - before, before - after)
    to_tell = {rater for rater, _ in before ^ after} & set(people["student"])
    assert set(result.lists.query("added != '' or removed != ''")["rater"]) == to_tell
    assert result.counts["changes"]["to_tell"] == len(to_tell)


def tiny_case(rng):
    n_items, n_raters, reviews = rng.integers(2, 6), rng.integers(3, 6), int(rng.choice([1, 2, 2, 2]))
    allowed = rng.random((n_items, n_raters)) < rng.uniform(0.5, 1)
    for row in allowed:
        row[rng.choice(n_raters, reviews, replace=False)] |= row.sum() < reviews
    was_seated = allowed & (rng.random(allowed.shape) < 0.5)
    if rng.random() < 0.5:  # The earlier plan falls into two parts.
        was_seated = allowed & (np.arange(n_items)[:, None] % 2 == np.arange(n_raters) % 2)
    return allowed, reviews, was_seated, was_seated & (rng.random(allowed.shape) < 0.4)


def all_designs(allowed, reviews, cap):
    for panels in product(*(combinations(np.flatnonzero(row).tolist(), reviews) for row in allowed)):
        if all(count <= cap[rater] for rater, count in Counter(sum(panels, ())).items()):
            yield panels


def total(matrix, panels):
    return sum(matrix[item][rater] for item, panel in enumerate(panels) for rater in panel)


def evenness(panels):
    return -sum(count**2 for count in Counter(rater for panel in panels for rater in panel).values())


def seats_of(was_seated, is_done):
    item, rater = np.nonzero(was_seated)
    return EarlierSeats(rater, item, is_done[item, rater])


def test_no_plan_with_even_loads_and_a_connection_keeps_more():
    rng = np.random.default_rng(0)
    n_paid_for_connection = 0
    for seed in range(200):
        allowed, reviews, was_seated, is_done = tiny_case(rng)
        cap = rng.integers(1, 5, allowed.shape[1]) if seed % 3 == 0 else np.full(allowed.shape[1], NO_CAP)
        weight = rng.random(len(cap)) if seed % 2 else None
        earlier = seats_of(was_seated, is_done)
        design = design_reviews(eligibility(allowed), reviews, weight, seed, cap=cap, earlier=earlier)
        designs = list(all_designs(allowed, reviews, cap))
        if not designs:
            assert design.obstacle == "caps"
            continue
        most_even = max(map(evenness, designs))
        merits = {
            panels: (linked(panels), total(is_done, panels), total(was_seated, panels))
            for panels in designs
            if evenness(panels) == most_even
        }
        found = merits[tuple(map(tuple, np.sort(design.panels).tolist()))]
        assert found == max(merits.values())
        n_paid_for_connection += found[1:] < max(merit[1:] for merit in merits.values())
    assert n_paid_for_connection >= 5


@pytest.mark.parametrize("has_caps", [False, True])
def test_bids_choose_among_the_plans_that_keep_most(has_caps):
    rng = np.random.default_rng(1)
    n_checked = 0
    for seed in range(40):
        allowed, reviews, was_seated, is_done = tiny_case(rng)
        bids = rng.random(allowed.shape).round(2)
        cap = rng.integers(2, 5, allowed.shape[1]) if has_caps else np.full(allowed.shape[1], NO_CAP)

        def merit(panels, matrices=(is_done, was_seated, bids)):
            return (0 if has_caps else evenness(panels), *(round(total(matrix, panels), 6) for matrix in matrices))

        best = max(all_designs(allowed, reviews, cap), key=merit, default=None)
        if best is not None and linked(best):
            earlier = seats_of(was_seated, is_done)
            design = design_reviews(eligibility(allowed), reviews, None, seed, cap=cap, bids=bids, earlier=earlier)
            assert merit(design.panels.tolist()) == merit(best)
            n_checked += 1
    assert n_checked >= 10


@pytest.mark.parametrize("students", [30, 400], ids=["by the exact search", "by swaps"])
def test_many_joiners_are_linked_to_the_class_at_the_cost_of_one_open_review(students):
    earlier = peerrank.assign(roster(range(students)), 3).assignments
    earlier["score"] = [None if row == 40 else 7 for row in range(len(earlier))]
    result = peerrank.assign(roster(range(students + 8)), 3, keep=earlier)
    assert_sound(result, 3)
    assert rows(earlier) - rows(result.assignments) == rows(earlier.loc[[40]])


@pytest.mark.parametrize("options", [{}, {"pairs": True}, {"reliability_from": {"s1": 3, "s2": 0, "s3": 0.2}}])
@pytest.mark.parametrize("reviews", [1, 2, 3])
def test_an_unchanged_class_keeps_its_plan_under_any_seed(options, reviews):
    earlier = peerrank.assign(roster(range(15)), reviews, **options).assignments
    result = peerrank.assign(roster(range(15)), reviews, keep=earlier, seed=9, **options)
    assert result.changes.empty
    assert result.assignments.fillna("").to_numpy().tolist() == earlier.to_numpy().tolist()


@pytest.mark.parametrize("options", [{}, {"pairs": True}])
def test_the_order_of_the_rows_changes_no_review(options):
    earlier = peerrank.assign(roster(range(20)), 4, **options).assignments.drop(columns="winner", errors="ignore")
    plans = [peerrank.assign(roster(range(1, 22)), 4, keep=plan, **options) for plan in (earlier, earlier[::-1])]
    assert plans[0].changes.equals(plans[1].changes)


@pytest.mark.parametrize("reviews", [2, 6])
def test_the_number_of_reviews_may_change(reviews):
    earlier = peerrank.assign(roster(range(40)), 4).assignments
    result = peerrank.assign(roster(range(40)), reviews, keep=earlier)
    assert_sound(result, reviews)
    assert result.counts["changes"]["kept"] == 40 * min(reviews, 4)


def test_a_new_conflict_goes_before_a_review_that_was_done():
    earlier = peerrank.assign(roster(range(12)), 3).assignments.assign(score=range(36))
    result = peerrank.assign(roster(range(12)), 3, keep=earlier, conflicts=earlier[:1])
    assert_sound(result, 3)
    assert (*earlier.iloc[0, :2], "removed", "no longer allowed") in rows(result.changes, result.changes.columns)
    answered = pd.concat([result.assignments.dropna(), result.withdrawn])
    assert rows(answered, earlier.columns) == rows(earlier, earlier.columns)
    assert [warning.code for warning in result.warnings] == ["answers_withdrawn"]


def test_a_student_who_joins_a_group_stops_reviewing_its_work():
    people = roster(range(24), 8)
    earlier = peerrank.assign(people, 6).assignments
    rater, item = earlier.iloc[0]
    people.loc[people["student"] == rater, "group"] = item
    result = peerrank.assign(people, 6, keep=earlier)
    assert_sound(result, 6)
    assert (rater, item) not in rows(result.assignments)
    assert result.counts["changes"]["removed"] == 2


def test_tracks_hold_and_no_review_moves_to_link_them():
    reviewers = roster(range(13)).assign(track=[*"ab" * 6, "a"])
    papers = pd.DataFrame({"paper": [f"p{number}" for number in range(13)], "track": [*"ab" * 6, "a"]})
    earlier = peerrank.assign(reviewers[:12], 3, items=papers[:12]).assignments
    result = peerrank.assign(reviewers, 3, items=papers, keep=earlier)
    assert list(result.assignments.columns) == ["rater", "item", "task"]
    assert rows(result.assignments, ["rater", "task"]) == rows(reviewers, ["student", "track"])
    # The joiner takes the new paper, and two reviews from others.
    assert result.counts["changes"]["removed"] == 2
    assert peerrank.assign(roster(range(12)), 3, items=papers[:12], keep=earlier).changes.empty


def test_weights_are_spread_over_the_new_reviews_only():
    earlier = peerrank.assign(roster(range(40)), 2).assignments
    weight = {f"s{number}": number % 2 * 2 for number in range(40)}
    plain, spread = (peerrank.assign(roster(range(40)), 4, keep=earlier, reliability_from=w) for w in (None, weight))
    assert rows(earlier) <= rows(spread.assignments)
    sd = [
        plan.assignments["rater"].map(weight).groupby(plan.assignments["item"]).sum().std() for plan in (plain, spread)
    ]
    assert sd[1] < sd[0] / 2


@pytest.mark.parametrize("seed", range(60))
def test_a_round_of_pairs_keeps_its_rules_and_its_answers(seed):
    rng = np.random.default_rng(seed)
    n_before = int(rng.integers(6, 16))
    people = roster(range(rng.integers(3), n_before + rng.integers(8)))
    earlier = peerrank.assign(roster(range(n_before)), rng.integers(2, 6), pairs=True, seed=seed).assignments
    earlier["winner"] = rng.choice(["left", "right", ""], len(earlier))
    reviews = int(rng.integers(2, min(6, len(people))))
    result = peerrank.assign(people, reviews, pairs=True, keep=earlier, seed=seed)
    plan = result.assignments
    pairs = plan[["left", "right"]].to_numpy().tolist()
    degrees = Counter(item for pair in pairs for item in pair)
    assert sorted(degrees.values()) == [reviews] * (len(people) - 1) + [reviews + len(people) * reviews % 2]
    assert len(set(map(frozenset, pairs))) == len(pairs) and linked(pairs)
    assert (plan[["rater", "left", "right"]].nunique(axis=1) == 3).all()
    assert np.ptp(result.raters["reviews"]) <= 1
    answered = pd.concat([plan.dropna(), result.withdrawn])
    assert rows(answered, earlier.columns) == rows(earlier[earlier["winner"] != ""], earlier.columns)


@pytest.mark.parametrize(("reviews", "seed"), list(product([4, 8], range(3))))
def test_a_round_of_pairs_mostly_stays_and_loses_only_open_comparisons(reviews, seed):
    earlier = peerrank.assign(roster(range(100)), reviews, pairs=True, seed=seed).assignments
    earlier.loc[::2, "winner"] = "left"
    result = peerrank.assign(roster(range(1, 102)), reviews, pairs=True, keep=earlier)
    assert result.counts["changes"]["kept"] >= 0.95 * len(earlier)
    assert (result.withdrawn[["rater", "left", "right"]] == "s0").any(axis=1).all()


@pytest.mark.parametrize(
    ("earlier", "options"),
    [
        ({"individual": True}, {}),
        ({}, {"individual": True}),
        ({"pairs": True}, {}),
        ({}, {"pairs": True}),
        ({"student": "name"}, {}),
        ({"pairs": True}, {"pairs": True, "reviews": 6}),
    ],
)
def test_a_plan_that_does_not_fit_is_refused(earlier, options):
    people = roster(range(18), 6).assign(name=[f"Name {number}" for number in range(18)])
    with pytest.raises(InputError) as stop:
        peerrank.assign(people, keep=peerrank.assign(people, 3, **earlier).assignments, **{"reviews": 3} | options)
    assert stop.value.code == "plan_mismatch"


def test_a_repeated_row_counts_once_unless_its_answers_differ():
    earlier = peerrank.assign(roster(range(6)), 2).assignments
    answered = earlier[:1].assign(score=5)
    result = peerrank.assign(roster(range(6)), 2, keep=pd.concat([earlier, answered, answered]))
    assert result.assignments["score"].dropna().tolist() == [5]
    with pytest.raises(InputError, match="other answers"):
        peerrank.assign(roster(range(6)), 2, keep=pd.concat([earlier, answered, answered.assign(score=6)]))


def test_ids_that_lost_their_zeros_in_a_spreadsheet_still_match():
    people = pd.DataFrame({"student": [f"{number:03}" for number in range(96, 106)]})
    earlier = peerrank.assign(people, 3).assignments
    assert peerrank.assign(people, 3, keep=earlier.astype(int)).changes.empty


def test_a_leavers_answers_do_not_pass_to_a_namesake():
    earlier = peerrank.assign(roster(range(8)), 2).assignments.assign(score=5)
    people = roster(range(1, 9)).assign(name=[*"abcdefg", "s0"])
    plan = peerrank.assign(people, 2, keep=earlier).assignments
    assert plan.query("rater == 's8' or item == 's8'")["score"].isna().all()


@pytest.mark.parametrize("saved_as", [{}, {"sep": ";", "decimal": ",", "encoding": "cp1252"}])
def test_a_plan_is_updated_in_its_own_folder_and_no_answer_is_lost(cli, tmp_path, saved_as):
    out = tmp_path / "out"
    sheet = out / "assignments.csv"
    for name, numbers in {"first": range(20), "second": range(1, 22), "third": range(2, 22)}.items():
        roster(numbers).to_csv(tmp_path / f"{name}.csv", index=False)
    cli("assign", tmp_path / "first.csv", "--reviews", 3, "--out", out)
    filled = pd.read_csv(sheet)
    filled.loc[::2, "score"] = np.arange(30) / 2
    filled.loc[::2, "comment"] = "Schön, aber zu lang; die Einführung fehlt"
    filled.to_csv(sheet, index=False, **saved_as)
    original = sheet.read_bytes()

    outcome = cli("assign", tmp_path / "second.csv", "--reviews", 3, "--keep", sheet, "--out", out)
    assert outcome.status == 0
    assert "Students to tell" in outcome.out and "the reviewer left" in outcome.out
    assert (out / "earlier/assignments-1.csv").read_bytes() == original
    withdrawn = pd.read_csv(out / "withdrawn.csv")
    assert (withdrawn[["rater", "item"]] == "s0").any(axis=1).all()
    answered = pd.concat([pd.read_csv(sheet).dropna(), withdrawn])
    answered["score"] = answered["score"].map(lambda score: float(str(score).replace(",", ".")))
    assert rows(answered, filled.columns) == rows(filled.dropna(), filled.columns)
    assert peerrank.grade([sheet, out / "withdrawn.csv"]).counts["judgements"] == 30
    assert len(json.loads((out / "summary.json").read_text())["plan_changes"]) == len(
        pd.read_csv(out / "plan_changes.csv")
    )

    second = sheet.read_bytes()
    assert cli("assign", tmp_path / "third.csv", "--reviews", 3, "--keep", sheet, "--out", out).status == 0
    assert [path.read_bytes() for path in sorted(out.glob("earlier/*"))] == [original, second]


def test_a_kept_plan_under_another_name_is_an_input_like_any_other(tmp_path):
    peerrank.assign(roster(range(6)), 2).assignments.to_csv(tmp_path / "lists.csv", index=False)
    with pytest.raises(InputError) as stop:
        peerrank.assign(roster(range(7)), 2, keep=tmp_path / "lists.csv").save(tmp_path)
    assert stop.value.code == "output_is_input"


DETAILS = {
    "name": lambda plan: "Name " + plan["rater"],
    "Prüfer": lambda plan: "Name " + plan["rater"],
    "link": lambda plan: plan["item"] + ".pdf",
    "section": lambda plan: plan["rater"].str.len(),
    "due": lambda plan: "1 March",
}


@pytest.mark.parametrize("detail", DETAILS)
@pytest.mark.parametrize("answer", ["score", "Clarity"])
def test_a_column_of_details_makes_no_review_done_in_any_run(detail, answer):
    plan = peerrank.assign(roster(range(12)), 3).assignments
    plan[detail] = DETAILS[detail](plan)
    plan[answer] = [7 if rater == "s1" else None for rater in plan["rater"]]
    for first in (1, 2):
        earlier = plan
        result = peerrank.assign(roster(range(first, 12 + first)), 3, keep=earlier)
        plan = result.assignments
        assert find_done(plan[["rater", "item"]], plan[[detail, answer]]).tolist() == plan[answer].notna().tolist()
        lost = rows(earlier.dropna(subset=answer)) - rows(plan)
        assert (set() if result.withdrawn is None else rows(result.withdrawn)) == lost


@pytest.mark.parametrize("n_ticked", [1, 30, 36])
def test_ticks_alone_say_which_reviews_were_done(n_ticked):
    plan = peerrank.assign(roster(range(12)), 3).assignments
    added = pd.DataFrame({"name": "Name " + plan["rater"], "done": ["x"] * n_ticked + [None] * (36 - n_ticked)})
    assert find_done(plan, added).sum() == n_ticked
