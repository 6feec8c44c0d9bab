"""Working through a job with functions in place of people."""

import time
from collections.abc import Callable, Mapping

from peerrank.adjudication.record import Reviewer, Showing
from peerrank.adjudication.workspace import Verdict, Workspace
from peerrank.progress import report

Judge = Callable[[Showing], Verdict]

# Each round deals this share of what is open, so that the later rounds profit from what the earlier ones taught.
_ROUND = 0.1
_SECONDS_BETWEEN_COMMITS = 1.0


def work_through(workspace: Workspace, judges: Mapping[Reviewer, Judge], channel: str, *, take_over: bool) -> None:
    """Ask until no judge has a case left. Answers given before an error are kept."""
    workspace.enrol(list(judges))
    turn = list(judges)
    while True:
        with workspace.current():
            remaining = {role: workspace.state.remaining(role) for role in workspace.job.roles}
            accuracy, done = workspace.state.accuracy, len(workspace.record.seen)
        report("Asking the juries", done, done + sum(remaining.values()))
        turn = turn[1:] + turn[:1]
        # The most reliable judge draws first, and so gets the hardest cases. Equals take turns.
        order = sorted(turn, key=lambda one: -round(50 * accuracy.get(one.name, 0)))
        shares = {one: max(1, int(_ROUND * remaining[one.role] / len(judges))) for one in order}
        hands = workspace.deal(shares, channel, take_over=take_over)
        if not any(hands.values()):
            return
        verdicts: list[Verdict] = []
        committed = time.monotonic()
        try:
            for reviewer, hand in hands.items():
                for showing in hand:
                    verdicts.append(judges[reviewer](showing))
                    if time.monotonic() > committed + _SECONDS_BETWEEN_COMMITS:
                        workspace.decide(verdicts, despite_stale=True)
                        verdicts, committed = [], time.monotonic()
        finally:
            workspace.decide(verdicts, despite_stale=True)
