"""What the replies of all routes share, and the replies that are no task's result."""

from typing import Any, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

SOMETIMES: Any = None
"""The default of a key or a column that only some replies have.

A table holds the rows of all questions, so such a column is null in the rows of a question that lacks it.
"""
Number: TypeAlias = float | None
"""A number, or null where it is undefined."""


class Object(BaseModel):
    """A JSON object, such as a row of a table. Its docstring and those of its fields become their descriptions."""

    model_config = ConfigDict(use_attribute_docstrings=True, protected_namespaces=())


class QuestionRow(Object):
    question: str


class Interval(Object):
    low: Number
    """The lower end of the interval."""
    high: Number
    """The upper end of the interval."""


class Counts(Object):
    """How much was used."""

    judgements: int
    items: int
    raters: int
    dropped: dict[str, int]
    """The records that were left out, by reason."""


class ReadCounts(Counts):
    """How much was read and used."""

    tasks: int


class ReadSettings(Object):
    """How the input was read."""

    recorded_options: ClassVar[tuple[str, ...]] = ()
    """The task's options that are keys too. Their schemas are those of the request."""

    source: str
    """The names of the files."""
    format: str
    reading: dict[str, str]
    """What the reader decided, such as the column of raters."""


class Summary(Object):
    version: str
    """The version of peerrank."""
    warnings: list[str]
    warning_codes: list[str]
    """Each warning's code, which is the same in every release."""


class Suggestion(Object):
    """Options with which the same data can be used."""

    options: dict[str, Any]
    counts: dict[str, int | dict[str, int]] = SOMETIMES
    """The counts that these options give."""
    meaning: str = SOMETIMES
    """What the data then means, in a few words."""
    examples: list[str] = SOMETIMES
    """Some judgements, as they are then read."""


class Failure(Object):
    """What went wrong."""

    code: str
    """The kind of error, which is the same in every release."""
    message: str
    suggestions: list[Suggestion]


class Error(Object):
    """The reply to a request that failed."""

    error: Failure


class Health(Object):
    """The state of the server."""

    status: Literal["ok"]
    version: str
    idle_workers: int
