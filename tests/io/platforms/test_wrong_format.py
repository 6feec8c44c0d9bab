import pytest

import peerrank


def test_a_table_of_another_format_is_shown_an_example_of_the_missing_columns(root):
    with pytest.raises(peerrank.InputError, match=r"'Timestamp', 'Question \[Row\]'"):
        peerrank.read(root / "examples/class/reviews.csv", format="google-forms")
