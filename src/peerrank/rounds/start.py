"""Makes a round from a roster, the work, and the organiser's choices."""

import shlex
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from peerrank.data.vocabulary import RATER, meaning
from peerrank.errors import InputError, OptionError
from peerrank.grading.rubric import read_rubric
from peerrank.io.options import ReadOptions
from peerrank.io.roster import Roster, read_conflicts, read_roster
from peerrank.io.roster.platforms import Platform
from peerrank.io.table import read_table
from peerrank.notices import Notice
from peerrank.options import Table
from peerrank.rounds import notices
from peerrank.rounds.adjusting import check_deadline
from peerrank.rounds.intake import Intake, read_work
from peerrank.rounds.membership import DEFAULT_STAFF, enrol, enrol_staff
from peerrank.rounds.options import InitOptions
from peerrank.rounds.people import Person, read_people
from peerrank.rounds.pieces import NewPiece, record_pieces, store_work
from peerrank.rounds.records import SINGLE_GRADE, Criterion, Kind, Role, Settings
from peerrank.rounds.shares import check_plan, share_needed
from peerrank.rounds.store import FORMAT, WORK_FOLDER, Store
from peerrank.wording import counted, listed

MAX_RANKED = 6
"""People rank no more pieces than this at a time."""
USUAL_RANKED = 4


class _People(NamedTuple):
    """Who is in the round. A person may be on both lists."""

    roster: Roster | None
    authors: list[Person]
    reviewers: list[Person]
    conflicts: dict[str, set[str]]
    """For each reviewer, the people whose work they may not review."""


def create_round(folder: Path, options: InitOptions) -> list[Notice]:
    """Make the round in this folder, and return the warnings for its organiser. After an error there is no round."""
    _refuse_used_folder(folder)
    criteria = SINGLE_GRADE if options.rubric is None else _read_criteria(options.rubric)
    deadline = None if options.deadline is None else check_deadline(options.deadline)
    people, roster_warnings = _read_everyone(options)
    intake = read_work(Path(options.work), people.authors)
    has_authors = _is_by_the_roster(intake, people, options)
    if not has_authors and people.roster is not None and not _is_headed_as_judges(people.roster):
        roster_warnings.append(notices.roster_of_judges(pieces=len(intake.unmatched), people=len(people.authors)))
    kind: Kind = "rank" if options.rank else "pairs" if options.pairs else "rubric"
    settings = Settings(
        title=options.title or folder.resolve().name,
        instructions=options.instructions,
        kind=kind,
        criteria=criteria,
        reviews=options.reviews,
        pieces_per_review=_count_pieces_per_review(kind, options.reviews),
        cutoff=options.cutoff,
        deadline=deadline,
        individual=options.individual,
        has_authors=has_authors,
    )
    try:
        pieces, work_warnings = store_work(
            folder, intake, people.authors, has_authors=has_authors, individual=options.individual
        )
        _refuse_too_little_work(pieces, options, work_warnings)
        Store.create(folder, lambda store: _record_start(store, settings, people, pieces, options.staff))
    except FileExistsError:
        _refuse_used_folder(folder)
        raise
    except BaseException:
        if not (folder / FORMAT.file_name).exists():
            shutil.rmtree(folder / WORK_FOLDER, ignore_errors=True)
        raise
    with Store(folder) as store, store.reading() as state:
        without_work = [person.id for person in people.authors if has_authors and state.work_of(person) is None]
    missing_warnings = [notices.work_missing(people=without_work)] if without_work else []
    return [*roster_warnings, *work_warnings, *missing_warnings]


def _refuse_used_folder(folder: Path) -> None:
    """Stop unless a round can go into this folder without touching anything that is there."""
    if (folder / FORMAT.file_name).exists():
        raise InputError(
            f"{folder} already holds a round, which is never overwritten. Name another folder or, for late work, run "
            f"`peerrank round adjust {shlex.quote(str(folder))} --work PATH`.",
            code="round_exists",
        )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. A round needs a folder.")
    if (folder / WORK_FOLDER).exists():
        raise InputError(f"{folder / WORK_FOLDER} exists, and a round keeps its own copies there. Name a new folder.")


def _read_criteria(rubric: Table) -> tuple[Criterion, ...]:
    """Read a rubric as `grade` does, and also the descriptions that reviewers are shown."""
    rows = read_rubric(rubric)
    table = read_table(rubric)
    tasks = {row.task for row in rows} - {""}
    if len(tasks) > 1 or len({row.name for row in rows}) < len(rows):
        raise table.error(f"it has rows for the tasks {listed(sorted(tasks))}. Keep one task's.", code="bad_rubric")
    if not sum(row.weight for row in rows) > 0:
        raise table.error("no criterion has a weight above 0.", code="bad_rubric")
    if not np.isfinite([(row.maximum, row.weight) for row in rows]).all():
        raise table.error("every max and weight must be a number.", code="bad_rubric")
    column = table.find("description", "descriptions", "guidance")
    descriptions = [""] * len(rows) if column is None else table.texts(column)
    described = zip(rows, descriptions, strict=True)
    return tuple(Criterion(row.name, row.maximum, row.weight, description) for row, description in described)


def _read_everyone(options: InitOptions) -> tuple[_People, list[Notice]]:
    """Read the roster, the judges, and the conflicts among those on the roster."""
    file_options = ReadOptions(sheet=options.sheet, encoding=options.encoding)
    warnings: list[Notice] = []
    judges = []
    if options.judges is not None:
        panel = read_roster(options.judges, options=ReadOptions(encoding=options.encoding))
        judges = read_people(panel)
        warnings += panel.warnings
        # A conflict that barred nothing would go unnoticed until the wrong judge had marked the work.
        if options.conflicts or any(panel.conflicts):
            raise OptionError("Conflicts are between people on the roster, so they cannot go with --judges.")
    if options.roster is None:
        return _People(None, [], judges, {}), warnings

    roster = read_roster(options.roster, student=options.student, group=options.group, options=file_options)
    authors = read_people(roster)
    conflicts, conflict_warnings = _read_conflicts(roster, options.conflicts or ())
    return _People(roster, authors, judges or authors, conflicts), [*warnings, *roster.warnings, *conflict_warnings]


def _read_conflicts(roster: Roster, tables: Sequence[Table]) -> tuple[dict[str, set[str]], list[Notice]]:
    """Return the authors who are barred to each student, by the rules of `assign`."""
    conflicts = read_conflicts(roster, tables)
    barred_authors: dict[str, set[str]] = defaultdict(set)
    for reviewers, authors in conflicts.barred:
        for row in reviewers:
            barred_authors[roster.students[row]].update(roster.students[author] for author in authors)
    warnings = [notices.unknown_conflicts(names=sorted(conflicts.unknown))] if conflicts.unknown else []
    return barred_authors, warnings


def _is_by_the_roster(intake: Intake, people: _People, options: InitOptions) -> bool:
    """Tell whether the people on the roster wrote the work, or only judge it. Stop if it could be either.

    If a class were taken for a panel of judges, its students would be dealt their own work.
    """
    if people.roster is None:
        return False
    n_unmatched = len(intake.unmatched)
    if len(intake.by_person) >= n_unmatched:
        return True
    if options.judges is None and not intake.by_person:
        is_gradebook = type(people.roster.platform) is not Platform
        is_like_a_class = is_gradebook or any(people.roster.groups) or n_unmatched <= len(people.authors)
        if _is_headed_as_judges(people.roster) or not is_like_a_class:
            return False
    names = listed(files[0].name for files in intake.unmatched.values())
    raise InputError(
        f"{options.work}: {counted(n_unmatched, 'piece')} of {n_unmatched + len(intake.by_person):,} matched nobody on "
        f"the roster, such as {names}. If the roster's people wrote the work, name each file after its author's id, "
        f"such as {people.authors[0].id}.pdf. If they only judge it, give their list as --judges, with no --roster.",
        code="ambiguous_work",
    )


def _is_headed_as_judges(roster: Roster) -> bool:
    """Tell whether the roster's column of ids has a heading such as `judge` or `marker`."""
    return meaning(roster.student_column).stem in RATER


def _count_pieces_per_review(kind: Kind, reviews: int) -> int:
    """Return how many pieces are shown at once. In a class, a ranking of `reviews` pieces is each student's share."""
    if kind == "rank":
        return reviews if reviews <= MAX_RANKED else USUAL_RANKED
    return 2 if kind == "pairs" else 1


def _refuse_too_little_work(pieces: Sequence[NewPiece], options: InitOptions, warnings: Sequence[Notice]) -> None:
    if len(pieces) < (2 if options.rubric is None else 1):
        cause = f"{options.work} holds {counted(len(pieces), 'piece')} that can be reviewed, which is too few."
        raise InputError(" ".join([cause, *warnings]), code="no_work")


def _record_start(
    store: Store, settings: Settings, people: _People, pieces: Sequence[NewPiece], staff: Sequence[str]
) -> None:
    """Record the round's first events. Stop if its plan cannot be met."""
    store.record("settings", **asdict(settings))
    reviewer_ids = {person.id for person in people.reviewers}
    # Somebody who is on both lists keeps the roster's details, since those say what their work is.
    everyone = {person.id: person for person in [*people.reviewers, *people.authors]}
    for person in everyone.values():
        role: Role = "reviewer" if person.id in reviewer_ids else "author"
        enrol(store, person, role, people.conflicts.get(person.id, ()))
    record_pieces(store, pieces)
    enrol_staff(store, staff or [DEFAULT_STAFF])
    check_plan(store.state)
    store.record("settings", share=share_needed(store.state))
