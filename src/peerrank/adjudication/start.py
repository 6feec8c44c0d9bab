"""Setting a job up: reading, lining up, weighing the votes, and writing the workspace."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from peerrank.adjudication.annotators import Gathered
from peerrank.adjudication.ballots import Ballots, collect, merge_alike
from peerrank.adjudication.grid import Tally
from peerrank.adjudication.job import Annotator, Job, Settings
from peerrank.adjudication.patterns import find_patterns
from peerrank.adjudication.weights import estimate
from peerrank.errors import InputError, OptionError
from peerrank.options import check_count
from peerrank.progress import report
from peerrank.similarity.options import MeasureOptions
from peerrank.wording import counted, listed


def check_share(option: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise OptionError(f"{option} must be a share from 0 to 1, such as 0.05, not {value}.")


def check_limits(is_pool: bool, budget: float | None, target_error: float | None, audit: int | None) -> None:
    check_share("--budget", budget)
    check_share("--target-error", target_error)
    check_count("--audit", audit, 0)
    if target_error == 0:
        raise OptionError("--target-error must be above 0: no amount of checking rules out every error.")
    if budget is not None and target_error is not None:
        raise OptionError("Give --budget or --target-error, not both.")
    if not is_pool and (budget is not None or target_error is not None):
        raise OptionError(
            "--budget and --target-error need --pool. With --system, every disagreement goes to a person."
        )


def check_teams(teams: Sequence[Sequence[str]], is_pool: bool) -> None:
    if is_pool and len(teams[0]) < 2:
        raise OptionError("--pool needs at least two annotators.")
    if not is_pool and (len(teams) > 2 or any(len(team) != 2 for team in teams)):
        raise OptionError("--system takes two annotators, and is given once or twice.")


def sources_folder(sources: str | PathLike[str] | None) -> str | None:
    if sources is not None and not Path(sources).is_dir():
        raise InputError(f"--sources {sources} is not a folder.")
    return None if sources is None else str(Path(sources).resolve())


def _match_softly(
    ballots: Ballots, options: MeasureOptions, similarity: float | None, tally: Tally
) -> tuple[Ballots, dict[str, Any]]:
    from peerrank.similarity.choose import make_measure

    measure = make_measure(options)
    least = measure.threshold if similarity is None else similarity
    ballots = merge_alike(ballots, lambda first, second: (measure.scores(first, second) >= least).tolist())
    tally.warnings += measure.warnings()
    return ballots, measure.settings() | {"similarity": least}


def build(
    gathered: Gathered,
    settings: Settings,
    tally: Tally,
    *,
    is_pool: bool,
    soft: MeasureOptions | None,
    similarity: float | None,
) -> tuple[Job, Settings]:
    ballots = collect(gathered.grids, settings.matching["match"] == "exact", tally)
    matching = dict(settings.matching)
    if soft:
        ballots, described = _match_softly(ballots, soft, similarity, tally)
        matching |= described
    report("Weighing the votes")
    members = [(name, None if is_pool else system) for system, team in enumerate(gathered.teams, 1) for name in team]
    given = _given_weights([name for name, _ in members], settings, tally)
    weights, worth = estimate(find_patterns(ballots), ballots.groups, given, len(members))
    annotators = [Annotator(*member, weight) for member, weight in zip(members, weights.tolist(), strict=True)]
    return Job(annotators, ballots, worth, settings.seed), replace(
        settings,
        id=secrets.token_hex(8),
        matching=matching,
        dropped=dict(sorted((+tally.dropped).items())),
        repaired=tally.repaired,
        warnings=tuple(dict.fromkeys(tally.warnings)),
    )


def _given_weights(names: Sequence[str], settings: Settings, tally: Tally) -> dict[int, float]:
    weights = settings.weights_of(names)
    given = {number: weights[name] for number, name in enumerate(names) if name in weights}
    if len(given) == len(names) and not any(given.values()):
        raise InputError("--reliability-from gives every annotator the weight 0, so no vote would count.")
    if settings.weights and (unmatched := [name for name in names if name not in weights]):
        tally.warnings.append(
            f"--reliability-from has no weight for {counted(len(unmatched), 'annotator')}, whose weight is estimated "
            f"instead: {listed(unmatched)}. It names {listed(settings.weights)}."
        )
    return given
