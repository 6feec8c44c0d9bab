"""The limits: inputs that expand, a worker's memory, refused requests, and two saves into one folder.

Everything runs on simulated files and on a server of its own, under a cap on memory and time. It needs Linux, and
exits with status 1 if a must is missed.
"""

import argparse
import http.client
import json
import multiprocessing
import resource
import select
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import psutil
import pyarrow as pa

from bench import expanding_inputs as inputs
from bench.measure import print_table, process_usage
from bench.serving import Served, serving
from peerrank.report.files import write_files

MEGABYTE = 2**20
CAP_BYTES = 6 * 2**30
"""The most address space of any one process."""
CAP_SECONDS = 120
"""The longest wait for any one step."""
MUST_SECONDS = 3
MUST_MEGABYTES = 500
KEPT_MEGABYTES = 128
"""How much a worker may have grown when it is idle again."""
SENT_MEGABYTES = 16
"""How much of a refused body may have been sent. The system's own buffers take several megabytes."""
SAVES = 100
PAGES = 500
TOKEN = "a-token-for-this-benchmark"
JSON_HEADERS = {"Content-Type": "application/json"}

Rows = Iterator[list[Any]]
"""The rows of a table. The last cell of each is its verdict."""
MISSED = "MISSED"

FILES: dict[str, Callable[[], bytes]] = {
    "shared-string.xlsx": lambda: inputs.xlsx(10**6, 1000),
    "shared-string.xlsb": lambda: inputs.xlsb(10**6, 1000),
    "shared-string.xls": lambda: inputs.xls(32_000, 60_000),
    "repeated-text.ods": lambda: inputs.ods("x" * 10**6, 1000),
    "repeated-cells.ods": lambda: inputs.ods("1", 49_000, 1000),
    "repeated-spaces.ods": lambda: inputs.ods('a<text:s text:c="2000000000"/>', 1),
    "dictionary.parquet": lambda: inputs.parquet_file(inputs.repeated_text(10**6, 1000)),
    "long-list.parquet": lambda: inputs.parquet_file(pa.ListArray.from_arrays([0, 10**8], np.zeros(10**8, np.int8))),
    "long-string.dta": lambda: inputs.stata(10**6, 1000),
    "empty-records.json": lambda: inputs.json_records("{}", 63 * MEGABYTE),
    "tiny-records.json": lambda: inputs.json_records('{"a":1}', 63 * MEGABYTE),
    "empty-records.jsonl": lambda: b"{}\n" * 21 * MEGABYTE,
    "empty-elements.xml": lambda: b"<a>" + b"<b/>" * 15 * MEGABYTE + b"</a>",
    "json-in-cells.csv": lambda: b"item,reviews\n" + (b'x,"[' + b"{}," * 1000 + b'{}]"\n') * 20_000,
    "blank-lines.csv": lambda: b"rater,item,score\na,x,1\n" + b"\n" * 60 * MEGABYTE + b"b,x,2\n",
}
READ_ONE_FILE = """
import sys, peerrank
try:
    peerrank.read(sys.argv[1])
except peerrank.PeerrankError as error:
    print(error.code)
"""


def verdict(is_met: bool) -> str:
    return "met" if is_met else MISSED


def refusal_cells(code: str, seconds: float, megabytes: float) -> list[Any]:
    is_met = code == "over_limit" and seconds <= MUST_SECONDS and megabytes <= MUST_MEGABYTES
    return [code, seconds, round(megabytes), verdict(is_met)]


def files() -> Rows:
    """Read each file in a new process, whose start counts too."""
    with tempfile.TemporaryDirectory() as folder:
        for name, make in FILES.items():
            path = Path(folder, name)
            kilobytes = round(path.write_bytes(make()) / 1024)
            try:
                usage = process_usage(["timeout", CAP_SECONDS, sys.executable, "-c", READ_ONE_FILE, path])
            except RuntimeError:
                yield [name, kilobytes, "reached the cap", "", "", MISSED]
            else:
                yield [name, kilobytes, *refusal_cells(usage.output.strip(), usage.seconds, usage.megabytes)]


def post(server: Served, body: bytes) -> httpx2.Response:
    url = f"{server.url}v1/grade"
    return httpx2.post(url, content=body, headers=JSON_HEADERS, timeout=CAP_SECONDS, trust_env=False)


def peak_megabytes(process: psutil.Process) -> float:
    """Return the most memory that a running process has held."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def bodies() -> Rows:
    """Post each body to a new server. The memory is its worker's peak, libraries included."""
    for record in ("{}", '{"a":1}', "[]"):
        body = inputs.json_records(record, 63 * MEGABYTE)
        with serving("--workers", 1) as server:
            server.await_idle(1)
            [worker] = server.workers()
            began = time.perf_counter()
            reply = post(server, body)
            seconds = time.perf_counter() - began
            # A worker is replaced only if it has grown too large.
            megabytes = peak_megabytes(worker) if worker.is_running() else CAP_BYTES / MEGABYTE
            yield [f"`{record}`", *refusal_cells(reply.json()["error"]["code"], seconds, megabytes)]


def memory() -> Rows:
    """Measure an idle worker before and after it grades 300,000 reviews."""
    scores = np.random.default_rng(0).integers(0, 11, size=(75_000, 4))
    records = [
        {"rater": f"s{rater}", "item": f"e{(rater + 1 + slot**3) % len(scores)}", "score": int(score)}
        for (rater, slot), score in np.ndenumerate(scores)
    ]
    with serving("--workers", 1) as server:
        server.await_idle(1)
        before = server.workers()[0].memory_info().rss // MEGABYTE
        status = post(server, json.dumps({"data": records}).encode()).status_code
        server.await_idle(1)
        after = server.workers()[0].memory_info().rss // MEGABYTE
        yield [status, before, after, verdict(status == 200 and after - before <= KEPT_MEGABYTES)]


def send_until_refused(server: Served, megabytes: int, headers: dict[str, str]) -> tuple[int, int]:
    """Send a body a megabyte at a time until a reply comes. Return its status, and how many megabytes were sent."""
    url = httpx2.URL(server.url)
    with closing(http.client.HTTPConnection(url.host, url.port, timeout=CAP_SECONDS)) as connection:
        connection.request("POST", "/v1/grade", headers=headers | {"Content-Length": str(megabytes * MEGABYTE)})
        sent = 0
        while sent < megabytes and not select.select([connection.sock], [], [], 0)[0]:
            connection.send(b" " * MEGABYTE)
            sent += 1
        return connection.getresponse().status, sent


def requests() -> Rows:
    """Count how much of a body is sent before its refusal comes, at the default limit of 64 MB."""
    with_token = JSON_HEADERS | {"Authorization": f"Bearer {TOKEN}"}
    cases = [(900, with_token, 413), (65, with_token, 413), (900, JSON_HEADERS, 401), (60, JSON_HEADERS, 401)]
    with serving("--workers", 1, PEERRANK_TOKEN=TOKEN) as server:
        for megabytes, headers, expected in cases:
            status, sent = send_until_refused(server, megabytes, headers)
            is_met = status == expected and sent <= SENT_MEGABYTES
            yield [megabytes, headers is with_token, status, sent, verdict(is_met)]


def save_pages(folder: Path, text: str) -> None:
    write_files({folder / "students" / f"s{number}.html": text for number in range(PAGES)})


def saves() -> Rows:
    """Let two processes save the same pages into one folder at once."""
    n_mixed = 0
    n_failed = 0
    with tempfile.TemporaryDirectory() as name, multiprocessing.get_context("spawn").Pool(2) as pool:
        folder = Path(name)
        for _ in range(SAVES):
            runs = [pool.apply_async(save_pages, (folder, text)) for text in ("one", "two")]
            for run in runs:
                run.wait(CAP_SECONDS)
            n_failed += not all(run.successful() for run in runs)
            # A file that was left behind counts as a mix too.
            texts = [path.read_text() for path in (folder / "students").iterdir()]
            n_mixed += len(texts) != PAGES or len(set(texts)) != 1
    yield [SAVES, n_mixed, n_failed, verdict(n_mixed + n_failed == 0)]


PARTS: dict[str, tuple[Callable[[], Rows], str, list[str]]] = {
    "files": (files, "Files that expand", ["File", "kB", "Error", "Seconds", "Peak MB"]),
    # This comes before `bodies`, whose peaks would otherwise include compiling the models on a new machine.
    "memory": (memory, "A worker after a large job", ["Status", "MB before", "MB after"]),
    "bodies": (bodies, "Bodies of 63 MB", ["Record", "Error", "Seconds", "Worker's peak MB"]),
    "requests": (requests, "Refused requests", ["Body, MB", "Token", "Status", "Sent, MB"]),
    "saves": (saves, "Two saves at once", ["Tries", "Mixed", "Failed"]),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    chosen = parser.parse_args().only
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))  # Every process that is started inherits this.
    n_missed = 0
    for name in chosen:
        measure, title, header = PARTS[name]
        rows = list(measure())
        print_table(title, [*header, "Verdict"], rows)
        n_missed += sum(row[-1] == MISSED for row in rows)
    return 1 if n_missed else 0


if __name__ == "__main__":
    sys.exit(main())
