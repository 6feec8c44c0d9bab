"""One input file or folder. Its bytes, text and JSON are loaded when first asked for, and then kept."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from peerrank.errors import InputError
from peerrank.readers.options import ReadOptions


@dataclass(frozen=True)
class Source:
    path: Path
    options: ReadOptions
    content: bytes | None = None
    """The bytes of an archive member, whose `path` is only a name."""

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_folder(self) -> bool:
        return self.content is None and self.path.is_dir()

    @cached_property
    def data(self) -> bytes:
        return self.path.read_bytes() if self.content is None else self.content

    @cached_property
    def text(self) -> str:
        """The decoded text, with its line ends as they are."""
        return self.data.decode(self.options.encoding or "utf-8-sig")

    @cached_property
    def json(self) -> Any:
        """The JSON document; for JSON Lines, the list of its records. None if the file does not start like JSON."""
        if self.is_folder or not self.text.lstrip().startswith(("{", "[")):
            return None
        try:
            return json.loads(self.text)
        except json.JSONDecodeError:
            return [json.loads(line) for line in self.text.split("\n") if line.strip()]

    def error(self, cause: str, place: str = "") -> InputError:
        """An error that names this file and a place in it, such as "line 3" or "task 101"."""
        return InputError(f"{self.name}{', ' + place if place else ''}: {cause}")
