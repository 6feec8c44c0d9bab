"""A term as it is sent: a policy and its files, as the parts of a form or as one zip."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from peerrank.courses.course_file import parse_course_file
from peerrank.errors import InputError
from peerrank.io import archives
from peerrank.io.inputs import STANDARD_INPUT
from peerrank.io.parsing import Fault
from peerrank.wording import listed, quoted

USUAL_POLICY = "course.toml"


class TermFiles(NamedTuple):
    """A policy and the files that came with it."""

    policy: str
    """The name of the course file, which is one of the `contents`."""
    contents: dict[str, bytes]
    """Each file by its path from the policy's folder, written with `/`."""

    @property
    def paths(self) -> frozenset[PurePosixPath]:
        return frozenset(map(PurePosixPath, self.contents))


def read_upload(parts: Sequence[str]) -> TermFiles:
    """Return the term in these stored uploads. A zip is unpacked only if it comes alone."""
    contents = {Path(part).name: Path(part).read_bytes() for part in parts}
    if len(contents) == 1:
        ((name, content),) = contents.items()
        if content.startswith(archives.ZIP_SIGNATURE):
            contents = _unpack(name, content)
    policy = _find_policy(contents)
    # A zip of a folder has that folder's name before every path.
    within = {}
    for name, content in contents.items():
        if PurePosixPath(name).is_relative_to(policy.parent):
            within[PurePosixPath(name).relative_to(policy.parent).as_posix()] = content
    return TermFiles(policy.name, within)


def _unpack(name: str, content: bytes) -> dict[str, bytes]:
    """Return a zip's files, within the limits. A link becomes a plain file, which holds only the name of its target."""
    try:
        members = archives.unpack(content, name)
    except Fault as fault:
        raise InputError(f"{name}: {fault}", code=fault.code) from None
    for member in members:
        _check_path(member)
    return {path: body for path, body in members.items() if not archives.is_clutter(PurePosixPath(path))}


def _check_path(name: str) -> None:
    """Stop unless a file of this name would lie inside the folder that it is unpacked into, on any system."""
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
        raise InputError(
            f"The file {quoted(name, 200)} would lie outside the term's folder. Put the policy and its files in one "
            "folder, and zip that."
        )


def _find_policy(contents: Mapping[str, bytes]) -> PurePosixPath:
    """Return the path of the topmost course file. Of several, the one with the usual name is meant."""
    policies = [PurePosixPath(name) for name, content in contents.items() if _may_be_policy(name, content)]
    if not policies:
        raise InputError(
            f"There is no policy, such as {USUAL_POLICY}, among {listed(contents) or 'the files'}. Send it with the "
            "files that it names, or send one zip of them all.",
            code="no_policy",
        )
    depth = min(len(path.parts) for path in policies)
    topmost = [path for path in policies if len(path.parts) == depth]
    meant = [path for path in topmost if path.name == USUAL_POLICY] or topmost
    if len(meant) > 1:
        raise InputError(
            f"The policy could be any of {listed(map(str, meant))}. Send only one, or name it {USUAL_POLICY}.",
            code="bad_course_file",
        )
    return meant[0]


def _may_be_policy(name: str, content: bytes) -> bool:
    """Tell whether this is a TOML file, and no saved reading. A broken one counts, so that its mistake is reported."""
    if not name.lower().endswith(".toml"):
        return False
    with suppress(InputError):
        _, keys = parse_course_file(name, content)
        return "table" not in keys
    return True


@contextmanager
def unpacked(term: TermFiles) -> Iterator[None]:
    """Work in a folder that holds the term and nothing else, so that messages and results name files as it does."""
    # The folder lies in the job's own, which the server removes even if this process is stopped.
    with TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        for name, content in term.contents.items():
            _write_new_file(name, content)
        yield


def _write_new_file(name: str, content: bytes) -> None:
    _check_path(name)
    try:
        if name == STANDARD_INPUT:
            raise ValueError("Readers take this name for standard input.")
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        with Path(name).open("xb") as file:
            file.write(content)
    except (OSError, ValueError, RecursionError):
        raise InputError(f"The file {quoted(name)} cannot be stored. Give it a plainer name of its own.") from None
