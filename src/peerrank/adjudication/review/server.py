"""Running the review page on waitress."""

import ipaddress
import logging
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

import waitress

from peerrank.adjudication.record import Reviewer
from peerrank.adjudication.review.app import Names, create_app
from peerrank.adjudication.review.sources import Sources
from peerrank.adjudication.workspace import Workspace
from peerrank.errors import OptionError, PeerrankError
from peerrank.wording import counted, listed, quoted

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


class ReviewServer:
    """It listens from the moment it is made, and answers while `run` runs."""

    def __init__(
        self,
        workspace: Workspace,
        reviewers: Sequence[Reviewer],
        sources: str | None,
        address: tuple[str, int],
        url: str | None,
        read_text: Callable[[Path], str],
    ) -> None:
        public = _public_origin(url)
        listener = _listen(*address, has_url=public is not None)
        bound, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(bound).is_loopback
        name = f"[{address[0]}]" if ":" in address[0] else address[0].lower()
        names = [name, *_LOOPBACK_NAMES] if is_local else [name]
        hosts = [one if port == 80 else f"{one}:{port}" for one in names]
        origins = ([public] if public else []) + [f"http://{host}" for host in hosts]
        files = Sources(sources)
        app = create_app(workspace, files, Names({urlsplit(one).netloc for one in origins}, set(origins)), read_text)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # A short queue is no news.
        self._server = waitress.create_server(app, sockets=[listener], ident="peerrank", max_request_body_size=2**20)
        self.links = {one: f"{origins[0]}/r/{workspace.secrets[one]}/" for one in reviewers}
        self.warnings = _source_warnings(workspace, files, sources)
        if not is_local and not origins[0].startswith("https:"):
            self.warnings.append("Links and data cross the network unencrypted. An HTTPS proxy in front protects them.")

    def run(self) -> None:
        """Until Ctrl-C."""
        try:
            self._server.run()
        finally:
            self._server.close()


def _public_origin(url: str | None) -> str | None:
    if url is None:
        return None
    scheme, _, host = url.lower().rstrip("/").partition("://")
    if scheme not in ("http", "https") or not host or "/" in host:
        raise OptionError(f"--url {quoted(url)} must be a scheme and a host with no path, such as https://example.org.")
    return f"{scheme}://{host.removesuffix(':443' if scheme == 'https' else ':80')}"


def _listen(host: str, port: int, *, has_url: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OptionError(f"--port must be from 0 to 65535, not {port}.")
    if host in ("", "0.0.0.0", "::") and not has_url:
        raise OptionError("--host names every address of this machine, so --url must say which one reviewers use.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise PeerrankError(f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.") from error


def _source_warnings(workspace: Workspace, files: Sources, folder: str | None) -> list[str]:
    ballots = workspace.job.ballots
    if ballots.row_item[0] is not None:
        return []
    if folder is None:
        return ["Without --sources, reviewers see the candidates but not what they were made from."]
    lacking = [document.name for document in ballots.documents if not files.find(document.name)]
    if not lacking:
        return []
    return [f"{folder} has no image, PDF or text for {counted(len(lacking), 'document')}: {listed(lacking)}."]
