"""Whatever the shape of the input, `grade` and `agree` save their results or say what is wrong with it."""

import json

import pandas as pd
import pytest

from tests.shapes import KINDS, Shape, random_shape, write_input

COMMANDS_AND_KINDS = [(command, kind) for command, kinds in KINDS.items() for kind in kinds]
DEGENERATE = {
    "one rater": {"raters": 1},
    "one item": {"items": 1},
    "one review an item": {"reviews": 1},
    "one answer throughout": {"pattern": "constant"},
}
# These errors come with a message too, but they are no verdict on the input.
OWN_FAILURES = {"failed", "fit_failed", "out_of_memory"}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a shape's command. An error that peerrank did not raise on purpose passes through, and fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda shape, *flags: cli(*write_input(shape, tmp_path), "--out", "out", *flags)


def assert_saved(outcome, folder):
    assert outcome.status == 0, outcome.err
    assert json.loads((folder / "summary.json").read_text(encoding="utf-8"))["counts"]["judgements"] > 0
    assert (folder / "report.html").read_text(encoding="utf-8").rstrip().endswith("</html>")


def assert_saved_or_refused(run, shape, folder):
    outcome = run(shape)
    if outcome.status == 0:
        assert_saved(outcome, folder)
    else:
        error = json.loads(run(shape, "--json").out)["error"]
        assert error["code"] not in OWN_FAILURES, error["message"]
        assert not folder.exists()


@pytest.mark.parametrize(("command", "kind"), COMMANDS_AND_KINDS)
@pytest.mark.parametrize(("questions", "tasks"), [(1, 50), (7, 1)])
def test_an_ordinary_class_is_saved(run, tmp_path, command, kind, questions, tasks):
    outcome = run(Shape(command, kind, questions=questions, tasks=tasks))
    assert_saved(outcome, tmp_path / "out")


@pytest.mark.parametrize(("command", "kind"), [("grade", "rubric"), ("agree", "labels")])
def test_each_of_sixty_questions_is_saved(run, tmp_path, command, kind):
    outcome = run(Shape(command, kind, questions=60))
    assert_saved(outcome, tmp_path / "out")
    assert set(pd.read_csv(tmp_path / "out/items.csv")["question"]) >= {f"q{number}" for number in range(60)}


@pytest.mark.parametrize(("command", "kind"), COMMANDS_AND_KINDS)
@pytest.mark.parametrize("case", DEGENERATE)
def test_a_degenerate_class_is_saved_or_refused(run, tmp_path, command, kind, case):
    assert_saved_or_refused(run, Shape(command, kind, **DEGENERATE[case]), tmp_path / "out")


@pytest.mark.parametrize("seed", range(16))
def test_a_random_shape_is_saved_or_refused(run, tmp_path, seed):
    assert_saved_or_refused(run, random_shape(seed), tmp_path / "out")
