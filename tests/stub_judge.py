"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import math
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: str | bytes
    status: int = 200
    headers: tuple = ()


def refusal(message, status=400, **details):
    return Reply(json.dumps({"error": {"message": message, **details}}), status)


def completion(content, tokens=None, ended="stop", **usage):
    """Return a reply with this text and, if given, these probabilities for its first token and counts of tokens."""
    choice = {"message": {"role": "assistant", "content": content}, "logprobs": None, "finish_reason": ended}
    if tokens is not None:
        top = [{"token": token, "logprob": math.log(max(probability, 1e-30))} for token, probability in tokens.items()]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | usage
    return Reply(json.dumps({"choices": [choice], "usage": usage}))


def says(yes):
    """Return a reply that reads as this probability of yes, or as the likelier answer in JSON."""
    return completion(json.dumps({"answer": "yes" if yes >= 0.5 else "no"}), {"Yes": yes, "No": 1 - yes})


@contextmanager
def serving(answer):
    """Serve `answer(question, request) -> Reply`. The server has `url`, and `requests` as (path, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers, request))
            reply = answer(request["messages"][-1]["content"], request)
            if reply is None:  # Hang up without a word.
                return
            with suppress(ConnectionError):  # The client may have timed out.
                self.send_response(reply.status)
                body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
                # The client waits as long as it is told to before it tries again.
                headers = dict(reply.headers or [("retry-after-ms", 1)]) | {"Content-Length": len(body)}
                for name, value in headers.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *args):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    server = Server(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    server.requests = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
