"""Imports point down, and the library never prints."""

import ast
from pathlib import Path

import pytest

import peerrank

SOURCE = Path(peerrank.__file__).parent
MAY_IMPORT = {
    "data": set(),
    "readers": {"data"},
    "writers": {"data", "readers", "report"},
    "report": {"data"},
    "grading": {"data"},
    "agreement": {"data"},
    "aggregation": {"data", "agreement"},
    "adjudication": {"data", "agreement"},
    "api": {"data", "readers", "writers", "report", "grading", "agreement", "aggregation", "adjudication"},
}


def nodes_of(package):
    for path in (SOURCE / package).rglob("*.py"):
        yield from ((path, node) for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_down_and_nothing_prints(package):
    barred = {"cli", *MAY_IMPORT} - {package, *MAY_IMPORT[package]}
    for path, node in nodes_of(package):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("peerrank."):
            assert node.module.split(".")[1] not in barred, f"{path} imports {node.module}"
        assert not (isinstance(node, ast.Name) and node.id == "print"), path


def test_every_public_name_loads_and_is_documented(root):
    manual = (root / "docs/api.md").read_text(encoding="utf-8")
    for name in peerrank.__all__:
        assert getattr(peerrank, name).__doc__, name
        assert f"`{name}" in manual, name
