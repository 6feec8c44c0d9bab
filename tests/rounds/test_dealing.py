"""Work is dealt on request: never a reviewer's own, evenly unless a pass is in doubt, and again if it is abandoned."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from bench.dealing import Simulation, fewest_reviews
from peerrank.rounds.dealing import Estimates
from tests.rounds.classroom import make_roster

KINDS = [{}, {"rank": True}, {"pairs": True, "reviews": 6}]


@pytest.mark.parametrize("options", KINDS)
def test_nobody_is_dealt_their_own_their_groups_or_a_conflicts_work(open_site, options):
    roster = make_roster(12, group=list("AAABBBCCCDDD"), conflicts=["stu011"] + [""] * 11)
    seen = open_site(roster=roster, individual=True, **options).do_all()
    for number, person in enumerate(roster["student"]):
        assert len(seen[person]) == options.get("reviews", 3)
        assert all(stars // 3 != number // 3 for stars in seen[person])
    assert 11 not in seen["stu000"] and 0 not in seen["stu011"]
    loads = Counter(stars for pieces in seen.values() for stars in pieces)
    # The last quarter of the reviewers are one group, so they can do nothing for their own pieces.
    assert len(loads) == 12 and min(loads.values()) >= int(0.75 * options.get("reviews", 3))


@pytest.mark.parametrize(
    "design", [(20, 0, "rubric", 3), (20, 0, "rubric", 8), (20, 0, "rank", 4), (12, 5, "pairs", 10)]
)
def test_no_piece_ends_two_short_when_a_fifth_never_answer(design):
    assert min(fewest_reviews(*design, seed, extras=True) for seed in range(5)) >= design[-1] - 1


def test_asking_again_gives_the_same_review(site):
    assert site.take("stu000") == site.take("stu000")


def test_an_abandoned_piece_goes_back_to_the_pool_but_can_still_be_finished(open_site, wait):
    site = open_site(size=3, judges=pd.DataFrame({"judge": ["mara", "noor", "owen"]}), reviews=1)
    abandoned = site.take("mara")
    assert abandoned["stars"] != site.do_share("noor")
    wait(2)
    site.do_share("owen")
    extra = site.take("owen", extra=True)
    site.answer("owen", extra)
    assert site.round.status().items["reviews"].tolist() == [1, 1, 1]
    assert site.take("noor", extra=True) is None
    site.answer("mara", abandoned)
    assert sorted(site.round.status().items["reviews"]) == [1, 1, 2]


def test_extra_work_is_offered_only_while_some_is_short_and_only_a_little(site):
    site.do_share("stu000")
    assert site.get("stu000", "home").json["is_extra_wanted"] and site.take("stu000") is None
    site.answer("stu000", site.take("stu000", extra=True))
    assert site.take("stu000", extra=True) is None


def test_work_that_is_handed_back_never_returns_and_skips_are_limited(site):
    skipped = []
    for _ in range(3):
        review = site.take("stu000")
        skipped += review["stars"]
        assert site.post("stu000", f"reviews/{review['number']}/skip").status_code == 200
        assert site.get("stu000", f"reviews/{review['number']}/work/0/0").status_code == 404
    assert site.post("stu000", f"reviews/{site.take('stu000')['number']}/skip").status_code == 422
    assert len({*skipped, *site.do_share("stu000")}) == 6


def test_a_judge_meets_no_pair_twice_and_owes_no_more_than_there_are(open_site):
    site = open_site(size=4, judges=pd.DataFrame({"judge": ["mara", "noor"]}), pairs=True, reviews=6)
    site.round.adjust(drop="noor")
    stars = site.do_share("mara")
    assert len({frozenset(pair) for pair in zip(stars[::2], stars[1::2], strict=True)}) == len(stars) / 2 == 6


def test_with_a_cutoff_every_piece_gets_two_reviews_and_the_rest_go_near_it(open_site):
    judges = pd.DataFrame({"judge": [f"judge{number}" for number in range(11)]})
    site = open_site(size=11, judges=judges, cutoff=50)
    for judge in judges["judge"]:
        site.background.refit()
        site.do_share(judge)
    reviews = site.round.status().items.set_index("item")["reviews"].sort_index().to_numpy()
    assert reviews.sum() == 33 and reviews[[0, 1, 9, 10]].tolist() == [2, 2, 2, 2] and reviews[4:7].sum() >= 13


def test_once_there_is_a_fit_a_piece_is_paired_with_its_near_equal():
    names = [f"e{number}" for number in range(10)]
    simulation = Simulation(names, {"mara": ()}, np.random.default_rng(0), kind="pairs", reviews=9, pieces_per_review=2)
    simulation.state.n_answers += 5
    simulation.state.n_answers[3] = 4
    simulation.estimates = Estimates(np.arange(10.0) ** 2, np.ones(10), np.full(10, 5), np.ones(10, dtype=int))
    assert {piece.id for piece in simulation.deal(simulation.state.members["mara"]).pieces} == {"e3", "e2"}


@pytest.mark.parametrize(("size", "reviews"), [(5, 2), (6, 2), (7, 3), (12, 3)])
def test_a_class_that_comes_one_at_a_time_meets_the_plan_exactly(size, reviews):
    names = [f"s{number}" for number in range(size)]
    for seed in range(30):
        simulation = Simulation(names, dict.fromkeys(names, ()), np.random.default_rng(seed), reviews=reviews)
        for reviewer in simulation.state.present("reviewer"):
            for _ in range(reviews):
                simulation.answer(simulation.deal(reviewer), scores=[50])
        assert simulation.state.n_answers.tolist() == [reviews] * size
