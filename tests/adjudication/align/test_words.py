import json
import random

import pytest

from bench.running_text import word_error
from bench.running_text import words_of as plain_words
from peerrank import InputError, Triangle
from peerrank.adjudication.align.annotations import as_annotation
from tests.workspaces import write_transcripts

LETTER = (
    "Dear Mother,\nI arrived at Lisbon on the {} of May, and am well.\nThe ship was slow, the food worse.\n\nJohn\n"
)


def job_of(*texts, **options):
    return Triangle.init(None, text=True, pool={f"n{n}": {"d": text} for n, text in enumerate(texts)}, **options)


def disputes(*texts, **options):
    cases = []
    job_of(*texts, **options).run(cases.append)
    return [sorted(case.candidates) for case in sorted(cases, key=lambda case: case.row)]


def test_prose_stops_and_the_way_on_works(cli, tmp_path):
    folders = write_transcripts(tmp_path, "letter", "none.png", a=LETTER.format("3rd"), b=LETTER.format("8th"))
    command = ["triangle", "init", tmp_path / "work", "--pool", *folders]
    error = json.loads(cli(*command, "--json").out)["error"]
    assert (error["code"], error["suggestions"][0]["options"]) == ("running_text", {"text": True})
    assert "22 words" in cli(*command, "--text").out
    with Triangle(tmp_path / "work") as job:
        assert job.result().final["letter"] == LETTER.format("[undecided] 3rd")
        job.run(lambda case: "8th" if case.context["after"].startswith("of May, and") else None).save(tmp_path / "out")
    assert (tmp_path / "out/final/letter.txt").read_text(encoding="utf-8") == LETTER.format("8th")


@pytest.mark.parametrize(
    ("text", "is_prose"),
    [
        (LETTER, True),
        ("Lisbon, 3 May\nDear Mother, hello.\nI am here, and well.\nThe food, alas, is bad.\nYours, John", True),
        ("It cost 1,000 pounds", False),
        ("the quick brown fox jumps over\nthe lazy dog and runs far away", True),
        ("\tIt was a dark night, and the rain\nfell in torrents on the roofs of the\ntown, which slept.", True),
        ("今天天气很好。\n我们去公园。", True),
        ("name, port, tons\nHalcyon, Saltreach, 230\nAmity, Eelmouth, 37", False),
        ("id,remark\n1,It was late.\n2,It was lost.", False),
        ("master\nW. Brandreth\nJ. A. de la Rue\nC. Rudd", False),
        ("Here is the table you asked for.\nship\ttons\nAmity\t37\nI hope that it helps.", False),
    ],
)
def test_prose_is_told_from_tables(text, is_prose):
    assert (as_annotation(text, "").prose is not None) == is_prose


@pytest.mark.parametrize(
    ("first", "second", "final"),
    [
        ("the im-\npregnable fort", "the impregnable fort", "the impregnable\nfort"),
        ("the im-\r\n\r\npregnable fort", "the im¬\npregnable fort", "the impregnable\nfort"),
        ("a well-\nknown man", "a well-known man", "a well-known\nman"),
        ("the Russo-\nTurkish war, 1877-\n78", "the Russo-Turkish war, 1877-78", "the Russo-Turkish\nwar, 1877-78"),
        ("“ Yes ! ” he said —\n\n* * *\n\nSo", '"Yes!" he said-\n\n***\n\nSo', "“ Yes ! ” he said —\n\n* * *\n\nSo"),
        ("One.\nTwo.", "One.\n\nTwo.", "One.\n\nTwo."),
        ("one\ntwo", "one\n\ntwo", "one\ntwo"),
        (
            "Here it is:\n```text\nAll is well with us here.\n```",
            "All is well with us here.",
            "All is well with us here.",
        ),
        ("Title\n~~~\nThe text of it.", "Title\n~ ~ ~\nThe text of it.", "Title\n~~~\nThe text of it."),
        ("今天天气很好。", "今天天气很好。", "今天天气很好。"),
    ],
)
def test_layout_is_no_dispute_and_is_kept(first, second, final):
    result = job_of(first, second).result()
    assert (result.counts["open"], result.final["d"]) == (0, final + "\n")


def test_what_becomes_a_case():
    assert disputes("a big red fox", "a bag rod fox") == [["bag", "big"], ["red", "rod"]]
    assert disputes("even a t! housandfold harder", "even a thousandfold harder") == [
        ["t! housandfold", "thousandfold"]
    ]
    assert disputes("One\nlost line here\nand more\nEnd", "One\nEnd") == [["", "lost line here"], ["", "and more"]]
    assert disputes("It is £1.10, sir", "it is £11.0 sir", match="normalised") == [["£1.10,", "£11.0"]]
    assert disputes("It is so", "it is so") == [["It", "it"]]
    assert disputes("今天天气很好。", "今天天汽很好。") == [["气", "汽"]]


@pytest.mark.parametrize("pair", [("< 0.05", "> 0.05"), ("5", "− 5"), ("5 $", "5 £"), ("$ 5", "£ 5"), ("5", "5 %")])
def test_a_sign_that_stands_apart_still_belongs_to_its_number(pair):
    assert disputes(*(f"It was {number} then" for number in pair)) == [list(pair)]


def test_open_disputes_favour_neither_of_two_annotators():
    raters = job_of("one two three four", "one tow tree for").result().raters
    assert raters["reliability"][0] == pytest.approx(raters["reliability"][1])


def test_a_refusal_and_an_empty_file_are_pointed_out():
    result = job_of(LETTER, "I cannot read this page.", " ").result()
    assert [warning.code for warning in result.warnings] == ["documents_missing", "versions_unlike"]
    with pytest.raises(InputError) as error:
        job_of("", "---")
    assert error.value.code == "no_documents"


@pytest.mark.parametrize("seed", range(5))
def test_a_right_jury_restores_a_text_that_one_annotator_has_right_at_every_place(seed):
    draw = random.Random(seed)
    words = ["".join(draw.choices("aeinrst", k=draw.randint(1, 7))) for _ in range(600)]
    versions = [[f"{word} " for word in words] for _ in range(3)]
    for at in range(0, 600, 6):
        word = words[at]
        draw.choice(versions)[at] = draw.choice(["", word, f"{word}x ", f"{word} zz ", f"{word[:2]} {word[2:]} "])
    del versions[2][100:400]
    gold = " ".join(words)
    result = job_of(*map("".join, versions)).replay({"d": gold})
    assert word_error(result.final, {"d": plain_words(gold)}) == result.scores["wer"] == 0


def test_a_long_text_of_few_words_is_not_lined_up_by_chance_misreadings():
    draw = random.Random(0)
    words = draw.choices([f"word{n}" for n in range(300)], k=6000)
    texts = [" ".join(f"{word}x" if draw.random() < 0.02 else word for word in words) for _ in range(2)]
    counts = job_of(*texts).result().counts
    assert counts["fields"] == 6000
    assert counts["open"] == sum(a != b for a, b in zip(*map(str.split, texts), strict=True))


def test_each_word_finds_its_place_on_the_scan(tmp_path):
    text = "Title\n\f\nthe im-\npregnable {}"
    folders = write_transcripts(tmp_path, "d", "d.pdf", a=text.format("fort"), b=text.format("foot"))
    (folders[1] / "d.words.json").write_text('{"pages": 3}', encoding="utf-8")
    job = Triangle.init(None, text=True, pool=folders)
    assert [warning.code for warning in job.result().warnings] == ["positions_unreadable"]
    assert job._workspace.job.ballots.documents[0].scan == str(tmp_path / "d.pdf")
    boxes = job._workspace.load_bounding_boxes(range(4))
    assert boxes[2] == (1, [[0.14, 0.1, 0.17, 0.11], [0.1, 0.15, 0.19, 0.16]])
    assert (boxes[0].page, boxes[3]) == (0, (1, [[0.2, 0.15, 0.24, 0.16]]))
