"""Run the routes on waitress, over a pool of workers."""

import logging
from functools import partial

import waitress

from peerrank.errors import OptionError
from peerrank.hosting.network import EVERY_ADDRESS, host_names, is_loopback, listen
from peerrank.hosting.workers import WorkerPool
from peerrank.web import jobs
from peerrank.web.app import create_app, is_authorized
from peerrank.web.gate import GatedChannel
from peerrank.web.options import TOKEN_VARIABLE, ServeOptions

MIN_TOKEN_CHARACTERS = 16
_SPARE_THREADS = 4
"""Threads beyond those that can wait for a worker, so that the page, /health and refusals are always answered."""


class Server:
    """The HTTP server. It listens from the moment it is made, and answers while `run` runs."""

    def __init__(self, options: ServeOptions, token: str | None) -> None:
        listener = listen(options.host, options.port)
        self.is_local = is_loopback(listener)
        uses_token = bool(token) or not self.is_local
        if uses_token and len(token or "") < MIN_TOKEN_CHARACTERS:
            listener.close()
            raise OptionError(
                f"Set {TOKEN_VARIABLE} to a token of at least {MIN_TOKEN_CHARACTERS} characters. "
                "Only a server on loopback may go without one.",
                code="token_needed",
            )
        hosts = host_names("localhost" if options.host in EVERY_ADDRESS else options.host, listener)
        self.url = f"http://{hosts[0]}/"
        self._pool = WorkerPool(
            jobs.run, jobs.warm_up, size=options.workers, max_queue=options.max_queue, max_seconds=options.max_seconds
        )
        # waitress would warn whenever a request has to wait, which is normal here.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        threads = options.workers + options.max_queue + _SPARE_THREADS
        self._server = waitress.create_server(
            create_app(self._pool, hosts, token, options.max_megabytes),
            sockets=[listener],
            ident="peerrank",
            threads=threads,
            connection_limit=100 + threads,
            channel_request_lookahead=1,  # This lets a request see that its client has gone.
            max_request_body_size=options.max_megabytes * 2**20 + 1,  # This is the smallest size that is refused.
        )
        self._server.channel_class = partial(GatedChannel, is_authorized=partial(is_authorized, token=token))

    def run(self) -> None:
        """Answer requests until Ctrl-C, and then stop the workers."""
        try:
            self._server.run()
        finally:
            self._pool.close()
            self._server.close()
