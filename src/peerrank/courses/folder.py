"""Finding the files that a course file names. Every path in a policy is resolved here, and nowhere else."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from peerrank.wording import quoted


class PolicyFolder(NamedTuple):
    """The folder of a course file, to which its paths are relative."""

    path: Path
    uploaded: frozenset[PurePosixPath] | None = None
    """For a policy that was sent to a server, the files that came with it. It may name only these and their folders."""

    def locate(self, name: str) -> Path:
        """Return the path of the file or folder with this name. Raise ValueError if there is none."""
        path = self.path / name
        if self.uploaded is None:
            if not path.exists():
                raise ValueError(f"there is no file {quoted(path, 200)}. Paths are relative to the course file")
            return path
        # The name is looked up in the list, and never on the disk, so no way of spelling it can lead elsewhere.
        wanted = PurePosixPath(name)
        if not any(wanted == file or wanted in file.parents for file in self.uploaded):
            raise ValueError(
                f"there is no file {quoted(name, 200)} among those that were sent. To keep files in their folders, "
                "send them with the policy as one zip"
            )
        return path
