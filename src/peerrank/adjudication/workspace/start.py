"""Sets a job up, or adds documents to it: has them read and lined up, weighs the votes, and writes the workspace."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from peerrank.adjudication import notices
from peerrank.adjudication.align.annotators import read_added_documents, read_first_documents
from peerrank.adjudication.align.ballots import Ballots
from peerrank.adjudication.align.candidates import collect_ballots, merge_alike
from peerrank.adjudication.align.grid import AlignmentLog
from peerrank.adjudication.options import AddOptions, InitOptions, LimitOptions
from peerrank.adjudication.protocol.estimate import size_audit
from peerrank.adjudication.protocol.job import Job, JobSettings, Voter
from peerrank.adjudication.protocol.patterns import find_patterns
from peerrank.adjudication.protocol.weights import estimate_weights
from peerrank.adjudication.workspace import store
from peerrank.adjudication.workspace.queue import Workspace
from peerrank.adjudication.workspace.reviewers import parse_reviewers
from peerrank.errors import InputError, OptionError
from peerrank.io.options import ReadOptions
from peerrank.io.reliabilities import read_reliabilities, reliabilities_in, without_legacy_prefix
from peerrank.notices import Notice
from peerrank.options import Location, declared
from peerrank.progress import report_progress
from peerrank.report.result import paths_among
from peerrank.similarity.options import MEASURES, MeasureOptions


class _Member(NamedTuple):
    """An annotator who has no weight yet."""

    name: str
    system: int | None


def create_workspace(folder: Path | None, options: InitOptions) -> Workspace:
    """Make the workspace of a new job. Without a folder it is kept in memory."""
    if folder:
        store.refuse_existing(folder)
    reliabilities = reliabilities_in(options.reliability_from)
    given_weights = {} if reliabilities is None else read_reliabilities(reliabilities)
    inputs = list(map(_without_names, options.teams)) if options.data is None else [options.data]
    settings = JobSettings(
        id=secrets.token_hex(8),
        seed=options.seed,
        sources=resolve_sources_folder(options.sources),
        inputs=list(map(str, paths_among(*inputs, reliabilities))),
    )
    settings = replace(settings, **choose_limits(settings, options))

    log = AlignmentLog()
    teams, grids, paths = read_first_documents(options, log)
    members = _list_members(teams, has_systems=bool(options.system))
    ballots = collect_ballots(grids, options.match, log)
    ballots, measure_settings = _merge_by_measure(ballots, options, options.similarity, log)

    names = [member.name for member in members]
    settings = replace(settings, weights=without_legacy_prefix(given_weights, names))
    job = _weigh_votes(members, ballots, settings, log)
    # The roles are known only now that there is a job, so the given weights are matched to the names once more.
    reviewers = parse_reviewers(options.reviewer, job.roles, ())
    columns = {"columns": options.columns} if options.columns else {}
    settings = replace(
        settings,
        weights=without_legacy_prefix(given_weights, names + [reviewer.name for reviewer in reviewers]),
        matching={"match": options.match} | measure_settings,
        origin=paths | columns | options.given(ReadOptions),
        **_add_log_to_settings(settings, log),
    )
    workspace = Workspace(store.create(folder, job, settings, log.bounding_boxes), folder, job)
    workspace.enrol(reviewers)
    return workspace


def add_documents(workspace: Workspace, options: AddOptions) -> list[Notice]:
    """Add the documents that the workspace lacks, and weigh the votes again on all of them.

    Most warnings are stored with the job. Those that concern only this call are returned instead.
    """
    with workspace.up_to_date():
        old = workspace.job
        settings = workspace.settings
    options = _inherit_options(options, settings)
    members = [_Member(annotator.name, annotator.system) for annotator in old.annotators]

    log = AlignmentLog()
    grids = read_added_documents([member.name for member in members], old.ballots, settings.match, options, log)
    added = collect_ballots(grids, settings.match, log, old.ballots.groups)
    if not added.documents:
        noun = "item" if old.ballots.has_items else "document"
        raise InputError(
            f"The workspace already has every {noun} that was given. Nothing has changed.", code="nothing_new"
        )
    added, _ = _merge_by_measure(added, options, settings.matching.get("similarity"), log)
    new = _weigh_votes(members, old.ballots.concatenate(added), settings, log)

    unstored = [text for text in log.warnings if isinstance(text, Notice) and text.code == "documents_known"]
    log.warnings = [text for text in log.warnings if text not in unstored]
    if old.ballots.has_items:
        # A newer export repeats what was left out of the older one.
        log.dropped -= Counter(settings.dropped)
    first_new_field = old.ballots.n_fields
    new_inputs = paths_among(options.data, _without_names(options.annotators))
    workspace.extend(
        old,
        replace(new, additions=[*old.additions, first_new_field]),
        {first_new_field + field: box for field, box in log.bounding_boxes.items()},
        inputs=list(dict.fromkeys([*settings.inputs, *map(str, new_inputs)])),
        **_add_log_to_settings(settings, log),
    )
    return unstored


def choose_limits(settings: JobSettings, options: LimitOptions) -> dict[str, Any]:
    """Return the settings that these options change. A target brings an audit, unless the job has one of its own."""
    changes: dict[str, Any] = {}
    if options.budget is not None or options.target_error is not None:
        changes = {"budget": options.budget, "target_error": options.target_error}
        if settings.audit_follows_target or not settings.audit:
            target = options.target_error
            changes["audit"] = 0 if target is None else size_audit(target)
            changes["audit_follows_target"] = target is not None
    if options.audit is not None:
        changes |= {"audit": options.audit, "audit_follows_target": False}
    return changes


def resolve_sources_folder(sources: Location | None) -> str | None:
    """Return the absolute path of `--sources`, which must be a folder if it is given."""
    if sources is None:
        return None
    if not Path(sources).is_dir():
        raise InputError(f"--sources {sources} is not a folder.", code="file_not_found")
    return str(Path(sources).resolve())


def _without_names(team: Any) -> Any:
    """Return the annotators of a team that may be a dict by name."""
    return list(team.values()) if isinstance(team, Mapping) else team


def _list_members(teams: Sequence[Sequence[str]], has_systems: bool) -> list[_Member]:
    """List the annotators with their systems, after checking that their number suits the protocol."""
    if not has_systems:
        if len(teams[0]) < 2:
            raise OptionError("--pool needs at least two annotators.")
        return [_Member(name, None) for name in teams[0]]
    if len(teams) > 2 or any(len(team) != 2 for team in teams):
        raise OptionError("--system takes two annotators, and is given once or twice.")
    return [_Member(name, system) for system, team in enumerate(teams, 1) for name in team]


def _inherit_options(options: AddOptions, settings: JobSettings) -> AddOptions:
    """Fill in the options that are not given again with those that the job was made with."""
    inherited = dict(settings.origin)
    if options.annotators is not None or options.data is not None:
        inherited |= {"annotators": None, "data": None}
    measure = settings.matching.get("soft")
    if measure in MEASURES:
        for option in declared(MeasureOptions):
            if option.name in settings.matching:
                inherited[option.name] = settings.matching[option.name]
    options = replace(options, **(inherited | options.given()))
    # A measure that is a function cannot be stored, so any function that is given now is taken for the same one.
    if options.soft == measure or (measure and callable(options.soft)):
        return options
    if measure:
        raise OptionError(f"This job's texts are compared by {measure}, so give that as `soft`.")
    raise OptionError("This job's texts are compared without --soft, so new documents cannot use it either.")


def _add_log_to_settings(settings: JobSettings, log: AlignmentLog) -> dict[str, Any]:
    """Return the settings that keep what was dropped, repaired and warned of, with the log's added to their own."""
    warnings = [
        text if isinstance(text, Notice) else notices.at_init(text=text)
        for text in dict.fromkeys([*settings.stored_warnings(), *log.warnings])
    ]
    return {
        "dropped": dict(sorted((Counter(settings.dropped) + log.dropped).items())),
        "repaired": settings.repaired + log.repaired,
        "warnings": tuple(map(str, warnings)),
        "warning_codes": [warning.code for warning in warnings],
    }


def _merge_by_measure(
    ballots: Ballots, options: MeasureOptions, similarity: float | None, log: AlignmentLog
) -> tuple[Ballots, dict[str, Any]]:
    """Merge the candidates that are alike by `--soft`, if it is given. Also return the measure's settings."""
    if not options.soft:
        return ballots, {}
    from peerrank.similarity.choose import make_measure

    measure = make_measure(options)
    threshold = measure.threshold if similarity is None else similarity
    ballots = merge_alike(ballots, lambda first, second: (measure.scores(first, second) >= threshold).tolist())
    log.warnings += measure.warnings()
    return ballots, measure.settings() | {"similarity": threshold}


def _weigh_votes(members: Sequence[_Member], ballots: Ballots, settings: JobSettings, log: AlignmentLog) -> Job:
    """Make the job, with the given weights where there are any and estimated ones for the other annotators."""
    report_progress("Weighing the votes")
    names = [member.name for member in members]
    by_name = settings.given_weights(names)
    given = {number: by_name[name] for number, name in enumerate(names) if name in by_name}
    if len(given) == len(names) and not any(given.values()):
        raise InputError("--reliability-from gives every annotator the weight 0, so no vote would count.")
    unmatched = [name for name in names if name not in by_name]
    if settings.weights and unmatched:
        log.warnings.append(notices.weights_missing(annotators=unmatched, raters_named=list(settings.weights)))
    if len(given) > 1 and len(set(settings.weights.values())) == 1:
        log.warnings.append(notices.weights_equal())
    weights, group_weights = estimate_weights(find_patterns(ballots), ballots.groups, given, len(members))
    annotators = [Voter(*member, weight) for member, weight in zip(members, weights.tolist(), strict=True)]
    return Job(annotators, ballots, group_weights, settings.seed)
