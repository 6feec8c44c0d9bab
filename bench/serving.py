"""The HTTP API beside a warm library call, and under load while its workers are killed."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import pandas as pd
import psutil

import peerrank
from bench.measure import best_time, print_table, run_parts
from bench.simulate import simulate_class

REQUESTS, CLIENTS, KILL_EVERY_SECONDS = 500, 8, 8.0


class Served(NamedTuple):
    url: str
    process: psutil.Process

    def workers(self) -> list[psutil.Process]:
        alive = (child for child in self.process.children() if child.status() != psutil.STATUS_ZOMBIE)
        return [child for child in alive if "spawn_main" in " ".join(child.cmdline())]

    def await_idle(self, workers: int) -> None:
        deadline = time.monotonic() + 300
        while httpx2.get(f"{self.url}health", trust_env=False).json()["idle_workers"] < workers:
            if time.monotonic() > deadline:
                raise TimeoutError("The workers did not start.")
            time.sleep(0.1)


@contextmanager
def serving(*flags: Any, **environment: str) -> Iterator[Served]:
    """`peerrank serve` on a free port of loopback."""
    command = [sys.executable, "-m", "peerrank", "serve", "--port", "0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as server:
        try:
            yield Served(re.search(r"http://\S+", server.stdout.readline())[0], psutil.Process(server.pid))
        finally:
            server.terminate()


def _records(seed: int) -> list[dict[str, Any]]:
    return simulate_class(100, seed=seed).scores.to_dict("records")


def latency(_: Path) -> None:
    records = _records(0)
    frame, body = pd.DataFrame(records), json.dumps({"data": records})
    with serving() as server, httpx2.Client(base_url=server.url, trust_env=False) as client:
        server.await_idle(2)
        peerrank.grade(frame)
        library = best_time(lambda: peerrank.grade(frame), 30)[0]
        headers = {"Content-Type": "application/json"}
        api = best_time(lambda: client.post("v1/grade", content=body, headers=headers).raise_for_status(), 30)[0]
    row = [1000 * library, 1000 * api, api / library, 1500 * library + 20]
    print_table("A simulated class of 100", ["Library, ms", "HTTP, ms", "Ratio", "Allowed, ms"], [row])


def load(_: Path) -> None:
    classes = [_records(seed) for seed in range(CLIENTS)]
    expected = [peerrank.grade(records).to_dict()["items"] for records in classes]
    memory: list[tuple[float, float]] = []
    finished, kills = threading.Event(), []

    def one(number: int) -> str:
        reply = client.post("v1/grade", json={"data": classes[number % CLIENTS]})
        if reply.status_code == 503:
            return f"503 {reply.json()['error']['code']}"
        return "right" if reply.json().get("items") == expected[number % CLIENTS] else "WRONG"

    def kill() -> None:
        while not finished.wait(KILL_EVERY_SECONDS):
            workers = server.workers()
            sizes = [process.memory_info().rss / 2**20 for process in (server.process, *workers)]
            memory.append((sizes[0], max(sizes[1:])))
            kills.append(max(workers, key=psutil.Process.create_time).kill())  # The older one shows any leak.

    with serving() as server, httpx2.Client(base_url=server.url, trust_env=False, timeout=300) as client:
        server.await_idle(2)
        killer = threading.Thread(target=kill)
        killer.start()
        with ThreadPoolExecutor(CLIENTS) as clients:
            outcomes = Counter(clients.map(one, range(REQUESTS)))
        finished.set()
        killer.join()
    print_table(f"{REQUESTS} requests from {CLIENTS} clients, {len(kills)} kills", ["Reply", "Count"], outcomes.items())
    rows = [("first kill", *memory[0]), ("last kill", *memory[-1])]
    print_table("Memory, MB", ["At the", "Server", "Largest worker"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"latency": latency, "load": load})
