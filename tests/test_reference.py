"""Every public function is documented, its example runs, and the reference lists every option and code."""

import ast
import doctest
import inspect
import re
import runpy
from pathlib import Path

import pytest

import peerrank
from peerrank.web import app

BUILDER = runpy.run_path(str(Path(__file__).parent.parent / "docs" / "build_reference.py"))
FUNCTIONS = dict(BUILDER["public_functions"]())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_docstring_has_every_parameter_and_an_example_that_runs(name, beside_examples):
    function = FUNCTIONS[name]
    parts = BUILDER["sections"](function)
    entries = BUILDER["PARAMETER"].findall(parts.get("Parameters", ""))
    documented = {name.strip("*,") for names, _, _ in entries for name in names.split()}
    assert set(inspect.signature(function).parameters) - {"self"} <= documented
    example = doctest.DocTestParser().get_doctest(parts["Examples"], {"peerrank": peerrank}, name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(example)
    assert (outcome.failed, outcome.attempted > 0) == (0, True)


@pytest.mark.parametrize("page", BUILDER["PAGES"])
def test_the_generated_page_is_up_to_date(page, root):
    assert (root / "docs" / page).read_text(encoding="utf-8") == BUILDER["PAGES"][page](), "Run `make reference`."


def source_nodes(root):
    """Yield every node of the source's syntax trees, with its file's path within the package."""
    package = root / "src" / "peerrank"
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.relative_to(package).as_posix(), node


def test_every_warning_comes_from_a_catalogue_and_has_a_meaning(root):
    calls = ((path, node) for path, node in source_nodes(root) if isinstance(node, ast.Call))
    makers = {path for path, call in calls if ast.unparse(call.func) == "Notice"}
    assert [path for path in makers if "notices" not in path] == []
    assert [entry.code for entry in BUILDER["catalogue_entries"]() if not entry.meaning] == []


def error_codes_in(node):
    """Return the codes that a node gives an error, as `code="..."` in a call or as `code = "..."` in a class."""
    is_keyword = isinstance(node, ast.keyword) and node.arg == "code"
    is_assignment = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "code"
    if not (is_keyword or is_assignment):
        return []
    value = node.value
    choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
    return [choice.value for choice in choices if isinstance(choice, ast.Constant) and isinstance(choice.value, str)]


def test_the_manual_lists_every_error_code_and_no_other(root):
    listed = set(re.findall(r"^\| `(\w+)` \|", (root / "docs" / "errors.md").read_text(encoding="utf-8"), re.MULTILINE))
    nodes = [node for _, node in source_nodes(root)]
    raised = {code for node in nodes for code in error_codes_in(node)} | set(app._CODE_OF_STATUS.values())
    texts_in_source = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert raised - listed == set()
    assert listed - texts_in_source == set()
