import pandas as pd
import pytest

import peerrank


@pytest.fixture
def table():
    """A long table from a line for each rater and a word for each item; a dot is no judgement, and + joins a set."""

    def build(*lines, value="label"):
        rows = [
            (f"i{item:03}", f"r{rater}", word.split("+") if "+" in "".join(lines) else word)
            for rater, line in enumerate(lines)
            for item, word in enumerate(line.split())
            if word != "."
        ]
        return pd.DataFrame(rows, columns=["item", "rater", value])

    return build


@pytest.fixture
def coefficients():
    def compute(data, **options):
        return peerrank.agree(data, raters=False, consensus=None, **options).agreement.set_index("coefficient")

    return compute
