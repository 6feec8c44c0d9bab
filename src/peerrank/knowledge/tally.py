"""The counts of a run, and the warnings that follow from them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from peerrank.knowledge.extractions import MISSING_SCORE, SCORES, STATUSES, Extractions
from peerrank.wording import counted


def counts_of(
    triples: pd.DataFrame, instances: pd.DataFrame, raters: int, read: Sequence[Extractions]
) -> dict[str, Any]:
    batch, status = instances[~instances["old"]], triples.loc[triples["new"], "status"]
    old, in_graph = triples["old"], triples["in_graph"]
    return {
        "judgements": len(batch),
        "items": len(status),
        "raters": raters,
        "dropped": dict(sorted(sum((Counter(part.dropped) for part in read), Counter[str]()).items())),
        "missing": {name: int(batch[name].isna().sum()) for name in SCORES},
        **{name: int((status == name).sum()) for name in STATUSES},
        "graph": {
            "before": int(old.sum()),
            "added": int((in_graph & ~old).sum()),
            "removed": int((old & ~in_graph).sum()),
            "after": int(in_graph.sum()),
        },
    }


def warnings_of(triples: pd.DataFrame, conflicts: pd.DataFrame, instances: pd.DataFrame) -> list[str]:
    warnings = []
    missing = instances.loc[~instances["old"], list(SCORES)].isna().sum()
    if missing.any():
        each = ", ".join(f"{name} {count:,}" for name, count in missing.items() if count)
        warnings.append(f"{counted(missing.sum(), 'missing score')} counted as {MISSING_SCORE} ({each}).")
    old = triples["old"].to_numpy()
    if repeats := instances["old"].sum() - old.sum():
        warnings.append(f"The existing graph has {counted(repeats, 'duplicate')} once normalised, now merged.")
    unscored = triples["old"] & triples["confidence"].isna() & triples["contradicted"]
    if unscored.any():
        warnings.append(
            f"In the existing graph, {counted(unscored.sum(), 'contradicted triple')} had no confidence, which counted "
            f"as {MISSING_SCORE}. Give triples that are certain a confidence of 1."
        )
    if inner := (old[conflicts["first"]] & old[conflicts["second"]] & ~conflicts["apart"]).sum():
        warnings.append(f"The existing graph has {counted(inner, 'conflict')} of its own, listed but left alone.")
    return warnings
