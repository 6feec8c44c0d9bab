"""`peerrank serve`."""

import argparse
import os
import signal

from peerrank.cli.arguments import add_options, keywords
from peerrank.cli.output import warn
from peerrank.web.options import TOKEN_VARIABLE, ServeOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, ServeOptions)


def run(args: argparse.Namespace) -> int:
    from peerrank.web.server import Server

    server = Server(ServeOptions(**keywords(args, ServeOptions)), os.environ.get(TOKEN_VARIABLE) or None)
    if not server.is_local:
        warn(["The token and the data cross the network unencrypted. An HTTPS proxy in front protects them."])
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager's stop is as clean as Ctrl-C.
    print(f"Open {server.url} in a browser. Ctrl-C stops the server.", flush=True)
    server.run()
    return 0
