"""Taking in work: whose each file is, what is left out, and the limits."""

import io
import random
import stat
import unicodedata
import zipfile

import pytest

from peerrank.errors import InputError
from peerrank.rounds.intake import limits, read_work
from peerrank.rounds.people import Person

CLASS = [
    Person("s1", "Ana Lee", "ana.lee@example.edu", other_ids=("101", "alee")),
    Person("s10", "José Núñez", other_ids=("102", "20231234")),
    Person("s2", "Ana Lee Smith", other_ids=("103",)),
    Person("s3", "Sam Roy", other_ids=("104",)),
    Person("s4", "Sam Roy", other_ids=("105",)),
    Person("s5", "Will Ode", group="Team A", other_ids=("106", "will")),
    Person("s6", "May O'Brien", group="Team A", other_ids=("107", "may")),
    Person("2", "Li Ke", group="Red"),
    Person("7", "王伟"),
]
DOUBT = "left out"
CANVAS_PAGE = """<html><head>{meta}<title>Essay: Ana Lee</title></head>
<body>\n<h1>Essay: Ana Lee</h1>\n<div style="width: 600px">\n  {body}\n</div></body></html>"""


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture(params=["folder", "zip"])
def take(request, tmp_path):
    def take(files, people=CLASS, name="work"):
        files = files if isinstance(files, dict) else {file: file for file in files}
        if request.param == "zip":
            (tmp_path / f"{name}.zip").write_bytes(zipped(files))
            return read_work(tmp_path / f"{name}.zip", people)
        for file, content in files.items():
            path = tmp_path / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_work(tmp_path / name, people)

    return take


def fates(intake):
    found = {file.name: person for person, files in intake.by_person.items() for file in files}
    found |= {file.name: None for files in intake.unmatched.values() for file in files}
    return found | {name: DOUBT for name, _ in intake.left_out}


def names(pieces):
    return {key: [file.name for file in files] for key, files in pieces.items()}


PLAIN = {
    "s1.pdf": "s1",
    "S10_essay.pdf": "s10",
    "s100.pdf": None,
    "s1b.pdf": None,
    "Essay 2 - Ana Lee.docx": "s1",
    "Lee, Ana.pdf": "s1",
    "AnaLee.pdf": "s1",
    "JoAna Lee.pdf": None,
    "Ana Lee Smith.pdf": "s2",
    "ana.lee@example.edu.pdf": "s1",
    "alee final.pdf": "s1",
    "jose_nunez.pdf": "s10",
    "essay 20231234.pdf": "s10",
    "Essay 2.pdf": None,
    "Essay 7.pdf": None,
    "2.pdf": "2",
    "What I like.pdf": None,
    "May report.pdf": None,
    "will_jones.pdf": None,
    "The Red Planet.pdf": None,
    "Group Red.pdf": "2",
    "王伟.pdf": "7",
    "王伟明.pdf": None,
    "Sam Roy.pdf": DOUBT,
    "Sam Roy s4.pdf": "s4",
    "Ana Lee and Will Ode.pdf": DOUBT,
    "Will Ode and May OBrien.pdf": "s5",
    "team a report.pdf": "s5",
    "Team A - Ana Lee.pdf": DOUBT,
    "s3/2.jpg": "s3",
    "s4/a.txt": DOUBT,
    "s4/Ana Lee.txt": DOUBT,
    "Zoe Park/2.jpg": None,
    "Zed Park/On Ana Lee.pdf": DOUBT,
    "Section B/s1.txt": "s1",
    "Section B/s2/main.py": "s2",
    "essay_2_1_final.pdf": None,
    "s3_2024_03_essay.pdf": "s3",
    "essay_101_2_Will Ode.pdf": "s5",
}


@pytest.mark.parametrize("wrapper", ["", "Essay 2/", "2/", "Team A/"])
def test_plain_names(take, wrapper):
    expected = {wrapper + name: fate for name, fate in PLAIN.items()}
    intake = take(list(expected))
    assert fates(intake) == expected


def test_a_word_or_a_leading_number_counts_where_the_class_follows_one_pattern(take):
    expected = {"will_essay.pdf": "s5", "may_essay.pdf": "s6", "2_essay.pdf": "2", "7_essay.pdf": "7"}
    assert fates(take(list(expected))) == expected


def test_numbered_ids_never_take_each_others_files(take):
    people = [Person(f"s{number}", f"s{number}") for number in random.Random(0).sample(range(1, 130), 60)]
    ids = {person.id for person in people}
    expected = {f"s{number}_v2.txt": f"s{number}" if f"s{number}" in ids else None for number in range(1, 130)}
    assert fates(take(list(expected), people)) == expected


def test_decomposed_names_and_a_zip_without_the_utf8_flag(tmp_path):
    name = unicodedata.normalize("NFD", "José Núñez.txt").encode()
    placeholder = "x" * len(name)
    (tmp_path / "work.zip").write_bytes(zipped({placeholder: "text"}).replace(placeholder.encode(), name))
    assert fates(read_work(tmp_path / "work.zip", CLASS)) == {"José Núñez.txt": "s10"}


def test_pieces_of_one_stem_stay_apart(take):
    intake = take(["a.pdf", "a.docx", "a/p10.png", "a/p2.png", "b.pdf", "scan_2024_11_1.pdf", "scan_2024_12_1.pdf"], [])
    assert names(intake.unmatched) == {
        "a.docx": ["a.docx"],
        "a.pdf": ["a.pdf"],
        "a": ["a/p2.png", "a/p10.png"],
        "b": ["b.pdf"],
        "scan_2024_11_1": ["scan_2024_11_1.pdf"],
        "scan_2024_12_1": ["scan_2024_12_1.pdf"],
    }


def test_late_work_as_one_file_folder_or_zip(take, tmp_path):
    assert fates(take(["src/main.py", "2.png"], name="Ana Lee")) == {"src/main.py": "s1", "2.png": "s1"}
    assert fates(take(["main.py"], name="leeana_LATE_101_5001_code")) == {"main.py": "s1"}
    (tmp_path / "s3.docx").write_bytes(zipped({"word/document.xml": "text"}))
    assert fates(read_work(tmp_path / "s3.docx", CLASS)) == {"s3.docx": "s3"}


def test_a_lone_numbered_folder_of_numbered_files_is_not_guessed(take):
    assert fates(take(["1.jpg", "2.jpg"], name="7")) == {"1.jpg": DOUBT, "2.jpg": DOUBT}


def test_a_groups_zip_stays_together(take):
    assert fates(take(["May O'Brien.txt", "report.pdf"], name="Team A")) == {
        "May O'Brien.txt": "s6",
        "report.pdf": "s5",
    }


def test_canvas(take):
    expected = {
        "leeana_101_5001_Notes on Will Ode.pdf": "s1",
        "leeana_101_5002_2_3_b.pdf": "s1",
        "núñezjosé_LATE_102_5003_essay.pdf": "s10",
        "newname_103_5004_essay.pdf": "s2",
        "roysam_104_5005_essay.pdf": "s3",
        "roysam_105_5006_essay.pdf": "s4",
        "teama_107_5007_essay.pdf": "s6",
        "leeana_900_5008_essay.pdf": DOUBT,
        "parkzoe_901_5009_s1.pdf": None,
        "7.pdf": "7",
        "s2_2024_11_a.pdf": "s2",
        "s3_2024_11_a.pdf": "s3",
    }
    intake = take(list(expected))
    assert fates(intake) == expected


def test_canvas_numbers_that_equal_the_schools_by_chance_are_not_used(take):
    people = [Person("101", "Ana Lee"), Person("102", "Ben Ode"), Person("103", "Cy Roy")]
    expected = {"leeana_102_1_a.pdf": "101", "odeben_555_2_a.pdf": "102", "parkzoe_103_3_a.pdf": None}
    assert fates(take(list(expected), people)) == expected


def test_canvas_groups_that_the_roster_lacks(take):
    expected = {"owls_101_1_a.pdf": "s1", "larks_104_2_a.pdf": "s3"}
    assert fates(take(list(expected))) == expected


def test_anonymous_canvas_work_is_nobodys(take):
    intake = take(["anon_aB3x9_1_Ana Lee.pdf", "anon_aB3x9_2_b.pdf", "LATE_anon_Zz111_3_a.pdf"])
    assert {name: len(files) for name, files in intake.unmatched.items()} == {"anon_aB3x9": 2, "anon_Zz111": 1}


def test_canvas_pages_become_the_students_own_text(take):
    body = "<h1>Tides</h1><p>Caf&eacute; <b>one</b>\n two<br>10<sup>3</sup></p><script>x</script><pre>if a:\n  b</pre>"
    refresh = '<meta http-equiv="Refresh" content="0; url=https://example.org/?a=1&amp;b=2">'
    intake = take(
        {
            "leeana_101_text.html": CANVAS_PAGE.format(meta="", body=body),
            "roysam_104_link.html": CANVAS_PAGE.format(meta=refresh, body="Click here"),
            "roysam_105_text.html": CANVAS_PAGE.format(meta="", body="<p>&nbsp;</p>"),
        }
    )
    assert {person: (file.suffix, file.read().decode()) for person, (file,) in intake.by_person.items()} == {
        "s1": (".txt", "Tides\n\nCafé one two\n10^3\n\nif a:\n  b"),
        "s3": (".txt", "https://example.org/?a=1&b=2"),
    }
    assert intake.left_out == [("roysam_105_text.html", "It is empty.")]


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(take, joint):
    accounts = {
        "Ana Lee_102": "s1",
        "Núñez José_101": "s10",
        "Sam Roy_104": DOUBT,
        "Team A_3": "s5",
        "Red-Li Ke_4": "2",
        "Mary-Ana Lee_5": None,
        "Participant_2": None,
        "Participant_7": None,
        "Ana Lee Smith_8": DOUBT,
        "Ana Lee Smith_9": DOUBT,
        "Owls-May O'Brien_10": "s6",
        "Owls-Zoe Park_11": None,
        "Default group": None,
    }
    expected = {f"{account}_assignsubmission_file{joint}s3.pdf": fate for account, fate in accounts.items()}
    intake = take(list(expected))
    assert fates(intake) == expected
    assert len(intake.unmatched) == 5


def test_moodle_text_joins_the_same_students_files(take):
    intake = take(
        {
            "Ana Lee_1_assignsubmission_onlinetext/onlinetext.html": "<html><body><p>One</p><p>Two</p></body></html>",
            "Ana Lee_1_assignsubmission_file/site.html": "<p>Mine</p>",
        }
    )
    contents = [(file.suffix, file.read()) for file in intake.by_person["s1"]]
    assert contents == [(".html", b"<p>Mine</p>"), (".txt", b"One\n\nTwo")]


def test_a_students_zip_is_unpacked_one_level(take):
    deeper = zipped({"a.txt": "a"})
    code = zipped({"../main.PY": "print()", "data.zip": deeper, "__MACOSX/._main.py": "x", ".git/HEAD": "x"})
    intake = take({"s1.zip": code, "s2.zip": zipped({"b.c": "b"}), "s3.zip": "no zip", ".DS_Store": "x"})
    contents = [(file.name, file.suffix, file.read()) for file in intake.by_person["s1"]]
    assert contents == [("s1.zip/data.zip", ".zip", deeper), ("s1.zip/main.PY", ".py", b"print()")]
    assert [name for name, _ in intake.left_out] == ["s3.zip"]


def test_a_suffix_carries_no_name(take):
    intake = take(["Ana.Lee", "s1 essay.ana", "s1.by Ana", "s1.20231", "s1.alee", "s1.PDF"])
    assert sorted(file.suffix for file in intake.by_person["s1"]) == ["", "", "", "", "", ".pdf"]


def test_limits(take, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    monkeypatch.setattr(limits, "PIECE_FILES", 2)
    files = {"s1.txt": "x" * 1000, "s2.txt": "x" * 1001, "s3.txt": "", "s4.zip": zipped(dict.fromkeys("abc", "x"))}
    assert fates(take(files)) == {"s1.txt": "s1", "s2.txt": DOUBT, "s3.txt": DOUBT, "s4.zip": DOUBT}
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 999)
    with pytest.raises(InputError) as error:
        take(files)
    assert error.value.code == "over_limit"


def test_links_and_damaged_members_are_left_out(tmp_path):
    link = zipfile.ZipInfo("s1.txt")
    link.external_attr = stat.S_IFLNK << 16
    data = zipped({link: "s2.txt", "s2.txt": "sound", "s3.txt": "original"}).replace(b"original", b"tampered")
    (tmp_path / "work.zip").write_bytes(data)
    assert fates(read_work(tmp_path / "work.zip", CLASS)) == {"s1.txt": DOUBT, "s2.txt": "s2", "s3.txt": DOUBT}
    (tmp_path / "work").mkdir()
    (tmp_path / "work/s1.txt").symlink_to(tmp_path / "work.zip")
    (tmp_path / "work/s2").symlink_to(tmp_path)
    assert fates(read_work(tmp_path / "work", CLASS)) == {"s1.txt": DOUBT, "s2": DOUBT}


@pytest.mark.parametrize(("name", "code"), [("absent", "file_not_found"), ("cut.zip", "file_damaged")])
def test_a_download_that_cannot_be_opened(tmp_path, name, code):
    (tmp_path / "cut.zip").write_bytes(zipped({"s1.txt": "text"})[:40])
    with pytest.raises(InputError) as error:
        read_work(tmp_path / name, CLASS)
    assert error.value.code == code
