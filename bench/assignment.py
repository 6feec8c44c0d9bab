"""Review assignment for simulated classes: its cost, and how evenly it spreads the reliable reviewers."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import peerrank
from bench.measure import print_table, process_usage, run_parts, script

LARGE_CLASS = 10_000


def simulate(students: int, group_size: int = 1, conflicts: int = 0) -> pd.DataFrame:
    """Return a roster with a `weight` for each student: 0 for the careless fifth, and about 1 for the rest."""
    rng = np.random.default_rng(0)
    ids = np.array([f"s{number}" for number in range(students)])
    roster = pd.DataFrame({"student": ids, "conflicts": [";".join(rng.choice(ids, conflicts)) for _ in ids]})
    roster["weight"] = np.where(rng.random(students) < 0.2, 0, rng.gamma(8, 1 / 8, students)).round(3)
    return roster.assign(group=[f"g{k // group_size}" for k in range(students)]) if group_size > 1 else roster


def scale(_: Path) -> None:
    """Measure the whole command on large classes, and check that loads are even and designs connected."""
    rows = []
    for students, size, reviews in [(1_000, 1, 3), (10_000, 1, 2), (10_000, 1, 3), (10_000, 1, 10), (10_000, 4, 8)]:
        roster = simulate(students, size, conflicts=3)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            roster.to_csv(folder / "roster.csv", index=False)
            roster.rename(columns={"student": "rater"})[["rater", "weight"]].to_csv(folder / "raters.csv", index=False)
            options = ["--reviews", reviews, "--reliability-from", "raters.csv", "--out", "out"]
            usage = process_usage([script("peerrank"), "assign", "roster.csv", *options], cwd=folder)
            loads = pd.read_csv(folder / "out/loads.csv")["reviews"]
            n_parts = pd.read_csv(folder / "out/submissions.csv")["part"].max()
        design = [f"{loads.min()} to {loads.max()}", n_parts]
        rows.append([f"{students:,}", size, reviews, *design, usage.seconds, round(usage.megabytes)])
    header = ["students", "group size", "reviews", "loads", "parts", "seconds", "MB"]
    print_table("The whole command, with 3 conflicts a student and --reliability-from", header, rows)


def groups(_: Path) -> None:
    """Compare `--individual` in a few large groups with groups of four. Each ratio should be at most 3."""
    students = np.arange(LARGE_CLASS)
    layouts = {
        "groups of four": students // 4,
        "two equal groups": students % 2,
        "two groups, 65% and 35%": students < 0.65 * LARGE_CLASS,
        "three groups, 45%, 35% and 20%": np.digitize(students / LARGE_CLASS, [0.45, 0.8]),
    }
    usages = {}
    for layout, group in layouts.items():
        roster = pd.DataFrame({"student": [f"s{number}" for number in students], "group": [f"g{k}" for k in group]})
        with tempfile.TemporaryDirectory() as name:
            roster.to_csv(Path(name, "roster.csv"), index=False)
            command = [script("peerrank"), "assign", "roster.csv", "--individual", "--reviews", 4, "--out", "out"]
            usages[layout] = process_usage(command, cwd=Path(name))
    small = usages["groups of four"]
    rows = [
        [
            layout,
            usage.seconds,
            round(usage.megabytes),
            usage.seconds / small.seconds,
            usage.megabytes / small.megabytes,
        ]
        for layout, usage in usages.items()
    ]
    header = ["groups", "seconds", "MB", "time ratio", "memory ratio"]
    print_table(f"The whole command, for {LARGE_CLASS:,} students with --individual and 4 reviews", header, rows)


def keep(_: Path) -> None:
    """Measure how much of a plan `--keep` leaves in place, and its time beside that of a new plan."""
    rows = []
    for students, leavers, joiners, reviews in [(100, 1, 2, 3), (100, 1, 2, 5), (LARGE_CLASS, 100, 200, 4)]:
        roster = simulate(students + joiners)[["student"]]
        earlier = peerrank.assign(roster[:students], reviews).assignments
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            roster[leavers:].to_csv(folder / "roster.csv", index=False)
            earlier.to_csv(folder / "earlier.csv", index=False)
            command = [script("peerrank"), "assign", "roster.csv", "--reviews", reviews, "--out", "out"]
            afresh = process_usage(command, cwd=folder)
            keeping = process_usage([*command, "--keep", "earlier.csv"], cwd=folder)
            n_kept = len(earlier.merge(pd.read_csv(folder / "out/assignments.csv")))
        share = f"{n_kept / len(earlier):.1%}"
        rows.append([f"{students:,}", leavers, joiners, reviews, share, keeping.seconds / afresh.seconds])
    header = ["students", "leavers", "joiners", "reviews", "reviews kept", "time ratio"]
    print_table("The whole command with --keep, beside a new plan", header, rows)


def spread(_: Path) -> None:
    """Compare how evenly the careful reviewers are spread with and without `reliability_from`."""
    roster = simulate(1_000)
    weight = roster.set_index("student")["weight"]
    rows = []
    for reviews in (2, 3, 5):
        for given in (None, weight.to_dict()):
            seats = peerrank.assign(roster, reviews, reliability_from=given).assignments
            mean = seats["rater"].map(weight).groupby(seats["item"]).mean()
            rows.append([reviews, "yes" if given else "no", mean.std(), mean.min(), int((mean == 0).sum())])
    header = [
        "reviews",
        "--reliability-from",
        "SD of a submission's mean weight",
        "lowest",
        "with only careless reviewers",
    ]
    print_table("1,000 students, a fifth of them careless", header, rows)


def bids(_: Path) -> None:
    """Measure the whole command on conferences in which a few papers attract most bids."""
    rng = np.random.default_rng(0)
    rows = []
    for papers, people in [(300, 100), (3_000, 1_000), (10_000, 4_000)]:
        appeal = rng.gamma(1, 1, papers)
        bid_table = pd.DataFrame({"reviewer": np.repeat(np.arange(people), 30)}).astype(str).radd("r")
        bid_table["paper"] = rng.choice(papers, len(bid_table), p=appeal / appeal.sum())
        bid_table["bid"] = rng.choice(["yes", "maybe", "no"], len(bid_table), p=[0.4, 0.4, 0.2])
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            bid_table[["reviewer"]].drop_duplicates().to_csv(folder / "reviewers.csv", index=False)
            pd.DataFrame({"paper": range(papers)}).to_csv(folder / "papers.csv", index=False)
            bid_table.drop_duplicates(["reviewer", "paper"]).to_csv(folder / "bids.csv", index=False)
            options = ["--reviews", 3, "--items", "papers.csv", "--bids", "bids.csv", "--cap", 10, "--out", "out"]
            usage = process_usage([script("peerrank"), "assign", "reviewers.csv", *options], cwd=folder)
        rows.append([f"{papers:,}", f"{people:,}", usage.seconds, round(usage.megabytes)])
    print_table("The whole command, with 30 bids a reviewer", ["papers", "reviewers", "seconds", "MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, {"scale": scale, "groups": groups, "keep": keep, "spread": spread, "bids": bids})
