"""The server is killed again and again while fifty people answer, and every acknowledged answer is there once."""

import itertools
import json
import sqlite3
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import httpx2

from tests.rounds.classroom import serving, start_round

CLIENTS = 50
SHARE = 8
KILLS = 5


def test_no_acknowledged_answer_is_lost_or_doubled(tmp_path):
    started = start_round(tmp_path, size=CLIENTS, reviews=SHARE)
    acknowledged = []
    has_ended = threading.Event()
    client = httpx2.Client(trust_env=False, timeout=60, limits=httpx2.Limits(max_connections=CLIENTS))

    def post_until_answered(address, body):
        while not has_ended.is_set():
            try:
                return client.post(address, json=body).raise_for_status().json()
            except httpx2.TransportError:
                time.sleep(0.2)
        raise TimeoutError(address)

    def review_all(link):
        while review := post_until_answered(link + "next", {})["review"]:
            comment = f"{link[-9:]}{review['number']}"
            post_until_answered(f"{link}reviews/{review['number']}/answer", {"scores": [5, 3], "comments": [comment]})
            acknowledged.append(comment)

    def stored_comments():
        with closing(sqlite3.connect(tmp_path / "round" / "round.sqlite")) as database:
            rows = database.execute("SELECT details FROM events WHERE kind = 'answer'").fetchall()
        return Counter(json.loads(details)["comments"][0] for (details,) in rows)

    port = 0
    with client, ThreadPoolExecutor(CLIENTS) as pool:
        try:
            for life in itertools.count(1):
                with serving(tmp_path / "round", port) as (_, staff_link):
                    if life == 1:
                        port = urlsplit(staff_link).port
                        clients = [pool.submit(review_all, link) for link in started.links().people["link"]]
                    if life > KILLS:
                        for finished in clients:
                            finished.result(timeout=300)
                        break
                    while len(acknowledged) < life * CLIENTS and not any(
                        done.done() and done.exception() for done in clients
                    ):
                        time.sleep(0.002)
                so_far = set(acknowledged)
                assert so_far <= stored_comments().keys() and len(so_far) < CLIENTS * SHARE
        finally:
            has_ended.set()
    assert stored_comments() == Counter(acknowledged) and len(set(acknowledged)) == CLIENTS * SHARE
    assert started.status().people["done"].tolist() == [SHARE] * CLIENTS
