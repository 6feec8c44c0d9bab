"""Turns the files that were handed in into the round's pieces, and tells the organiser what needs attention."""

import hashlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from peerrank.data.ids import code_cells, factorize_column
from peerrank.errors import InputError
from peerrank.hosting.database import sync_folder
from peerrank.hosting.documents import describe_document, text_of
from peerrank.io.roster import group_key
from peerrank.notices import Notice
from peerrank.progress import report_progress
from peerrank.rounds import notices
from peerrank.rounds.intake import Intake, WorkFile, find_own_names
from peerrank.rounds.people import Person
from peerrank.rounds.records import StoredFile
from peerrank.rounds.store import WORK_FOLDER, Store
from peerrank.wording import listed, quoted


class NewPiece(NamedTuple):
    """A piece whose files are stored, but which is not yet in the round. The fields are those of a `Piece`."""

    id: str
    files: tuple[StoredFile, ...]
    author: str | None = None
    group: str | None = None


def store_work(
    folder: Path, intake: Intake, people: Sequence[Person], *, has_authors: bool, individual: bool
) -> tuple[list[NewPiece], list[Notice]]:
    """Copy the files that can be shown into the round's folder, and return the pieces that they make."""
    handed_in = intake.by_person if has_authors else intake.unmatched
    filing = _Filing(folder / WORK_FOLDER, left_out=list(intake.left_out))
    person_by_id = {person.id: person for person in people}
    members_of_group = defaultdict(list)
    for person in people:
        if person.group and not individual:
            members_of_group[group_key(person.group)].append(person)

    pieces = []
    for done, (name, files) in enumerate(handed_in.items()):
        report_progress("Checking the work", done, len(handed_in))
        if has_authors:
            person = person_by_id[name]
            teammates = members_of_group.get(group_key(person.group), [])
            stored = filing.keep_all(files, teammates or [person])
            piece = _name_group_work(person, stored, person_by_id) if teammates else NewPiece(name, stored, name)
        else:
            # The file's own name is all that is known of who wrote it.
            piece = NewPiece(_name_unowned_work(name, files), filing.keep_all(files, [Person(name, name)]))
        if piece.files:
            pieces.append(piece)
    sync_folder(filing.folder)

    unmatched = [file.name for files in intake.unmatched.values() for file in files] if has_authors else []
    warnings = [notices.work_unmatched(files=unmatched)] if unmatched else []
    return _merge_copies(pieces), warnings + filing.list_warnings()


def record_pieces(store: Store, pieces: Sequence[NewPiece], *, always_replace: bool = False) -> list[Notice]:
    """Add the new pieces to the round, and give the known ones their new files. Call this inside `writing()`."""
    state = store.state
    dealt = []
    shrunk = []
    for piece in pieces:
        # A group's piece is found by its group, since its id depends on who was in the round when it was named.
        members = state.group_members(piece.group or "")
        known = state.work_of(members[0].person) if members else state.pieces.get(piece.id)
        if known is None:
            store.record("piece", **piece._asdict())
        elif _contents(known.files) == _contents(piece.files):
            continue
        elif known.reviews and not always_replace:
            dealt.append(known.id)
        elif _would_lose_a_file(known.files, piece.files) and not always_replace:
            shrunk.append(known.id)
        else:
            store.record("piece", **piece._replace(id=known.id)._asdict())
    warnings = [notices.dealt_work_kept(items=dealt)] if dealt else []
    return warnings + ([notices.fuller_work_kept(items=shrunk)] if shrunk else [])


def _would_lose_a_file(old: Sequence[StoredFile], new: Sequence[StoredFile]) -> bool:
    """Tell whether an old file has neither its content nor its name among the new ones. A suffix may differ."""
    stems = {PurePosixPath(file.original_name).stem for file in new}
    gone = [file for file in old if file.stored_name not in _contents(new)]
    return any(PurePosixPath(file.original_name).stem not in stems for file in gone)


def _name_unowned_work(name: str, files: Sequence[WorkFile]) -> str:
    """Return the id of a piece that has no author. It must come back from the exported table as it went in.

    A table's reader would take `12.0` for `12`, and trim ` essay`, so such a piece gets its file's whole name, quoted.
    """
    (as_read,) = code_cells(factorize_column([name])).row_ids()
    return name if as_read == name else ascii(files[0].name)


def _name_group_work(member: Person, files: tuple[StoredFile, ...], person_by_id: dict[str, Person]) -> NewPiece:
    """Return a group's piece under the group's name. Groups and students may both be numbered, but ids must differ."""
    piece_id = f"group {member.group}" if member.group in person_by_id else member.group
    return NewPiece(piece_id, files, group=member.group)


def _merge_copies(pieces: Sequence[NewPiece]) -> list[NewPiece]:
    """Keep one of the copies that a group's members handed in. Stop if their work differs."""
    by_id: dict[str, NewPiece] = {}
    for piece in pieces:
        first = by_id.setdefault(piece.id, piece)
        if _contents(first.files) != _contents(piece.files):
            names = listed(file.original_name for file in (*first.files, *piece.files))
            raise InputError(
                f"Members of the group {quoted(piece.group)} handed in different work: {names}. If each member's is "
                "their own, start the round with --individual. If it is all the group's, put it in one folder that is "
                "named after the group.",
                code="ambiguous_work",
            )
    return list(by_id.values())


def _contents(files: Sequence[StoredFile]) -> set[str]:
    return {file.stored_name for file in files}


class _Filing:
    """Stores files in the folder of the work, and notes what is wrong with them."""

    def __init__(self, folder: Path, left_out: list[tuple[str, str]]) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._left_out = left_out
        self._partly_shown: list[tuple[str, str]] = []
        self._names_by_file: dict[str, list[str]] = {}
        self._without_text: list[str] = []

    def keep_all(self, files: Sequence[WorkFile], authors: Sequence[Person]) -> tuple[StoredFile, ...]:
        """Store those of a piece's files that can be shown, and search each for its authors' names."""
        kept = []
        for file in files:
            try:
                kept.append(self._keep(file, authors))
            except InputError as error:
                self._left_out.append((file.name, str(error)))
        return tuple(kept)

    def _keep(self, file: WorkFile, authors: Sequence[Person]) -> StoredFile:
        content = file.read()
        stored_name = hashlib.sha256(content).hexdigest() + file.suffix
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            path = Path(scratch, stored_name)
            with path.open("wb") as copy:
                copy.write(content)
                copy.flush()
                os.fsync(copy.fileno())
            description = describe_document(path)
            path.replace(self.folder / stored_name)
        text = text_of(description)
        if omitted := description["omitted"]:
            self._partly_shown.append((file.name, ", ".join(omitted)))
        if not text.strip():
            self._without_text.append(file.name)
        if names := find_own_names(text, authors):
            self._names_by_file[file.name] = names
        return StoredFile(stored_name, file.name)

    def list_warnings(self) -> list[Notice]:
        """Return a warning for each kind of fault that was met."""
        warnings = []
        if self._left_out:
            warnings.append(notices.work_left_out(files=self._left_out))
        if self._partly_shown:
            warnings.append(notices.work_partly_shown(files=self._partly_shown))
        if self._names_by_file:
            warnings.append(notices.author_named(names_by_file=self._names_by_file))
        if self._without_text:
            warnings.append(notices.work_unsearched(files=self._without_text))
        return warnings
