"""Setting a job up: reading, lining up, weighing the votes, and writing the workspace."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from peerrank.adjudication.align.annotators import gather
from peerrank.adjudication.align.ballots import Ballots, Tally, collect, merge_alike
from peerrank.adjudication.options import InitOptions
from peerrank.adjudication.protocol.job import Annotator, Job, Settings
from peerrank.adjudication.protocol.weights import estimate, find_patterns
from peerrank.adjudication.workspace import store
from peerrank.adjudication.workspace.dealing import Workspace
from peerrank.adjudication.workspace.reviewers import parse_reviewers
from peerrank.errors import InputError, Notice, OptionError
from peerrank.io.gold_and_weights import read_all_weights
from peerrank.options import Location
from peerrank.progress import report
from peerrank.report.result import paths_among
from peerrank.similarity.options import MeasureOptions
from peerrank.wording import counted, listed


def create(folder: Path | None, options: InitOptions) -> Workspace:
    if folder:
        store.refuse_existing(folder)
    named = [list(team.values()) if isinstance(team, Mapping) else team for team in options.teams]
    inputs = paths_among(*(named if options.data is None else [options.data]), options.reliability_from)
    settings = Settings(
        id=secrets.token_hex(8),
        seed=options.seed,
        budget=options.budget,
        target_error=options.target_error,
        audit=options.audit or 0,
        weights={} if options.reliability_from is None else read_all_weights(options.reliability_from),
        sources=sources_folder(options.sources),
        inputs=list(map(str, inputs)),
    )
    tally = Tally()
    teams, grids = gather(options.teams, options, tally)
    if not options.system and len(teams[0]) < 2:
        raise OptionError("--pool needs at least two annotators.")
    if options.system and (len(teams) > 2 or any(len(team) != 2 for team in teams)):
        raise OptionError("--system takes two annotators, and is given once or twice.")
    ballots = collect(grids, options.match == "exact", tally)
    ballots, measure = _match_softly(ballots, options, options.similarity, tally)
    members = [(name, system if options.system else None) for system, team in enumerate(teams, 1) for name in team]
    job = _weighed(members, ballots, settings, tally)
    reviewers = parse_reviewers(options.reviewer, job.roles, ())
    settings = replace(
        settings,
        matching={"match": options.match} | measure,
        dropped=dict(sorted((+tally.dropped).items())),
        repaired=tally.repaired,
        warnings=tuple(dict.fromkeys(tally.warnings)),
    )
    workspace = Workspace(store.create(folder, job, settings), folder, job)
    workspace.enrol(reviewers)
    return workspace


def sources_folder(sources: Location | None) -> str | None:
    if sources is not None and not Path(sources).is_dir():
        raise InputError(f"--sources {sources} is not a folder.", code="file_not_found")
    return None if sources is None else str(Path(sources).resolve())


def _match_softly(
    ballots: Ballots, options: MeasureOptions, similarity: float | None, tally: Tally
) -> tuple[Ballots, dict[str, Any]]:
    """The ballots, and the settings of the measure."""
    if not options.soft:
        return ballots, {}
    from peerrank.similarity.choose import make_measure

    measure = make_measure(options)
    least = measure.threshold if similarity is None else similarity
    ballots = merge_alike(ballots, lambda first, second: (measure.scores(first, second) >= least).tolist())
    tally.warnings += measure.warnings()
    return ballots, measure.settings() | {"similarity": least}


def _weighed(members: Sequence[tuple[str, int | None]], ballots: Ballots, settings: Settings, tally: Tally) -> Job:
    report("Weighing the votes")
    names = [name for name, _ in members]
    by_name = settings.weights_of(names)
    given = {number: by_name[name] for number, name in enumerate(names) if name in by_name}
    if len(given) == len(names) and not any(given.values()):
        raise InputError("--reliability-from gives every annotator the weight 0, so no vote would count.")
    if settings.weights and (unmatched := [name for name in names if name not in by_name]):
        text = (
            f"--reliability-from has no weight for {counted(len(unmatched), 'annotator')}, whose weight is estimated "
            f"instead: {listed(unmatched)}. It names {listed(settings.weights)}."
        )
        tally.warnings.append(Notice("weights_missing", text))
    weights, worth = estimate(find_patterns(ballots), ballots.groups, given, len(members))
    annotators = [Annotator(*member, weight) for member, weight in zip(members, weights.tolist(), strict=True)]
    return Job(annotators, ballots, worth, settings.seed)
