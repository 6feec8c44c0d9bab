"""What `upload.csv` does to each platform's gradebook."""

import csv
import io
from dataclasses import replace

import pytest

from peerrank.courses import reviews
from peerrank.report.files import csv_text
from tests.courses.cases import copy_case, stop_of, with_overrides
from tests.grading.notices import warning_codes, warning_with

EXPORT_TIME = "Last downloaded from this course"
WORKSHOP = "Workshop: Essay (submission) (Real)"
JON = "jon@example.org"


def uploaded(result, key, column):
    """Return a column of the saved file by the `key` of each student who has a row."""
    return {row[key]: row[column] for row in csv.DictReader(io.StringIO(csv_text(result.upload))) if row[key]}


def assert_out_of(result, column, maximum):
    grades = result.grades.set_index("student")["grade"].dropna()
    points = {student: float(cell) for student, cell in uploaded(result, "Email address", column).items()}
    assert points == pytest.approx((grades * maximum / 100).to_dict(), abs=0.0051)


def students_in(result, code):
    return [student for warning in result.warnings if warning.code == code for student in warning.facts["students"]]


# Moodle


@pytest.mark.parametrize("export", ["grades.csv", "grades.xlsx"])
def test_moodle_gets_its_export_time_and_no_row_for_a_student_without_a_grade(tmp_path, export):
    result = copy_case("moodle/right", tmp_path).edit("grades.csv", export).run()
    assert list(result.upload)[-3:] == ["Email address", "Peer grade (Real)", EXPORT_TIME]
    assert result.upload[EXPORT_TIME].str.fullmatch(r"17987004\d\d").all()
    assert_out_of(result, "Peer grade (Real)", 50)
    assert len(result.upload) == 11 and students_in(result, "upload_kept") == [JON]


def test_moodles_export_time_is_known_in_another_language(tmp_path):
    case = copy_case("moodle/right", tmp_path).edit("(Real)", "(Punkte)").edit("(Real)", "(Punkte)", "grades.csv")
    result = case.edit(EXPORT_TIME, "Zuletzt aus diesem Kurs geladen", "grades.csv").run()
    assert list(result.upload)[-1] == "Zuletzt aus diesem Kurs geladen" and len(result.upload) == 11


def test_a_new_moodle_column_is_out_of_100(tmp_path):
    result = copy_case("moodle/new-column", tmp_path).run()
    assert_out_of(result, "Essay by peers", 100)
    assert warning_with(result, "new_column_maximum").facts["out_of"] == 50


def test_a_student_who_is_excused_keeps_their_mark_in_moodle_and_is_named(tmp_path):
    result = copy_case("moodle/excused", tmp_path).run()
    assert JON not in uploaded(result, "Email address", "Peer grade (Real)")
    assert students_in(result, "excuse_by_hand") == [JON]


def test_a_row_that_another_column_needs_repeats_moodles_entry(tmp_path):
    case = copy_case("moodle/excused", tmp_path).write(talk=f"student,grade / {JON},75")
    block = '[[assignment]]\nname = "Talk"\nmarks = "talk.csv"\ncolumn = "Participation (Real)"\nout_of = 100\n'
    result = case.edit("[[assignment]]", f"{block}[[assignment]]").run()
    assert uploaded(result, "Email address", "Peer grade (Real)")[JON] == "31.50"
    assert uploaded(result, "Email address", "Participation (Real)")[JON] == "75.0"
    assert students_in(result, "upload_replaces") == [JON]
    assert "upload_repeats_export" not in warning_codes(result)  # Moodle itself refuses a stale file.


@pytest.mark.parametrize(
    "column",
    [
        *(f"Participation ({display})" for display in ("Percentage", "Letter", "Feedback")),
        "Course total (Real)",
        EXPORT_TIME,
    ],
)
def test_moodle_columns_that_take_no_points_are_refused(tmp_path, column):
    stop_of(copy_case("moodle/percentage", tmp_path).edit("Participation (Percentage)", column), "not_a_grade_column")


def test_a_column_of_percentages_is_refused_in_another_language(tmp_path):
    case = copy_case("moodle/percentage", tmp_path).edit("(Percentage)", "(Prozent)")
    stop_of(case.edit("(Percentage)", "(Prozent)", "grades-percent-feedback.csv"), "not_a_grade_column")


def test_an_existing_column_whose_maximum_nothing_states_stops(tmp_path):
    stop_of(copy_case("moodle/right", tmp_path).edit("out_of = 50", ""), "maximum_unknown")


def test_a_mark_in_moodle_above_out_of_stops(tmp_path):
    assert "31.5" in stop_of(copy_case("moodle/right", tmp_path).edit("out_of = 50", "out_of = 20"), "maximum_conflict")


def test_a_workshops_own_column_is_out_of_what_its_backup_says(tmp_path):
    assert_out_of(copy_case("moodle/workshop-out-of-80", tmp_path).run(), WORKSHOP, 80)


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """The workshop's course, with a maximum of 90, which no file holds, as the one that its reviews state."""
    read = reviews.as_judgements

    def read_with_maximum(*args, **options):
        judgements = read(*args, **options)
        return replace(judgements, _gradebook_maxima=dict.fromkeys(judgements.questions[0].tasks, 90.0))

    monkeypatch.setattr(reviews, "as_judgements", read_with_maximum)
    return copy_case("moodle/workshop-out-of-80", tmp_path)


def test_the_maximum_of_the_reviews_is_that_of_the_workshops_column(workshop):
    assert_out_of(workshop.run(), WORKSHOP, 90)
    stop_of(workshop.edit("options =", "out_of = 100\noptions ="), "maximum_conflict")


@pytest.mark.parametrize(
    "column", ["Workshop: Essay (assessment) (Real)", "Workshop: Poster (submission) (Real)", "Peer grade (Real)"]
)
def test_the_workshops_maximum_is_no_other_columns(workshop, column):
    stop_of(workshop.edit(WORKSHOP, column), "maximum_unknown")
    assert_out_of(workshop.edit("options =", "out_of = 120\noptions =").run(), column, 120)


def test_a_gradebooks_only_workshop_needs_no_matching_name(workshop):
    stop_of(workshop.edit('name = "Essay"', 'name = "Week 3"'), "maximum_unknown")
    export = workshop.read("grades")
    workshop.write(grades=export.loc[:, ~export.columns.str.contains("Poster|Lab|Draft")])
    assert_out_of(workshop.run(), WORKSHOP, 90)


def test_an_override_in_the_workshops_points_stops(workshop):
    stop_of(with_overrides(workshop, "eli@example.org,Essay,66,,appeal"), "ambiguous_units")


# Canvas


def test_canvas_keeps_a_mark_and_an_excuse_that_we_did_not_set(tmp_path):
    result = copy_case("canvas/kept-entries", tmp_path).run()
    assert ",".join(result.upload).endswith("SIS Login ID,Integration ID,Root Account,Section,Essay (4411)")
    assert result.upload["Essay (4411)"][:2].tolist() == ["Manual Posting", "50.00"]
    assert uploaded(result, "ID", "Essay (4411)") == {"101": "40.0", "103": "47.5"}
    assert sorted(students_in(result, "upload_kept")) == ["102", "104"]


@pytest.mark.parametrize(("missing", "cell"), [("zero", "0.0"), ("excused", "EX")])
def test_the_rule_for_missing_work_fills_only_an_empty_cell(tmp_path, missing, cell):
    case = copy_case("canvas/german", tmp_path).edit('"zero"', f'"{missing}"').edit("103,95\n", "", "marks.csv")
    result = case.run()
    assert uploaded(result, "ID", "Essay (4411)") == {"101": "10.0", "102": "7.63", "103": cell}
    assert students_in(result, "upload_kept") == ["104"]


def test_an_override_replaces_any_entry(tmp_path):
    case = with_overrides(copy_case("canvas/kept-entries", tmp_path), "102,Essay,61,,sat it / 104,Essay,excused,,ill")
    assert uploaded(case.run(), "ID", "Essay (4411)") == {"101": "40.0", "102": "30.5", "103": "47.5", "104": "EX"}


def test_one_of_several_canvas_columns_repeats_the_export_and_says_so(tmp_path):
    case = copy_case("canvas/german", tmp_path).edit('missing = "zero"', "").write(project="student,grade / 104,95")
    block = '[[assignment]]\nname = "Project"\nmarks = "project.csv"\nscale = [0, 100]\ncolumn = "Project (4413)"\n'
    result = case.edit("[[assignment]]", f"{block}[[assignment]]").run()
    assert result.upload.iloc[0, -2:].tolist() == ["1000.00", "12.50"]
    assert result.upload.iloc[-1, -2:].tolist() == [950, "10.25"]
    assert students_in(result, "upload_repeats_export") == ["101", "102", "103", "104"]


def test_a_test_student_with_a_translated_name_is_not_graded(tmp_path):
    result = copy_case("canvas/german", tmp_path).run()
    assert result.grades["student"].tolist() == ["101", "102", "103", "104"] and "999" not in set(result.upload["ID"])


def test_students_who_all_have_generated_logins_stay(tmp_path):
    case = copy_case("canvas/german", tmp_path).edit(";;cho;", f";;{'c' * 40};", "german.csv")
    assert "103" in case.grades().index


@pytest.mark.parametrize(
    ("name", "code", "cause"),
    [
        ("german-read-only", "not_a_grade_column", "works out 'Current Score' itself"),
        ("custom-column", "not_a_grade_column", "no assignment's id"),
        ("zero-points", "maximum_unknown", "out of 0 points"),
    ],
)
def test_canvas_columns_that_take_no_points_are_refused(tmp_path, name, code, cause):
    assert cause in stop_of(copy_case(f"canvas/{name}", tmp_path), code)


def test_a_total_is_known_by_its_heading_without_the_row_of_points(tmp_path):
    case = copy_case("canvas/german-read-only", tmp_path).edit("(schreibgeschützt)", "", "german.csv")
    assert "works out" in stop_of(case, "not_a_grade_column")


def test_extra_credit_needs_out_of(tmp_path):
    result = copy_case("canvas/zero-points", tmp_path).edit("column =", "out_of = 5\ncolumn =").run()
    assert uploaded(result, "ID", "Survey (4412)")["101"] == "4.0" and "other_points" in warning_codes(result)


def test_out_of_that_differs_from_the_points_possible_stops(term):
    stop_of(term.edit("out_of = 50", "out_of = 20"), "maximum_conflict")


def test_grades_that_differ_within_a_canvas_group_are_announced(term):
    facts = warning_with(term.run(), "group_grades_differ").facts
    assert (facts["assignment"], facts["groups"]) == ("Project", [f"Team {number}" for number in range(1, 8)])
    term.edit("contribution_share = 0.5", "contribution_share = 0")
    assert "group_grades_differ" not in warning_codes(term.run())


def test_work_with_several_authors_counts_as_a_group(small):
    small.write(
        roster="Student,ID,Section,A (1) / Points Possible,,,100 / Ana,a,S, / Ben,b,S, / Cho,c,S, / Dev,d,S,",
        a="rater,item,author,score / c,w1,a,7 / d,w1,b,9 / a,w2,c,6 / b,w2,d,6",
    ).edit("scale =", 'column = "A (1)"\nscale =')
    assert "group_grades_differ" not in warning_codes(small.run())
    assert warning_with(with_overrides(small, "a,A,,5,extra part").run(), "group_grades_differ").facts["groups"] == [
        "w1"
    ]


# Brightspace and Blackboard


def test_brightspace_gets_its_ids_its_points_and_its_end_of_line(tmp_path):
    assert csv_text(copy_case("other-lms/brightspace", tmp_path).run().upload).splitlines() == [
        "OrgDefinedId,Username,Essay Points Grade <Numeric MaxPoints:50 Weight:20>,End-of-Line Indicator",
        "#0012001,#ana,40.0,#",
        "#0012002,#ben,30.5,#",
        "#0012003,#cho,47.5,#",
    ]


def test_a_brightspace_id_is_matched_without_its_prefix(tmp_path):
    case = copy_case("other-lms/brightspace", tmp_path).write(marks="student,grade / 0012003,80 / 0012001,60")
    assert case.run().upload.iloc[:, 1:3].to_numpy().tolist() == [["#ana", 30], ["#cho", 40]]


def test_blackboard_gets_its_username_and_its_points(tmp_path):
    result = copy_case("other-lms/blackboard", tmp_path).run()
    column = "Essay [Total Pts: 50 Score] |4411"
    assert uploaded(result, "Username", column) == {"ana": "40.0", "ben": "30.5", "cho": "47.5"}
    assert not result.warnings


@pytest.mark.parametrize(
    ("heading", "code"),
    [
        ("Essay Weighted Grade <Numeric MaxPoints:50 Weight:20>", "not_a_grade_column"),
        ("Essay Points Grade <PassFail MaxPoints:50>", "not_a_grade_column"),
        ("Total [Total Pts: up to 150 Score] |4400", "not_a_grade_column"),
        ("Essay [Total Pts: 50 Percentage] |4411", "not_a_grade_column"),
        ("Essay [Total Pts: 0 Text] |4411", "not_a_grade_column"),
        ("Essay [Gesamtpunkte: 50 Note] |4411", "maximum_unknown"),
        ("Essay", "maximum_unknown"),
    ],
)
def test_other_columns_that_take_no_points_or_hide_their_maximum_stop(small, heading, code):
    small.write(roster=f"Username,{heading} / ana@x.org, / ben@x.org, / cho@x.org, / dev@x.org,")
    stop_of(small.edit("scale =", f'column = "{heading}"\nscale ='), code)


@pytest.mark.parametrize("name", ["brightspace", "blackboard"])
def test_a_missing_column_is_not_added_and_the_whole_heading_is_offered(tmp_path, name):
    case = copy_case(f"other-lms/{name}", tmp_path)
    heading = case.file.read_text(encoding="utf-8").rpartition("column = ")[2].strip().strip('"')
    assert f"Did you mean '{heading}'" in stop_of(case.edit(heading, "Essay"), "column_not_found")


def test_a_plain_class_list_keeps_every_row(small):
    small.edit("Dev Sen", "Dev Sen\neli@x.org,Eli Tam", "roster.csv")
    result = small.edit("scale =", 'column = "Essay"\nout_of = 20\nscale =').run()
    assert list(uploaded(result, "email", "Essay").values()) == ["16.0", "12.0", "18.0", "10.0", ""]
