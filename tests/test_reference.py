"""Every public function is documented, its example runs, and the reference is built from it."""

import doctest
import inspect
import runpy
from pathlib import Path

import pytest

import peerrank

BUILDER = runpy.run_path(str(Path(__file__).parent.parent / "docs" / "build_reference.py"))
FUNCTIONS = dict(BUILDER["public_functions"]())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_docstring_has_every_parameter_and_an_example_that_runs(name, beside_examples):
    function = FUNCTIONS[name]
    parts = BUILDER["sections"](function)
    documented = {entry[0].strip("*,") for entry in BUILDER["ENTRY"].findall(parts.get("Parameters", ""))}
    assert set(inspect.signature(function).parameters) - {"self"} <= documented
    example = doctest.DocTestParser().get_doctest(parts["Examples"], {"peerrank": peerrank}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


def test_the_reference_is_up_to_date():
    assert BUILDER["TARGET"].read_text(encoding="utf-8") == BUILDER["reference"](), "Run `make reference`."
