"""Put yes-or-no questions to a language model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from peerrank.backends import notices
from peerrank.backends.chat import USAGE, Chat, NotSent, dry_run_sentence, run_concurrently
from peerrank.backends.options import Annotator, ModelOptions
from peerrank.backends.replies import NoAnswer, Reply, json_values
from peerrank.backends.server import Refused, RequestFailed, Server, ServerFailed
from peerrank.notices import Notice
from peerrank.stats.arrays import Floats
from peerrank.wording import quoted

_INSTRUCTIONS = {
    "probabilities": "Answer with one word, yes or no.",
    "json": 'Answer with JSON alone: {"answer": "yes"} or {"answer": "no"}.',
}
_DEFAULT_JSON_TOKENS = 2000
"""The limit for a JSON verdict, which leaves a model room to think first."""
_VERDICT_OF_WORD = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_TOKEN_PADDING = " \n\t\"'*.Ġ▁"
"""What may surround a word in a token. The last two are tokenizers' marks for a leading space."""


class Judge:
    """A model that answers yes or no. It is `annotator` if one is given, and else the options' `model` at `endpoint`.

    Each distinct question is asked once. A verdict that cannot be read is NaN, is counted, and is not cached.
    """

    def __init__(self, options: ModelOptions, annotator: Annotator | None = None) -> None:
        if annotator:
            self.chat = Chat(Server(str(annotator.url), options.timeout, annotator.name), str(annotator.model), options)
        else:
            self.chat = Chat(Server(str(options.endpoint), options.timeout), str(options.model), options)
        self.verdict = options.verdict or "probabilities"
        self._options = options
        self._verdicts: dict[str, float] = {}
        self._why_unreadable: dict[str, str] = {}

    def ask(self, questions: Sequence[str], stage: str = "Asking the judge") -> Floats:
        """Return the probability of yes for each question. It is 0 or 1 for a JSON verdict, and NaN if unreadable."""
        unasked = [question for question in dict.fromkeys(questions) if question not in self._verdicts]
        try:
            # The first question goes alone, so that a wrong key or address costs one request.
            verdicts = run_concurrently(self._ask_question, unasked[:1], self._options, stage, [self.chat])
            verdicts += run_concurrently(self._ask_question, unasked[1:], self._options, stage, [self.chat])
        except RequestFailed as error:
            if self.chat.cache.path and self.chat.usage["requests"]:
                error.args = (f"{error} Verdicts so far are cached, so the same command resumes.",)
            raise
        if self.chat.example_request:
            raise NotSent(
                f"Dry run: {dry_run_sentence(self.chat)} Later steps may ask more. "
                f"One request is:\n\n{self.chat.example_request}"
            )
        self._verdicts.update(zip(unasked, verdicts, strict=True))
        return np.array([self._verdicts[question] for question in questions], dtype=np.float64)

    def warnings(self) -> list[Notice]:
        """Return what the user should know about the verdicts so far."""
        if not self._why_unreadable:
            return self.chat.cache.warnings
        # The example is chosen by its question, so that it does not depend on which thread finished first.
        cause = self._why_unreadable[min(self._why_unreadable)]
        notice = notices.verdicts_unreadable(
            unreadable=len(self._why_unreadable), asked=len(self._verdicts), cause=cause
        )
        return [notice, *self.chat.cache.warnings]

    def settings(self) -> dict[str, Any]:
        """Return what a result records about this judge."""
        return {"model": self.chat.model, "endpoint": self.chat.server.address, "verdict": self.verdict}

    def usage(self) -> dict[str, int]:
        """Return the requests and tokens so far."""
        return {name: self.chat.usage[name] for name in USAGE}

    def _ask_question(self, question: str) -> float:
        messages = [{"role": "user", "content": f"{question}\n{_INSTRUCTIONS[self.verdict]}"}]
        try:
            if self.verdict == "json":
                max_tokens = self._options.max_tokens or _DEFAULT_JSON_TOKENS
                return float(self.chat.ask(messages, self._read_verdict, max_tokens))
            return float(self.chat.ask(messages, self._read_verdict, max_tokens=1, logprobs=True, top_logprobs=20))
        except NotSent:
            pass
        except NoAnswer as error:
            self._why_unreadable[question] = str(error)
        except Refused as error:
            # If nothing has worked yet, the fault is in the settings and not in this question.
            if not (self.chat.usage["requests"] or self.chat.usage["cached"]):
                raise ServerFailed(f"{error} Check the address, model and --verdict.") from None
            self._why_unreadable[question] = str(error).rstrip(".")
        return math.nan

    def _read_verdict(self, reply: Reply) -> float:
        if self.verdict == "probabilities" and reply.first_token is None:
            raise ServerFailed(f"{self.chat.server.address} gives no token probabilities. Use --verdict json.")
        p_yes = json_verdict(reply.text) if self.verdict == "json" else token_verdict(reply.first_token or [])
        if math.isnan(p_yes):
            raise NoAnswer(f"the reply was {quoted(reply.text)}")
        return p_yes


def token_verdict(candidates: list[dict[str, Any]]) -> float:
    """Return P(yes) / (P(yes) + P(no)) for the first token, or NaN if other words are more likely."""
    p_yes = 0.0
    p_no = 0.0
    try:
        for candidate in candidates:
            verdict = _VERDICT_OF_WORD.get(candidate["token"].strip(_TOKEN_PADDING).lower())
            if verdict == 1:
                p_yes += math.exp(min(candidate["logprob"], 0.0))
            elif verdict == 0:
                p_no += math.exp(min(candidate["logprob"], 0.0))
    except (LookupError, TypeError, AttributeError, OverflowError):
        return math.nan
    return p_yes / (p_yes + p_no) if p_yes + p_no >= 0.5 else math.nan


def json_verdict(text: str) -> float:
    """Return 1 or 0 for the `answer` in a reply's JSON, or NaN if there is none or there are two that differ."""
    answers = [value["answer"] for value in json_values(text) if isinstance(value, dict) and "answer" in value]
    verdicts = {_VERDICT_OF_WORD.get(str(answer).strip().lower(), math.nan) for answer in answers}
    return verdicts.pop() if len(verdicts) == 1 else math.nan
