import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from peerrank.grading.redaction import Comment, Directory, Redactor
from peerrank.io.roster import read_roster

CLASS = {
    "reader": ("7001", "Ana Ruiz", "aruiz@uni.edu"),
    "tom": ("7002", "Tom Smith", "tsmith4@uni.edu"),
    "anna": ("7003", "Zhang, Anna", "anna.zhang@uni.edu"),
    "jose": ("7004", "José María Núñez", "jmn@uni.edu"),
    "will": ("7005", "Will Long", "wl5@uni.edu"),
    "mark": ("7006", "Mark O'Brien-Day", "mob@uni.edu"),
    "namesake": ("7007", "Ana Lee", "alee@uni.edu"),
    "wang": ("7008", "王小明", "wxm@uni.edu"),
    "kim": ("7009", "김민준", "kmj@uni.edu"),
    "eva": ("7010", "Eva van der Berg", "evdb@uni.edu"),
    "soren": ("7011", "Søren Müller", "sm11@uni.edu"),
    "isa": ("104", "Isa Koch", "ik@uni.edu"),
    "li": ("12", "Li Ke", "lk12@uni.edu"),
    "olga": ("7014", "Ольга Петрова", "op14@uni.edu"),
    "somchai": ("7015", "สมชาย ใจดี", "sj15@uni.edu"),
    "priya": ("7016", "प्रिया शर्मा", "ps16@uni.edu"),
}
ROW = {key: row for row, key in enumerate(CLASS)}


@pytest.fixture(scope="module")
def directory():
    return Directory(read_roster(pd.DataFrame(CLASS.values(), columns=["id", "name", "email"])))


def comment(text, writer):
    return Comment(text, None if writer is None else {ROW[writer]}, {ROW["reader"]})


def redact(directory, text, writer, others=()):
    return Redactor(directory, others).redact(comment(text, writer)).replace("[a student]", "#")


@pytest.mark.parametrize(
    ("writer", "text", "expected"),
    [
        ("tom", "Weak thesis. - Tom", "Weak thesis. - #"),
        ("tom", "Well argued.Tom Smith", "Well argued.#"),
        ("tom", "Well arguedTom", "Well argued#"),
        ("tom", "this is tom speaking, or SMITH", "this is # speaking, or #"),
        ("tom", "Tom's view, and Smith\u2019s", "#'s view, and #\u2019s"),
        ("tom", "ask tsmith4 or tsmith (7002)", "ask # or # (#)"),
        ("tom", "_Tom_ and **tom**", "_#_ and **#**"),
        ("tom", "Thanks Tom.", "Thanks #."),
        ("tom", "Good job Ana Tom", "Good job Ana #"),
        ("tom", "Good. Tom S.", "Good. #."),
        ("tom", "Good. T. Smith", "Good. #"),
        ("tom", "\uff34\uff4f\uff4d and T\u200bom", "# and #"),
        ("tom", "write to tommy99@mail.com!", "write to #!"),
        ("jose", "jose, then NUNEZ, then María", "#, then #, then #"),
        ("jose", unicodedata.normalize("NFD", "from José"), "from #"),
        ("soren", "soren or Mueller or muller", "# or # or #"),
        ("mark", "by obrien, or O\u2019Brien", "by #, or #"),
        ("wang", "写得很好小明留", "写得很好#留"),
        ("wang", "这个王国很好。王", "这个王国很好。#"),
        ("kim", "저는 민준입니다", "저는 #입니다"),
        ("kim", "민주주의", "민주주의"),
        ("olga", "Хорошо. ОЛЬГА", "Хорошо. #"),
        ("somchai", "ดีมากสมชายครับ", "ดีมาก#ครับ"),
        ("priya", "अच्छा है - प्रिया", "अच्छा है - #"),
        ("isa", "signed by 104 today", "signed by # today"),
    ],
)
def test_the_writer_is_removed(directory, writer, text, expected):
    assert redact(directory, text, writer) == expected


@pytest.mark.parametrize(
    "name",
    [
        *("Anna Zhang", "Zhang, Anna", "ZHANG ANNA", "anna.zhang", "anna_zhang", "AnnaZhang", "annazhang"),
        *("Anna\nZhang", "Anna M. Zhang", "Anna Zhangs", "anna.zhang@uni.edu", "7003", "tsmith4", "Jose Nunez"),
        *("José María Núñez", "Eva van der Berg", "van der Berg, Eva", "Eva Berg", "Mark OBrien Day", "Will Long"),
        *("will.long", "Li Ke", "王小明", "王 小明", "小明王", "김민준", "Петрова Ольга"),
    ],
)
@pytest.mark.parametrize("sentence", ["Well argued.{}", "ask ({}) too", "see {}'s essay", "很好{}写的", "x/{}_"])
def test_a_classmate_in_full_is_removed_wherever_they_stand(directory, name, sentence):
    assert redact(directory, sentence.format(name), "soren") == sentence.format("#")


@pytest.mark.parametrize(
    ("writer", "text"),
    [
        ("will", "Will you add a source? It will help, as it is too long. Long quotes tire. It WILL help."),
        ("will", "It is about free will."),
        ("mark", "Mark the changes. I would mark it higher on another day."),
        ("tom", "This will long be remembered, like an atom or a blacksmith tomorrow."),
        ("tom", "Anna Karenina and Zhang Yimou, on page 104, 12 times, with 3.7003 and 70031."),
        ("tom", "The essay, though long, will do."),
        ("isa", "This is a visa."),
        ("li", "I like it: 12 out of 12."),
        ("eva", "A van is in der Stadt."),
        ("tom", "Good work, Ana. Ana Ruiz (aruiz@uni.edu, 7001) writes well."),
        ("namesake", "Good work, Ana Ruiz."),
    ],
)
def test_ordinary_text_and_the_reader_s_own_name_stay(directory, writer, text):
    assert redact(directory, text, writer) == text


@pytest.mark.parametrize(
    ("writer", "text", "expected"),
    [
        ("will", "It will do. - Will", "It will do. - #"),
        ("will", "It will do\nwill", "It will do\n#"),
        ("will", "cheers, will", "cheers, #"),
        ("will", "It WILL do, cheers WILL", "It WILL do, cheers #"),
        ("tom", "ask WILL LONG or Long, Will today", "ask # or # today"),
        ("will", "This is Will speaking. Will's view", "This is # speaking. #'s view"),
        ("mark", "You quote Mark Twain well.", "You quote # well."),
        ("tom", "Adam Smith argues otherwise.", "# argues otherwise."),
        ("namesake", "Good work. Ana", "Good work. #"),
    ],
)
def test_no_gap_is_left_that_spells_the_writer_s_name(directory, writer, text, expected):
    assert redact(directory, text, writer) == expected


def test_the_class_s_comments_show_which_names_are_words_in_its_language(directory):
    text = "ich koch gern. Koch"
    usage = [comment("dann koch es", "tom"), comment("ich koch nie", "anna")]
    assert redact(directory, text, "isa", usage) == "ich koch gern. #"
    names = [comment("ask isa koch about it", writer) for writer in ("tom", "anna")]
    assert redact(directory, text, "isa", names) == "ich # gern. #"


@given(st.text(), st.sampled_from([*CLASS, None]))
def test_any_text_can_be_redacted_and_a_name_after_it_goes(directory, text, writer):
    assert "zhang" not in redact(directory, f"{text}\n\n(Anna Zhang)", writer).casefold()


def test_without_a_known_writer_any_classmate_s_first_name_goes(directory):
    assert redact(directory, "Tom was unfair to Ana, and will be told. - eva", None) == (
        "# was unfair to Ana, and will be told. - #"
    )


def test_names_come_from_raters_ids_and_from_the_platform():
    directory = Directory(None)
    by_address = directory.identify("dev.rao7@uni.edu", [], {})
    by_number = directory.identify("31", [], {"31": {"name": "Finn Tan", "username": "ft9", "email": ""}})
    redactor = Redactor(directory, [])
    # An address need not be its writer's name, so Finn's goes too.
    assert redactor.redact(Comment("Dev, with Rao and Finn", by_address, set())).count("[a student]") == 3
    assert redactor.redact(Comment("Finn, or ft9, not Dev", by_number, set())) == "[a student], or [a student], not Dev"
    assert redactor.redact(Comment("ask Dev Rao", by_number, set())) == "ask [a student]"


@pytest.mark.parametrize(
    ("writer", "text", "expected"),
    [
        ("tom", "Weak. - TSmith", "Weak. - #"),
        ("tom", "Weak. Tom123", "Weak. #"),
        ("tom", "ID 007002", "ID #"),
        ("mark", "Weak. - MO'Brien-Day", "Weak. - #"),
        ("will", "Weak. WillL", "Weak. #"),
        ("will", "WillG wrote this", "# wrote this"),
        ("will", "WLong wrote this", "# wrote this"),
        ("will", "Will123 wrote this", "# wrote this"),
        ("will", "Weak. will123", "Weak. #"),
        ("soren", "ask smuller or sorenm", "ask # or #"),
        ("namesake", "Go along, and read all.", "Go along, and read all."),
    ],
)
def test_the_writer_s_name_goes_with_an_initial_or_a_number_attached(directory, writer, text, expected):
    assert redact(directory, text, writer) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("- BO'Brien", "- #"), ("by bo'brien", "by #"), ("ID 90000", "ID #"), ("Like 90001, weak", "Like #, weak")],
)
def test_an_apostrophe_or_lost_zeros_hide_nobody(text, expected):
    people = pd.DataFrame({"id": ["0090000", "0090001", "0090002"], "name": ["Ben O'Brien", "Ana Long", "Di Khan"]})
    redactor = Redactor(Directory(read_roster(people)), [])
    assert redactor.redact(Comment(text, {0}, {2})).replace("[a student]", "#") == expected
    assert redactor.redact(Comment("It goes along well", {1}, {2})) == "It goes along well"


@pytest.mark.parametrize(
    "address",
    [
        *("josé@gmail.com", "tk99@münchen.de", "jürgen.k@web.de", "o'neil@x.ie", "иван@почта.рф"),
        unicodedata.normalize("NFD", "rené@café.fr"),
    ],
)
@pytest.mark.parametrize("sentence", ["write to {}.", "write to '{}'", "很好{}写的"])
def test_an_address_in_any_script_goes_whole(directory, address, sentence):
    assert redact(directory, sentence.format(address), "tom") == sentence.format("#")


def redact_for_stranger(text, rater):
    directory = Directory(read_roster(pd.DataFrame(CLASS.values(), columns=["id", "name", "email"])))
    writers = None if rater is None else directory.identify(rater, [], {})
    usage = [comment("a very good essay, so cite it, thanks", writer) for writer in ("tom", "anna")]
    return Redactor(directory, usage).redact(Comment(text, writers, {ROW["reader"]})).replace("[a student]", "#")


@pytest.mark.parametrize("rater", ["sunshine99@mail.example", "Grase Hadad", "41000", None])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Weak thesis. - Grace Haddad", "Weak thesis. - #"),
        ("Weak thesis. -grace", "Weak thesis. -#"),
        ("Weak thesis - Grace.", "Weak thesis - #."),
        ("Weak thesis. Cheers, Grace H.", "Weak thesis. Cheers, #."),
        ("Weak thesis. Grace Haddad.", "Weak thesis. #."),
        ("Weak thesis. From Grace", "Weak thesis. #"),
        ("Weak thesis.\nBest,\nG. de Haan :)", "Weak thesis.\nBest,\n# :)"),
        ("Weak thesis.\n- Grace\nIt needs a source too.", "Weak thesis.\n- #\nIt needs a source too."),
        ("Weak thesis. - Ana", "Weak thesis. - #"),
        ("写得很好。——李华", "写得很好。——#"),
        ("Tom here, and it is weak.", "# here, and it is weak."),
    ],
)
def test_a_writer_whose_name_is_unknown_loses_their_signature(text, expected, rater):
    assert redact_for_stranger(text, rater) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("Excellent", "Clear thesis. Excellent!", "Clear thesis. Very Good", "Clear thesis. Cite Foucault."),
        *("Compare Marx, Weber and Durkheim.", "Good work, Ana", "Verdict: Accept", "Clear thesis. B+", "Fine. - 7"),
        *("- Structure\n- Grammar\n- more sources", "Too long. - cut the start"),
    ],
)
def test_a_closing_remark_is_no_signature(text):
    assert redact_for_stranger(text, "sunshine99@mail.example") == text


def test_staff_may_sign_and_a_roster_of_ids_gives_no_names():
    redactor = Redactor(Directory(read_roster(pd.DataFrame({"id": ["s01", "s02"]}))), [])
    assert redactor.redact(Comment("Upheld. - Dr Okafor", None, {1}, is_from_staff=True)) == "Upheld. - Dr Okafor"
    assert redactor.redact(Comment("Weak. - Grace", {0}, {1})) == "Weak. - [a student]"
