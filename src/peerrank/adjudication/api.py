"""Holds `Triangle`, the public handle on one adjudication job. Each step of `peerrank triangle` is a method of it."""

from pathlib import Path
from typing import Self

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
from peerrank.adjudication.protocol.history import CODE, REPLAY
from peerrank.adjudication.protocol.job import EXPERT, JURY, SYSTEM_JURIES
from peerrank.adjudication.report.snapshot import take_snapshot
from peerrank.adjudication.result import TriangleResult, make_result
from peerrank.adjudication.review.gold import Gold
from peerrank.adjudication.review.gold_alignment import read_gold
from peerrank.adjudication.review.juries import Special, make_judges, work_through
from peerrank.adjudication.review.sheets import Delivery, submit_sheets, write_sheets
from peerrank.adjudication.workspace import store
from peerrank.adjudication.workspace.queue import Workspace
from peerrank.adjudication.workspace.reviewers import choose_reviewers, remove_reviewers, warn_of_conflicting_roles
from peerrank.adjudication.workspace.start import add_documents, choose_limits, create_workspace
from peerrank.io.table import TableInput
from peerrank.notices import Notice
from peerrank.options import IntervalOption, Location, takes
from peerrank.report.result import paths_among


class Triangle:
    """An adjudication job: several annotators' versions of the same documents, and people's decisions between them.

    `Triangle.init` makes one, and `Triangle(work)` opens one. A workspace of an older format is migrated as it opens.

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
        triangle._workspace = create_workspace(None if work is None else Path(work), options)
        return triangle

    @takes(AddOptions)
    def add(self, options: AddOptions) -> TriangleResult:
        """Add further documents, or further items of an export, to a job that may be under way.

        They are read and compared as at `init`, and the votes are weighed again. Every decision, link and sheet stays
        valid. With no `annotators` or `data`, the folders or files given at `init` are read again.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> job = peerrank.Triangle.init(None, text=True, pool={"a": {"may": "All well."}, "b": {"may": "All well."}})
        >>> job.add({"a": {"june": "We sail."}, "b": {"june": "We sail."}}).final
        {'may': 'All well.\\n', 'june': 'We sail.\\n'}
        """
        warnings = add_documents(self._workspace, options)
        result = self.result()
        result.warnings += warnings
        return result

    @takes(AdjustOptions)
    def adjust(self, options: AdjustOptions) -> None:
        """Change how much goes to people, and to whom. A new budget or target replaces whichever was set before.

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
        if self._workspace.job.n_systems:
            options.check_suits_systems()
        remove_reviewers(self._workspace, options.remove_reviewer)
        self._workspace.change_settings(**choose_limits(self._workspace.settings, options))

    @takes(RunOptions)
    def run(self, options: RunOptions) -> TriangleResult:
        """Let functions decide the cases of their roles. Roles that are left out stay open for people.

        Each is called with a case, and returns the right text, `Triangle.NO_ROW`, or None to skip. A case has
        `document`, `row`, `column`, `candidates`, `context`, `row_in_doubt`, and from an export `item`, `title` and
        `content`, which has all of the item's own fields by name.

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
        functions = {role: getattr(options, role) for role in (JURY, *SYSTEM_JURIES, EXPERT)}
        work_through(self._workspace, make_judges(self._workspace.job, functions), CODE, take_over=False)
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
        server = ReviewServer(workspace, choose_reviewers(workspace, options.reviewer), options)
        role_warnings = warn_of_conflicting_roles(workspace.job, list(workspace.secrets))
        options.ready(server.links, [*role_warnings, *server.warnings])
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
        return write_sheets(self._workspace, choose_reviewers(self._workspace, options.reviewer), options)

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
        """Return where the job stands now. The result's `save` exports the data.

        Parameters
        ----------
        {options}

        Examples
        --------
        >>> result = peerrank.Triangle.init(None, data="examples/tickets/labels.csv", pool=[]).result()
        >>> result.effort, result.estimated_error["value"]
        (0.0, None)
        """
        return make_result(take_snapshot(self._workspace), options.interval)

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
        warnings: list[Notice] = []
        copy = self._workspace.copy_to_memory(options.seed)
        try:
            gold = Gold(copy.job, read_gold(options.gold, copy.job.ballots, warnings))
            work_through(copy, gold.simulate_judges(options.jury_error), REPLAY, take_over=True)
            result = make_result(take_snapshot(copy, gold), options.interval)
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
