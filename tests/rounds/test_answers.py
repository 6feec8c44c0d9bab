"""Answers are checked, can be drafted and revised until the deadline, and count once."""

from datetime import datetime, timedelta

import pytest

from peerrank.rounds.site.gate import MAX_REQUESTS_PER_MINUTE


def in_hours(hours):
    return datetime.now() + timedelta(hours=hours)


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"scores": [7]},
        {"scores": [11, 3]},
        {"scores": [7, -1]},
        {"scores": [7, "3"]},
        {"scores": [7, None]},
        {"scores": [7, True]},
        {"scores": [7, float("nan")]},
        {"scores": [7, 3], "comments": "Good."},
        {"scores": [7, 3], "comments": ["x" * 10_001]},
    ],
)
def test_an_answer_outside_the_rubric_is_refused(site, body):
    site.take("stu000")
    assert site.post("stu000", "reviews/1/answer", **body).status_code == 422
    assert site.round.status().counts["judgements"] == 0


@pytest.mark.parametrize("places", [None, [1, 1, 2], [1, 2], [0, 1, 2], [1, 2, None], [1, 2, "3"]])
def test_a_ranking_needs_each_place_once(open_site, places):
    site = open_site(rank=True)
    site.take("stu000")
    assert site.post("stu000", "reviews/1/answer", places=places).status_code == 422


def test_a_repeated_answer_counts_once_and_a_revised_one_replaces_it(site):
    review = site.take("stu000")
    for scores in ([2, 1], [2, 1], [7.5, 5]):
        site.answer("stu000", review, scores=scores)
    assert site.get("stu000", "reviews/1").json["review"]["version"] == 2
    items = site.round.status().items.dropna(subset="score")
    assert items[["score", "reviews"]].values.tolist() == [[75 * 0.75 + 25, 1]]


def test_a_draft_is_kept_until_it_is_answered_and_a_late_one_cannot_come_back(site):
    review = site.take("stu000")
    draft = {"scores": ["7,", ""], "comments": ["Half a thou"]}
    site.post("stu000", "reviews/1/draft", draft=draft, version=0)
    assert site.take("stu000")["draft"] == draft and site.round.status().counts["judgements"] == 0
    site.answer("stu000", review)
    site.post("stu000", "reviews/1/draft", draft=draft, version=0)
    assert site.get("stu000", "reviews/1").json["review"]["draft"] is None


def test_the_deadline_ends_answers_except_for_someone_with_an_extension(open_site, wait):
    site = open_site(deadline=in_hours(1))
    sent, unsent = site.take("stu000"), site.take("stu001")
    site.answer("stu000", sent)
    site.round.adjust(deadline=in_hours(5), only="Bram Okafor")
    wait(2)
    assert site.post("stu000", "reviews/1/answer", scores=[0, 0.5]).status_code == 422
    assert site.take("stu002") is None
    site.answer("stu000", sent)  # The acknowledgement of an answer may be asked for again.
    site.answer("stu001", unsent)
    site.round.adjust(close=True)
    assert site.take("stu001") is None and site.round.status().settings["stage"] == "closed"
    site.round.adjust(deadline=in_hours(9))
    assert site.take("stu002") is not None


def test_any_comment_stays_text_all_the_way_to_its_reader(site, tmp_path):
    comment = '=1+1, "<script>alert(1)</script>"\n\n\ud83d naïve 好\x00'
    site.do_all(comments=[comment])
    site.round.release()
    assert set(site.get("stu003", "home").json["result"]["comments"]) == {comment[:-1].replace("\ud83d", "?")}
    site.round.export(tmp_path / "out")
    assert "\"'=1+1" in (tmp_path / "out" / "reviews.csv").read_text(encoding="utf-8")


def test_requests_have_limits_of_size_and_of_rate(site):
    site.take("stu000")
    assert site.post("stu000", "reviews/1/draft", draft="x" * 30_000, version=0).status_code == 422
    assert site.post("stu000", "reviews/1/draft", draft="x" * 2**20, version=0).status_code == 413
    nested = site.client.post(site.path_of("stu000") + "next", data="[" * 100_000, content_type="application/json")
    assert nested.status_code == 400
    statuses = [site.get("stu001", "home").status_code for _ in range(MAX_REQUESTS_PER_MINUTE + 1)]
    assert statuses[-2:] == [200, 429] and site.get("stu002", "home").status_code == 200


def test_a_forgotten_tab_overwrites_neither_a_draft_nor_an_answer(site):
    site.take("stu000")

    def save(tab, loaded, text):
        return site.post("stu000", "reviews/1/draft", draft=text, version=0, tab=tab, loaded=loaded).status_code

    assert [save("A", 0, "Long"), save("A", 0, "Longer"), save("B", 0, "x")] == [200, 200, 422]
    reloaded = site.take("stu000")
    assert reloaded["draft"] == "Longer" and save("C", reloaded["draft_number"], "Longest") == 200
    answers = [site.post("stu000", "reviews/1/answer", scores=[score, 4], version=0) for score in (8, 8, 2)]
    assert [reply.status_code for reply in answers] == [200, 200, 422]
    assert site.get("stu000", "reviews/1").json["review"]["answer"]["scores"] == [8, 4]
