"""Takes in the work: lists the files, finds their authors, and gathers each piece's files."""

import mimetypes
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from peerrank.errors import InputError
from peerrank.rounds.intake import canvas, folders, limits, moodle
from peerrank.rounds.intake.files import (
    LeftOut,
    UnreadableFile,
    WorkFile,
    is_zip,
    list_download,
    list_inner_zip,
    natural_order,
)
from peerrank.rounds.intake.names import Doubt, NameIndex, split_words
from peerrank.rounds.intake.submissions import Entry, Submission
from peerrank.rounds.people import Person


@dataclass(frozen=True)
class Intake:
    """The work in a download. Each list of files is in natural order, and none is empty."""

    by_person: dict[str, list[WorkFile]]
    """Each person's files, by their id. Work that is named after a group is under one of its members."""
    unmatched: dict[str, list[WorkFile]]
    """The pieces that match nobody, each under a name of its own."""
    left_out: LeftOut
    """The files that are in neither, with the reasons."""


def read_work(path: Path, people: Sequence[Person]) -> Intake:
    """Take in the work in a folder, a zip or a single file, and match it to these people. Nothing is written."""
    left_out: LeftOut = []
    files = list_download(path, left_out)
    _check_total_size(path, files)

    matched: dict[Person, list[WorkFile]] = defaultdict(list)
    authorless = []
    for submission in _find_submissions(_make_top_entries(path, files), NameIndex(people)):
        if isinstance(submission.author, Person):
            matched[submission.author] += submission.files
        elif isinstance(submission.author, Doubt):
            left_out += [(file.name, submission.author.reason) for file in submission.files]
        else:
            authorless.append(submission)

    by_person = {}
    for person in people:
        if person in matched:
            unpacked = _unpack(matched[person], left_out)
            by_person[person.id] = [_without_name_in_suffix(file, person) for file in unpacked]
    unmatched = {name: _unpack(piece, left_out) for name, piece in _name_pieces(authorless).items()}
    # Students' own zips may have made the work much larger.
    _check_total_size(path, chain(*by_person.values(), *unmatched.values()))
    by_person = _keep_readable(by_person, left_out)
    unmatched = _keep_readable(unmatched, left_out)
    return Intake(by_person, unmatched, sorted(left_out))


def _make_top_entries(path: Path, files: list[WorkFile]) -> list[Entry]:
    """Return the download as one entry, or as none if it has no files."""
    if not files:
        return []
    # The name of the folder or the zip counts, since late work may come as `Ana Lee.zip`.
    if path.is_dir():
        return [Entry(path.resolve().name, files, depth=0)]
    if is_zip(path.name):
        return [Entry(path.stem, files, depth=0)]
    return [Entry(files[0].name, files)]


def _find_submissions(entries: list[Entry], index: NameIndex) -> list[Submission]:
    """Return the submissions, looking inside any folders that only wrap the work."""
    while True:
        for platform in (moodle, canvas):
            submissions, others = platform.read_entries(entries, index)
            if submissions:
                # Files that somebody renamed may stand beside the platform's.
                return [*submissions, *folders.read_entries(others, index)]
        if len(entries) != 1 or not folders.is_wrapper(entries[0], index):
            return list(folders.read_entries(entries, index))
        entries = entries[0].children()


def _name_pieces(submissions: list[Submission]) -> dict[str, list[WorkFile]]:
    """Give each piece its label or, if several have that label, a name that tells them apart."""
    uses = Counter(submission.label.casefold() for submission in submissions)
    pieces = {}
    taken = set()
    for label, files, _ in sorted(submissions, key=lambda submission: natural_order(submission.files[0])):
        is_shared = uses[label.casefold()] > 1 and len(files) == 1
        wanted = label + files[0].suffix if is_shared else label
        name = wanted
        copy = 1
        while name.casefold() in taken:
            copy += 1
            name = f"{wanted} ({copy})"
        taken.add(name.casefold())
        pieces[name] = files
    return pieces


def _unpack(piece: list[WorkFile], left_out: LeftOut) -> list[WorkFile]:
    """Return a piece's files with its zips unpacked one level, or none if that is over the limits."""
    files = []
    refused: LeftOut = []
    for file in piece:
        try:
            contents = list_inner_zip(file, refused) if is_zip(file.name) else [file]
        except UnreadableFile as error:
            refused.append((file.name, error.reason))
            continue
        if not contents:
            refused.append((file.name, "It holds no file that can be used."))
        files += contents
        if len(files) > limits.PIECE_FILES or sum(file.size for file in files) > limits.PIECE_BYTES:
            reason = (
                f"This piece of work is over the limit of {limits.PIECE_FILES} files or "
                f"{limits.PIECE_BYTES // limits.MEGABYTE} MB. Take out what reviewers do not need."
            )
            left_out += [(file.name, reason) for file in piece]
            return []
    left_out += refused
    return sorted(files, key=natural_order)


def _without_name_in_suffix(file: WorkFile, author: Person) -> WorkFile:
    """Drop a suffix that is the author's name or id, as in `Ana.Lee`. A known type such as `.png` stays."""
    aliases = [author.id, author.name, author.email.partition("@")[0], *author.other_ids]
    names = {word for alias in aliases for word in split_words(alias).folded if len(word) > 1}
    is_name = file.suffix[1:] in names or file.suffix[1:] in map(str.lower, aliases)
    is_type = file.suffix in mimetypes.types_map or file.suffix == ".md"  # Python lists Markdown only from 3.12 on.
    return replace(file, suffix="") if is_name and not is_type else file


def _keep_readable(pieces: dict[str, list[WorkFile]], left_out: LeftOut) -> dict[str, list[WorkFile]]:
    """Read each file once, so that damage or a blank text entry shows now, and not when half the work is stored."""
    readable = defaultdict(list)
    for key, files in pieces.items():
        for file in files:
            try:
                size = len(file.read())
            except UnreadableFile as error:
                left_out.append((file.name, error.reason))
                continue
            if size:
                readable[key].append(replace(file, size=size))
            else:
                left_out.append((file.name, "It is empty."))
    return dict(readable)


def _check_total_size(path: Path, files: Iterable[WorkFile]) -> None:
    if sum(file.size for file in files) > limits.DOWNLOAD_BYTES:
        raise InputError(
            f"{path}: the work is over the limit of {limits.DOWNLOAD_BYTES // limits.MEGABYTE:,} MB when it is "
            "unpacked. Take out the largest files, or split the class into two rounds.",
            code="over_limit",
        )
