"""Work for a pool that needs no models. Worker processes import it."""

import os
import time

from peerrank.progress import report_progress
from peerrank.web.jobs import Reply

KEPT = []


def warm_up():
    pass


def work(job):
    if job.json_text == b"die":
        os._exit(1)
    if job.json_text == b"grow":
        KEPT.append(b"x" * 150 * 2**20)
    while job.json_text == b"dawdle":
        report_progress("Dawdling", 1, 2)
        time.sleep(0.05)
    return Reply(str(os.getpid()))
