"""Have simulated reviewers do all that is owed in a round, so that there are results to look at.

Run it as `python examples/round/simulate.py DIR`, on a round of the example's files. The reviewers prefer a larger
vocabulary, with some noise. The script uses peerrank's internals in place of a browser, so do not build on it.
"""

import sys
from pathlib import Path

import numpy as np

from peerrank.hosting.documents import describe_document, text_of
from peerrank.rounds.fitting import estimate_pieces, grade_round
from peerrank.rounds.records import Review
from peerrank.rounds.reviewing import submit_answer, take_next
from peerrank.rounds.store import Store

COMMENTS = ("It needs a reason or an example.", "The claim is clear. Now answer the other side.", "This convinced me.")


def answer(store: Store, review: Review, rng: np.random.Generator) -> dict[str, list]:
    """Return a simulated reviewer's answer."""
    texts = [text_of(describe_document(store.path_of(piece.files[0]))) for piece in review.pieces]
    vocabulary = np.array([len(set(text.split())) for text in texts])
    quality = np.clip(vocabulary / (vocabulary + 25) + rng.normal(0, 0.06, len(texts)), 0, 1)
    settings = store.state.settings
    if settings.kind != "rubric":
        return {"places": (np.argsort(np.argsort(-quality)) + 1).tolist()}
    scores = [round(quality[0] * criterion.maximum) for criterion in settings.criteria]
    return {"scores": scores, "comments": [COMMENTS[int(np.digitize(quality[0], [0.55, 0.7]))]]}


def main(folder: Path) -> None:
    """Let each reviewer in turn ask for work until there is none."""
    rng = np.random.default_rng(0)
    with Store(folder) as store, store.writing() as state:
        for reviewer in state.present("reviewer"):
            estimates = estimate_pieces(state, grade_round(state))
            while review := take_next(store, reviewer, estimates, rng):
                submit_answer(store, review, answer(store, review, rng))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
