"""Putting yes-or-no questions to a language model at an OpenAI-compatible endpoint."""

import json
import math
import os
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TYPE_CHECKING, Any

import numpy as np

from peerrank.backends.cache import Batches, Cache
from peerrank.backends.options import ModelOptions
from peerrank.errors import OptionError, PeerrankError
from peerrank.stats.arrays import Floats
from peerrank.wording import counted, quoted

if TYPE_CHECKING:
    import httpx

KEY_VARIABLE = "PEERRANK_API_KEY"
ATTEMPTS = 4
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
LARGEST_REPLY = 2**20

_INSTRUCTIONS = {
    "probabilities": "Answer with one word, yes or no.",
    "json": 'Answer with JSON alone: {"answer": "yes"} or {"answer": "no"}.',
}
_PARAMETERS: dict[str, dict[str, Any]] = {
    "probabilities": {"max_tokens": 1, "logprobs": True, "top_logprobs": 20},
    "json": {"max_tokens": 200},
}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


class Judge:
    """Each distinct question is asked once. A verdict that cannot be read is NaN, and is counted."""

    def __init__(self, options: ModelOptions) -> None:
        self.url = _completions_url(str(options.endpoint))
        # Shown in messages and saved with results, so without any password or query.
        self.address = str(self.url.copy_with(userinfo=b"", query=None))
        self.model = str(options.model)
        self.verdict = options.verdict or "probabilities"
        self._concurrency = options.concurrency or 4
        self._timeout = options.timeout or 60.0
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise OptionError(f"{KEY_VARIABLE} holds characters that no key has.")
        self._cache = Cache(options.cache, "llm", self.address, self.model, _INSTRUCTIONS[self.verdict])
        self._asked: set[str] = set()
        self._unreadable: dict[str, str] = {}

    def ask(self, questions: Sequence[str], stage: str = "Asking the judge") -> Floats:
        """The probability of yes for each question: 0 or 1 for a JSON verdict, and NaN if it was unreadable."""
        if not questions:
            return np.zeros(0)
        self._asked.update(questions)
        return self._cache.rows(questions, self._answers, stage)[:, 0].astype(np.float64)

    def warnings(self) -> list[str]:
        if not self._unreadable:
            return self._cache.warnings
        return [
            f"Unreadable, and left out: {len(self._unreadable):,} of {counted(len(self._asked), 'verdict')} "
            f"from the judge, such as {quoted(self._unreadable[min(self._unreadable)])}. "
            "Another --verdict or --model may do better.",
            *self._cache.warnings,
        ]

    def settings(self) -> dict[str, Any]:
        return {"model": self.model, "endpoint": self.address, "verdict": self.verdict}

    def _answers(self, questions: list[str]) -> Batches:
        import httpx

        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        stop = threading.Event()
        with httpx.Client(headers=headers, timeout=self._timeout) as client:
            # The first question goes alone, so that a wrong key or address costs one request.
            yield [0], np.array([[self._answer(client, questions[0], stop)]], dtype=np.float32)
            pool = ThreadPoolExecutor(self._concurrency)
            try:
                places = range(1, len(questions))
                pending = {pool.submit(self._answer, client, questions[place], stop): place for place in places}
                for future in as_completed(pending):
                    yield [pending[future]], np.array([[future.result()]], dtype=np.float32)
            finally:
                stop.set()
                pool.shutdown(wait=False, cancel_futures=True)

    def _answer(self, client: "httpx.Client", question: str, stop: threading.Event) -> float:
        message = {"role": "user", "content": f"{question}\n{_INSTRUCTIONS[self.verdict]}"}
        request = {"model": self.model, "messages": [message], "temperature": 0, **_PARAMETERS[self.verdict]}
        reply = self._post(client, request, stop)
        shown, value = reply, math.nan
        try:
            choice = json.loads(reply)["choices"][0]
            shown = str((choice.get("message") or {}).get("content"))
            if self.verdict == "json":
                value = json_verdict(shown)
            elif not choice.get("logprobs"):
                raise PeerrankError(f"{self.address} gives no token probabilities. Use --verdict json.")
            else:
                value = token_verdict(choice["logprobs"]["content"][0]["top_logprobs"])
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            pass  # A reply of any other shape is an unreadable verdict.
        if math.isnan(value):
            self._unreadable[question] = self._without_key(shown)
        return value

    def _post(self, client: "httpx.Client", request: dict[str, Any], stop: threading.Event) -> str:
        """The body of the reply. Faults that may pass are tried again, after a wait that doubles."""
        import httpx

        for attempt in range(1, ATTEMPTS + 1):
            wait = FIRST_WAIT * 2 ** (attempt - 1)
            try:
                with client.stream("POST", self.url, json=request) as response:
                    body = self._body(response)
            except httpx.TimeoutException:
                fault = f"no answer within {self._timeout:g} seconds (see --timeout)"
            except httpx.HTTPError as error:
                fault = self._without_key(str(error)).rstrip(".") or type(error).__name__
            else:
                if response.is_success:
                    return body
                fault = f"status {response.status_code}, {quoted(self._without_key(body), 200)}"
                if response.status_code not in (408, 409, 429) and not response.is_server_error:
                    keyed = response.status_code in (401, 403)
                    advice = f"Put its key in {KEY_VARIABLE}" if keyed else "Check --endpoint, --model and --verdict"
                    raise PeerrankError(f"{self.address} refused the request: {fault}. {advice}.")
                asked = response.headers.get("Retry-After", "")
                wait = float(asked) if asked.isdecimal() else wait
            if attempt == ATTEMPTS or stop.wait(min(wait, LONGEST_WAIT)):
                break
        kept = " Verdicts so far are cached, so the same command resumes." if self._cache.path else ""
        raise PeerrankError(f"{self.address} failed {ATTEMPTS} times: {fault}.{kept}")

    def _body(self, response: "httpx.Response") -> str:
        """httpx times each read, so a reply that trickles or never ends needs limits of its own."""
        import httpx

        deadline = time.monotonic() + self._timeout
        body = bytearray()
        for piece in response.iter_bytes():
            body += piece
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
            if len(body) > LARGEST_REPLY:
                raise PeerrankError(f"{self.address} sent a reply of over 1 MiB. Check --endpoint.")
        return body.decode(errors="replace")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "***") if self._key else text


def token_verdict(candidates: list[dict[str, Any]]) -> float:
    """P(yes) / (P(yes) + P(no)) for the first token; NaN if the model would more likely have said something else."""
    mass = {1.0: 0.0, 0.0: 0.0}
    for candidate in candidates:
        word = candidate["token"].strip(" \n\t\"'*.Ġ▁").lower()
        if word in _WORDS:
            mass[_WORDS[word]] += math.exp(min(candidate["logprob"], 0.0))
    total = sum(mass.values())
    return mass[1.0] / total if total >= 0.5 else math.nan


def json_verdict(content: str) -> float:
    """The answer in a reply's JSON object, which may stand in a code fence or prose. Two that differ are no answer."""
    answers = set()
    for candidate in re.findall(r"\{[^{}]*\}", content.rpartition("</think>")[2]):
        try:
            answers.add(_WORDS.get(str(json.loads(candidate)["answer"]).strip().lower(), math.nan))
        except (ValueError, KeyError):
            continue
    return answers.pop() if len(answers) == 1 else math.nan


def _completions_url(endpoint: str) -> "httpx.URL":
    import httpx

    try:
        url = httpx.URL(endpoint)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 2**16:
        raise OptionError(
            "--endpoint must be an address that starts with http:// or https://, up to and including /v1."
        )
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
