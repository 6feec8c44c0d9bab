"""The options of each step of `round`, checked before any file is read."""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, dataclass
from datetime import date, datetime, time
from functools import partial
from typing import Any, Literal

from peerrank.errors import OptionError
from peerrank.io.options import FileOptions
from peerrank.options import ColumnRef, Location, Options, ProgressOption, Table, option
from peerrank.wording import quoted

DEFAULT_PORT = 8766
MAX_REVIEWS = 1_000
"""The most reviews that can be planned for each piece."""

_review = partial(option, group="the reviews")
_people = partial(option, group="people")
_time = partial(option, group="the deadline")
_work = partial(option, group="the work")
_marking = partial(option, group="marks and comments")


def _parse_deadline(given: Any) -> Any:
    """Return a time with its zone. A date alone means the end of that day, and no zone means this computer's."""
    if isinstance(given, str):
        text = given.strip()
        try:
            given = date.fromisoformat(text) if len(text) <= len("2030-03-01") else datetime.fromisoformat(text)
        except ValueError:
            raise OptionError(f"--deadline {quoted(text)} must be written like 2030-03-01 17:00.") from None
    if isinstance(given, date) and not isinstance(given, datetime):
        given = datetime.combine(given, time(23, 59, 59))
    return given.astimezone().isoformat() if isinstance(given, datetime) else given


def _deadline_option(declare: Callable[..., Any]) -> Any:
    return declare(
        None,
        "when reviewing ends, such as '2030-03-01 17:00', on this computer's clock unless it has a zone",
        "WHEN",
        convert=_parse_deadline,
        accepts="datetime.date",
    )


def _url_option() -> Any:
    return option(None, "the address that people use, such as https://reviews.example.org; it is remembered")


def _check_reviews(reviews: int | None) -> None:
    if (reviews or 0) > MAX_REVIEWS:
        raise OptionError(f"--reviews is limited to {MAX_REVIEWS:,} for each piece.", code="over_limit")


@dataclass(frozen=True, kw_only=True, eq=False)
class InitOptions(FileOptions, ProgressOption):
    """The options of `Round.init`."""

    roster: Table | None = option(None, "the class, or the judges if no work is named after any of them", "FILE")
    work: Location = option(MISSING, "a folder or zip of the work, such as the download of Canvas or Moodle", "PATH")
    reviews: int = option(MISSING, "the reviews, rankings or comparisons that each piece gets", "N", least=1)

    rubric: Table | None = _review(None, "score each piece on this table of criterion,max,weight,description", "FILE")
    rank: bool = _review(False, "rank a few pieces at a time")
    pairs: bool = _review(False, "choose the better of two pieces")
    cutoff: float | None = _review(
        None, "a pass mark out of 100: each piece gets two reviews, and the rest go where it is in doubt", "SCORE"
    )
    title: str = _review("", "the heading of everyone's page (default: the folder's name)", "TEXT")
    instructions: str = _review("", "what reviewers are told above the work", "TEXT")
    deadline: str | None = _deadline_option(_review)

    judges: Table | None = _people(None, "those who review, where they are not the authors on the roster", "FILE")
    staff: tuple[str, ...] = _people((), "a member of staff, who gets a link; may repeat", "NAME", repeats=True)
    individual: bool = _people(False, "members of a group each hand in their own work")
    conflicts: Sequence[Table] | None = _people(
        None, "pairs of people who may not review each other; may repeat", "FILE", repeats=True
    )
    student: ColumnRef | None = _people(None, "the roster's column of ids (default: detected)", "COLUMN")
    group: ColumnRef | None = _people(None, "the roster's column of groups, or 'none' (default: detected)", "COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.roster is None and self.judges is None:
            raise OptionError("--roster is required, unless --judges names the reviewers.")
        if (self.rubric is not None) + self.rank + self.pairs != 1:
            raise OptionError("Say how the work is reviewed, with exactly one of --rubric FILE, --rank and --pairs.")
        if self.rubric is None and self.reviews < 2:
            raise OptionError("--reviews must be at least 2 for rankings and pairs, or the pieces cannot be linked.")
        _check_reviews(self.reviews)
        if self.cutoff is not None and self.rubric is None:
            raise OptionError("--cutoff needs --rubric, since rankings and pairs give no grade to compare with it.")
        if self.cutoff is not None and not 0 < self.cutoff < 100:
            raise OptionError(f"--cutoff is a rubric's total, and must lie between 0 and 100, not {self.cutoff:g}.")


@dataclass(frozen=True, kw_only=True, eq=False)
class ServeOptions(Options):
    """The options of `Round.serve`."""

    host: str = option("127.0.0.1", "the address to listen on", "ADDRESS")
    port: int = option(DEFAULT_PORT, "the port to listen on; 0 takes any free port")
    url: str | None = _url_option()
    ready: Callable[..., Any] | None = option(None, "called with the staff's links by name, and any warnings", cli=None)


@dataclass(frozen=True, kw_only=True, eq=False)
class LinksOptions(Options):
    """The options of `Round.links`."""

    out: Location | None = option(None, "a folder for links.csv", "DIR", positional=True, cli={"required": True})
    url: str | None = _url_option()
    replace: tuple[str, ...] = option(
        (), "give this person a new link, and end the old; may repeat", "ID", repeats=True
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustOptions(ProgressOption):
    """The options of `Round.adjust`. The staff's page sends the same ones."""

    deadline: str | None = _deadline_option(_time)
    only: tuple[str, ...] = _time((), "give the --deadline to this person alone; may repeat", "ID", repeats=True)
    close: bool = _time(False, "end the reviewing now, for everyone")
    reopen: bool = _time(False, "take reviews again, and withdraw any release")

    add: str | None = _people(None, "add a person, or bring back someone who was dropped", "ID")
    name: str = _people("", "the name of the person whom --add adds")
    email: str = _people("", "their email address")
    group: str = _people("", "their group")
    role: Literal["reviewer", "author"] | None = _people(None, "whether they review, or only hand in work")
    staff: tuple[str, ...] = _people((), "add a member of staff; may repeat", "NAME", repeats=True)
    drop: tuple[str, ...] = _people(
        (), "end this person's link, and withdraw their work; may repeat", "ID", repeats=True
    )

    work: Location | None = _work(None, "add late work, from a file, a folder or a new download", "PATH")
    replace_work: bool = _work(False, "let --work replace a piece that has been dealt, or drop some of its files")
    reviews: int | None = _work(None, "change the number of reviews that each piece gets", "N", least=1)

    item: str | None = _marking(None, "the piece that --mark, --unmark or --reply is about", "ID")
    mark: Sequence[float] | None = _marking(
        None, "a staff grade: a score for each criterion or, with no rubric, one out of 100", "SCORES"
    )
    unmark: bool = _marking(False, "take a staff grade back")
    reply: str | None = _marking(None, "answer a request for a second look", "TEXT")
    hide: tuple[str, ...] = _marking((), "keep this comment from the author; may repeat", "COMMENT", repeats=True)
    show: tuple[str, ...] = _marking((), "show a hidden comment again; may repeat", "COMMENT", repeats=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_reviews(self.reviews)
        if not self.given().keys() - {"progress"}:
            raise OptionError("Say what to change, such as --deadline or --drop.")
        if self.only and self.deadline is None:
            raise OptionError("--only needs --deadline.")
        if self.close and (self.deadline or self.reopen):
            raise OptionError("--close cannot go with --deadline or --reopen.")
        if not self.add and (self.name or self.email or self.group or self.role):
            raise OptionError("--name, --email, --group and --role need --add.")
        if self.replace_work and self.work is None:
            raise OptionError("--replace-work needs --work.")
        is_about_item = self.mark is not None or self.unmark or self.reply is not None
        if is_about_item != bool(self.item):
            raise OptionError("--mark, --unmark and --reply need --item, and it needs one of them.")
        if self.mark is not None and self.unmark:
            raise OptionError("--mark cannot go with --unmark.")
