"""The people of a roster, and their names in their own work."""

import pytest

from peerrank.io.roster import read_roster
from peerrank.rounds.intake import find_own_names
from peerrank.rounds.people import Person, read_people


def people_in(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)
    return read_people(read_roster(tmp_path / "roster.csv"))


def test_a_canvas_gradebook(tmp_path):
    ana, ben = people_in(
        tmp_path,
        "Student,ID,SIS User ID,SIS Login ID,Section,Essay (12)\n    Points Possible,,,,,10\n"
        '"Lee, Ana",101,20231234,alee@example.edu,A,\n"Ode, Ben",102,20231235,bode,A,\n',
    )
    assert (ana.id, ana.name, ana.email) == ("101", "Ana Lee", "alee@example.edu")
    assert set(ana.other_ids) == {"20231234", "Lee, Ana"}
    assert ben.email == ""
    assert "bode" in ben.other_ids


@pytest.mark.parametrize(
    ("text", "emails"),
    [
        ("id,parent email,email\ns1,p@x.org,a@x.org\ns2,q@x.org,\n", ["a@x.org", ""]),
        ("id,contact\ns1,a@x.org\ns2,b@x.org\n", ["a@x.org", "b@x.org"]),
        ("id,tutor\ns1,t@x.org\ns2,t@x.org\n", ["", ""]),
        ("id,conflicts\ns1,b@x.org\ns2,\n", ["", ""]),
        ("judge\na@x.org\nb@x.org\n", ["a@x.org", "b@x.org"]),
    ],
)
def test_an_address_is_the_persons_own(tmp_path, text, emails):
    assert [person.email for person in people_in(tmp_path, text)] == emails


def test_groups_and_names_in_two_columns(tmp_path):
    ana, _ = people_in(tmp_path, "id,first name,last name,team\ns1,Ana,Lee,Red\ns2,Ben,Ode,\n")
    assert ana == Person("s1", "Ana Lee", "", "Red", ("Lee, Ana",))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("By Ana Lee (20231234)\nLee, Ana wrote it. Ana Lee", ["Ana Lee", "20231234", "Lee, Ana"]),
        ("Write to ana.lee@example.edu.", ["ana.lee@example.edu"]),
        ("ANA LEE", ["ANA LEE"]),
        ("An essay by Will May.", ["Will May"]),
        ("Will it rain in May? It may. 7 of 101 say it will.\n\n7\n\nMay", []),
        ("Harper Lee ate a banana leek, 120231234 times.", []),
    ],
)
def test_own_names(text, found):
    authors = [
        Person("20231234", "Ana Lee", "ana.lee@example.edu", other_ids=("101",)),
        Person("7", "Will May", "will@example.edu", other_ids=("may",)),
    ]
    assert find_own_names(text, authors) == found
