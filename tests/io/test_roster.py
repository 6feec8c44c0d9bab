import pandas as pd
import pytest

from peerrank.errors import InputError
from peerrank.io.roster import read_conflicts, read_roster

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Group Project (71),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Ruiz, Ana",101,007,ana@example.org,A,9.00,90
"Okoro, Ben",102,,ben@example.org,A,,
"Park, Cho",103,1e3,cho@example.org,B,7.50,75
"Student, Test",199,,4f1c,A,,
"""
MOODLE = """First name,Last name,ID number,Institution,Email address,Group,Course total (Real)
Ana,Ruiz,,,ana@example.org,Team A,-
Ben,Okoro,,,ben@example.org,team  a.,-
Cho,Park,,,cho@example.org,,-
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="roster.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_canvas_gradebook(saved):
    roster = read_roster(saved(CANVAS))
    assert (roster.students, roster.group_column) == (["101", "102", "103"], None)
    assert roster.dropped == {"no student": 3}
    upload = roster.cells.iloc[:, roster.id_columns]
    assert list(upload.columns) == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    assert upload["SIS User ID"].tolist() == ["007", "", "1e3"]


def test_moodle_gradebook(saved):
    roster = read_roster(saved(MOODLE))
    assert roster.student_column == "Email address"
    assert roster.groups == ["Team A", "Team A", ""]


@pytest.mark.parametrize(
    ("text", "ids", "students"),
    [
        (CANVAS, ["ANA@example.org", "staff"], ["ana@example.org", "ben@example.org", "cho@example.org"]),
        (CANVAS, ["007", "1e3"], ["007", "102", "1e3"]),
        (CANVAS, ["nobody"], ["101", "102", "103"]),
        (MOODLE, ["Ben Okoro"], ["Ana Ruiz", "Ben Okoro", "Cho Park"]),
        ("Matrikel,Raum\n7,a\n8,a\n", ["8"], ["7", "8"]),
    ],
)
def test_the_id_column_is_the_one_that_matches(saved, text, ids, students):
    assert read_roster(saved(text), matching=ids).students == students


def test_a_bare_list_loses_nobody(saved):
    roster = read_roster(saved("ana\nben\ncho\nben\n"))
    assert roster.students == ["ana", "ben", "cho"] and roster.dropped == {"repeated": 1}
    assert (roster.warnings[0].code, roster.warnings[0].facts["first_line"]) == ("no_header", "ana")


def test_ids_that_differ_in_case_stay_apart():
    roster = read_roster(pd.DataFrame({"student": ["ab", "AB", "Cho"]}))
    assert [roster.row_of(name) for name in ("ab", "AB", "Ab", "cho")] == [0, 1, None, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("student,group\nana,a\nben,a\nana,b\n", "line 4.*'ana' is also on line 2"),
        ("student,group\nana,a\n,b\n", "line 3.*no id"),
        ("Matrikel,Raum\n7,a\n8,a\n", "Give --student"),
        ("student,lab group,project team\nana,1,2\n", "Give --group"),
        ("student,group\n", "no students"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_roster(saved(text))


def barred_rows(roster, tables):
    barred, unknown = read_conflicts(roster, tables)
    return {(rater, author) for raters, authors in barred for rater in raters for author in authors}, unknown


def test_conflicts_by_id_name_or_group(saved):
    roster = read_roster(
        saved(
            'id,name,team,conflicts\n1,"Ruiz, Ana",red,2 3\n2,Ben O,red,\n'
            '3,Cho,blue,\n4,Di,gold,"Ruiz, Ana; Zed Z; blue"\n'
        )
    )
    barred, unknown = barred_rows(roster, [])
    assert barred == {(0, 1), (1, 0), (0, 2), (2, 0), (3, 0), (0, 3), (3, 2)}
    assert unknown == {"Zed Z"}


@pytest.mark.parametrize(
    ("text", "barred"),
    [
        ("ana,ben\n", {(0, 1), (1, 0)}),
        ("student,with,why\nANA,ben,siblings\n", {(0, 1), (1, 0)}),
        ("item,rater\nben,ana\n", {(0, 1)}),
    ],
)
def test_a_table_of_conflicts(saved, text, barred):
    roster = read_roster(pd.DataFrame({"student": ["ana", "ben", "cho"]}))
    assert barred_rows(roster, [saved(text)]) == (barred, set())


def test_what_an_upload_needs_is_kept(saved):
    roster = read_roster(saved(CANVAS))
    assert roster.is_canvas
    assert roster.preamble["Group Project (71)"].tolist() == ["Manual Posting", "10.00"]
    assert not read_roster(saved(MOODLE)).is_canvas


def test_names_match_either_way_round_and_namesakes_stay_in_doubt(saved):
    assert (
        read_roster(saved(CANVAS)).rows_named("ana ruiz") == read_roster(saved(MOODLE)).rows_named("Ruiz, Ana") == [0]
    )
    roster = read_roster(saved("id,name\n1,Alex Kim\n2,Alex Kim\n3,Bo Li\n"), matching=["Alex Kim", "Bo Li"])
    assert (roster.rows_named("Alex Kim"), roster.rows_named("Bo Li")) == ([0, 1], [2])


def test_the_id_of_one_who_left_is_not_anothers_number(saved):
    roster = read_roster(saved("ID,SIS User ID\n101,205\n102,206\n"), matching=["101", "102", "205"])
    assert (roster.rows_named("101"), roster.rows_named("205")) == ([0], [])


PEOPLE = {
    str(number + 2): {"email": f"{name}@x.org", "id number": str(number), "name": f"{name} Lee"}
    for number, name in enumerate(["ana", "ben", "cho", "dev"], 1)
}


@pytest.mark.parametrize(
    "text",
    [
        "ID number,E-Mail-Adresse\n1,ana@x.org\n2,ben@x.org\n3,cho@x.org\n",
        "First name,Last name,ID number\nA,L,1\nB,L,2\nC,L,3\n",
        'id,name\n4,"Lee, Ana"\n5,"Lee, Ben"\n6,"Lee, Cho"\n',
        "student\n3\n4\n5\n",
    ],
)
def test_internal_ids_are_found_by_what_else_is_known(saved, text):
    roster = read_roster(saved(text), matching=PEOPLE, people=PEOPLE)
    assert [roster.rows_named(name) for name in "123456"] == [[], [], [0], [1], [2], []]


@pytest.mark.parametrize("heading", ["ID number", "Matrikelnummer", "SIS User ID"])
def test_internal_ids_never_pass_for_the_schools_numbers(saved, heading):
    with pytest.raises(InputError, match="internal numbers") as refusal:
        read_roster(saved(f"name,{heading}\na,3\nb,4\nc,5\n"), people={name: {} for name in "345"})
    assert refusal.value.code == "roster_mismatch"


def test_numbers_that_may_overlap_by_chance(saved):
    ids = list("34567")
    with pytest.raises(InputError, match="--student 'ID number'"):
        read_roster(saved("ID number\n1\n2\n3\n4\n5\n"), matching=ids)
    assert read_roster(saved("ID number\n1\n2\n3\n4\n5\n"), matching=ids, student="ID number").students[0] == "1"
    for zeros in ("", "00"):
        with pytest.raises(InputError, match="as well as"):
            read_roster(saved(f"id,user id\n3,{zeros}4\n4,{zeros}5\n5,{zeros}3\n"), matching=ids)


def test_canvas_rows_are_known_wherever_the_columns_stand(saved):
    table = pd.read_csv(saved(CANVAS), dtype=str, keep_default_na=False)
    assert read_roster(table.iloc[:, ::-1]).students == ["101", "102", "103"]


def test_a_section_in_the_first_column_is_kept_for_the_upload(saved):
    roster = read_roster(saved("Section,Student,ID\nA,Ana,101\nA,Ben,102\n"))
    assert "Section" in roster.cells.columns[roster.id_columns]


def test_a_conflict_finds_a_group_in_any_spelling():
    people = pd.DataFrame({"student": [*"abc"], "group": ["Team 1", "Team 1", "Team 2"], "avoid": ["", "", "team1"]})
    assert read_conflicts(read_roster(people), []) == ({(frozenset({2}), frozenset({0, 1}))}, set())
