"""What a notebook shows of a result, and the figure that `plot` returns."""

import io
import re
import subprocess
import sys
from contextlib import chdir
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

import peerrank
from peerrank.grading.options import GradeOptions
from peerrank.notices import Notice
from peerrank.report.keywords import flags_as_keywords

REVIEWS = "examples/class/reviews.csv"
LABELS = "examples/tickets/labels.csv"
POOL = [f"examples/adjudication/{name}" for name in ("alder", "birch", "cedar")]
MARKUP = r"<b>$x^$ \(y\)&"
CHARTED = {
    "scores": lambda: peerrank.grade(REVIEWS, cutoff=5),
    "rankings": lambda: peerrank.grade("examples/class150.pgf", use="order"),
    "markup": lambda: peerrank.grade(pd.read_csv(REVIEWS).replace("essay-10", MARKUP)),
    "labels": lambda: peerrank.agree(LABELS),
    "heat map": lambda: peerrank.agree(LABELS, raters=False),
    "course": lambda: peerrank.course("examples/course/course.toml"),
    "triples": lambda: peerrank.triples(["examples/triples/alpha.json", "examples/triples/gamma.csv"]),
    "triangle": lambda: peerrank.Triangle.init(None, pool=POOL).replay("examples/adjudication/gold"),
}
UNCHARTED = {
    "assign": lambda: peerrank.assign("examples/assign/roster.csv", 3),
    "bare agreement": lambda: peerrank.agree(LABELS, coefficients=["krippendorff_alpha"], raters=False),
    "new job": lambda: peerrank.Triangle.init(None, pool=POOL).result(),
}
RUNS = CHARTED | UNCHARTED


@pytest.fixture(autouse=True)
def in_the_checkout(root):
    with chdir(root):
        yield


class Shown(HTMLParser):
    """The tags of a result's HTML, and its runs of text."""

    def __init__(self, result):
        super().__init__()
        self.tags = set()
        self.texts = []
        self.feed(result._repr_html_())
        self.text = "".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def pixels(figure):
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=60)
    return np.asarray(Image.open(stream))


@pytest.mark.parametrize("name", RUNS)
def test_a_result_shows_what_the_command_prints_and_its_warnings(name):
    result = RUNS[name]()
    shown = Shown(result)
    printed_words = {word for word in str(result).split() if word != "..." and "--" not in word}
    assert [word for word in printed_words if word not in shown.text] == []
    assert all(warning.partition("--")[0] in shown.text for warning in result.warnings[:5])
    assert not re.search("--[a-z]", shown.text)
    assert "td" in shown.tags
    assert not shown.tags & {"style", "script", "link"}
    for attribute, n_rows in re.findall(r"(\w+): (\d+) rows?", repr(result)):
        assert len(getattr(result, attribute)) == int(n_rows)


@pytest.mark.parametrize(
    ("advice", "reworded", "keywords"),
    [
        ("Give --use order.", 'Give use="order".', {"use": "order"}),
        ("As in --scale 0,80.", "As in scale=(0, 80).", {"scale": (0, 80)}),
        ("Give --missing 0 or --header 1.", 'Give missing="0" or header=1.', {"missing": "0", "header": 1}),
        ("Give --missing ''.", "Give missing=''.", {"missing": ""}),
        ("--exact-ids keeps them apart.", "exact_ids=True keeps them apart.", {"exact_ids": True}),
        ("Give --no-gold if so.", "Give gold=False if so.", {"gold": False}),
        ("--sheet chooses another (see --out).", "sheet= chooses another (see save()).", {}),
        ("The raters' item 'a --top b' and --unknown stay.", "The raters' item 'a --top b' and --unknown stay.", {}),
    ],
)
def test_advice_names_keywords_that_work(advice, reworded, keywords):
    assert flags_as_keywords(advice, [GradeOptions]) == reworded
    GradeOptions(**keywords)


def test_users_text_is_neither_markup_nor_a_formula():
    result = CHARTED["markup"]()
    result.warnings.append(Notice("test", MARKUP))
    shown = Shown(result)
    assert shown.text.count(MARKUP) >= 2
    assert "b" not in shown.tags
    assert {text for text in shown.texts if "$" in text or "\\" in text} == {"$", "\\"}


def test_a_huge_result_is_shown_briefly():
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(2000), 3)
    reviews = pd.DataFrame({"rater": rng.permutation(len(item)) % 900, "item": item, "score": rng.normal(item)})
    result = peerrank.grade(reviews.assign(item=[f"{number}-{'x' * 900}" for number in item]), method="scavg")
    result.warnings = [Notice("test", f"{number} {'word ' * 5000}") for number in range(1005)]
    assert "1,000 more" in Shown(result).text
    assert len(result._repr_html_()) < 20_000
    assert len(repr(result)) < 100


@pytest.mark.parametrize("name", CHARTED)
def test_a_figure_looks_the_same_whatever_the_users_settings(name):
    result = CHARTED[name]()
    figure = result.plot()
    assert isinstance(figure, Figure)
    usual = pixels(figure)
    assert usual.std() > 0
    own_style = {"font.size": 30, "axes.facecolor": "black", "xtick.color": "red", "grid.color": "red"}
    with matplotlib.rc_context(own_style):
        before = dict(matplotlib.rcParams)
        assert np.array_equal(pixels(result.plot()), usual)
        assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("name", UNCHARTED)
def test_a_result_without_a_chart_says_so(name):
    with pytest.raises(peerrank.PeerrankError) as raised:
        UNCHARTED[name]().plot()
    assert raised.value.code == "no_chart"


def test_the_figure_has_the_scores_of_the_chosen_question_and_task():
    essays = pd.read_csv("examples/course/essay1.csv")
    result = peerrank.grade(pd.concat([essays[:60].assign(task=1), essays.assign(task=2)]), task="task")
    for keywords, question, task in [({}, "Argument", "2"), ({"question": "Style", "task": 1}, "Style", "1")]:
        (axes,) = result.plot(**keywords).axes
        items = result.items.query("question == @question and task == @task")
        (dots,) = [line for line in axes.lines if line.get_label() == "score"]
        assert list(dots.get_xdata()) == items["score"].tolist()
        assert [label.get_text() for label in axes.get_yticklabels()] == items["item"].tolist()
        assert axes.get_title("left") == f"{question}, {task}"
    with pytest.raises(peerrank.InputError, match="'Argument', 'Evidence'"):
        result.plot(question="Wit")


def test_the_figure_has_the_raters_of_the_chosen_question():
    result = peerrank.agree("examples/course/essay1.csv")
    (axes,) = result.plot(question="Style").axes
    reliabilities = result.raters.query("question == 'Style'")["reliability"].dropna()
    assert axes.collections[-1].get_offsets()[:, 0].tolist() == sorted(reliabilities)


def test_a_figure_shows_as_an_image_without_pyplot():
    code = f"""if True:
        import sys, peerrank
        image, _ = peerrank.grade({REVIEWS!r}, method="scavg").plot()._repr_png_()
        print(image[1:4].decode(), "matplotlib.pyplot" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["PNG", "False"]
