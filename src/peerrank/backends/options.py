"""What a user can say about a model and the server that runs it."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from peerrank.errors import OptionError
from peerrank.options import Location, Options, option

MAX_CONCURRENCY, MAX_TIMEOUT = 64, 86_400

model_option = partial(option, None, group="comparing texts by meaning")


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(Options):
    # As a Path, "./off" would become "off", and a hub name would take the system's separator.
    model: Location | None = model_option(
        "a hub name or folder; for llm, a model that the server has", "NAME", cli={"type": str}
    )
    cache: Location | None = model_option("where a model's scores are kept, or 'off'", "DIR", cli={"type": str})
    endpoint: str | None = model_option("an OpenAI-compatible server; its key is $PEERRANK_API_KEY", "URL")
    verdict: Literal["probabilities", "json"] | None = model_option(
        "how the judge is read (default: token probabilities)"
    )
    concurrency: int | None = model_option("requests to the judge at once (default 4)", "N")
    timeout: float | None = model_option("for each request (default 60)", "SECONDS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.concurrency is not None and not 0 < self.concurrency <= MAX_CONCURRENCY:
            raise OptionError(
                f"--concurrency must be a whole number from 1 to {MAX_CONCURRENCY}, not {self.concurrency}."
            )
        if self.timeout is not None and not 0 < self.timeout <= MAX_TIMEOUT:
            raise OptionError(
                f"--timeout must be a number of seconds above 0 and up to {MAX_TIMEOUT}, not {self.timeout}."
            )

    def check_judge(self) -> None:
        if not (self.endpoint and self.model):
            raise OptionError(
                "The llm judge needs --endpoint (the address of an OpenAI-compatible server, up to and including /v1) "
                "and --model (the name of a model that it serves)."
            )
