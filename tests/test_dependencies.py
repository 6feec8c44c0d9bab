"""pyproject.toml and constraints.txt keep up with what the source imports."""

import ast
import sys
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.lowest_versions import lower_bounds

DECLARED = {canonicalize_name(name) for name in lower_bounds()}


def imported_packages(folder):
    """Collect the top-level names that the modules under `folder` import."""
    modules = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules}


def test_every_imported_library_is_declared(root):
    installed = packages_distributions()
    packages = imported_packages(root / "src") - sys.stdlib_module_names - {"peerrank"}
    # The extras may not be installed, but each of theirs is imported under the name of its distribution.
    libraries = {canonicalize_name(installed.get(package, [package])[0]) for package in packages}
    assert libraries - DECLARED == set()


def test_every_declared_library_is_pinned(root):
    lines = (root / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pinned = {Requirement(line).name for line in lines if not line.startswith("#")}
    assert DECLARED - pinned == set(), "Run `make constraints`."
