"""Reads the names that people gave to files and folders, such as `s01_essay.pdf` or `Essay 2 - Ana Lee/`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from peerrank.rounds.intake.files import WorkFile
from peerrank.rounds.intake.names import Doubt, Mention, NameIndex, choose_author, team_of
from peerrank.rounds.intake.submissions import Entry, Submission
from peerrank.wording import quoted


def is_wrapper(entry: Entry, index: NameIndex) -> bool:
    """Tell whether the only entry of a download is merely the folder around the work, and not one person's work."""
    if not entry.is_folder:
        return False
    mentions = [mention for mention in index.find(entry.name) if mention.is_distinctive or mention.is_whole]
    if any(mention.is_distinctive and not mention.is_group for mention in mentions):
        return False
    # The folder `2` or `Lab 1` may be named after the assignment. What is in it shows whether it is.
    return not mentions or any(mention.is_distinctive for mention in _find_outsiders(entry, mentions, index))


def _find_outsiders(folder: Entry, mentions: list[Mention], index: NameIndex) -> list[Mention]:
    """Return the mentions directly in a folder that fit none of the people or groups whom its own name mentions."""
    teams = {team_of(person) for mention in mentions for person in mention.people}
    inner = [mention for found in _find_mentions(folder.children(), index) for mention in found]
    return [mention for mention in inner if teams.isdisjoint(map(team_of, mention.people))]


def read_entries(entries: Sequence[Entry], index: NameIndex) -> Iterator[Submission]:
    """Yield the submissions in the entries of one folder."""
    for entry, mentions in zip(entries, _find_mentions(entries, index), strict=True):
        is_vague = mentions and not any(mention.is_distinctive for mention in mentions)
        if len(entries) == 1 and is_vague and _find_outsiders(entry, mentions, index):
            # The lone folder `7` with `1.jpg` and `2.jpg` may be one student's pages, or the class's seventh task.
            reason = (
                f"Both the folder {quoted(entry.name)} and the files in it are named like people on the roster. Rename "
                "the folder if it holds the work of several people, and the files if it holds one person's."
            )
            yield Submission(entry.name, entry.files, Doubt(reason))
        elif entry.is_folder and mentions:
            yield from _read_named_folder(entry, mentions, index)
        elif entry.is_folder:
            yield from _read_unnamed_folder(entry, index)
        else:
            yield Submission(entry.label, entry.files, choose_author(mentions) if mentions else None)


def _read_named_folder(folder: Entry, mentions: list[Mention], index: NameIndex) -> list[Submission]:
    """Return the submissions in a folder whose own name has these mentions. No file's name may contradict them."""
    submissions = []
    for file, file_mentions in _find_mentions_by_file(folder, index).items():
        author = choose_author(file_mentions + mentions)
        if isinstance(author, Doubt):
            # The rest of the folder is in doubt too, and a piece with a file missing would be graded unfairly.
            cause = f"Its folder holds {quoted(file.name, 200)}, which must be renamed too. " if file_mentions else ""
            return [Submission(folder.name, folder.files, Doubt(cause + author.reason))]
        submissions.append(Submission(folder.name, [file], author))
    return submissions


def _read_unnamed_folder(folder: Entry, index: NameIndex) -> Iterator[Submission]:
    """Yield the submissions in a folder whose own name mentions nobody."""
    by_file = _find_mentions_by_file(folder, index)
    # Each entry holds the people or groups whom one mention may mean.
    named_teams = {frozenset(map(team_of, mention.people)) for found in by_file.values() for mention in found}
    children = folder.children()
    n_named_children = sum(any(by_file[file] for file in child.files) for child in children)
    if not named_teams:
        yield Submission(folder.name, folder.files, None)
    elif len(named_teams) > 1 and n_named_children > len(children) / 2:
        yield from read_entries(children, index)  # It holds the work of a section or a class.
    else:
        # It may be the work of someone who is not on the roster, about someone who is.
        reason = (
            f"The folder {quoted(folder.name)} names nobody on the roster, but a file in it does. Rename the folder to "
            "its author's id, or move the files out of it."
        )
        yield Submission(folder.name, folder.files, Doubt(reason))


def _find_mentions_by_file(folder: Entry, index: NameIndex) -> dict[WorkFile, list[Mention]]:
    """Return the distinctive mentions in each file's path below the folder."""
    by_file = {}
    for file in folder.files:
        names = file.name.split("/")[folder.depth :]
        by_file[file] = [mention for name in names for mention in index.find(name) if mention.is_distinctive]
    return by_file


def _find_mentions(entries: Sequence[Entry], index: NameIndex) -> list[list[Mention]]:
    """Return the mentions that count in each entry's name.

    One that may be there by chance counts if it is the whole name, or if other people's files have the same words
    around theirs, as `will_essay` and `may_essay` do. A number must then come first, because `Essay 1` and `Essay 2`
    count essays.
    """
    # The file `ana.lee` has no suffix, so the full name is tried first.
    found = [index.find_whole(entry.name) or index.find(entry.label) for entry in entries]
    names_by_pattern = defaultdict(set)
    for mentions in found:
        for mention in mentions:
            names_by_pattern[mention.before, mention.is_group, mention.after].add(mention.letters)

    def follows_pattern(mention: Mention) -> bool:
        is_counter = mention.letters.isdecimal() or len(mention.letters) == 1
        names = names_by_pattern[mention.before, mention.is_group, mention.after]
        return len(names) > 1 and not (is_counter and mention.before)

    return [
        [mention for mention in mentions if mention.is_distinctive or mention.is_whole or follows_pattern(mention)]
        for mentions in found
    ]
