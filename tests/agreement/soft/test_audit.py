import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import peerrank
from peerrank.agreement.coding import ratings_of
from peerrank.agreement.soft.audit import Mark, draw_audit, estimate_audited_shares, inclusion_probabilities
from peerrank.agreement.soft.open_pairs import kappa_from_shares, split_agreement
from peerrank.coefficients.soft.comparer import Comparer
from peerrank.coefficients.soft.panel import Panel
from peerrank.similarity.measure import FunctionMeasure
from tests.simulated_texts import judgements, same_concept, simulated_texts


def noise(first, second):
    return zlib.crc32((first + second).encode()) / 2**32


def fair(first, second):
    return 0.35 * same_concept(first, second) + 0.65 * noise(first, second)


def backwards(first, second):
    return 1 - fair(first, second)


def panel_of(frame, measure):
    question = peerrank.read(judgements(frame), kind="text").questions[0]
    return Panel(
        ratings_of(question, question.code, len(question.values)),
        Comparer(question.values, FunctionMeasure(measure)),
        0,
    )


def audited(panel, parts, count, seed):
    texts = panel.comparer.texts
    draws = draw_audit(parts, None, count, seed)
    marks = [Mark(draw, bool(same_concept(texts[draw.first], texts[draw.second]))) for draw in draws]
    return kappa_from_shares(parts, *estimate_audited_shares(parts, None, marks), 0.95, "")


@given(st.lists(st.floats(0.001, 100), min_size=1, max_size=30), st.integers(0, 35))
def test_inclusion_probabilities(sizes, count):
    probability = inclusion_probabilities(np.array(sizes), count)
    assert probability.sum() == pytest.approx(min(count, len(sizes)))
    assert probability.max() <= 1
    assert (np.diff(probability[np.argsort(sizes)]) >= -1e-12).all()


@pytest.mark.parametrize(("accuracies", "per_item"), [((0.8, 0.8), 1), ((0.8, 0.8), 3), ((0.9, 0.7, 0.8), 1)])
def test_marking_every_pair_gives_the_true_coefficient_however_wrong_the_measure(accuracies, per_item):
    frame = simulated_texts(20, accuracies, concepts=8, per_item=per_item)
    panel, truth = panel_of(frame, backwards), panel_of(frame, same_concept)
    expected = truth.pair_kappas(None).mean_kappa if len(accuracies) == 2 else truth.alpha(None)
    assert audited(panel, split_agreement(panel, False), 5000, 0).value == pytest.approx(expected.value)


@pytest.mark.parametrize("measure", [fair, noise, backwards])
@pytest.mark.parametrize("concepts", [10, 300])
def test_fifty_pairs_give_little_bias_and_an_interval_that_covers(measure, concepts):
    frame = simulated_texts(1000, concepts=concepts)
    panel, truth = panel_of(frame, measure), panel_of(frame, same_concept).pair_kappas(None).mean_kappa.value
    parts = split_agreement(panel, False)
    estimates = [audited(panel, parts, 50, seed) for seed in range(200)]
    assert np.mean([estimate.value for estimate in estimates]) == pytest.approx(truth, abs=0.02)
    assert np.mean([estimate.low <= truth <= estimate.high for estimate in estimates]) >= 0.92
    assert np.median([estimate.high - estimate.low for estimate in estimates]) < 0.35
