"""One OpenAI-compatible server, reached through the `openai` client, which also retries and backs off.

Only what the user named is used. The client would add headers from OPENAI_* variables, follow redirects and read a
reply of any length, so hooks on its HTTP client replace the headers and bound the reply.
"""

import base64
import os
import re
import threading
import time
from typing import TYPE_CHECKING, Any

import httpx2

from peerrank.errors import OptionError, PeerrankError
from peerrank.version import __version__
from peerrank.wording import quoted

if TYPE_CHECKING:
    import openai

KEY_VARIABLE = "PEERRANK_API_KEY"
ATTEMPTS = 4
MAX_REPLY_BYTES = 2**20


class RequestFailed(PeerrankError):
    """One request failed. Another may succeed."""

    code = "request_failed"


class Refused(RequestFailed):
    """The server turned a request down, with a status that trying again would not change."""

    def __init__(self, message: str, status: int = 400, body: str = "") -> None:
        super().__init__(message)
        self.status, self.body = status, body


class ServerFailed(RequestFailed):
    """No request to this server can succeed."""

    code = "server_failed"


class Server:
    """`name` is an annotator's, whose own key goes before the general one."""

    def __init__(self, url: str, timeout: float, name: str | None = None) -> None:
        self._url, self._timeout = _parsed(url, "--endpoint" if name is None else f"The URL of {quoted(name)}"), timeout
        base = self._url.path.rstrip("/").removesuffix("/chat/completions")
        self._base = str(self._url.copy_with(userinfo=b"", path=base, query=None, fragment=None)).rstrip("/")
        self.address = f"{self._base}/chat/completions"
        """Shown in messages and saved with results, so without any password or query."""
        own = [] if name is None else [re.sub(r"\W", "_", name).upper(), name]
        variables = [*(f"{KEY_VARIABLE}_{suffix}" for suffix in own), KEY_VARIABLE]
        self.key_variable = next(filter(os.environ.__contains__, variables), variables[0])
        self._key = os.environ.get(self.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise OptionError(f"{self.key_variable} holds characters that no key has.")
        self._client: openai.OpenAI | None = None
        self._lock = threading.Lock()

    def post(self, request: dict[str, Any]) -> str:
        """The body of the reply to a chat completion request."""
        import openai

        try:
            return self._open().post("/chat/completions", body=request, cast_to=httpx2.Response).text
        except openai.APITimeoutError:
            fault = f"no answer within {self._timeout:g} seconds (see --timeout)"
        except openai.APIConnectionError as error:
            fault = self.hidden(str(error.__cause__ or error)).rstrip(".") or type(error.__cause__).__name__
            if isinstance(error.__cause__, httpx2.ConnectError):
                raise ServerFailed(f"{self.address} cannot be reached: {fault}.") from None
        except openai.APIStatusError as error:
            status, body = error.status_code, self.hidden(str(error.body or ""))
            said = error.body.get("message") if isinstance(error.body, dict) else None
            fault = f"status {status}, {quoted(self.hidden(str(said)) if said else body, 200)}"
            if status < 500 and status not in (408, 409, 429):
                raise Refused(f"{self.address} refused the request: {fault}.", status, body) from None
        raise RequestFailed(f"{self.address} failed, with up to {ATTEMPTS} tries: {fault}.")

    def hidden(self, text: str, *, in_reply: bool = False) -> str:
        """Without the key. Local servers take any word as one, and a transcript must keep that word."""
        in_query = [value for name, value in self._url.params.items() if re.search("key|token|sig", name, re.I)]
        for secret in filter(None, [self._key, self._url.password, *in_query]):
            if not in_reply or len(secret) >= (16 if secret.isalpha() else 7):
                text = text.replace(secret, "***")
        return text

    def close(self) -> None:
        with self._lock:
            if self._client is not None:
                self._client.close()
            self._client = None

    def _open(self) -> "openai.OpenAI":
        import openai

        with self._lock:
            self._client = self._client or openai.OpenAI(
                base_url=self._base,
                api_key="set by the hook",
                default_query=dict(self._url.params),
                timeout=self._timeout,
                max_retries=ATTEMPTS - 1,
                http_client=httpx2.Client(event_hooks={"request": [self._own_headers], "response": [self._bounded]}),
            )
            return self._client

    def _own_headers(self, request: httpx2.Request) -> None:
        headers = {"User-Agent": f"peerrank/{__version__}"} | dict.fromkeys(
            ["Accept", "Content-Type"], "application/json"
        )
        if self._url.userinfo:
            login = f"{self._url.username}:{self._url.password}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        elif self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request.headers = httpx2.Request("POST", request.url, headers=headers, content=request.content).headers

    def _bounded(self, response: httpx2.Response) -> None:
        """The timeout is for each read, so a reply that trickles or never ends needs limits of its own."""
        deadline, body = time.monotonic() + self._timeout, bytearray()
        for piece in httpx2.Response(200, headers=response.headers, stream=response.stream).iter_bytes():
            body += piece
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("")
            if len(body) > MAX_REPLY_BYTES:
                raise RequestFailed(f"{self.address} sent a reply of over 1 MiB. Check the address.")
        response.headers.pop("Content-Encoding", None)
        response.stream = httpx2.ByteStream(bytes(body))


def _parsed(text: str, label: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 2**16:
        raise OptionError(f"{label} must be an address that starts with http:// or https://, up to and including /v1.")
    return url
