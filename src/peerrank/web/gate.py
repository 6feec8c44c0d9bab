"""Keep waitress from storing the body of a request that the app will refuse.

waitress receives a whole body before it calls the app. Here a request that lacks the token, or is too large, goes to
the app at once and without its body, and the app words the refusal. This subclasses `HTTPChannel` and
`HTTPRequestParser`, through the attributes `channel_class` and `parser_class`. waitress does not document any of these,
so pyproject.toml holds it below its next major version.
"""

import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import Any

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import RequestEntityTooLarge


class GatedChannel(HTTPChannel):
    """A connection that throws away all that follows a request which was cut short.

    `is_authorized` tells from a request's Authorization header whether its body may be stored.
    """

    will_close: bool
    """waitress sets this when it is about to close the connection of its own accord."""

    def __init__(self, *args: Any, is_authorized: Callable[[str], bool], **keywords: Any) -> None:
        self.is_authorized = is_authorized
        self.is_discarding = False
        self.has_stopped_sending = False
        self.parser_class = partial(GatedParser, channel=self)
        super().__init__(*args, **keywords)

    def received(self, data: bytes) -> bool:
        """Pass the data on to the parser, unless it is the rest of a refused body."""
        return False if self.is_discarding else super().received(data)

    def handle_close(self) -> None:
        """Close the connection, in two stages if the client may still be sending (RFC 9112, section 9.6).

        To close with data unread would reset the connection, and the client could lose the reply. So the first stage
        only stops sending. The second comes when the client closes, or has been silent for waitress's timeout.
        """
        if self.is_discarding and self.will_close and self.connected and not self.has_stopped_sending:
            with suppress(OSError):  # The client may have gone already.
                self.socket.shutdown(socket.SHUT_WR)
                self.has_stopped_sending = True
                self.will_close = False
                return
        super().handle_close()


class GatedParser(HTTPRequestParser):
    """A request that is cut short as soon as it is known to lack the token or to be too large."""

    def __init__(self, adjustments: Any, channel: GatedChannel) -> None:
        super().__init__(adjustments)
        self.channel = channel
        self.is_cut_short = False

    def received(self, data: bytes) -> int:
        """Parse the next block of the request, and return how many of its bytes were used up."""
        n_used = super().received(data)
        # waitress finds this from Content-Length, or by counting a chunked body as it arrives.
        is_too_large = isinstance(self.error, RequestEntityTooLarge)
        awaits_body = self.headers_finished and not self.completed
        if is_too_large or (awaits_body and not self.channel.is_authorized(self.headers.get("AUTHORIZATION", ""))):
            self._cut_short()
            return len(data)  # The rest of the block must not be parsed as another request.
        return n_used

    def _cut_short(self) -> None:
        """End the request here, as the last of its connection, and leave the reply to the app."""
        self.is_cut_short = True
        self.channel.is_discarding = True
        self.completed = True
        self.error = None
        self.expect_continue = False
        self.headers["CONNECTION"] = "close"
        # The app tells from this that the request is too large. A chunked request states no length itself.
        self.headers["CONTENT_LENGTH"] = str(max(self.content_length, self.body_bytes_received))

    def get_body_stream(self) -> Any:
        """Return the body. If it was cut short, reading it fails, so that no route can take it for a whole one."""
        if not self.is_cut_short:
            return super().get_body_stream()
        unreadable = BytesIO()
        unreadable.close()
        return unreadable
