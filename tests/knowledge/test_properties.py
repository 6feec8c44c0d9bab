import json
import random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerrank

# Few names, many of them alike, so that merges, ties and chains of conflicts are the rule.
SCORE = st.sampled_from([None, 0, 0.55, 0.7, 0.8, 0.8, 0.9, 1])
RECORD = st.fixed_dictionaries(
    {
        "head": st.sampled_from(["aspirin", "Aspirin ", "ASA", "asprin", "asprine"]),
        "relation": st.sampled_from(["inhibit", "Inhibited", "activates", "does not inhibit", "boosts", "boosted"]),
        "tail": st.sampled_from(["COX", "cox", "2.0"]),
        "confidence": SCORE,
        "clarity": SCORE,
        "relevance": st.just(0.9),
    },
    optional={
        "source": st.sampled_from(["p1", "p2"]),
        "context": st.sampled_from(["mice", "Mice", "men"]),
        "domain": st.sampled_from(["x", "X", "y"]),
        "note": st.integers(0, 1),
    },
)
BATCH = st.dictionaries(st.sampled_from("abcd"), st.lists(RECORD, min_size=2, max_size=8), min_size=1)
GRAPH = st.none() | st.lists(RECORD, max_size=4)
OPTIONS = st.sampled_from([{}, {"soft": "levenshtein"}]).map(
    lambda soft: soft | {"aliases": {"ASA": "aspirin"}, "opposed": [("boosts", "inhibits")], "audit": 2}
)


def facts(graph):
    return {(record["head"], record["relation"], record["tail"]) for record in graph}


@given(BATCH, GRAPH, OPTIONS, st.randoms(use_true_random=False))
def test_the_order_of_files_and_rows_never_matters(batch, graph, options, random):
    def shuffled(things):
        return things and random.sample(list(things), len(things))

    one = peerrank.triples(batch, graph=graph, **options)
    other = peerrank.triples(
        {name: shuffled(batch[name]) for name in shuffled(batch)}, graph=shuffled(graph), **options
    )
    assert one.to_json() == other.to_json() and json.dumps(one.graph) == json.dumps(other.graph)
    pd.testing.assert_frame_equal(one.audit, other.audit)


@given(BATCH, GRAPH, OPTIONS)
def test_feeding_the_output_back_adds_no_triple(batch, graph, options):
    first = peerrank.triples(batch, graph=graph, **options)
    again = peerrank.triples(batch, graph=first.graph, **options)
    assert facts(again.graph) == facts(first.graph) and again.counts["graph"]["added"] == 0
    if first.graph:
        assert facts(peerrank.triples(first.graph, graph=first.graph, **options).graph) == facts(first.graph)


@pytest.mark.parametrize("seed", [47, 71, 89, 98])
def test_feeding_back_changes_no_weight_in_a_crowd_of_denials(seed):
    rng = random.Random(seed)

    def some(count):
        relations = ["inhibits", "activated", "does not inhibit", "not activate"]
        return [
            {"head": "a", "relation": rng.choice(relations), "tail": rng.choice("bcdefg")}
            | {"confidence": round(rng.uniform(0.4, 1), 2), "clarity": 0.9, "relevance": 0.7}
            for _ in range(count)
        ]

    batch = {name: some(rng.randint(4, 9)) for name in "pqrs"}
    first = peerrank.triples(batch, graph=some(10))
    again = peerrank.triples(batch, graph=first.graph)
    assert facts(again.graph) == facts(first.graph) and again.raters.equals(first.raters)


def test_an_old_triple_that_loses_in_one_of_two_contexts_is_for_review():
    def fact(relation, context, confidence):
        return {"head": "a", "relation": relation, "tail": "b", "context": context, "confidence": confidence}

    batch = [fact("activates", "liver", 1), fact("inhibits", "brain", 0.75)]
    first = peerrank.triples(batch, graph=[fact("inhibits", "liver", 0.5)])
    assert first.conflicts["outcome"].tolist() == ["review"] and "some contexts only" in first.triples["reason"][0]
    assert peerrank.triples(batch, graph=first.graph).graph == first.graph


def test_the_saved_files_of_the_example(root, tmp_path):
    files = [root / "examples/triples" / name for name in ("alpha.json", "beta.jsonl", "gamma.csv", "delta.json")]
    first = peerrank.triples(files)
    backwards = peerrank.triples(files[::-1]).save(tmp_path / "backwards")
    assert [path.read_bytes() for path in first.save(tmp_path)] == [path.read_bytes() for path in backwards]
    for name in ("graph.json", "triples.csv"):
        size = first.counts["accepted"]
        counts = peerrank.triples(files, graph=tmp_path / name).counts["graph"]
        assert counts == {"before": size, "added": 0, "removed": 0, "after": size}
