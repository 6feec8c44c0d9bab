"""Private links, which stand in for accounts: whoever has the secret in a link is the person it was made for."""

import hmac
import secrets
from collections.abc import Mapping
from typing import TypeVar

from peerrank.errors import OptionError
from peerrank.wording import quoted

_SECRET_BYTES = 24

Holder = TypeVar("Holder")


def new_secret() -> str:
    """Return a secret that cannot be guessed, and that can stand in an address."""
    return secrets.token_urlsafe(_SECRET_BYTES)


def find_holder(secret_of: Mapping[Holder, str], secret: str) -> Holder | None:
    """Return the one who has this secret, or None. The time that it takes says nothing of how near a guess was."""
    if not secret.isascii():
        return None
    return next((holder for holder, known in secret_of.items() if hmac.compare_digest(known, secret)), None)


def parse_public_origin(url: str | None) -> str | None:
    """Return `--url` as a browser sends it for an origin: in lower case, and without a default port."""
    if url is None:
        return None
    scheme, _, host = url.lower().rstrip("/").partition("://")
    if scheme not in ("http", "https") or not host or "/" in host:
        raise OptionError(f"--url {quoted(url)} must be a scheme and a host with no path, such as https://example.org.")
    default_port = ":443" if scheme == "https" else ":80"
    return f"{scheme}://{host.removesuffix(default_port)}"
