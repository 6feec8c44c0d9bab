"""The handle on one adjudication job."""

from pathlib import Path
from typing import Any, Self

from peerrank.adjudication.options import (
    AddOptions,
    AdjustOptions,
    InitOptions,
    QueueOptions,
    ReplayOptions,
    RunOptions,
    ServeOptions,
    SubmitOptions,
)
from peerrank.adjudication.protocol.job import JURY
from peerrank.adjudication.protocol.record import CODE, REPLAY
from peerrank.adjudication.report.summary import summarise
from peerrank.adjudication.result import TriangleResult
from peerrank.adjudication.review.gold import read_gold
from peerrank.adjudication.review.juries import Special, as_judges, work_through
from peerrank.adjudication.review.sheets import Delivery, submit_sheets, write_sheets
from peerrank.adjudication.workspace import start, store
from peerrank.adjudication.workspace.dealing import Workspace
from peerrank.adjudication.workspace.reviewers import named_or_all, remove, role_warnings
from peerrank.io.table import TableInput
from peerrank.options import IntervalOption, Location, takes
from peerrank.report.result import paths_among


class Triangle:
    """An adjudication job: several annotators' versions of the same documents, and people's decisions between them.

    `Triangle.init` makes one, and `Triangle(work)` opens one.

    Parameters
    ----------
    work : a path
        The folder of the workspace.

    Examples
    --------
    >>> peerrank.Triangle.init("opened", data="examples/tickets/labels.csv", pool=[]).close()
    >>> with peerrank.Triangle("opened") as job:
    ...     job.result().counts["showings"]
    0
    """

    NO_ROW = Special.NO_ROW
    """What a jury function returns if the source has no such row."""

    def __init__(self, work: Location) -> None:
        self._workspace = Workspace(store.connect(Path(work)), Path(work))

    @classmethod
    @takes(InitOptions)
    def init(cls, work: Location | None, options: InitOptions) -> Self:
        """Line up the annotators' versions and make a workspace.

        An annotator is a folder with a file for each document, the name of a rater in `data`, a function that is
        called with each of `documents`, or a dict of versions by document. A dict of annotators gives them names.

        Parameters
        ----------
        work : a path or None
            A folder for the workspace. With None it is kept in memory.
        {options}

        Examples
        --------
        >>> pool = [f"examples/adjudication/{name}" for name in ("alder", "birch", "cedar")]
        >>> peerrank.Triangle.init(None, pool=pool).result().counts["fields"]
        150
        """
        triangle = cls.__new__(cls)
        triangle._workspace = start.create(None if work is None else Path(work), options)
        return triangle

    @takes(AddOptions)
    def add(self, options: AddOptions) -> TriangleResult:
        """Add further documents, or further items of an export, to a job that may be under way.

        They are read and compared as at `init`, and the votes are weighed again. Every decision, link and sheet stays
        good. With no `annotators` or `data`, the folders or files given at `init` are read again.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, text=True, pool={"a": {"may": "All well."}, "b": {"may": "All well."}})
        >>> job.add({"a": {"june": "We sail."}, "b": {"june": "We sail."}}).final
        {'may': 'All well.\\n', 'june': 'We sail.\\n'}
        """
        warnings = start.add(self._workspace, options)
        result = self.result()
        result.warnings += warnings
        return result

    @takes(AdjustOptions)
    def adjust(self, options: AdjustOptions) -> None:
        """Change how much goes to people, and to whom. A budget replaces a target, and a target a budget.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.adjust(budget=0, audit=5)
        >>> job.result().counts["open"]
        5
        """
        if self._workspace.job.systems:
            options.check_suits_systems()
        changes: dict[str, Any] = {} if options.audit is None else {"audit": options.audit}
        if options.budget is not None or options.target_error is not None:
            changes |= {"budget": options.budget, "target_error": options.target_error}
        remove(self._workspace, options.remove_reviewer)
        self._workspace.change(**changes)

    @takes(RunOptions)
    def run(self, options: RunOptions) -> TriangleResult:
        """Let functions decide the cases of their roles. Roles that are left out stay open for people.

        Each is called with a case, and returns the right text, `Triangle.NO_ROW`, or None to skip. A case has
        `document`, `row`, `column`, `candidates`, `context`, `row_in_doubt`, and from an export `item` and `title`.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> pair = {"a": {"log": [{"ship": "Halcyon", "tons": 40}]}, "b": {"log": [{"ship": "Halcyon", "tons": 46}]}}
        >>> job = peerrank.Triangle.init(None, pool=pair)
        >>> job.run(lambda case: max(case.candidates)).final["log"]["tons"].tolist()
        ['46']
        """
        juries = {role: getattr(options, role) for role in (JURY, "jury1", "jury2", "expert")}
        work_through(self._workspace, as_judges(self._workspace, juries), CODE, take_over=False)
        return self.result()

    @takes(ServeOptions)
    def serve(self, options: ServeOptions) -> None:
        """Serve the review page until interrupted. With no `reviewer`, everybody known and each vacant role get a link.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.serve("ana", ready=lambda links, warnings: print(links["ana"]))  # doctest: +SKIP
        http://127.0.0.1:8765/r/SECRET/
        """
        from peerrank.adjudication.review.server import ReviewServer

        workspace = self._workspace
        server = ReviewServer(workspace, named_or_all(workspace, options.reviewer), options)
        options.ready(server.links, [*role_warnings(workspace.job, list(workspace.secrets)), *server.warnings])
        server.run()

    @takes(QueueOptions)
    def queue(self, options: QueueOptions) -> Delivery:
        """Share the open cases among reviewers, and write a sheet for each. Returns `cases` by sheet, and `warnings`.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> job.queue("queued.csv", "ana", limit=3).cases
        {'queued.csv': 3}
        """
        return write_sheets(self._workspace, named_or_all(self._workspace, options.reviewer), options)

    def submit(self, *sheets: TableInput, skip_stale: bool = False) -> Delivery:
        """Record the answers on filled-in sheets: all of them or, if anything is wrong, none.

        Parameters
        ----------
        sheets : paths or DataFrames
            Sheets that `queue` wrote, with the column `choice` or `correction` filled in.
        skip_stale : True or False, default False
            Leave out answers to cases that somebody has answered since, instead of refusing the sheet.

        Examples
        --------
        >>> import pandas as pd
        >>> job = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[])
        >>> _ = job.queue("submitted.csv", "ana", limit=3)
        >>> job.submit(pd.read_csv("submitted.csv").assign(choice=1)).cases
        {'table': 3}
        """
        return submit_sheets(self._workspace, sheets, SubmitOptions(skip_stale=skip_stale).skip_stale)

    @takes(IntervalOption)
    def result(self, options: IntervalOption) -> TriangleResult:
        """Where the job stands now. Its `save` exports the data.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> result = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).result()
        >>> result.effort, result.estimated_error["optimistic"]
        (0.0, True)
        """
        return summarise(self._workspace, options.interval)

    @takes(ReplayOptions)
    def replay(self, options: ReplayOptions) -> TriangleResult:
        """Finish a copy of the job with gold in place of people, and score it. The workspace does not change.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> pool = [f"examples/adjudication/{name}" for name in ("alder", "birch", "cedar")]
        >>> peerrank.Triangle.init(None, pool=pool).replay("examples/adjudication/gold").scores["wer"] < 0.01
        True
        """
        warnings: list[str] = []
        copy = self._workspace.copy(options.seed)
        try:
            gold = read_gold(options.gold, copy.job, warnings)
            work_through(copy, gold.judges(options.jury_error), REPLAY, take_over=True)
            result = summarise(copy, options.interval, gold)
        finally:
            copy.close()
        result.warnings += warnings
        result._inputs += paths_among(options.gold)
        result.settings["jury_error"] = options.jury_error
        return result

    def close(self) -> None:
        """Release the workspace's file. Leaving a `with` block does the same.

        Examples
        --------
        >>> peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).close()
        """
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
