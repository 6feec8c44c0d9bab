"""A site whose pages lie behind private links, as those of the triangle and of a round do."""

import logging
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

import waitress
from flask import Flask, Response, abort
from werkzeug.exceptions import HTTPException

from peerrank.errors import OptionError, PeerrankError
from peerrank.hosting import network, notices
from peerrank.hosting.links import parse_public_origin

MAX_REQUEST_BYTES = 2**20
_MAX_CONNECTIONS = 600
"""A browser keeps up to six connections open, so waitress's default of 100 would not hold one classroom."""
_IDLE_SECONDS = 20
"""A connection that is idle for this long is closed, to make room for others."""
_THREADS = 8
_HEADERS = network.HEADERS | {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
}


class PrivateSite:
    """A socket that listens from the moment it is made, and the origins under which browsers may reach it."""

    def __init__(self, host: str, port: int, url: str | None) -> None:
        public_origin = parse_public_origin(url)
        if host in network.EVERY_ADDRESS and not public_origin:
            raise OptionError("--host names every address of this machine, so --url must say which one reviewers use.")
        self._listener = network.listen(host, port)
        self.origins = [public_origin] if public_origin else []
        """Links use the first of these."""
        self.origins += [f"http://{name}" for name in network.host_names(host, self._listener)]
        is_in_the_clear = not network.is_loopback(self._listener) and not self.origins[0].startswith("https:")
        self.warnings = [notices.unencrypted()] if is_in_the_clear else []

    def serve(self, app: Flask) -> None:
        """Answer requests until Ctrl-C is pressed."""
        # Waitress would otherwise log a warning whenever a request has to wait for a thread.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            app,
            sockets=[self._listener],
            ident="peerrank",
            threads=_THREADS,
            max_request_body_size=MAX_REQUEST_BYTES,
            connection_limit=_MAX_CONNECTIONS,
            channel_timeout=_IDLE_SECONDS,
            cleanup_interval=_IDLE_SECONDS // 2,
            asyncore_use_poll=True,
        )
        try:
            server.run()
        finally:
            server.close()


def create_private_app(module: str, list_origins: Callable[[], Sequence[str]]) -> Flask:
    """Make an application that answers only requests addressed to one of its origins, and refuses in plain text.

    Its static files are those in the folder `assets` beside this `module`.
    """
    app = Flask(module, static_folder="assets")
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES

    @app.before_request
    def check_where_from() -> None:
        origins = list_origins()
        network.check_host_and_origin({urlsplit(origin).netloc for origin in origins}, origins)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if response.location:
            # Behind a proxy the scheme is unknown, and a redirect to plain HTTP would give the secret away.
            response.location = urlsplit(response.location).path
        return response

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    @app.errorhandler(PeerrankError)
    def fail(error: PeerrankError) -> Response:
        return Response(str(error), 503, mimetype="text/plain")

    @app.get("/")
    def front() -> Response:
        abort(404, "To review, open the personal link that you were given.")

    return app
