"""The catalogue of the warnings of `round`. A list of files or people is given in full, since each needs attention."""

from collections.abc import Iterable, Mapping, Sequence

from peerrank.notices import warning
from peerrank.wording import counted, listed, quoted


def _in_full(names: Sequence[str]) -> str:
    return ", ".join(quoted(name, longest=300) for name in names)


def _with_reasons(entries: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{quoted(name, longest=300)}: {reason.rstrip('.')}" for name, reason in entries)


@warning("work_unmatched")
def work_unmatched(*, files: Sequence[str]) -> str:
    """Some files are named after nobody on the roster, and are not in the round. Rename them, and add them."""
    return (
        f"{counted(len(files), 'file')} matched nobody, and will not be reviewed: {_in_full(files)}. "
        "Name each after its author's id, and add it with `round adjust --work`."
    )


@warning("work_left_out")
def work_left_out(*, files: Sequence[tuple[str, str]]) -> str:
    """Some files cannot be shown to a reviewer, or could be more than one person's. They are not in the round."""
    return (
        f"{counted(len(files), 'file')} could not be used. {_with_reasons(files)}. "
        "Correct each, and add its whole piece again with `round adjust --work`."
    )


@warning("work_missing")
def work_missing(*, people: Sequence[str]) -> str:
    """Some people on the roster have no work in the round. They get no grade, though they may still review."""
    return f"There is no work by {counted(len(people), 'person', 'people')}: {_in_full(people)}."


@warning("work_partly_shown")
def work_partly_shown(*, files: Sequence[tuple[str, str]]) -> str:
    """Parts of some files, such as a chart in a Word file, cannot be shown. A PDF of such a file is shown whole."""
    return (
        f"Reviewers will not see all of {counted(len(files), 'file')}. {_with_reasons(files)}. "
        "Save each as a PDF, and add its whole piece again with `round adjust --work`."
    )


@warning("author_named")
def author_named(*, names_by_file: Mapping[str, Sequence[str]]) -> str:
    """An author's name, id or address stands in their own text, where reviewers will read it."""
    found = _with_reasons((file, listed(names)) for file, names in names_by_file.items())
    return (
        f"Reviewers can read the author's name in {counted(len(names_by_file), 'file')}. {found}. "
        "Take it out, and add the whole piece again with `round adjust --work`."
    )


@warning("work_unsearched")
def work_unsearched(*, files: Sequence[str]) -> str:
    """Some files are pictures or scans, in which an author's name cannot be searched for. Look at them yourself."""
    return f"{counted(len(files), 'file')} had no text in which to look for the author's name: {listed(files)}."


@warning("work_kept")
def dealt_work_kept(*, items: Sequence[str]) -> str:
    """New versions of some pieces were not taken, because reviewers have already been dealt the old ones."""
    return (
        f"The new version of {_in_full(items)} was not taken, because reviewers have been dealt the old one. "
        "Add --replace-work to take it all the same. The reviews of the old one will still count."
    )


@warning("work_kept")
def fuller_work_kept(*, items: Sequence[str]) -> str:
    """New versions of some pieces were not taken, because they lack files that the old ones have."""
    return (
        f"The new version of {_in_full(items)} was not taken, because it lacks a file that the old one has. "
        "Give all of the piece's files, or add --replace-work if the old ones should go."
    )


@warning("roster_of_judges")
def roster_of_judges(*, pieces: int, people: int) -> str:
    """The roster was taken for judges, as there are more pieces than people and none is named after any of them."""
    return (
        f"None of the {pieces:,} pieces is named after any of the {people:,} people, so they are taken for judges. If "
        "they wrote the work, they would be dealt their own: name each file after its author, and start a new round."
    )


@warning("unknown_conflicts")
def unknown_conflicts(*, names: Sequence[str]) -> str:
    """A conflict names somebody who is neither a person nor a group in the round, so it bars nothing."""
    return f"The conflicts name {_in_full(names)}, who are not in the round."


@warning("local_links")
def local_links(*, origin: str) -> str:
    """The links work only on the computer that serves the round. Give `--url` once it is behind HTTPS."""
    return f"These links start with {origin}, and work only on this computer. For other people, give --url."


@warning("no_email")
def no_email(*, people: Sequence[str]) -> str:
    """The roster has no email address for some people, so a mail merge cannot send their links."""
    return f"There is no email address for {counted(len(people), 'person', 'people')}: {listed(people)}."


@warning("marks_unused")
def marks_unused() -> str:
    """In a round of rankings or pairs, marks from staff set no scale until two compared pieces differ in them."""
    return "The staff's marks do not count yet. Mark at least two compared pieces, a weak one and a strong one."


@warning("work_ungraded")
def work_ungraded(*, items: Sequence[str]) -> str:
    """Some pieces have neither a review nor a mark from staff, and so no grade."""
    return f"{counted(len(items), 'piece')} got no review, and so no grade: {_in_full(items)}."
