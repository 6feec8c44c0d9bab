import pandas as pd
import pytest

import peerrank
from tests.grading.notices import warning_codes, warning_with


def write(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def book(tmp_path, reviews, roster, **options):
    roster = write(tmp_path, "roster.csv", roster)
    result = peerrank.grade(write(tmp_path, "reviews.csv", reviews), method="scavg", roster=roster, **options)
    return result, result.gradebook.set_index(result.gradebook.columns[0])


def test_every_student_has_a_row_and_ids_pass_through(tmp_path):
    reviews = "rater,item,score\n007,010,8\n010,007,6\nNA,007,4\n007,007,10\n"
    result, rows = book(tmp_path, reviews, "SIS User ID,Name\n007,A\n010,B\nNA,C\n1e3,D\n")
    assert rows["grade"].fillna(-1).to_dict() == {"007": 5, "010": 8, "NA": -1, "1e3": -1}
    assert rows["reviews_received"].tolist() == [2, 1, 0, 0]
    assert rows["reviews_done"].tolist() == [1, 1, 1, 0]
    assert rows["note"].tolist() == ["", "", "no reviewed submission", "no reviewed submission; did no reviews"]
    assert result.counts["dropped"] == {"self-review": 1}
    result.save(tmp_path / "out")
    lines = (tmp_path / "out/gradebook.csv").read_text(encoding="utf-8").splitlines()
    assert [line.split(",")[:2] for line in lines] == [
        ["SIS User ID", "Name"],
        ["007", "A"],
        ["010", "B"],
        ["NA", "C"],
        ["1e3", "D"],
    ]


GROUPS = "student,group\nana,Red\nben,Red\ncho,Blue\ndev,Blue\n"


def test_a_group_s_grade_goes_to_each_member_without_their_own_reviews(tmp_path):
    result, rows = book(tmp_path, "rater,item,score\ncho,Red,7\ndev,Red,9\nana,Blue,5\nben,Red,10\n", GROUPS)
    assert rows["grade"].to_dict() == {"ana": 8, "ben": 8, "cho": 5, "dev": 5}
    assert result.counts["dropped"] == {"self-review": 1}


def test_work_handed_in_by_one_member_counts_for_the_group_unless_told_otherwise(tmp_path):
    reviews = "rater,item,author,score\ncho,e1,ana,7\nben,e2,dev,4\n"
    result, rows = book(tmp_path, reviews, GROUPS)
    assert rows["grade"].tolist() == [7, 7, 4, 4]
    assert "group_submissions" in warning_codes(result)
    assert book(tmp_path, reviews, GROUPS, group="none")[1]["grade"].fillna(0).tolist() == [7, 0, 0, 4]


def test_a_student_in_several_tasks_gets_a_grade_for_each(tmp_path):
    _, rows = book(
        tmp_path, "task,rater,item,score\nhw1,ana,ben,3\nhw2,ana,ben,5\nhw1,ben,ana,4\n", "student\nana\nben\n"
    )
    assert rows[["grade hw1", "grade hw2"]].fillna(0).to_numpy().tolist() == [[4, 0], [3, 5]]
    assert rows["reviews_done"].tolist() == [2, 1]


def test_two_submissions_by_one_student_are_left_for_a_person_and_strangers_are_named(tmp_path):
    reviews = "rater,item,author,score\nben,v1,ana,3\nben,v2,ana,9\nzed,v3,ben,5\nana,v4,yan,5\n"
    result, rows = book(tmp_path, reviews, "student\nana\nben\n")
    assert pd.isna(rows.loc["ana", "grade"])
    assert "several submissions (v2, v1)" in rows.loc["ana", "note"]
    assert warning_with(result, "raters_not_on_roster").facts["raters"] == ["zed"]
    assert warning_with(result, "items_unowned").facts["items"] == ["v4"]


def test_a_roster_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(peerrank.InputError, match="--author") as stop:
        book(tmp_path, "rater,item,score\nana,e1,3\n", "student\nana\nben\n")
    assert stop.value.code == "roster_unmatched"


@pytest.mark.parametrize("use", ["scores", "order"])
def test_feedback_pages_show_the_reviews_and_no_reviewer(tmp_path, use):
    items = ["essay1", "Essay1", "../../up", "CON", "<script>alert(1)</script>"]
    rows = [
        (rater, item, 3 + place + len(rater) % 2, f"Well argued, says {rater}.")
        for rater in ("marker-one", "marker-four")
        for place, item in enumerate(items)
    ]
    table = pd.DataFrame(rows, columns=["rater", "item", "score", "comment"])
    result = peerrank.grade(table, use=use, feedback=True, value=["score", "comment"], exact_ids=True)
    pages = [path for path in result.save(tmp_path / "out") if path.parent.name == "feedback"]
    assert sorted(pages) == sorted((tmp_path / "out/feedback").iterdir())
    assert len({path.name.casefold() for path in pages}) == 5
    texts = [path.read_text(encoding="utf-8") for path in pages]
    assert not any("marker-" in text or "<script" in text for text in texts)
    assert all(text.count("Well argued, says [a student].") == 2 for text in texts)
    page = next(text for text in texts if "Feedback on essay1" in text)
    assert f"{result.items.set_index('item').loc['essay1', 'score']:.2f}" in page
    assert ("3, 4." if use == "scores" else "place 5 of 5 (2 times).") in page


def test_a_roster_s_submission_column_outranks_ids_that_merely_coincide(tmp_path):
    reviews = "rater,item,score\n1,1,3\n2,2,9\n1,2,10\n1,3,5\n"
    result, rows = book(tmp_path, reviews, "student,submission\n1,2\n2,1\n3,\n")
    assert rows["grade"].fillna(0).to_dict() == {"1": 9, "2": 3, "3": 0}
    assert result.counts["dropped"] == {"self-review": 1}
    assert warning_with(result, "items_unowned").facts["items"] == ["3"]


def test_a_feedback_page_from_an_earlier_run_is_named(cli, tmp_path):
    for items in ("xxyyzz", "xxyyww"):
        table = pd.DataFrame({"rater": [*"ababab"], "item": [*items], "score": [5, 6, 7, 7, 9, 8]})
        table.to_csv(tmp_path / "reviews.csv", index=False)
        outcome = cli("grade", tmp_path / "reviews.csv", "--feedback", "--out", tmp_path / "out")
    assert "also holds 'feedback/z.html', which this run did not write" in outcome.err
