"""The options of `serve`."""

from dataclasses import dataclass
from functools import partial

from peerrank.errors import OptionError
from peerrank.options import Options, option

TOKEN_VARIABLE = "PEERRANK_TOKEN"

_limit = partial(option, group="limits")


@dataclass(frozen=True, kw_only=True, eq=False)
class ServeOptions(Options):
    port: int = option(8000, "0 takes any that is free", "N")
    host: str = option("127.0.0.1", f"the address to listen on; any but loopback needs ${TOKEN_VARIABLE}", "ADDRESS")
    workers: int = option(2, "processes, each of which runs one request at a time", "N", least=1)
    max_megabytes: int = _limit(64, "of a request; a larger one gets 413", "N", least=1)
    max_queue: int = _limit(16, "requests that may wait for a worker; a further one gets 503", "N", least=0)
    max_seconds: float = _limit(300.0, "of work on a request; a longer one gets 504", "SECONDS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.max_seconds <= 86_400:
            raise OptionError(f"--max-seconds must be above 0 and at most 86,400, not {self.max_seconds}.")
