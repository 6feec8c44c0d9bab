"""Install a built wheel, then this checkout's git URL, into an empty environment, and use each outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from zipfile import ZipFile

import httpx2

ROOT = Path(__file__).resolve().parent.parent
USES = {
    "peergrader -i examples/class150.pgf -m BT": "class150_userrels.txt",
    "peerrank grade examples/class150.pgf --out grades --feedback": "grades/report.html",
    "peerrank agree formats/label-studio/export.json --out agreement": "agreement/report.html",
    "peerrank agree examples/free-text/symptoms.csv --soft jaccard --out soft": "soft/report.html",
    "peerrank assign examples/assign/roster.csv --reviews 2 --out plan": "plan/assignments.csv",
    "peerrank course examples/course/course.toml --out term": "term/upload.csv",
    "peerrank round init essays --roster examples/round/roster.csv --work examples/round/class --rank --reviews 3": (
        "essays/round.sqlite"
    ),
    "peerrank triples examples/triples/alpha.json examples/triples/gamma.csv --out facts": "facts/graph.json",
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
    serve(scripts, folder)
    serve_round(scripts, folder)


def serve(scripts, folder):
    command = [scripts / "peerrank", "serve", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx2.Client(base_url=server.stdout.readline().split()[1], trust_env=False, timeout=300) as client:
                assert "<title>peerrank" in client.get("/").text
                example = client.get("/assets/examples/class-reviews.csv").content
                assert len(client.post("/v1/grade", files={"file": ("class.csv", example)}).json()["items"]) == 20
        finally:
            server.terminate()


def serve_round(scripts, folder):
    command = [scripts / "peerrank", "round", "serve", "essays", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            staff_link = server.stdout.readline().split()[-1]
            with httpx2.Client(trust_env=False, timeout=300) as client:
                link = client.post(staff_link + "link", json={"person": "s01"}).json()["link"]
                assert "reviewer.js" in client.get(link).text
                client.post(link + "next", json={})
                assert "buses" in client.get(link + "reviews/1/work/0/0").json()["html"]
                client.post(link + "reviews/1/answer", json={"places": [2, 1, 3]}).raise_for_status()
                client.post(staff_link + "release", json={}).raise_for_status()
                assert client.get(link + "home").json()["is_released"]
        finally:
            server.terminate()


def main():
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        scripts = work / "env" / ("Scripts" if os.name == "nt" else "bin")
        install = [scripts / "python", "-m", "pip", "install", "-q", "-c", ROOT / "constraints.txt"]
        venv.create(work / "env", with_pip=True)
        run(sys.executable, "-m", "build", "--outdir", work / "dist", ROOT)
        [wheel] = (work / "dist").glob("*.whl")
        source = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        missing = {path.relative_to(ROOT / "src").as_posix() for path in source} - set(ZipFile(wheel).namelist())
        assert not missing, f"The wheel lacks {missing}"
        run(*install, wheel)
        use(scripts, work / "from-wheel")
        print("The wheel works.")
        if (ROOT / ".git").exists():
            run(*install, "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}")
            use(scripts, work / "from-git")
            print("The git URL works.")


if __name__ == "__main__":
    main()
