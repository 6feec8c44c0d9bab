"""A table of terms (concept_id, parent_id, text), split so that fitting and scoring never meet the same concept."""

import csv
import hashlib
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench.simulate_terms import KINDS, simulate


def split_terms(terms: Path, folder: Path) -> tuple[Path, Path]:
    """Write two in five of the concept trees to one file, for fitting, and the rest to another, for scoring."""
    header, *lines = terms.read_text(encoding="utf-8").splitlines()
    parent = dict(line.split("\t")[:2] for line in lines)

    def for_fitting(concept: str) -> bool:
        while concept in parent:
            concept = parent[concept]
        return hashlib.sha256(concept.encode()).digest()[0] % 5 < 2

    for name, wanted in ("fit.tsv", True), ("score.tsv", False):
        kept = [line for line in lines if for_fitting(line.split("\t")[0]) == wanted]
        (folder / name).write_text("\n".join([header, *kept]) + "\n", encoding="utf-8")
    return folder / "fit.tsv", folder / "score.tsv"


def simulated_pairs(terms: Path, agreement: float, kind: str, seed: int, **size: int) -> tuple[list[list[str]], float]:
    """The two raters' texts for each item, and their true kappa."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.csv")
        kappa = simulate(terms, path, agreement, kind, seed, **size)
        with path.open(newline="", encoding="utf-8") as file:
            texts = [row["label"] for row in csv.DictReader(file)]
    return [texts[start : start + 2] for start in range(0, len(texts), 2)], kappa


def examples(terms: Path, each: int) -> list[tuple[str, str, str]]:
    """Pairs of different texts with their kind: about `each` of every kind of disagreement, and more synonyms."""
    rows = []
    for seed, kind in enumerate(("same", *KINDS)):
        agreement, items = (1.0, 3 * each) if kind == "same" else (0.0, each)
        pairs, _ = simulated_pairs(terms, agreement, kind, seed, items=items, concepts=usable_concepts(terms))
        rows += [(first, second, kind) for first, second in pairs if first.casefold() != second.casefold()]
    return rows


def usable_concepts(terms: Path) -> int:
    """How many concepts the simulator can start from: those with a synonym, a parent and a sibling."""
    rows = [line.split("\t") for line in terms.read_text(encoding="utf-8").splitlines()[1:]]
    texts, parent = Counter(row[0] for row in rows), {row[0]: row[1] for row in rows}
    children = Counter(parent.values())
    return sum(count > 1 and parent[name] in texts and children[parent[name]] > 1 for name, count in texts.items())


def concept_of(terms: Path) -> dict[str, str]:
    """The concept that each text names."""
    rows = [line.split("\t") for line in terms.read_text(encoding="utf-8").splitlines()[1:]]
    return {text: concept for concept, _, text in rows}


def wordnet_terms(nouns: Path, out: Path) -> Path:
    """600 families of common nouns from WordNet's data.noun, as a table of terms: everyday words, not medical ones."""
    parent, texts, children = {}, {}, defaultdict(list)
    for line in nouns.read_text(encoding="utf-8").splitlines():
        fields = line.partition("|")[0].split()
        if line.startswith(" ") or "@" not in fields:
            continue
        words = [word.replace("_", " ") for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        if all(word.islower() for word in words):
            parent[fields[0]], texts[fields[0]] = fields[fields.index("@") + 1], words
            children[parent[fields[0]]].append(fields[0])
    heads = random.Random(1).sample([name for name in children if name in texts and len(children[name]) > 2], 600)
    kept = dict.fromkeys(name for head in heads for name in [head, *children[head][:4]])
    rows = [f"{name}\t{parent[name]}\t{text}\n" for name in kept for text in texts[name]]
    out.write_text("concept_id\tparent_id\ttext\n" + "".join(rows), encoding="utf-8")
    return out
