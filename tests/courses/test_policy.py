import re
import shlex
import tomllib
from contextlib import chdir

import pytest

import peerrank
from peerrank.courses.policy import Assignment, Policy
from peerrank.errors import InputError


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("review_share", "reveiw_share", "'Essay 1': there is no key 'reveiw_share'. Did you mean 'review_share'"),
        (
            "review_share = 0.2",
            "review_share = 20",
            "key 'review_share': it should be less than or equal to 1, not 20",
        ),
        ("weight = 2", 'weight = "two"', "'Project', key 'weight': it should be a valid number"),
        ("weight = 2", "weight = nan", "key 'weight'"),
        ("weight = 2", 'overrides = "overrides.csv"', "'overrides' belongs above the first"),
        ("weight = 2", 'plan = "plan1.csv"', "'plan' has no effect without the key 'reviews'"),
        ("weight = 2", 'missing = "drop"', "key 'missing': it should be 'zero' or 'excused'"),
        ("weight = 2", "scale = [10]", "'scale' takes the lowest and highest"),
        ("weight = 2", 'options = { ratr = "x" }', "no key 'ratr'. Did you mean 'rater'"),
        ('marks = "team-marks.csv"', "", "needs the key 'reviews' (by peers) or the key 'marks'"),
        ('name = "Project"', "", "assignment 3: the key 'name' is missing"),
        ('roster = "gradebook-export.csv"', "", "the key 'roster' is missing"),
        ('"Essay 2"', '"essay 1"', "two assignments have 'essay 1' as their key 'name'"),
        ("essay1.csv", "esay1.csv", "key 'reviews': there is no file"),
        ("2030-02-15T17:00:00", '"Friday"', "key 'deadline': it should be a day or a time without quotes"),
        ('"Essay 1"', "“Essay 1”", "(at line 6, column 8). It says: name = “Essay 1”"),
        ("weight = 2", 'weight = 2\nname = "Exam"', 'It says: name = "Exam"'),
        ("Essay 1 (4411)", "Current Score", "Canvas works out 'Current Score' itself"),
        (
            "Essay 1 (4411)",
            "Essay 1",
            "key 'column': the roster has no column 'Essay 1'. Did you mean 'Essay 1 (4411)'",
        ),
        ("Essay 1 (4411)", "ID", "'ID' says who the students are"),
        ('rubric = "rubric.csv"', "", "key 'reviews': the reviews answer several questions"),
        ("plan1.csv", "rubric.csv", "key 'plan': rubric.csv: it needs the columns 'rater' and 'item'"),
    ],
)
def test_a_mistake_is_named_by_its_key(term, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        term.edit(old, new).run()


def test_init_writes_a_file_that_has_every_key_and_runs(cli, small):
    small.file.unlink()
    with chdir(small.path):
        command = shlex.split(cli("course", "course.toml", "--init").out.partition("then run: peerrank ")[2])
        text = small.file.read_text(encoding="utf-8")
        keys = tomllib.loads(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", text))
        assert keys.keys() == Policy.model_fields.keys()
        assert set().union(*keys["assignment"]) == Assignment.model_fields.keys()
        assert cli("course", "course.toml", "--init").status == 1 and small.file.read_text(encoding="utf-8") == text
        small.edit("gradebook-export", "roster").edit("essay1", "a")
        outcome = cli(*command)
    assert outcome.status == 0 and "add scale = [0, 10]" in outcome.err and (small.path / "grades/grades.csv").exists()


@pytest.mark.parametrize(
    "scores", [[3, 4, 95, 6, 7, 8, 8, 5], [21, 24, 18, 15, 22, 19, 20, 25], [-1, 2, 0, 1, 2, 2, 1, 0]]
)
def test_a_scale_that_the_scores_do_not_bear_out_is_not_guessed(small, scores):
    with pytest.raises(InputError, match="Give the key 'scale'") as stop:
        small.edit("scale = [0, 10]", "").write(a=small.read("a").assign(score=scores)).run()
    assert stop.value.code == "scale_unknown"


def test_an_assignment_takes_a_reading(small):
    expected = small.grades()["grade"].to_dict()
    small.edit("rater,item,score", "von,an,Punkte", "a.csv")
    peerrank.grade(small.path / "a.csv", rater="an", item="von").save(small.path / "week1")
    small.edit('von = "item"\nan = "rater"', 'von = "rater"\nan = "item"', "week1/reading.toml")
    small.edit('reviews = "a.csv"', 'reviews = "a.csv"\nreading = "week1/reading.toml"')
    assert small.grades()["grade"].to_dict() == expected
    with pytest.raises(peerrank.InputError, match=r"Assignment 'A'.*Missing: 'Punkte'"):
        small.edit("Punkte", "Note", "a.csv").run()


def test_the_options_that_a_stop_offers_can_be_pasted(small):
    expected = small.grades()["grade"].to_dict()
    small.edit("rater,item,score", "Student,Peer,score", "a.csv")
    with pytest.raises(peerrank.InputError) as stop:
        small.run()
    offered = next(line.strip() for line in str(stop.value).splitlines() if 'rater = "Student", item' in line)
    small.edit('options = { method = "scavg" }', offered)
    assert small.grades()["grade"].to_dict() == expected


def test_a_file_that_an_option_names_is_found_beside_the_course_file(small):
    small.edit('"scavg"', '"scavg", identities = "people.csv"')
    with pytest.raises(InputError, match="key 'options': there is no file"):
        small.run()
    (assignment,) = small.write(people="signature,profile").run().settings["assignments"]
    assert assignment["options"]["identities"] == str(small.path / "people.csv")
