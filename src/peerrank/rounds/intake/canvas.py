"""Reads the names in Canvas's "Download Submissions", which `lib/content_zipper.rb` in its source makes.

A file is `leeana_LATE_101_5001_essay.pdf`. That is the sortable name in small letters without punctuation, a mark if it
was late, the user's id, the attachment's id, and the student's own name for the file. A text entry ends in
`101_text.html`, and a link in `101_link.html`. A group's work has the group's name and one member's id. With anonymous
grading, `anon_` and a random code stand for the name and the id.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from peerrank.rounds.intake import text_entries
from peerrank.rounds.intake.files import WorkFile
from peerrank.rounds.intake.names import NameIndex, choose_author
from peerrank.rounds.intake.submissions import Account, Author, Entry, Submission, doubt_namesakes

_ANONYMOUS_NAME = "anon"
_PAGE = re.compile(r"(?P<kind>text|link)\.html")
_ENDING = rf"_(?:[1-9]\d*_.+|{_PAGE.pattern})"
_NAMED = re.compile(r"(?P<name>[^\sA-Z.]*?)_(?:LATE_)?(?P<number>[1-9]\d*)" + _ENDING)
_ANONYMOUS = re.compile(r"(?:LATE_)?(?P<name>anon)_(?P<number>[A-Za-z0-9]{5})" + _ENDING)
_DIGITS_OF_A_CHANCE_NUMBER = 2
"""Without a name to confirm it, a number this short is not taken for a Canvas id: `essay_2_1_final.pdf` has none."""


def read_entries(entries: Sequence[Entry], index: NameIndex) -> tuple[list[Submission], list[Entry]]:
    """Return the submissions among these entries, and the entries that Canvas did not name."""
    accounts = [_read_account(entry.name) for entry in entries]
    # Names such as `s1_2024_11_essay.pdf` have the same form. In Canvas's, a number goes with only one name.
    n_names_by_number = Counter(account.number for account in set(accounts) if account)
    files: dict[Account, list[WorkFile]] = defaultdict(list)
    others = []
    has_pages = False
    for entry, account in zip(entries, accounts, strict=True):
        if account is None or n_names_by_number[account.number] > 1:
            others.append(entry)
            continue
        page = _PAGE.fullmatch(entry.name.partition(f"_{account.number}_")[2])
        has_pages = has_pages or page is not None
        files[account] += [_convert_page(file, page["kind"]) if page else file for file in entry.files]
    authors = _find_authors(list(files), index)

    # People's own names for files can have Canvas's form by chance, so there must be a further sign of Canvas.
    names = {account.name for account in files}
    has_canvas_marks = has_pages or _ANONYMOUS_NAME in names or any(map(index.find_whole, names))
    is_whole_download = not others and (len(names) > 1 or any(authors.values()))
    if not has_canvas_marks and not is_whole_download:
        return [], list(entries)
    return [Submission(account.label, files[account], authors[account]) for account in files], others


def _read_account(file_name: str) -> Account | None:
    match = _ANONYMOUS.fullmatch(file_name) or _NAMED.fullmatch(file_name)
    return Account(match["name"], match["number"]) if match else None


def _convert_page(file: WorkFile, kind: str) -> WorkFile:
    """Return the page of a text entry or a link as plain text. `kind` is "text" or "link"."""
    extract = _read_text_entry if kind == "text" else text_entries.read_redirect_address
    return text_entries.as_text_file(file, extract)


def _read_text_entry(html: str) -> str:
    """Return the student's text. It follows the page's title and first heading, which both name the student."""
    return text_entries.plain_text(html.split("</h1>", 1)[-1])


def _find_authors(accounts: list[Account], index: NameIndex) -> dict[Account, Author]:
    """Find each account's person, by the number if the roster has Canvas's numbers, and by the name.

    A roster may have the school's numbers, which can equal Canvas's by chance. The names show which it has.
    """
    by_name = {account: index.find_whole(account.name) for account in accounts}
    by_number = {}
    agreeing = set()  # In these accounts, the name and the number point to the same person.
    for account in accounts:
        mentions = [] if account.name == _ANONYMOUS_NAME else index.find_whole(account.number)
        by_number[account] = [mention for mention in mentions if not mention.is_group]
        if any(name.people & number.people for name in by_name[account] for number in by_number[account]):
            agreeing.add(account)
    n_disagreeing = sum(1 for account in accounts if by_name[account] and account not in agreeing)
    is_any_name_known = any(by_name.values())

    authors: dict[Account, Author] = {}
    for account in accounts:
        if is_any_name_known:
            # The accounts whose names are on the roster vote on whether its numbers are Canvas's.
            trusts_number = account in agreeing or len(agreeing) >= n_disagreeing
        else:
            trusts_number = len(account.number) > _DIGITS_OF_A_CHANCE_NUMBER
        mentions = (by_number[account] if trusts_number else []) + by_name[account]
        authors[account] = choose_author(mentions) if mentions else None
    return doubt_namesakes(authors, certain=agreeing)
