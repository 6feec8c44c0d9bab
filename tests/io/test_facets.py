"""Reading with facets: however the scores are laid out, the study is the same."""

from pathlib import Path

import pandas as pd
import pytest

import peerrank

SAMPLE = Path(__file__).parents[2] / "examples" / "stations" / "scores.csv"
LONG = pd.read_csv(SAMPLE)
NUMBERED = LONG.assign(station="Station " + (pd.Series(pd.factorize(LONG["station"])[0]) + 1).astype(str))


def variances(data, **options):
    return peerrank.agree(data, consensus=None, raters=False, **options).variance["variance"].tolist()


def with_columns(table, column):
    """Return the table with a column of scores for each value of `column`."""
    index = list(table.columns.drop([column, "score"]))
    return table.pivot(index=index, columns=column, values="score").rename_axis(columns=None).reset_index()


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(variances(SAMPLE, facet="station"))


def two_part_names():
    table = LONG.assign(name=LONG["examiner"] + "_" + LONG["station"])
    return with_columns(table[["candidate", "name", "score"]], "name")


LAYOUTS = {
    "shuffled": (LONG.sample(frac=1, random_state=0), {"facet": "STATION"}),
    "by number": (LONG, {"facet": 3}),
    "numbered levels": (LONG.assign(station=pd.factorize(LONG["station"])[0] + 1), {"facet": "station"}),
    "in the item too": (LONG, {"facet": "station", "item": "candidate+station"}),
    "raters in columns": (with_columns(LONG, "examiner"), {"facet": "station"}),
    "items in columns": (with_columns(LONG, "candidate"), {"facet": "station", "layout": "item-columns"}),
    "stations in columns": (with_columns(LONG, "station"), {"facet": "station:columns"}),
    "stations named in columns": (with_columns(NUMBERED, "station"), {"facet": "station"}),
    "both in columns": (two_part_names(), {"facet": "station:columns", "levels": ["rater", "question"]}),
    "with groups": (LONG, {"facet": "station", "by": "station"}),
    "averaging repeats": (LONG, {"facet": "station", "duplicates": "mean"}),
    "refusing repeats": (LONG, {"facet": "station", "duplicates": "error"}),
    "with a time": (LONG.assign(time=pd.date_range("2024", periods=len(LONG), freq="h")[::-1]), {"facet": "station"}),
    **{
        f"named {name}": (LONG.rename(columns={"station": name}), {"facet": name})
        for name in ("task", "criterion", "question", "occasion", "item", "time", "case", "g")
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_study_and_so_does_its_reading(layout, expected, tmp_path):
    table, options = LAYOUTS[layout]
    path = tmp_path / "scores.csv"
    table.to_csv(path, index=False)
    result = peerrank.agree(path, **options)
    assert result.variance["variance"].tolist() == expected
    assert (result.counts["judgements"], result.counts["dropped"], result.warnings) == (720, {}, [])
    assert result.design.shape[1] == 5
    result.save(tmp_path / "out")
    assert variances(path, reading=tmp_path / "out" / "reading.toml") == expected


def test_a_file_for_each_rater(expected, tmp_path):
    for name, rows in LONG.groupby("examiner"):
        rows.drop(columns="examiner").to_csv(tmp_path / f"{name}.csv", index=False)
    assert variances(tmp_path, facet="station") == expected


def test_the_reading_of_a_plain_run_takes_a_facet(expected, tmp_path):
    peerrank.agree(SAMPLE).save(tmp_path)
    assert variances(SAMPLE, reading=tmp_path / "reading.toml", facet="station") == expected


def test_judgements_keep_their_facets(expected):
    assert variances(peerrank.read(SAMPLE, facet="station")) == expected
    with pytest.raises(peerrank.InputError, match="have been read already"):
        peerrank.agree(peerrank.read(SAMPLE), facet="station")


def test_a_listed_question_can_be_chosen(expected):
    table = pd.concat([LONG.assign(criterion="skill"), LONG.assign(criterion="manner", score=LONG["score"] // 2)])
    assert variances(table, facet="station", value="skill") == expected
    assert variances(table, facet="station", value="skill", by="station") == expected


def test_one_facet_may_be_in_columns_and_another_in_rows():
    table = pd.concat([LONG.assign(day=1), LONG.assign(day=2, score=LONG["score"][::-1].to_numpy())])
    from_wide = variances(with_columns(table, "station"), facet=["station:columns", "day"])
    assert from_wide == pytest.approx(variances(table, facet=["station", "day"]))


def test_the_same_id_in_two_tasks_is_two_items(expected):
    number = LONG["candidate"].str[1:].astype(int)
    assert variances(LONG.assign(task=number % 2, candidate=number // 2), facet="station") == expected


def test_spellings_of_a_level_are_one_level(expected):
    table = LONG.copy()
    table.loc[0, "station"] = "History "
    assert variances(table, facet="station") == expected


def test_only_a_repeat_at_one_station_is_a_repeat(expected):
    table = pd.concat([LONG[:1].assign(score=2), LONG])
    result = peerrank.agree(table, facet="station")
    assert result.variance["variance"].tolist() == expected
    assert result.counts["dropped"] == {"superseded": 1}
    assert [warning.facts["count"] for warning in result.warnings if warning.code == "repeated_judgements"] == [1]
    averaged = LONG.copy()
    averaged.loc[0, "score"] = 6
    assert variances(table, facet="station", duplicates="mean") == pytest.approx(variances(averaged, facet="station"))
    with pytest.raises(peerrank.InputError, match="C01 / history"):
        variances(table, facet="station", duplicates="error")


def test_a_second_facet_that_is_not_named_is_not_dropped():
    table = pd.concat([LONG.assign(day=1), LONG.assign(day=2, score=LONG["score"][::-1].to_numpy())])
    for options in ({}, {"item": "candidate", "rater": "examiner"}):
        with pytest.raises(peerrank.InputError, match="repeats"):
            variances(table, facet="station", **options)


@pytest.mark.parametrize(
    ("table", "facet", "message"),
    [
        (LONG.assign(station=LONG["station"].mask(LONG.index == 5)), "station", "blank in a .* 'C01' by 'ben'"),
        (LONG, "site", "'site' matches no column"),
        (with_columns(LONG, "station"), "station", "give --facet 'station:columns'"),
        (LONG, ["station", "Station"], "the same thing twice"),
    ],
)
def test_a_facet_that_cannot_be_used_stops(table, facet, message):
    with pytest.raises(peerrank.InputError, match=message):
        peerrank.agree(table, facet=facet)
