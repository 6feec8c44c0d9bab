"""The steps of `triples`, from files to result."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from peerrank.backends.judge import Judge
from peerrank.errors import OptionError
from peerrank.io.gold_and_weights import read_weights
from peerrank.io.options import ReadOptions
from peerrank.io.table import TableInput
from peerrank.knowledge.audit import audit_sample, read_audit
from peerrank.knowledge.close_calls import decide_close_calls
from peerrank.knowledge.entities import Likeness
from peerrank.knowledge.graph import graph_text
from peerrank.knowledge.merge import evidence
from peerrank.knowledge.options import alias_table, as_list, check_share, model_options, opposed_table, score_weights
from peerrank.knowledge.reading.batch import BatchInput, named_inputs, read_batch
from peerrank.knowledge.reading.extractions import TriplesInput, read_extractions
from peerrank.knowledge.reading.pairs import PairsInput
from peerrank.knowledge.result import TriplesResult
from peerrank.knowledge.tally import counts_of, warnings_of
from peerrank.knowledge.verdicts import conflict_table, statuses, triple_table
from peerrank.knowledge.vet import score_correlations, vet
from peerrank.options import Column, check_count, check_interval
from peerrank.progress import Progress, reporting_to
from peerrank.report.result import paths_among
from peerrank.similarity.choose import make_measure


def triples(
    data: BatchInput,
    *,
    graph: TriplesInput | None = None,
    aliases: PairsInput | None = None,
    opposed: PairsInput | None = None,
    weights: Sequence[float] = (0.5, 0.25, 0.25),
    threshold: float = 0.6,
    margin: float = 0.1,
    reliability: bool = True,
    reliability_from: TableInput | Mapping[str, float] | None = None,
    workspace: str | PathLike[str] | Sequence[str | PathLike[str]] | None = None,
    judge: str | None = None,
    soft: str | Callable[[str, str], float] | None = None,
    similarity: float | None = None,
    audit: int | None = None,
    audited: TableInput | Sequence[TableInput] | None = None,
    rater: Column | None = None,
    sheet: Column | None = None,
    encoding: str | None = None,
    decimal: Literal[".", ","] | None = None,
    interval: float = 0.95,
    seed: int = 0,
    progress: Progress | None = None,
    **model: Any,
) -> TriplesResult:
    """Merge several extractors' triples, reject the weak ones and settle their conflicts, also with `graph`.

    `data` is a path, a DataFrame or a list of records; a list of those; or a mapping from extractors' names to them.
    A triple is accepted if the sum of its confidence, clarity and relevance, by `weights`, reaches `threshold`. Of two
    opposed triples the one with more evidence stays. Within `margin` both are for review: people decide in the
    Triangle `workspace`, or a model does with `judge="llm"`. The other keywords, `model`, `endpoint`, `template`,
    `cache`, `verdict`, `concurrency` and `timeout`, set up that judge and the measure `soft`, as they do for `agree`.
    """
    shares = score_weights(weights)
    check_share("--threshold", threshold)
    check_share("--margin", margin)
    check_count("--audit", audit)
    check_count("--seed", seed, least=0)
    check_interval(interval)
    for_measure, for_judge = model_options(soft, similarity, judge, model)
    if reliability_from is not None and not reliability:
        raise OptionError("--reliability-from and --no-reliability cannot be used together.")
    measure = make_measure(for_measure) if for_measure else None
    referee = Judge(for_judge) if for_judge else None
    likeness = Likeness(measure.scores, measure.threshold if similarity is None else similarity) if measure else None
    sheets, folders = as_list(audited), [Path(folder) for folder in as_list(workspace)]
    reading = ReadOptions(encoding=encoding, decimal=decimal)

    with reporting_to(progress):
        alias_names, opposites = alias_table(aliases, reading), opposed_table(opposed, reading)
        batch = read_batch(data, ReadOptions(rater=rater, sheet=sheet, encoding=encoding, decimal=decimal))
        existing = None if graph is None else read_extractions(graph, None, reading)
        rows = [batch.rows.assign(old=False), *([] if existing is None else [existing.rows.assign(old=True)])]
        instances = pd.concat([part for part in rows if len(part)], ignore_index=True)
        merged, conflicts, raters, names = vet(
            instances, aliases=alias_names, opposed=opposites, likeness=likeness, weights=shares, interval=interval
        )
        warnings = [*batch.warnings, *(existing.warnings if existing else ()), *(measure.warnings() if measure else ())]
        if reliability_from is not None:
            raters["weight"], unmatched = read_weights(reliability_from, raters["rater"].to_numpy(dtype=object))
            warnings += unmatched
        elif not reliability:
            raters["weight"] = 1.0

        table = merged.triples.assign(evidence=evidence(merged, raters.set_index("rater")["weight"]))
        settlement, decisions, remarks = decide_close_calls(table, conflicts, threshold, margin, folders, referee)
        table["status"], table["reason"] = statuses(table, conflicts, settlement, threshold)
        table["in_graph"] = (table["status"] == "accepted") | (table["old"] & settlement.kept)
        table["contradicted"] = table.index.isin(conflicts[["first", "second"]].to_numpy().ravel())
        accepted = table[table["new"] & (table["status"] == "accepted")]
        checked = read_audit(sheets, accepted, interval) if sheets else None
        if audit is not None and accepted.empty:
            warnings.append("No triple was accepted, so the audit's sheet is empty.")

        inputs = [*named_inputs(data).values(), graph, aliases, opposed, reliability_from, *sheets]
        counts = counts_of(table, instances, len(raters), [batch, *([existing] if existing else [])])
        settings = {"weights": shares, "threshold": threshold, "margin": margin, "opposed": opposites}
        settings |= {"reliability": "given" if reliability_from is not None else "estimated" if reliability else "off"}
        settings |= {"graph": graph is not None, "workspace": folders, "judge": referee and referee.settings()}
        settings |= {**measure.settings(), "similarity": likeness.threshold} if measure and likeness else {"soft": None}
        return TriplesResult(
            triples=triple_table(table),
            raters=raters,
            conflicts=conflict_table(table, conflicts, settlement, decisions),
            conflict_rate=float(table.loc[table["new"], "contradicted"].mean()),
            correlations=score_correlations(merged.instances),
            names=names,
            audit=None if audit is None else audit_sample(accepted, audit, seed),
            precision=checked and checked.precision,
            agreement=checked and checked.agreement,
            counts=counts | {"conflicts": len(conflicts), "close_calls": int(settlement.open.sum())},
            warnings=[
                *warnings,
                *warnings_of(table, conflicts, instances),
                *remarks,
                *(checked.warnings if checked else ()),
            ],
            settings=settings | {"audit": audit, "interval": interval, "seed": seed},
            _graph_text=graph_text(table[table["in_graph"]], existing or batch),
            _inputs=paths_among(inputs),
        )
