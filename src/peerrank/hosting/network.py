"""Opens a socket, and checks where a request comes from."""

import ipaddress
import socket
from collections.abc import Collection

from flask import abort, request

from peerrank.errors import OptionError, PeerrankError

HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
"""The headers that every response carries."""
EVERY_ADDRESS = ("", "0.0.0.0", "::")
"""The values of `--host` that listen on all network interfaces."""
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket. With port 0, the system chooses a free port."""
    if not 0 <= port <= 65535:
        raise OptionError(f"--port must be from 0 to 65535, not {port}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        # Python appends "(while attempting to bind ...)", which would repeat the address.
        cause = str(error.strerror or error).partition(" (while")[0]
        raise PeerrankError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.", code="cannot_listen"
        ) from error


def is_loopback(listener: socket.socket) -> bool:
    """Tell whether the socket can be reached from this computer only."""
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def host_names(host: str, listener: socket.socket) -> list[str]:
    """Return the values of the Host header under which a browser may reach this socket, with `host` first."""
    port = listener.getsockname()[1]
    names = [f"[{host}]" if ":" in host else host.lower()]
    if is_loopback(listener):
        names += _LOOPBACK_NAMES
    # A browser leaves the default port out of the header.
    return [name if port == 80 else f"{name}:{port}" for name in names]


def check_host_and_origin(hosts: Collection[str], origins: Collection[str]) -> None:
    """Refuse the current request, with status 403, unless its Host and Origin headers are among those allowed.

    Checking the Host defeats DNS rebinding. Checking the Origin stops the forms and scripts of other sites.
    """
    if request.headers.get("Host", "").lower() not in hosts:
        abort(403, "This server does not answer to that name.")
    origin = request.headers.get("Origin")
    if origin is not None and origin.lower() not in origins:
        abort(403, "Requests from other sites are refused.")
