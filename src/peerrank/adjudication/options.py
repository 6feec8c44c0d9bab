"""Declares the options of each of `Triangle`'s methods, and so of each step of `peerrank triangle`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias

from peerrank.errors import OptionError
from peerrank.io.options import ReadOptions
from peerrank.options import (
    IntervalOption,
    Keyed,
    Location,
    Lookup,
    Options,
    ProgressOption,
    Reliabilities,
    SeedOption,
    option,
)
from peerrank.similarity.options import MeasureChoice, MeasureOptions, soft_option

Team: TypeAlias = Sequence[Any] | Keyed | Location
"""A list of folders, raters' names or functions. In a dict by name, an annotator may also be a dict of versions."""
Juries: TypeAlias = Callable[..., Any] | Keyed
"""A function that answers a case, or such functions by name."""

_annotator_option = partial(
    option, group="annotators (each is a folder with a file per document, or a rater in --data)"
)
_limit_option = partial(option, None, group="how much goes to people")


def _people_option(purpose: str, metavar: str = "NAME[=ROLE]", *, positional: bool = False) -> Any:
    """Declare an option that takes any number of names, and may be repeated."""
    details = {"convert": lambda names: tuple(map(str, names)), "cli": {"nargs": "+", "action": "extend"}}
    return option((), purpose, metavar, positional=positional, repeats=True, accepts=int, **details)


_reviewer_option = partial(_people_option, "a person; with two systems, with the role jury1, jury2 or expert")
_sources_option = partial(option, None, "a folder with an image, PDF or text named after each document or item", "DIR")


def _check_share(flag: str, value: float | None) -> None:
    if value is not None and not 0 <= value <= 1:
        raise OptionError(f"{flag} must be a share from 0 to 1, such as 0.05, not {value}.")


@dataclass(frozen=True, kw_only=True, eq=False)
class LimitOptions(Options):
    """The limits on how much goes to people, which `init` sets and `adjust` changes."""

    budget: float | None = _limit_option("the most cases that people see, as a share of the fields (pool)", "SHARE")
    target_error: float | None = _limit_option("aim at this share of wrong fields, and audit it (pool)", "SHARE")
    audit: int | None = _limit_option("also show N accepted fields, to estimate the error left", "N", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_share("--budget", self.budget)
        _check_share("--target-error", self.target_error)
        if self.target_error == 0:
            raise OptionError("--target-error must be above 0: no amount of checking rules out every error.")
        if self.budget is not None and self.target_error is not None:
            raise OptionError("Give --budget or --target-error, not both.")

    def check_suits_systems(self) -> None:
        """Refuse the limits that only a pool can keep to."""
        if self.budget is not None or self.target_error is not None:
            raise OptionError(
                "--budget and --target-error need --pool. With --system, every disagreement goes to a person."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class VersionOptions(MeasureOptions, ReadOptions, ProgressOption):
    """Where the annotators' versions come from, and how they are read."""

    data: Any = _annotator_option(
        None, "an export that `agree` reads", "FILE", accepts="peerrank.io.api.Input", cli={"nargs": "+", "type": Path}
    )
    documents: Any = option(
        None, "what to call each function annotator with: a list, or a dict by name", accepts=Iterable[Any], cli=None
    )
    columns: Sequence[str] | None = _annotator_option(None, "the columns of tables that have no header", "NAME,...")
    soft: MeasureChoice = soft_option("count texts as agreeing if they are alike by")


@dataclass(frozen=True, kw_only=True, eq=False)
class InitOptions(LimitOptions, SeedOption, VersionOptions):
    """The options of `Triangle.init`."""

    pool: Team | None = _annotator_option(
        None,
        "annotators for a weighted vote; with --data and no names, all raters",
        "NAME",
        cli={"nargs": "*", "type": str},
    )
    system: Sequence[Any] | None = _annotator_option(
        None,
        "a pair of annotators with its own jury; two pairs make the Double Triangle",
        "NAME",
        cli={"nargs": 2, "action": "append", "type": str},
    )
    text: bool = _annotator_option(False, "the documents are running text, and a field is a word")
    match: Literal["written", "normalised", "exact"] = _annotator_option(
        "written", "written ignores spacing and the style of quotes and dashes; normalised also case and punctuation"
    )
    similarity: float | None = _annotator_option(
        None, "how alike texts must be to agree by --soft (default: the measure's)", "SCORE"
    )
    reliability_from: Reliabilities | None = _annotator_option(
        None, "annotators' and jurors' weights: an earlier --out folder, raters.csv or PREFIX_userrels.txt", "PATH"
    )
    reviewer: tuple[str, ...] = _reviewer_option()
    sources: Location | None = _sources_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        has_pool = self.pool is not None
        if has_pool == bool(self.system):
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
        """The annotators of each system, or the pool as the only team."""
        return self.system or [self.pool]


@dataclass(frozen=True, kw_only=True, eq=False)
class AddOptions(VersionOptions):
    """The options of `Triangle.add`. Those that are not given are taken from `init`."""

    annotators: Team | None = _annotator_option(
        None,
        "the job's annotators, with new documents (default: the folders given at init)",
        "[NAME=]DIR",
        positional=True,
        cli={"nargs": "+", "type": str},
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustOptions(LimitOptions):
    """The options of `Triangle.adjust`, of which at least one must be given."""

    remove_reviewer: tuple[str, ...] = _people_option("stop waiting for this person; their answers still count", "NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.given():
            raise OptionError("Give --budget, --target-error, --audit or --remove-reviewer.")


@dataclass(frozen=True, kw_only=True, eq=False)
class RunOptions(ProgressOption):
    """The functions that `Triangle.run` asks, by role."""

    jury: Juries | None = option(None, "decides the cases of a pool", positional=True)
    jury1: Juries | None = option(None, "decides where the first system's annotators differ")
    jury2: Juries | None = option(None, "decides where the second system's annotators differ")
    expert: Juries | None = option(None, "decides where the two systems' results differ")


@dataclass(frozen=True, kw_only=True, eq=False)
class ServeOptions(Options):
    """The options of `Triangle.serve`."""

    reviewer: tuple[str, ...] = _reviewer_option(positional=True)
    ready: Callable[..., Any] = option(MISSING, "called with the secret links by reviewer, and any warnings", cli=None)
    sources: Location | None = _sources_option()
    host: str = option("127.0.0.1", "the address to listen on", "ADDRESS")
    port: int = option(8765, "the port to listen on; 0 takes any free port")
    url: str | None = option(
        None, "the address that reviewers use, if they come through a proxy or by another host name"
    )
    new_links: bool = option(False, "replace these reviewers' links; the old ones stop working")


@dataclass(frozen=True, kw_only=True, eq=False)
class QueueOptions(Options):
    """The options of `Triangle.queue`."""

    out: Location = option(MISSING, "a folder for the sheets, or one reviewer's FILE.csv", "DIR", positional=True)
    reviewer: tuple[str, ...] = _reviewer_option(positional=True)
    limit: int | None = option(None, "the most cases on a sheet", "N", least=1)
    take_over: bool = option(False, "include cases that are on others' sheets or pages")
    skipped: bool = option(False, "include cases that the reviewer has skipped")


@dataclass(frozen=True, kw_only=True, eq=False)
class SubmitOptions(Options):
    """The options of `Triangle.submit`."""

    skip_stale: bool = option(False, "leave out stale answers instead of refusing the sheet")


@dataclass(frozen=True, kw_only=True, eq=False)
class ReplayOptions(IntervalOption, ProgressOption):
    """The options of `Triangle.replay`."""

    gold: Any = option(
        MISSING,
        "the right version of each document; for an export, a table with an item column",
        "DIR",
        positional=True,
        accepts=Lookup,
        cli={"type": Path},
    )
    jury_error: float = option(0.0, "the probability that a simulated person answers wrongly", "P")
    seed: int | None = option(None, "the seed for random draws (default: the workspace's)", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_share("--jury-error", self.jury_error)
