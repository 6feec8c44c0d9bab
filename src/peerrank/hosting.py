"""What the app and the review page share as servers: a socket, and a check of where a request comes from."""

import ipaddress
import socket
from collections.abc import Collection

from flask import abort, request

from peerrank.errors import OptionError, PeerrankError

HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store"}
EVERY_ADDRESS = ("", "0.0.0.0", "::")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise OptionError(f"--port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while")[0]
        raise PeerrankError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host.", code="cannot_listen"
        ) from error


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def host_names(host: str, listener: socket.socket) -> list[str]:
    """What a browser's Host header may say of this socket, `host` first."""
    port = listener.getsockname()[1]
    names = [f"[{host}]" if ":" in host else host.lower(), *(_LOOPBACK_NAMES if is_loopback(listener) else ())]
    return [name if port == 80 else f"{name}:{port}" for name in names]


def check_where_from(hosts: Collection[str], origins: Collection[str]) -> None:
    """The Host check defeats DNS rebinding, and the Origin check any other site's forms and scripts."""
    if request.headers.get("Host", "").lower() not in hosts:
        abort(403, "This server does not answer to that name.")
    origin = request.headers.get("Origin")
    if origin is not None and origin.lower() not in origins:
        abort(403, "Requests from other sites are refused.")
