"""Hostile surroundings leave no half-written output and no traceback."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bench.simulate import simulate_class

PEERGRADER = "from peerrank.cli.peergrader import main; raise SystemExit(main())"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or resource limits")


def start(*words, code=PEERGRADER, cwd, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.Popen([sys.executable, "-c", code, *map(str, words)], cwd=cwd, **options)


def with_cache(folder):
    return os.environ | {"NUMBA_CACHE_DIR": str(folder)}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def example(root):
    return root / "examples/class150.pgf"


@pytest.mark.parametrize(
    ("trouble", "status", "message"),
    [(OSError(errno.ENOSPC, "No space left on device"), 1, "No space left"), (KeyboardInterrupt(), 130, "Interrupted")],
)
def test_trouble_while_writing_leaves_earlier_results_whole(cli, root, tmp_path, monkeypatch, trouble, status, message):
    command = ("grade", root / "examples/class/reviews.csv", "--out", tmp_path)
    cli(*command)
    before, write = snapshot(tmp_path), Path.write_bytes

    def failing(path, content):
        write(path, content[:10])
        if "report.html" in path.name:
            raise trouble

    monkeypatch.setattr(Path, "write_bytes", failing)
    outcome = cli(*command, "--method", "scavg")
    assert outcome.status == status
    assert message in outcome.err
    assert snapshot(tmp_path) == before


@posix
def test_a_disk_too_full_for_the_compiled_code(example, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); "
    process = start("-i", example, code=limit + PEERGRADER, cwd=tmp_path, env=with_cache(tmp_path / "cache"))
    errors = process.communicate()[1]
    assert process.returncode == 1
    assert errors.splitlines()[-1].startswith("error: The cache of compiled code")
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]


@posix
def test_ctrl_c_during_the_first_compile(example, tmp_path):
    # A test runner in the background hands its children an ignored SIGINT.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    process = start(
        "-i", example, "-m", "BT", code=listening + PEERGRADER, cwd=tmp_path, env=with_cache(tmp_path / "cache")
    )
    assert any("Compiling" in line for line in iter(process.stderr.readline, ""))
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1].endswith("error: Interrupted.\n")
    assert process.returncode == 130
    assert not list(tmp_path.glob("*.txt"))


@posix
def test_a_closed_pipe_is_silent(tmp_path):
    simulate_class(2000).scores.to_csv(tmp_path / "class.csv", index=False)
    code = "from peerrank.cli.main import main; raise SystemExit(main())"
    process = start(
        "grade", "class.csv", "--json", "--quiet", "--method", "scavg", "--no-intervals", code=code, cwd=tmp_path
    )
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait() == 141


def test_two_first_runs_at_once_compile_only_what_they_use_and_a_damaged_cache_is_explained(example, tmp_path):
    def run(name):
        return start("-i", example, "-o", name, cwd=tmp_path, env=with_cache(tmp_path / "cache"))

    errors = [process.communicate()[1] for process in [run("one"), run("two")]]
    assert any("Compiling" in text for text in errors)
    assert "Compiling" not in run("warm").communicate()[1]
    indexes = list((tmp_path / "cache").rglob("*.nbi"))
    assert {path.name.split(".")[0] for path in indexes} == {"components", "lists", "orderings"}
    # A warm run never opens the index of a kernel that only other kernels call, so one index would not do.
    for index in indexes:
        index.write_bytes(index.read_bytes()[:40])
    assert "NUMBA_CACHE_DIR" in run("damaged").communicate()[1].splitlines()[-1]
    assert len({(tmp_path / f"{name}_docscores.txt").read_bytes() for name in ("one", "two", "warm")}) == 1


def test_kernels_run_where_no_folder_is_writable(monkeypatch):
    from peerrank.stats.compiled import kernel

    def refuse(*args, **options):
        raise PermissionError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    double = kernel(lambda number: 2 * number)
    assert double(21) == 42
    assert double.stats.cache_path is None


def test_a_console_without_the_script_of_a_name(tmp_path):
    (tmp_path / "class.pgf").write_text("t ana 学生 > b\n", encoding="utf-8")
    process = start("-i", "class.pgf", cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\\u5b66" in process.communicate()[0]
    assert "学生" in (tmp_path / "class_docscores.txt").read_text(encoding="utf-8")
