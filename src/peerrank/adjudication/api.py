"""The handle on one adjudication job."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

from peerrank.adjudication import start, store
from peerrank.adjudication.annotators import Team, gather
from peerrank.adjudication.gold import Gold
from peerrank.adjudication.gold_files import read_gold_tables
from peerrank.adjudication.grid import Tally
from peerrank.adjudication.job import JURY, Settings
from peerrank.adjudication.offline import Delivery, submit_sheets, write_sheets
from peerrank.adjudication.record import CODE, REPLAY, Reviewer
from peerrank.adjudication.result import TriangleResult
from peerrank.adjudication.reviewers import Juries, Special, as_judges, parse_reviewers, role_warnings
from peerrank.adjudication.rounds import work_through
from peerrank.adjudication.summary import summarise
from peerrank.adjudication.workspace import Workspace
from peerrank.errors import OptionError
from peerrank.io.gold_and_weights import read_all_weights
from peerrank.io.options import ReadOptions
from peerrank.io.source import Source
from peerrank.io.table import TableInput
from peerrank.options import check_choice, check_count, check_interval
from peerrank.progress import Progress, reporting_to
from peerrank.report.result import paths_among
from peerrank.similarity.options import split_measure_options

Location = str | PathLike[str]

_SIMULATED_JURORS = 3


class Triangle:
    """An adjudication job. `Triangle.init` makes one, and `Triangle(work)` opens one."""

    NO_ROW = Special.NO_ROW
    """What a jury function returns if the source has no such row."""

    def __init__(self, work: Location) -> None:
        self._workspace = Workspace(store.connect(Path(work)), Path(work))

    @classmethod
    def init(
        cls,
        work: Location | None,
        *,
        pool: Team | None = None,
        system: Sequence[Team] | None = None,
        data: Any = None,
        documents: Any = None,
        columns: Sequence[str] | None = None,
        match: str = "normalised",
        similarity: float | None = None,
        budget: float | None = None,
        target_error: float | None = None,
        reliability_from: Any = None,
        audit: int | None = None,
        reviewer: str | Sequence[str] = (),
        sources: Location | None = None,
        seed: int = 0,
        progress: Progress | None = None,
        **options: Any,
    ) -> Self:
        """Line up the annotators' versions and write the workspace `work`; with None, keep it in memory.

        `pool` is the annotators of the weighted protocol, and `system` one or two pairs for the Double Triangle.
        An annotator is a folder of tables, the name of a rater in `data`, a function that is called with each of
        `documents`, or a dict of tables by document. `options` choose a `soft` measure, or say how to read `data`.
        """
        if (pool is None) == (not system):
            raise OptionError("Give either --pool or --system.")
        start.check_limits(pool is not None, budget, target_error, audit)
        check_choice("--match", match, ("normalised", "exact"))
        check_count("--seed", seed, 0)
        start.check_share("--similarity", similarity)
        soft, reading = split_measure_options(options)
        if (similarity is not None and not soft) or (soft and match == "exact"):
            raise OptionError("--soft and --match exact exclude each other." if soft else "--similarity needs --soft.")
        if reliability_from is not None and pool is None:
            raise OptionError("--reliability-from needs --pool. With --system, no vote is weighed.")
        folder = None if work is None else Path(work)
        if folder:
            store.refuse_existing(folder)
        with reporting_to(progress):
            teams = [pool] if pool is not None else system or []
            named = [list(team.values()) if isinstance(team, Mapping) else team for team in teams]
            settings = Settings(
                id="",
                seed=int(seed),
                budget=budget,
                target_error=target_error,
                audit=int(audit or 0),
                weights={} if reliability_from is None else read_all_weights(reliability_from),
                sources=start.sources_folder(sources),
                inputs=[str(path) for path in paths_among(*(named if data is None else [data]), reliability_from)],
                matching={"match": match},
            )
            tally = Tally()
            gathered = gather(teams, data, documents, columns, reading, tally)
            start.check_teams(gathered.teams, pool is not None)
            job, settings = start.build(
                gathered, settings, tally, is_pool=pool is not None, soft=soft, similarity=similarity
            )
            reviewers = parse_reviewers(reviewer, job.roles, ())
            triangle = cls.__new__(cls)
            triangle._workspace = Workspace(store.create(folder, job, settings), folder, job)
        triangle._workspace.enrol(reviewers)
        return triangle

    def adjust(
        self, *, budget: float | None = None, target_error: float | None = None, audit: int | None = None
    ) -> None:
        """Change how much goes to people. A budget replaces a target, and a target a budget."""
        start.check_limits(not self._workspace.job.systems, budget, target_error, audit)
        changes: dict[str, Any] = {} if audit is None else {"audit": int(audit)}
        if budget is not None or target_error is not None:
            changes |= {"budget": budget, "target_error": target_error}
        if not changes:
            raise OptionError("Give --budget, --target-error or --audit.")
        self._workspace.change(**changes)

    def run(
        self,
        jury: Juries | None = None,
        *,
        jury1: Juries | None = None,
        jury2: Juries | None = None,
        expert: Juries | None = None,
        progress: Progress | None = None,
    ) -> TriangleResult:
        """Let functions, or dicts of them by name, decide the cases of their roles.

        Each is called with a case, and returns the right text, `Triangle.NO_ROW`, or None to skip.
        """
        judges = as_judges(self._workspace.job, {JURY: jury, "jury1": jury1, "jury2": jury2, "expert": expert})
        with reporting_to(progress):
            work_through(self._workspace, judges, CODE, take_over=False)
        return self.result()

    def serve(
        self,
        reviewer: str | Sequence[str] = (),
        *,
        ready: Callable[[Mapping[str, str], Sequence[str]], None],
        sources: Location | None = None,
        host: str = "127.0.0.1",
        port: int = 8765,
        url: str | None = None,
        new_links: bool = False,
    ) -> None:
        """Serve the review page until interrupted. `ready` is given each reviewer's secret link, and any warnings."""
        from peerrank.adjudication.review.server import ReviewServer

        workspace = self._workspace
        folder = start.sources_folder(sources or workspace.settings.sources)
        named = self._reviewers(reviewer)
        workspace.enrol(named, new_secrets=new_links)
        server = ReviewServer(
            workspace, named, folder, (host, port), url, lambda path: Source(path, ReadOptions()).text
        )
        links = {
            name if role in (name, JURY) else f"{name}={role}": link for (name, role), link in server.links.items()
        }
        ready(links, [*role_warnings(workspace.job, list(workspace.secrets)), *server.warnings])
        server.run()

    def queue(
        self,
        out: Location,
        reviewer: str | Sequence[str] = (),
        *,
        limit: int | None = None,
        take_over: bool = False,
        skipped: bool = False,
    ) -> Delivery:
        """Share the open cases among reviewers, and write a sheet for each into the folder `out`."""
        check_count("--limit", limit)
        return write_sheets(self._workspace, Path(out), self._reviewers(reviewer), limit, take_over, skipped)

    def submit(self, *sheets: TableInput, skip_stale: bool = False) -> Delivery:
        """Record the answers on filled-in sheets: all of them or, if anything is wrong, none."""
        return submit_sheets(self._workspace, sheets, skip_stale)

    def result(self, *, interval: float = 0.95) -> TriangleResult:
        """Where the job stands now. Its `save` exports the data."""
        check_interval(interval)
        return summarise(self._workspace, interval)

    def replay(
        self,
        gold: Any,
        *,
        jury_error: float = 0.0,
        seed: int | None = None,
        interval: float = 0.95,
        progress: Progress | None = None,
    ) -> TriangleResult:
        """Finish a copy of the job with `gold` in place of people, who err with probability `jury_error`."""
        start.check_share("--jury-error", jury_error)
        check_count("--seed", seed, 0)
        check_interval(interval)
        job, warnings = self._workspace.job, list[str]()
        with reporting_to(progress):
            known = Gold(job, read_gold_tables(gold, job.ballots, warnings))
            copy = self._workspace.copy(job.seed if seed is None else int(seed))
            people = [Reviewer(f"simulated {role}", role) for role in job.roles]
            if not job.systems:
                people = [Reviewer(f"simulated juror {n + 1}", JURY) for n in range(_SIMULATED_JURORS)]
            judges = {one: known.judge(jury_error, f"{copy.job.seed} {one.name}") for one in people}
            try:
                work_through(copy, judges, REPLAY, take_over=True)
                result = summarise(copy, interval, known)
            finally:
                copy.close()
        result.warnings += warnings
        result._inputs += paths_among(gold)
        result.settings["jury_error"] = jury_error
        return result

    def close(self) -> None:
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reviewers(self, given: str | Sequence[str]) -> list[Reviewer]:
        """Those named or, if none are, everybody known, and for a role that nobody has, somebody called after it."""
        with self._workspace.current():
            known, roles = list(self._workspace.secrets), self._workspace.job.roles
        vacant = [Reviewer(role, role) for role in roles if all(one.role != role for one in known)]
        return parse_reviewers(given, roles, known) or known + vacant
