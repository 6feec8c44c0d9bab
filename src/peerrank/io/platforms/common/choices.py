"""The fields that a user names in place of a platform's own rater, item and task."""

from collections.abc import Iterable, Mapping, Sequence

from peerrank.data.names import pick
from peerrank.data.questions import DEFAULT_TASK
from peerrank.errors import InputError
from peerrank.io.naming import file_names
from peerrank.io.options import FILE_NAME, ReadOptions
from peerrank.io.platforms.common.records import Record
from peerrank.options import Column


class Choices:
    """`--rater`, `--item` and `--task` for flat records. Each method takes the platform's usual fields."""

    def __init__(self, records: Sequence[Record], options: ReadOptions) -> None:
        self.files = file_names({record.source.path for record in records})
        wanted = {"rater": options.rater, "item": options.item, "task": options.task}
        self.fields = {
            role: FILE_NAME
            if name == FILE_NAME
            else field_named((record.fields for record in records), name, f"--{role}")
            for role, name in wanted.items()
            if name is not None and records
        }

    def rater(self, record: Record, *usual: str) -> str:
        """Empty if the record has none."""
        if self.fields.get("rater") == FILE_NAME:
            return self.files[record.source.path]
        return record.text(*([self.fields["rater"]] if "rater" in self.fields else usual))

    def item(self, record: Record, usual: str = "") -> str:
        return self._needed(record, self.fields.get("item", usual))

    def task(self, record: Record) -> str:
        return self._needed(record, self.fields.get("task", "")) or DEFAULT_TASK

    def described(self, **usual: str) -> dict[str, str]:
        return usual | {role: "the file's name" if name == FILE_NAME else name for role, name in self.fields.items()}

    def _needed(self, record: Record, field: str) -> str:
        return self.files[record.source.path] if field == FILE_NAME else field and record.need(field)


def refuse(options: ReadOptions, platform: str, *names: str) -> None:
    """Stop if one of these options is given, since ignoring it would answer another question than the one asked."""
    for name in names:
        if getattr(options, name) is not None:
            raise InputError(f"--{name} does not apply to an export from {platform}. Leave it out.")


def field_named(records: Iterable[Mapping[str, object]], wanted: Column, option: str) -> str:
    """The field that an option names, among those of all the records."""
    names = list(dict.fromkeys(name for record in records for name in record))
    return names[pick(names, wanted, "field", option)]
