"""What staff can change, and what the release and the export then hold."""

import re

import pandas as pd
import pytest

import peerrank
from peerrank.errors import InputError
from tests.pages import check_that_it_adds_up
from tests.rounds.classroom import RUBRIC, make_roster, write_work

KINDS = [{}, {"rank": True}, {"pairs": True, "reviews": 6}]


def grades_of(site):
    return site.round.status().items.set_index("item")["score"].sort_index()


@pytest.mark.parametrize("marks", [{}, {"stu001": 20, "stu004": 55, "stu007": 90}])
@pytest.mark.parametrize("options", KINDS)
def test_grade_on_the_export_gives_what_each_author_sees(open_site, tmp_path, options, marks):
    site = open_site(**options)
    site.do_all()
    for item, mark in marks.items():
        site.round.adjust(item=item, mark=[mark] if options else [mark / 10, mark / 20])
    site.round.release()
    site.round.export(tmp_path / "out")
    result = peerrank.grade(tmp_path / "out" / "reviews.csv")
    expected = result.items.set_index("item")["score"].sort_index()
    assert expected[list(marks)].to_dict() == pytest.approx(marks)
    assert not marks or expected.between(0, 100).all()
    assert expected["stu007"] > expected["stu000"]
    assert not {warning.code for warning in result.warnings} - {"rough_scale", "moved_by_few_staff"}
    exported = pd.read_csv(tmp_path / "out" / "grades.csv", index_col="student")["score"]
    assert exported.tolist() == pytest.approx(expected.tolist(), abs=0.005)
    for person, grade in exported.items():
        page = site.get(person, "home").json["result"]["html"]
        assert float(re.search(r"<dd>(.*?)</dd>", page)[1]) == grade
        check_that_it_adds_up(page)


def test_the_exported_totals_are_those_of_the_rubric(site, tmp_path):
    site.do_all()
    site.round.export(tmp_path / "out")
    by_rubric = peerrank.grade(tmp_path / "out" / "reviews.csv", rubric=RUBRIC).items.query("question == 'total'")
    assert by_rubric.set_index("item")["score"].to_dict() == pytest.approx(grades_of(site).to_dict(), abs=0.005)


@pytest.mark.parametrize("options", KINDS)
def test_course_reads_the_export_and_knows_who_never_came(open_site, tmp_path, options):
    site = open_site(**options)
    site.do_all(but=["stu002", "stu005"])
    site.take("stu005")
    site.answer("stu000", site.take("stu000", extra=True))
    if options:
        site.round.adjust(item="stu001", mark=[30])
        site.round.adjust(item="stu006", mark=[80])
    site.round.export(tmp_path)
    make_roster().to_csv(tmp_path / "roster.csv", index=False)
    (tmp_path / "course.toml").write_text(
        'roster = "roster.csv"\n[[assignment]]\nname = "round"\nreviews = "reviews.csv"\nplan = "plan.csv"\n'
        "review_share = 0.2\n"
    )
    term = peerrank.course(tmp_path / "course.toml")
    grades = term.grades.set_index("student")
    assert set(term.owed["student"]) == {"stu002", "stu005"}
    assert (grades["reviewing"] == 0).tolist() == [person in ("stu002", "stu005") for person in grades.index]
    assert grades["work"].to_dict() == pytest.approx(grades_of(site).to_dict(), abs=0.011)


def test_one_mark_cannot_give_pairs_a_scale_and_staff_are_told(open_site):
    site = open_site(pairs=True, reviews=6)
    site.do_all()
    before = grades_of(site)
    site.round.adjust(item="stu003", mark=[50])
    assert grades_of(site).equals(before)
    assert "marks_unused" in [warning.code for warning in site.round.status().warnings]


def test_staff_are_offered_what_regrade_would_choose(site, tmp_path):
    site.do_all()
    site.background.refit()
    site.round.export(tmp_path / "out")
    chosen = peerrank.grade(tmp_path / "out" / "reviews.csv", regrade=5).regrade["item"].tolist()
    assert [row["item"] for row in site.get("staff", "overview").json["regrade"]] == chosen
    site.post("staff", "adjust", item=chosen[0], mark=[10, 0])
    assert grades_of(site)[chosen[0]] == 75 and chosen[0] not in site.round.status().regrade["item"].tolist()
    assert "--" not in " ".join(site.round.status().warnings)


def test_work_without_a_review_is_named_at_the_release_and_can_be_marked(site):
    (stars,) = site.take("stu000")["stars"]
    site.answer("stu000", site.take("stu000"))
    marked, unmarked = (f"stu{number:03}" for number in [number for number in range(8) if number != stars][:2])
    site.round.adjust(item=marked, mark=[5, 5])
    (warning,) = site.round.release()
    assert unmarked in warning.facts["items"] and marked not in warning.facts["items"]
    assert grades_of(site)[marked] == 62.5 and site.get(unmarked, "home").json["result"]["html"] is None


def test_a_second_look_changes_that_grade_alone(site, tmp_path):
    site.do_all()
    site.round.release()
    released = grades_of(site)
    for _ in range(2):
        assert site.post("stu002", "second-look", text="Please reread the end.").json["result"]["is_waiting"]
    (request,) = site.get("staff", "overview").json["requests"]
    assert (request["item"], request["is_open"]) == ("stu002", True)
    site.round.adjust(item="stu002", mark=[9, 5], reply="You are right.")
    result = site.get("stu002", "home").json["result"]
    assert (result["staff_grade"], result["reply"], result["is_waiting"]) == (92.5, "You are right.", False)
    assert grades_of(site).to_dict() == released.to_dict() | {"stu002": 92.5}
    site.round.export(tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "second_looks.csv")["student"].tolist() == ["stu002"]
    assert pd.read_csv(tmp_path / "out" / "grades.csv")["score"].tolist() == grades_of(site).tolist()


def test_released_results_stay_until_the_round_is_reopened(site):
    site.do_all(but=["stu007"])
    site.round.release()
    assert site.take("stu007") is None
    for refused in (site.round.release, lambda: site.round.adjust(deadline="2999-01-01")):
        with pytest.raises(InputError, match="reopen"):
            refused()
    site.round.adjust(reopen=True)
    assert len(site.do_share("stu007")) == 3
    site.round.release()
    assert site.round.status().items["reviews"].sum() == 24


def test_a_hidden_comment_leaves_the_authors_page_and_the_exported_reviews(site, tmp_path):
    review = site.take("stu000")
    site.answer("stu000", review, comments=["Rubbish."])
    site.do_all()
    site.round.release()
    author = f"stu{review['stars'][0]:03}"
    (comment_id,) = site.round.status().comments["id"]
    site.round.adjust(hide=comment_id)
    site.round.export(tmp_path / "out")
    assert site.get(author, "home").json["result"]["comments"] == []
    assert "Rubbish" not in (tmp_path / "out" / "reviews.csv").read_text()
    site.round.adjust(show=comment_id)
    assert site.get(author, "home").json["result"]["comments"] == ["Rubbish."]


def test_a_dropped_persons_work_leaves_the_round_and_can_return(site):
    review = site.take("stu000")
    leaver = f"stu{review['stars'][0]:03}"
    site.round.adjust(drop=leaver)
    assert site.post("stu000", "reviews/1/answer", scores=[1, 1]).status_code == 404
    assert all(review["stars"][0] not in seen for seen in site.do_all().values())
    assert leaver not in site.round.links().people["student"].tolist()
    site.round.adjust(add=leaver)
    assert leaver in site.round.status().items["item"].tolist() and len(site.do_share(leaver)) == 3


def test_a_late_joiner_gets_a_link_and_their_work_gets_reviews(site, tmp_path):
    site.do_share("stu000")
    (tmp_path / "zoe.txt").write_text("*" * 9)
    assert site.round.adjust(add="zoe", name="Zoe Quinn", work=tmp_path / "zoe.txt") == []
    seen = site.do_all()
    assert 9 not in seen["zoe"] and sum(9 in stars for stars in seen.values()) >= 2
    with pytest.raises(InputError, match="stu001"):
        site.round.adjust(add="bram", email="STU001@example.edu")


def test_work_that_was_dealt_is_replaced_only_on_request(site, tmp_path):
    (stars,) = site.take("stu000")["stars"]
    again = write_work(tmp_path / "again", make_roster()["student"])
    (again / f"stu{stars:03}.txt").write_text("*" * 20)
    assert [warning.code for warning in site.round.adjust(work=again)] == ["work_kept"]
    assert site.take("stu000")["stars"] == [stars]
    site.round.adjust(work=again, replace_work=True)
    assert site.take("stu000")["stars"] == [20]


def test_a_call_that_fails_changes_nothing(site):
    assert site.post("staff", "adjust", close=True, drop=["stu001", "nobody"]).status_code == 422
    assert site.take("stu001") is not None


def test_links_stay_the_same_and_the_file_holds_no_staff_link(site, tmp_path):
    first = site.round.links(tmp_path / "mail", url="https://Reviews.example.org/")
    table = pd.read_csv(tmp_path / "mail" / "links.csv")
    assert table.columns.tolist() == ["student", "name", "email", "link"] and len(table) == 8
    assert table["link"].str.startswith("https://reviews.example.org/r/").all() and not first.warnings
    second = site.round.links(tmp_path / "mail", replace="stu003@example.edu")
    assert (second.people["link"] != table["link"]).tolist() == [number == 3 for number in range(8)]


def test_an_export_replaces_its_own_files_but_not_a_persons(site, tmp_path):
    for _ in range(2):
        site.round.export(tmp_path / "out")
        site.do_all()
    with (tmp_path / "out" / "grades.csv").open("a") as grades:
        grades.write("a note")
    with pytest.raises(InputError, match=r"grades\.csv") as stop:
        site.round.export(tmp_path / "out")
    assert stop.value.code == "sheet_filled"


def test_a_criterion_may_have_the_name_of_one_of_the_exports_columns(open_site, tmp_path):
    site = open_site(rubric=RUBRIC.assign(criterion=["Role", "comment"]))
    site.do_all()
    site.round.export(tmp_path / "out")
    assert peerrank.grade(tmp_path / "out" / "reviews.csv").counts["judgements"] == 24


@pytest.mark.parametrize("options", [{"reviews": 1}, {"pairs": True, "reviews": 2}])
def test_each_piece_keeps_a_grade_of_its_own_whatever_its_file_is_called(open_site, tmp_path, options):
    names = ["12", "12.0", "007", "7", "NA", "null", "total", "a b", "a  b", " padded ", "padded", "=1+1", "x.", "x"]
    names += ["Essay", "essay", "e\u0301", "mara", "staff", "a; b", "1e3", "-", "'quoted", "n\u00a0b", "n b", "t\tb"]
    work = write_work(tmp_path / "in", names)
    n_files = len(list(work.iterdir()))  # Some file systems take two of the names for one.
    site = open_site(roster=None, judges=pd.DataFrame({"judge": ["mara", "noor"]}), work=work, **options)
    site.do_all()
    site.round.release()
    items = site.round.status().items
    assert items["score"].notna().sum() == n_files and items["reviews"].min() >= 1


def test_nobody_falls_into_debt_because_a_classmate_left(open_site, tmp_path):
    roster = make_roster(12, group=list("AAABBBCCCDDD"))
    site = open_site(roster=roster, work=write_work(tmp_path / "in", "ABCD"))
    site.do_all()
    site.round.adjust(drop="stu011")
    site.round.export(tmp_path / "out")
    assert site.round.status().counts["owed"] == 0 and len(pd.read_csv(tmp_path / "out" / "plan.csv")) == 12
    assert "--reviews 3" in str(site.round.status())
    site.round.adjust(reviews=3)
    assert site.round.status().counts["owed"] == 11


def test_one_corrected_file_never_takes_the_place_of_a_whole_piece(open_site, tmp_path):
    work = write_work(tmp_path / "in", [*make_roster()["student"], "stu001_appendix"])
    site = open_site(work=work)
    (warning,) = site.round.adjust(work=write_work(tmp_path / "part", ["stu001_appendix"]))
    assert warning.facts == {"items": ["stu001"]}
    assert site.round.adjust(work=write_work(tmp_path / "whole", ["stu001_appendix", "stu001"])) == []
    position = dict(site.get("staff", "overview").json["positions"])["stu001"]
    assert [site.get("staff", f"pieces/{position}/{file}").json["text"].count("*") for file in (0, 1)] == [1, 0]


def test_a_late_pupil_is_never_made_a_judge(open_site):
    site = open_site(judges=pd.DataFrame({"judge": ["mara", "noor", "owen"]}))
    with pytest.raises(InputError, match="--role"):
        site.round.adjust(add="zoe")
    site.round.adjust(add="zoe", role="author")
    assert site.take("zoe") is None


def test_a_request_stays_open_until_it_is_answered_and_can_be_made_again(site):
    site.do_all()
    site.round.release()
    site.post("stu002", "second-look", text="Why?")
    site.round.adjust(item="stu002", mark=[1, 1])
    site.post("stu002", "second-look", text="Why?")
    site.round.adjust(item="stu002", unmark=True)
    assert site.round.status().requests["is_open"].tolist() == [True, False]


def test_an_address_that_is_given_while_the_server_runs_works_at_once(site):
    headers = {"Host": "reviews.example.org", "Origin": "https://reviews.example.org"}
    assert site.client.post(site.path_of("stu000") + "next", json={}, headers=headers).status_code == 403
    site.round.links(url="https://reviews.example.org")
    assert site.client.post(site.path_of("stu000") + "next", json={}, headers=headers).status_code == 200


@pytest.mark.parametrize("rubric", ["", 'rubric = "rubric.csv"\n'])
def test_in_a_course_a_second_look_replaces_the_work_and_keeps_the_reviewing(site, tmp_path, rubric):
    site.do_all(but=["stu002"], comments=["Fair."])
    site.round.release()
    for item in ("stu001", "stu002"):
        site.round.adjust(item=item, mark=[6, 3])
    site.round.export(tmp_path)
    make_roster().to_csv(tmp_path / "roster.csv", index=False)
    RUBRIC.to_csv(tmp_path / "rubric.csv", index=False)
    (tmp_path / "course.toml").write_text(
        'roster = "roster.csv"\noverrides = "second_looks.csv"\n[[assignment]]\nname = "round"\n'
        f'reviews = "reviews.csv"\nplan = "plan.csv"\nreview_share = 0.2\ncomments = "comment"\n{rubric}'
    )
    term = peerrank.course(tmp_path / "course.toml")
    grades = term.grades.set_index("student")
    expected = 0.8 * grades_of(site) + 0.2 * grades["reviewing"]
    assert grades["grade"].to_dict() == pytest.approx(expected.to_dict(), abs=0.011) and expected["stu002"] == 48
    term.save(tmp_path / "term")
    assert "Fair." in (tmp_path / "term" / "students" / "stu001.html").read_text(encoding="utf-8")


def test_reopening_brings_back_a_deadline_that_is_still_to_come(open_site):
    site = open_site(deadline="2999-01-01T12:00:00+00:00")
    planned = site.get("stu000", "home").json["deadline"]
    site.do_all()
    site.round.release()
    site.round.adjust(reopen=True)
    assert site.get("stu000", "home").json["deadline"] == planned
