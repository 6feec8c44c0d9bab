"""The keys that `reading.toml` may have. pydantic is slow to start, so this is imported only when a file is loaded."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from peerrank.data.reading import Layout, Outcome, Step
from peerrank.io.options import ReadOptions
from peerrank.options import declared
from peerrank.wording import listed, quoted


class _Strict(BaseModel):
    """A part of the file, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid")


class TableSchema(_Strict):
    """The keys of one `[[table]]`."""

    layout: Literal[Layout, "pairs"] = "long"
    sheet: str = ""
    other_sheets: list[str] = []
    header: Literal[0, 1, 2] | None = None
    task: Literal["@file", "@sheet"] | None = None
    rater: Literal["@file", "@sheet", "@row", "@nobody"] | None = None
    item: Literal["@row"] | None = None
    author: Literal["@item"] | None = None
    asides: list[str] = []
    reshape: list[Annotated[Step, Field(discriminator="step")]] = []
    outcomes: dict[str, Outcome] = {}
    columns: dict[str, str]


class FileSchema(_Strict):
    """The keys at the top of the file."""

    version: int
    format: str = "table"
    ranks: list[str] = []
    options: dict[str, Any] = {}
    table: list[TableSchema] = Field(min_length=1)


def describe_first_fault(invalid: ValidationError) -> str:
    """Say what is wrong with the first key that does not fit the format."""
    first = invalid.errors()[0]
    path = [part for part in first["loc"] if isinstance(part, str)]
    key = quoted(".".join(path))
    if first["type"] == "missing":
        return f"the key {key} is missing"
    if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        is_option = any(option.name == path[-1] for option in declared(ReadOptions))
        return f"there is no key {key}" + (". Options go under [options]" if is_option else "")
    if first["type"].startswith("union_tag"):
        return f"each [[table.reshape]] needs a step, which is one of {listed(step.step for step in get_args(Step))}"
    if path in (["table"], ["table", "reshape"]):
        return f"it needs [[{'.'.join(path)}]], in double brackets"
    return f"the key {key} {first['msg'].removeprefix('Input ')}"
