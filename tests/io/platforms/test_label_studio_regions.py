"""Label Studio's boxes and segments, in each form of its export."""

import json
from pathlib import Path

import pandas as pd
import pytest

import peerrank
from peerrank.data.regions import UNLABELLED, Box, Segment

EXPORTS = Path(__file__).parent.parent.parent / "cases" / "regions" / "label-studio"
SIZE = {"original_width": 200, "original_height": 100}
BOX = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0}


def result(control, value, name="mark", **more):
    return {"id": "r1", "from_name": name, "to_name": "media", "type": control, "value": value, **more}


def full_export(*results_of_raters, data=None):
    annotations = [{"completed_by": rater, "result": results} for rater, results in enumerate(results_of_raters, 1)]
    return [{"id": 7, "data": data or {"media": "/data/a.bin"}, "annotations": annotations}]


def flat_export(full):
    """Flatten an export as Label Studio does: a result keeps its value and its image's size, but not its type."""
    records = []
    for annotation in full[0]["annotations"]:
        rater = annotation["completed_by"]
        record = {**full[0]["data"], "id": 7, "annotator": rater, "annotation_id": rater, "lead_time": 1}
        for entry in annotation["result"]:
            record.setdefault(entry["from_name"], []).append(
                entry["value"] | {key: entry[key] for key in SIZE if key in entry}
            )
        records.append(record)
    return records


@pytest.fixture(params=["json", "json-min", "csv", "tsv"])
def export(request, tmp_path):
    def write(full):
        path = tmp_path / f"export.{request.param.removesuffix('-min')}"
        if request.param.startswith("json"):
            path.write_text(json.dumps(full if request.param == "json" else flat_export(full)))
        else:
            table = pd.DataFrame(flat_export(full)).map(
                lambda cell: json.dumps(cell) if isinstance(cell, list) else cell
            )
            table.to_csv(path, index=False, sep="\t" if request.param == "tsv" else ",")
        return path

    return write


def answers(data, name="mark"):
    [question] = data.select([name]).questions
    assert question.kind == "regions"
    return [question.values[code] for code in question.code]


@pytest.mark.parametrize("project", ["boxes", "boxes-and-choice"])
@pytest.mark.parametrize("ending", [".json-min.json", ".csv", ".tsv.csv"])
def test_every_form_of_a_real_export_gives_the_same_result(project, ending):
    full = peerrank.agree(EXPORTS / f"{project}.json")
    flat = peerrank.agree(EXPORTS / f"{project}{ending}")
    assert len(full.regions) and 0 < full.agreement["value"].iloc[0] < 1
    for name in "agreement", "items", "raters", "regions":
        pd.testing.assert_frame_equal(getattr(flat, name), getattr(full, name))


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (result("rectanglelabels", BOX | {"rectanglelabels": ["cat"]}, **SIZE), Box("cat", 20, 20, 60, 40)),
        (result("rectanglelabels", BOX | {"rectanglelabels": ["cat"]}), Box("cat", 10, 20, 30, 40)),
        (result("rectanglelabels", BOX | {"rectanglelabels": ["b", "a"]}, **SIZE), Box("a + b", 20, 20, 60, 40)),
        (result("rectangle", BOX | {"rotation": -90}, **SIZE), Box(UNLABELLED, 20, 20, 60, 40, 270)),
        (result("labels", BOX | {"labels": ["cat"]}, **SIZE), Box("cat", 20, 20, 60, 40)),
        (result("labels", {"start": 1, "end": 4, "channel": 0, "labels": ["talk"]}), Segment("talk", 1, 4)),
        (result("labels", {"start": 1, "end": 4.5, "labels": ["talk"]}), Segment("talk", 1, 4.5)),
        (result("timelinelabels", {"ranges": [{"start": 3, "end": 3}], "timelinelabels": ["go"]}), Segment("go", 3, 4)),
        (
            result("timeserieslabels", {"start": 2, "end": 9, "instant": False, "timeserieslabels": ["up"]}),
            Segment("up", 2, 9),
        ),
        (
            result(
                "timeserieslabels", {"start": "1970-01-01 00:01:00", "end": "1970-01-02", "timeserieslabels": ["up"]}
            ),
            Segment("up", 60, 86_400),
        ),
    ],
)
def test_each_control_is_read_and_an_empty_annotation_marks_nothing(export, entry, expected):
    path = export(full_export([entry], []))
    assert answers(peerrank.read(path)) == [(expected,), ()]
    assert answers(peerrank.read(path, empty="missing")) == [(expected,)]


def test_a_box_turned_by_a_right_angle_covers_the_same_pixels(export):
    upright = {"x": 10, "y": 20, "width": 30, "height": 40}
    turned = {"x": 40, "y": 20, "width": 20, "height": 60, "rotation": 90}
    path = export(full_export([result("rectangle", upright, **SIZE)], [result("rectangle", turned, **SIZE)]))
    assert peerrank.agree(path).agreement["value"].tolist() == pytest.approx([1, 1])


def test_a_box_that_does_not_state_the_size_of_its_image_takes_anothers(export):
    first, second = answers(
        peerrank.read(export(full_export([result("rectangle", BOX)], [result("rectangle", BOX, **SIZE)])))
    )
    assert first == second == (Box(UNLABELLED, 20, 20, 60, 40),)


def test_whole_seconds_among_others_are_segments(export):
    whole, other = ({"start": 1, "end": end, "labels": ["talk"]} for end in (4, 4.5))
    data = peerrank.read(export(full_export([result("labels", whole)], [result("labels", other)])))
    assert answers(data) == [(Segment("talk", 1, 4),), (Segment("talk", 1, 4.5),)]


def test_each_of_several_images_is_an_item_which_a_flat_export_cannot_say():
    first, second = (result("rectangle", BOX, item_index=page, **SIZE) for page in (0, 1))
    full = full_export([first, second], [first], data={"pages": ["/data/1.png", "/data/2.png"]})
    assert list(map(len, answers(peerrank.read(full)))) == [1, 1, 1, 0]
    with pytest.raises(peerrank.InputError, match="the full JSON export says which"):
        peerrank.read(flat_export(full))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (BOX | {"width": -3}, "-3 wide"),
        (BOX | {"y": None}, "no 'y'"),
        (BOX | {"x": "far"}, "'far'"),
        (BOX | {"rotation": 5}, "rotated"),
    ],
)
def test_bad_geometry_stops_agree_and_spares_the_other_questions(value, cause):
    stars = result("rating", {"rating": 3}, "stars", id="other")
    for others in [], [stars]:
        full = full_export([result("rectangle", BOX), *others], [result("rectangle", value), *others])
        with pytest.raises(peerrank.InputError, match=f"task 7, annotation number 2, result r1: .*{cause}") as raised:
            peerrank.agree(full)
        assert raised.value.code == "bad_region"
    assert set(peerrank.agree(full, value="stars").agreement["question"]) == {"stars"}
    assert "bad_region" in [warning.code for warning in peerrank.grade(full).warnings]


def test_boxes_and_a_choice_survive_converting(cli, tmp_path):
    source = EXPORTS / "boxes-and-choice.json"
    assert cli("convert", source, tmp_path / "long.csv").status == 0
    pd.testing.assert_frame_equal(peerrank.agree(tmp_path / "long.csv").agreement, peerrank.agree(source).agreement)
