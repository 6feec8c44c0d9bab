"""The options of each of `Triangle`'s methods, and so of each step of `peerrank triangle`."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from peerrank.errors import OptionError
from peerrank.io.options import ReadOptions
from peerrank.options import IntervalOption, Keyed, Location, Options, ProgressOption, Reliabilities, SeedOption, option
from peerrank.similarity.options import MeasureOptions, Soft, soft_option

Team: TypeAlias = Sequence[Any] | Keyed | Location
"""Annotators: folders, raters' names or functions; or, by name, those or their versions by document."""
Juries: TypeAlias = Callable[..., Any] | Keyed
"""A function that answers a case, or such functions by name."""

_annotators = partial(option, group="annotators (each is a folder with a file per document, or a rater in --data)")
_limit = partial(option, None, group="how much goes to people")


def _people(purpose: str, metavar: str = "NAME[=ROLE]", *, positional: bool = False) -> Any:
    details = {"convert": lambda names: tuple(map(str, names)), "cli": {"nargs": "+", "action": "extend"}}
    return option((), purpose, metavar, positional=positional, repeats=True, **details)


_reviewer = partial(_people, "a person; with two systems, with the role jury1, jury2 or expert")
_sources = partial(option, None, "a folder with an image, PDF or text named after each document or item", "DIR")


def _check_share(flag: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise OptionError(f"{flag} must be a share from 0 to 1, such as 0.05, not {value}.")


@dataclass(frozen=True, kw_only=True, eq=False)
class LimitOptions(Options):
    budget: float | None = _limit("the most cases that people see, as a share of the fields (pool)", "SHARE")
    target_error: float | None = _limit("stop at this estimated share of wrong fields (pool)", "SHARE")
    audit: int | None = _limit("also show N accepted fields, to measure the error left", "N", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_share("--budget", self.budget)
        _check_share("--target-error", self.target_error)
        if self.target_error == 0:
            raise OptionError("--target-error must be above 0: no amount of checking rules out every error.")
        if self.budget is not None and self.target_error is not None:
            raise OptionError("Give --budget or --target-error, not both.")

    def check_suits_systems(self) -> None:
        if self.budget is not None or self.target_error is not None:
            raise OptionError(
                "--budget and --target-error need --pool. With --system, every disagreement goes to a person."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class VersionOptions(MeasureOptions, ReadOptions, ProgressOption):
    """Where the annotators' versions come from, and how they are read."""

    data: Any = _annotators(None, "an export that `agree` reads", "FILE", cli={"nargs": "+", "type": Path})
    documents: Any = option(None, "what to call each function annotator with: a list, or a dict by name", cli=None)
    columns: Sequence[str] | None = _annotators(None, "the columns of tables that have no header", "NAME,...")
    soft: Soft = soft_option("count texts as agreeing if they are alike by")


@dataclass(frozen=True, kw_only=True, eq=False)
class InitOptions(LimitOptions, SeedOption, VersionOptions):
    pool: Team | None = _annotators(
        None,
        "annotators for a weighted vote; with --data and no names, all raters",
        "NAME",
        cli={"nargs": "*", "type": str},
    )
    system: Sequence[Any] | None = _annotators(
        None,
        "a pair of annotators with its own jury; two pairs make the Double Triangle",
        "NAME",
        cli={"nargs": 2, "action": "append", "type": str},
    )
    text: bool = _annotators(False, "the documents are running text, and a field is a word")
    match: Literal["normalised", "exact"] = _annotators("normalised", "whether to ignore case and punctuation")
    similarity: float | None = _annotators(None, "needed to agree by --soft (default: the measure's)", "SCORE")
    reliability_from: Reliabilities | None = _annotators(
        None, "annotators' and jurors' weights: an earlier --out folder, raters.csv or PREFIX_userrels.txt", "PATH"
    )
    reviewer: tuple[str, ...] = _reviewer()
    sources: Location | None = _sources()

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.pool is None) == (not self.system):
            raise OptionError("Give either --pool or --system.")
        if self.system:
            self.check_suits_systems()
        if self.text and self.columns:
            raise OptionError("--text and --columns exclude each other: running text has no columns.")
        _check_share("--similarity", self.similarity)
        if self.similarity is not None and not self.soft:
            raise OptionError("--similarity needs --soft.")
        if self.soft and self.match == "exact":
            raise OptionError("--soft and --match exact exclude each other.")

    @property
    def teams(self) -> Sequence[Any]:
        return self.system or [self.pool]


@dataclass(frozen=True, kw_only=True, eq=False)
class AddOptions(VersionOptions):
    annotators: Team | None = _annotators(
        None,
        "the job's annotators, with new documents (default: the folders given at init)",
        "[NAME=]DIR",
        positional=True,
        cli={"nargs": "+", "type": str},
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustOptions(LimitOptions):
    remove_reviewer: tuple[str, ...] = _people("wait for this person no longer; their answers stand", "NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.given():
            raise OptionError("Give --budget, --target-error, --audit or --remove-reviewer.")


@dataclass(frozen=True, kw_only=True, eq=False)
class RunOptions(ProgressOption):
    jury: Juries | None = option(None, "decides the cases of a pool", positional=True)
    jury1: Juries | None = option(None, "decides where the first system's annotators differ")
    jury2: Juries | None = option(None, "decides where the second system's annotators differ")
    expert: Juries | None = option(None, "decides where the two systems' results differ")


@dataclass(frozen=True, kw_only=True, eq=False)
class ServeOptions(Options):
    reviewer: tuple[str, ...] = _reviewer(positional=True)
    ready: Callable[..., Any] = option(MISSING, "called with the secret links by reviewer, and any warnings", cli=None)
    sources: Location | None = _sources()
    host: str = option("127.0.0.1", "the address to listen on", "ADDRESS")
    port: int = option(8765, "0 takes any free one")
    url: str | None = option(None, "what reviewers type to get here, if a proxy or another name is in between")
    new_links: bool = option(False, "replace these reviewers' links; the old ones stop working")


@dataclass(frozen=True, kw_only=True, eq=False)
class QueueOptions(Options):
    out: Location = option(MISSING, "a folder for the sheets, or one reviewer's FILE.csv", "DIR", positional=True)
    reviewer: tuple[str, ...] = _reviewer(positional=True)
    limit: int | None = option(None, "the most cases on a sheet", "N", least=1)
    take_over: bool = option(False, "include cases that are on others' sheets or pages")
    skipped: bool = option(False, "include cases that the reviewer has skipped")


@dataclass(frozen=True, kw_only=True, eq=False)
class SubmitOptions(Options):
    skip_stale: bool = option(False, "leave out stale answers instead of refusing the sheet")


@dataclass(frozen=True, kw_only=True, eq=False)
class ReplayOptions(IntervalOption, ProgressOption):
    gold: Any = option(
        MISSING,
        "the right version of each document; for an export, a table with an item column",
        "DIR",
        positional=True,
        cli={"type": Path},
    )
    jury_error: float = option(0.0, "how often a simulated person errs", "P")
    seed: int | None = option(None, "for random draws (default: the workspace's)", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_share("--jury-error", self.jury_error)
