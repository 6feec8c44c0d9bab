"""Install a built wheel, then this checkout's git URL, into an empty environment, and use each outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
USES = {
    "peergrader -i examples/class150.pgf -m BT": "class150_userrels.txt",
    "peerrank grade examples/class150.pgf --out grades --feedback": "grades/report.html",
    "peerrank agree formats/label-studio/export.json --out agreement": "agreement/report.html",
}


def run(*words, **options):
    subprocess.run([str(word) for word in words], check=True, stdout=subprocess.DEVNULL, **options)


def use(scripts, folder):
    for name in ("examples", "formats"):
        shutil.copytree(ROOT / name, folder / name)
    for command, written in USES.items():
        program, *arguments = command.split()
        run(scripts / program, *arguments, cwd=folder)
        assert (folder / written).stat().st_size, command
    run(scripts / "python", "-c", "from peerrank import *", cwd=folder)


def main():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        scripts = work / "env" / ("Scripts" if os.name == "nt" else "bin")
        install = [scripts / "python", "-m", "pip", "install", "-q"]
        venv.create(work / "env", with_pip=True)
        run(sys.executable, "-m", "build", "--outdir", work / "dist", ROOT)
        run(*install, *(work / "dist").glob("*.whl"))
        use(scripts, work / "from-wheel")
        print("The wheel works.")
        if (ROOT / ".git").exists():
            run(*install, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
            use(scripts, work / "from-git")
            print("The git URL works.")


if __name__ == "__main__":
    main()
