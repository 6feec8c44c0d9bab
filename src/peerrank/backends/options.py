"""What a user can say about a model and the server that runs it."""

import re
from dataclasses import MISSING, dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

from peerrank.errors import OptionError
from peerrank.options import Location, Options, option
from peerrank.wording import quoted

MAX_CONCURRENCY, MAX_TIMEOUT = 64, 86_400
ENGINES = ("tesseract", "rapidocr")

model_option = partial(option, None, group="comparing texts by meaning")
_call_option = partial(option, group="calling models")

_ENGINE = f"(?i:{'|'.join(ENGINES)})"
_SPEC = re.compile(
    rf"(?:(?P<name>[^=@]*)=)?(?:(?P<alone>{_ENGINE})|(?:(?P<beside>{_ENGINE})\+)?(?P<model>.+?)@(?P<url>https?://.+))"
)
_NAME = re.compile(r"\w([\w .+-]{0,98}[\w+-])?")


class Annotator(NamedTuple):
    """An OCR engine, a model at a server, or a model that is also shown an engine's text."""

    name: str
    engine: str | None = None
    model: str | None = None
    url: str | None = None


def parse_annotator(spec: str, flag: str = "--annotator") -> Annotator:
    found = _SPEC.fullmatch(spec.strip())
    if not found:
        shown = quoted(re.sub(r"(@|://).*", r"\1...", spec))  # An address may hold a password.
        raise OptionError(
            f"{flag} {shown} is not [NAME=]MODEL@URL, with a URL that starts with http:// or https://, "
            f"nor an OCR engine ({', '.join(ENGINES)})."
        )
    engine, model = (found["alone"] or found["beside"] or "").lower(), found["model"] or ""
    own = "+".join(filter(None, [engine, re.sub(r"[^\w.]+", "-", model.rpartition("/")[2]).strip(".-")[:80]]))
    name = own if found["name"] is None else found["name"].strip()
    if not _NAME.fullmatch(name):
        raise OptionError(f"{flag}: the name {quoted(name)} will be a file's, so use letters, digits and - _ . only.")
    return Annotator(name, engine or None, model or None, found["url"])


def annotator_option(help: str) -> Any:
    return option(MISSING, help, "SPEC", repeats=True, cli={"nargs": "+", "action": "extend"})


@dataclass(frozen=True, kw_only=True, eq=False)
class CallOptions(Options):
    # As a Path, "./off" would become "off".
    cache: Location | None = _call_option(None, "where models' answers are kept, or 'off'", "DIR", cli={"type": str})
    concurrency: int | None = _call_option(None, "requests at once (default 4)", "N")
    timeout: float | None = _call_option(None, "for each request (default 60)", "SECONDS")
    max_tokens: int | None = _call_option(None, "of a JSON verdict, thinking included (default 2000)", "N", least=1)
    dry_run: bool = _call_option(False, "say what would be sent to the server, and send nothing")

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


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelOptions(CallOptions):
    # As a Path, a hub name would take the system's separator.
    model: Location | None = model_option(
        "a hub name or folder; for llm, a model that the server has", "NAME", cli={"type": str}
    )
    endpoint: str | None = model_option("an OpenAI-compatible server; its key is $PEERRANK_API_KEY", "URL")
    verdict: Literal["probabilities", "json"] | None = model_option(
        "how the judge is read (default: token probabilities)"
    )

    def check_judge(self) -> None:
        if not (self.endpoint and self.model):
            raise OptionError(
                "The llm judge needs --endpoint (the address of an OpenAI-compatible server, up to and including /v1) "
                "and --model (the name of a model that it serves)."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class AnnotatorOptions(CallOptions):
    """For the tasks in which several models each read every document."""

    annotator: tuple[str, ...] = annotator_option("[NAME=]MODEL@URL")
    timeout: float = _call_option(300, "for each request", "SECONDS")
    max_tokens: int = _call_option(4096, "of each reply, thinking included", "N", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        names = [one.name.casefold() for one in self.annotators]
        if not names:
            raise OptionError("--annotator is required.")
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise OptionError(f"Two annotators are called {quoted(twice)}. Put a different NAME= before each.")

    @property
    def annotators(self) -> list[Annotator]:
        return [parse_annotator(spec) for spec in self.annotator]
