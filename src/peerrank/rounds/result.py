"""The result of `Round.status`."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from peerrank.notices import Notice
from peerrank.report.content import Block, Table
from peerrank.report.result import Result
from peerrank.rounds import report, standing
from peerrank.rounds.standing import Fit, Row
from peerrank.rounds.state import State


@dataclass(eq=False, repr=False, kw_only=True)
class RoundResult(Result):
    """Where a round stands. Each table is saved as the CSV file of its name.

    Examples
    --------
    >>> judges, work = "examples/round/judges.csv", "examples/round/essays"
    >>> status = peerrank.Round.init("panel", judges=judges, work=work, pairs=True, reviews=6).status()
    >>> status.counts["owed"], len(status.people)
    (36, 4)
    """

    people: pd.DataFrame
    """Each student or judge, with the reviews that they have `done` and that are still `owed`."""
    items: pd.DataFrame
    """Each piece with its grade, best first. After the release, these are the grades that the authors see."""
    flagged: pd.DataFrame
    """The reviewers whom `grade` flags."""
    regrade: pd.DataFrame
    """The pieces that staff should mark next."""
    requests: pd.DataFrame
    """The authors' requests for a second look."""
    comments: pd.DataFrame
    """Every comment, with its writer and the `id` by which it can be hidden."""
    _summary: Sequence[str]

    def _tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("people", "items", "flagged", "regrade", "requests", "comments")}

    def _overview(self) -> list[Block]:
        blocks: list[Block] = list(self._summary)
        if not self.counts["judgements"]:
            return blocks
        item_headings = {"item": "Item", "score": "Score", "low": "Low", "high": "High", "reviews": "Reviews"}
        if self.items["p_cutoff"].notna().any():
            item_headings["p_cutoff"] = "Chance of a pass"
        request_headings = {"item": "Item", "student": "From", "text": "Request"}
        owing_headings = {"student": "Id", "name": "Name", "done": "Done", "owed": "Owed"}
        tables = [
            Table(self.requests[self.requests["is_open"].astype(bool)], request_headings, "Asked for a second look"),
            Table(self.people[self.people["owed"] > 0], owing_headings, "Who owes reviews"),
            Table(self.items, item_headings, "Results"),
            Table(self.flagged, {"rater": "Id", "name": "Name", "flag": "Flag"}, "Flagged reviewers"),
            Table(self.regrade, {"item": "Item", "reason": "Why"}, "For staff to mark next"),
        ]
        return [*blocks, *(table for table in tables if len(table.frame))]


def make_result(state: State, fit: Fit, warnings: Sequence[Notice] = ()) -> RoundResult:
    """Return the round's status, with the grades of this fit and these further warnings."""
    progress = report.count_progress(state)
    settings = state.settings
    items = _tabulate(standing.list_items(state, fit), standing.ITEM_COLUMNS)
    counts = {"judgements": progress["done"], "items": len(items), "raters": state.n_reviewers, "dropped": {}}
    return RoundResult(
        people=_tabulate(standing.list_people(state), standing.PEOPLE_COLUMNS),
        items=items.astype(dict.fromkeys(["score", "low", "high", "p_cutoff", "staff_grade"], float)),
        flagged=_tabulate(fit.flagged, standing.FLAG_COLUMNS),
        regrade=_tabulate(standing.list_regrades(state, fit), standing.REGRADE_COLUMNS),
        requests=_tabulate(standing.list_requests(state), standing.REQUEST_COLUMNS),
        comments=_tabulate(standing.list_comments(state), standing.COMMENT_COLUMNS),
        counts=counts | {"owed": progress["owed"], "short": progress["short"]},
        warnings=[*warnings, *fit.warnings],
        settings={
            "title": settings.title,
            "kind": settings.kind,
            "reviews": settings.reviews,
            "cutoff": settings.cutoff,
            "stage": report.name_stage(state),
        },
        _summary=[
            report.describe_plan(state),
            f"{report.describe_progress(state, progress)} {report.describe_stage(state)}",
        ],
    )


def _tabulate(rows: Sequence[Row], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(columns))
