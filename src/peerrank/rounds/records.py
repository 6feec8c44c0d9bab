"""The things that a round is made of. Times are in seconds since 1970."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from peerrank.report.rounding import round_half_up
from peerrank.rounds.people import Person

Kind = Literal["rubric", "rank", "pairs"]
Role = Literal["reviewer", "author", "staff"]
"""A reviewer may have work in the round too. An author has a link to their result, and reviews nothing."""

FULL_MARKS = 100.0
"""What a rubric's total, the pass mark and a grade from staff are out of."""


class Criterion(NamedTuple):
    """One line of the form."""

    name: str
    maximum: float
    weight: float
    description: str = ""


SINGLE_GRADE = (Criterion("Grade", FULL_MARKS, 1.0),)
"""The form on which staff mark a piece when the round has no rubric."""


@dataclass(frozen=True)
class Settings:
    """What the organiser chose."""

    title: str = ""
    instructions: str = ""
    kind: Kind = "rubric"
    criteria: tuple[Criterion, ...] = SINGLE_GRADE
    reviews: int = 0
    """The number of reviews that are planned for each piece."""
    share: int = 0
    """The number of reviews that each reviewer owes."""
    pieces_per_review: int = 1
    cutoff: float | None = None
    deadline: float | None = None
    individual: bool = False
    """Whether the members of a group each hand in their own work."""
    has_authors: bool = True
    """False if the work is by people who are not in the round, and so goes by the names of its files."""
    public_url: str | None = None
    """The address that `--url` last gave."""
    served_url: str | None = None
    """The address at which the round was last served."""

    def total(self, scores: tuple[float, ...]) -> float:
        """Return the weighted total of a score for each criterion, out of 100, as `grade --rubric` counts it."""
        pairs = zip(self.criteria, scores, strict=True)
        points = sum(criterion.weight * score / criterion.maximum for criterion, score in pairs)
        return round(FULL_MARKS * points / sum(criterion.weight for criterion in self.criteria), 10)

    def shown_total(self, scores: tuple[float, ...]) -> float:
        """Return the total, rounded as every grade is."""
        return float(round_half_up(self.total(scores)))


@dataclass
class Member:
    """A person in the round."""

    person: Person
    role: Role
    conflicts: frozenset[str]
    """The ids of the people outside their group whose work they may not review."""
    is_dropped: bool = False
    extension: float | None = None
    """Their own deadline, which counts if it is later than everyone's."""
    reviews: list["Review"] = field(default_factory=list)
    """All that was dealt to them, in order. Their page numbers these from 1, which gives nothing away."""

    @property
    def id(self) -> str:
        return self.person.id

    @property
    def answered(self) -> list["Review"]:
        return [review for review in self.reviews if review.answer]

    @property
    def unfinished(self) -> "Review | None":
        """The review that they were dealt last, unless they have answered or skipped it."""
        return self.reviews[-1] if self.reviews and self.reviews[-1].is_unfinished else None


class StoredFile(NamedTuple):
    """One file of a piece."""

    stored_name: str
    """Its name in the round's folder `work`, which is a digest of its content."""
    original_name: str
    """Its name as it was handed in, which only staff see."""


class Mark(NamedTuple):
    """A grade that staff gave to a piece."""

    by: str
    scores: tuple[float, ...]
    at: float


class Request(NamedTuple):
    """An author's request for a second look."""

    by: str
    text: str
    at: float


@dataclass
class Piece:
    """One piece of work. Its `id` is its author's id, its group's name, or the name of its file."""

    id: str
    position: int
    """Its place among the round's pieces, and so in every array that has an entry for each."""
    files: tuple[StoredFile, ...] = ()
    author: str | None = None
    group: str | None = None
    """The group whose work it is, if it is not one person's."""
    reviews: list["Review"] = field(default_factory=list)
    staff_mark: Mark | None = None
    """A mark from before the release, which also calibrates the other grades."""
    second_mark: Mark | None = None
    """A mark from after the release, which changes this grade alone."""
    requests: list[Request] = field(default_factory=list)
    reply: str = ""
    looked_at: float = 0.0
    """When staff last gave it a second mark or a reply."""

    @property
    def mark(self) -> Mark | None:
        """The mark from staff that counts, if there is one."""
        return self.second_mark or self.staff_mark

    @property
    def open_requests(self) -> list[Request]:
        return [request for request in self.requests if request.at > self.looked_at]


class Answer(NamedTuple):
    """What a reviewer sent."""

    scores: tuple[float, ...]
    """A score for each criterion. It is empty for rankings and pairs."""
    places: tuple[int, ...]
    """The place of each piece as it was shown, where 1 is best. It is empty with a rubric."""
    comments: tuple[str, ...]
    """A comment on each piece, which may be empty."""


class Draft(NamedTuple):
    """What stands in a review's form, and has not been sent."""

    number: int = 0
    """How many times it has been saved."""
    tab: str = ""
    """A random name for the browser's tab that saved it last."""
    form: Any = None
    """The form's contents, which only the page reads."""


@dataclass
class Review:
    """One or more pieces that were dealt to a reviewer, and the latest answer."""

    id: int
    reviewer: Member = field(repr=False)
    pieces: tuple[Piece, ...] = field(repr=False)
    dealt_at: float
    answer: Answer | None = None
    answered_at: float = 0.0
    n_versions: int = 0
    """How many answers have been sent, counting those that were revised."""
    is_skipped: bool = False
    is_withdrawn: bool = False
    """Whether its reviewer or one of its pieces left the round before it was answered."""

    @property
    def is_unfinished(self) -> bool:
        return not (self.answer or self.is_skipped or self.is_withdrawn)

    def comment_id(self, place_shown: int) -> str:
        """Return the id, such as `12a`, by which staff name the comment on the piece shown in this place, from 0."""
        return f"{self.id}{chr(ord('a') + place_shown)}"


class Grade(NamedTuple):
    """A piece's result, rounded as it is shown."""

    score: float
    low: float | None
    high: float | None
    reviews: int


class Release(NamedTuple):
    """The results that the authors can see."""

    id: int
    grades: dict[str, Grade]
    is_relative: bool
    """Whether the scores only compare the pieces, as for rankings and pairs without marks from staff."""
