"""Moodle Workshop: the saved page of its grades report, replies of its web services, or a backup with user data.

The workshop is the task, the submission is the item, and the reviewer is the rater. `backup`, `report_page` and
`replies` each read one kind of input. `reports` joins the pages and the replies, and `coverage` tells whether they hold
the whole class. All of them fill in the classes of `model`, which `questions` turns into Judgements, so that a workshop
gives the same ones however it was saved.
"""

from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.errors import InputError
from peerrank.io.notices import files as notices
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.files import files_in
from peerrank.io.platforms.common.user_options import refuse_options
from peerrank.io.platforms.moodle import backup, replies, report_page
from peerrank.io.platforms.moodle.questions import to_judgements
from peerrank.io.platforms.moodle.reports import join_reports
from peerrank.io.source import Source

OPTIONAL_FIELDS = "assessments feedback* gradeover* gradinggrade* peercomment submissiongrade* subplugin_*"

_SAVED_SUFFIXES = (".html", ".htm", ".mhtml", ".mht", ".webarchive", ".json")
"""The endings of the pages and the replies in a folder."""


def detect(source: Source) -> bool:
    """Tell whether this is a backup of a workshop, a page or a reply, or a folder of pages and replies."""
    return backup.is_backup(source) or any(map(_is_page_or_reply, files_in(source, _SAVED_SUFFIXES)))


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    """Read the completed assessments of every workshop."""
    refuse_options(options, "Moodle", "task", "author")
    backups = [source for source in sources if backup.is_backup(source)]
    if len(backups) == len(sources):
        return to_judgements(backup.read_backups(backups), options)
    if backups:
        raise backups[0].error(
            "a backup cannot be read together with Moodle's pages or replies, since its assessments would count "
            "twice. Give one or the other.",
            code="mixed_formats",
        )

    files = [file for source in sources for file in _choose_files(source)]
    pages = report_page.read_pages([file for file in files if report_page.is_report_page(file)])
    other_files = [file for file in files if not report_page.is_report_page(file)]
    return to_judgements(join_reports(pages, replies.read_replies(other_files)), options)


def _is_page_or_reply(file: Source) -> bool:
    try:
        return report_page.is_report_page(file) or replies.is_reply(file)
    except InputError:
        return False


def _choose_files(source: Source) -> list[Source]:
    """Return the file itself, or the pages and replies in a folder. Stop if there are none."""
    candidates = files_in(source, _SAVED_SUFFIXES)
    # A browser puts a page's pictures and frames in a folder whose name ends so.
    candidates = [file for file in candidates if file is source or not file.path.parent.name.endswith("_files")]
    chosen = [file for file in candidates if _is_page_or_reply(file)]
    if not chosen:
        raise source.error(
            "it holds no Moodle workshop. Give the saved page of the workshop's grades report, replies of the web "
            "services, or a backup."
        )
    skipped = [file.name for file in candidates if not _is_page_or_reply(file)]
    if skipped:
        source.warnings.append(notices.files_not_read(container=source.name, files=skipped))
    return chosen
