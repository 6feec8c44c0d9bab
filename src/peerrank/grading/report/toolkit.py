"""The two text files of the 2014 toolkit: `id value` lines with four decimals, highest first."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Rename = Callable[[str], str]


def docscores_text(items: pd.DataFrame, rename: Rename) -> str:
    tasks = items["task"].to_numpy()
    starts = np.flatnonzero(np.append(True, tasks[1:] != tasks[:-1]))
    names, scores = np.split(items["item"].to_numpy(), starts[1:]), np.split(items["score"].to_numpy(), starts[1:])
    return "".join(
        f"TASK ID: {_one_line(task)}\n{_lines(name, score, rename)}"
        for task, name, score in zip(tasks[starts], names, scores, strict=True)
    )


def userrels_text(raters: pd.DataFrame, rename: Rename) -> str:
    return _lines(raters["rater"].to_numpy(), raters["reliability"].to_numpy(dtype=np.float64), rename)


def _lines(names: np.ndarray, values: np.ndarray, rename: Rename) -> str:
    order = np.argsort(-values, kind="stable")
    rows = zip(names[order].tolist(), values[order].tolist(), strict=True)
    return "".join(f"{rename(_one_line(name))} {value:z.4f}\n" for name, value in rows)


def _one_line(name: str) -> str:
    return " ".join(name.splitlines())
