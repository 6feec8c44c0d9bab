"""Reads the names in Moodle's "Download all submissions", which `mod/assign/classes/downloader.php` makes.

A folder is `Ana Lee_17_assignsubmission_file`, and without folders a file's name begins in that way. The number belongs
to this assignment and is not the user's id, so only the name can be matched. A group's work has the group's name, or in
older versions comes once for each member, as `Team A-Ana Lee`. With blind marking everyone is `Participant`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from peerrank.rounds.intake import text_entries
from peerrank.rounds.intake.files import WorkFile
from peerrank.rounds.intake.names import Mention, NameIndex, choose_author
from peerrank.rounds.intake.submissions import Account, Author, Entry, Submission, doubt_namesakes

_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<number>\d+))?_assignsubmission_(?P<plugin>[a-z0-9]+)(?:_.*)?")


def read_entries(entries: Sequence[Entry], index: NameIndex) -> tuple[list[Submission], list[Entry]]:
    """Return the submissions among these entries, and the entries that Moodle did not name."""
    files: dict[Account, list[WorkFile]] = defaultdict(list)
    others = []
    for entry in entries:
        match = _NAME.fullmatch(entry.name)
        if match:
            account = Account(match["name"], match["number"] or "")
            files[account] += [_convert_text_entry(file, match["plugin"]) for file in entry.files]
        else:
            others.append(entry)

    prefixes = Counter(prefix for account in files for prefix, _ in _split_at_hyphens(account.name))
    authors: dict[Account, Author] = {}
    for account in files:
        mentions = _find_mentions(account.name, prefixes, index)
        authors[account] = choose_author(mentions) if mentions else None
    authors = doubt_namesakes(authors)
    return [Submission(account.label, files[account], authors[account]) for account in files], others


def _convert_text_entry(file: WorkFile, plugin: str) -> WorkFile:
    """Return a text entry as plain text, and any other file as it is."""
    # The page's name is in the teacher's language. The files beside it are the pictures in the text.
    is_text_entry = plugin == "onlinetext" and file.suffix == ".html"
    return text_entries.as_text_file(file, text_entries.plain_text) if is_text_entry else file


def _find_mentions(name: str, prefixes: Counter[str], index: NameIndex) -> list[Mention]:
    """Return whom a name means. `prefixes` counts the accounts whose names have each text before a hyphen."""
    # A name that is a number is a group's, whoever has that id.
    mentions = [mention for mention in index.find_whole(name) if mention.is_group or not name.isdecimal()]
    if mentions:
        return mentions
    for prefix, rest in _split_at_hyphens(name):
        group = [mention for mention in index.find_whole(prefix) if mention.is_group]
        member = [mention for mention in index.find_whole(rest) if mention.is_distinctive and not mention.is_group]
        # Mary-Ana Lee is not Ana Lee of the group Mary, unless the roster or another member shows that there is one.
        if member and (group or prefixes[prefix] > 1):
            return member + group
    return []


def _split_at_hyphens(name: str) -> Iterator[tuple[str, str]]:
    """Yield the text before and after each hyphen."""
    for hyphen in re.finditer("-", name):
        yield name[: hyphen.start()], name[hyphen.end() :]
