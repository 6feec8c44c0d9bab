"""Plain tables of boxes and segments, and the tables that only look like them."""

import json

import pytest

import peerrank
from peerrank.data.regions import UNLABELLED, Box, Segment


@pytest.fixture
def read(tmp_path):
    def read_lines(*lines, **options):
        path = tmp_path / "table.csv"
        path.write_text("\n".join(lines) + "\n")
        return peerrank.read(path, **options)

    return read_lines


def answers(data):
    [question] = data.questions
    assert question.kind == "regions"
    keys = zip(question.raters[question.rater], question.items[question.item], strict=True)
    return dict(zip(keys, (question.values[code] for code in question.code), strict=True))


def error_of(read, *lines, **options):
    with pytest.raises(peerrank.InputError) as raised:
        read(*lines, **options)
    return raised.value


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("x,y,width,height", "10,20,30,40", "0,0,4,2"),
        ("bbox_x,bbox_y,bbox_w,bbox_h", "10,20,30,40", "0,0,4,2"),
        ("Left (px),Top (px),Width (px),Height (px)", "10,20,30,40", "0,0,4,2"),
        ("xmin,ymin,xmax,ymax", "10,20,40,60", "0,0,4,2"),
        ("x_min,x_max,y_min,y_max", "10,40,20,60", "0,4,0,2"),
        ("x1,y1,x2,y2", "10,20,40,60", "0,0,4,2"),
        ("x0,y0,x1,y1", "10,20,40,60", "0,0,4,2"),
        ("left,top,right,bottom", "10,20,40,60", "0,0,4,2"),
        ("x_center,y_center,w,h", "25,40,30,40", "2,1,4,2"),
        ("width,height,xmin,ymin,xmax,ymax", "640,480,10,20,40,60", "640,480,0,0,4,2"),
    ],
)
@pytest.mark.parametrize("label", ["label", "species", ""])
def test_every_way_to_write_a_box(read, header, first, second, label):
    blank = "," * header.count(",")
    rows = [
        f"ana,p1,{first},cat",
        f"ana,p1,{second},dog",
        f"ben,p1,{first},cat",
        f"ana,p2,{second},cat",
        f"ben,p2,{blank},",
    ]
    lines = [f"annotator,image,{header},{label}", *rows]
    data = read(*(lines if label else [line.rpartition(",")[0] for line in lines]))
    cat, dog = ("cat", "dog") if label else (UNLABELLED, UNLABELLED)
    assert answers(data) == {
        ("ana", "p1"): tuple(sorted([Box(cat, 10, 20, 30, 40), Box(dog, 0, 0, 4, 2)])),
        ("ben", "p1"): (Box(cat, 10, 20, 30, 40),),
        ("ana", "p2"): (Box(cat, 0, 0, 4, 2),),
        ("ben", "p2"): (),
    }
    assert not data.warnings


@pytest.mark.parametrize(
    ("header", "first", "second", "options"),
    [
        ("start,end", "62,65.0", "61.5,64", {}),
        ("start,end", "1:02,1:05", "1:01.5,64", {}),
        ("Begin Time,End Time", "00:01:02.000,00:01:05.000", '"00:01:01,500",0:01:04', {}),
        ("onset,duration", "62,3", "61.5,2.5", {}),
        ("start_s,end_s", "62,65", "61.5,64", {}),
        ("start,end", "62,65", "61.5,64", {"kind": "regions"}),
    ],
)
def test_every_way_to_write_a_segment(read, header, first, second, options):
    data = read(f"coder,clip,{header},label", f"ana,c1,{first},talk", f"ben,c1,{second},talk", **options)
    assert answers(data) == {("ana", "c1"): (Segment("talk", 62, 65),), ("ben", "c1"): (Segment("talk", 61.5, 64),)}


def test_whole_offsets_are_spans_unless_a_name_or_the_user_says_otherwise(read):
    rows = ["ana,d1,0,4,PER", "ben,d1,1,4,PER"]
    assert read("rater,item,start,end,label", *rows).questions[0].kind == "spans"
    assert read("rater,item,start_offset,end_offset,label", *rows).questions[0].kind == "spans"
    assert read("rater,item,start,end,label", *rows, kind="regions").questions[0].kind == "regions"
    assert read("rater,item,start_ms,end_ms,label", *rows).questions[0].kind == "regions"


@pytest.mark.parametrize(
    "times", ["{0}:0{1}:00,{0}:0{1}:40", "{0}0{1}.5,{0}0{1}.9", "2025-03-{0} 10:0{1},2025-03-{0} 11:0{1}"]
)
def test_the_times_at_which_raters_worked_are_no_segments(read, times):
    rows = [f"r{rater},i{item},{times.format(rater, item)},{'ab'[item % 2]}" for rater in (10, 11) for item in range(6)]
    assert read("rater,item,start_time,end_time,label", *rows).questions[0].kind == "labels"


def test_boxes_that_raters_were_shown_are_no_answers(read):
    rows = [f"r{rater},i{item},{item},5,20,20,{'ab'[item * rater % 2]}" for rater in (1, 2) for item in range(6)]
    assert read("rater,item,x,y,w,h,label", *rows).questions[0].kind == "labels"
    assert read("rater,item,x,y,w,h,label", *rows, kind="regions").questions[0].kind == "regions"
    assert [question.name for question in read("rater,item,x,y,w,h,label", *rows, kind="labels").questions] == ["label"]
    unanimous = [row[:-1] + "a" for row in rows]
    assert read("rater,item,x,y,w,h,label", *unanimous).questions[0].kind == "regions"


def test_the_id_of_a_box_is_no_part_of_the_item_but_a_frame_is(read):
    rows = [(rater, image, box) for rater in (1, 2) for image in range(4) for box in range(3)]
    lines = [
        f"{n},r{rater},p{image // 2},v{image},{box},{10 * box + rater},0,8,8"
        for n, (rater, image, box) in enumerate(rows)
    ]
    assert len(answers(read("id,rater,patient,image,box_id,x,y,w,h", *lines))) == 8
    assert ("r1", "v0 / 2") in answers(read("id,rater,patient,video,frame,x,y,w,h", *lines))


def test_two_columns_that_may_be_the_item_stop(read):
    rows = [f"r{rater},s{scan},c{case},{rater},0,8,8" for rater in (1, 2) for scan in range(3) for case in range(3)]
    error = error_of(read, "rater,scan,case,x,y,w,h", *rows)
    assert error.suggestions[0]["options"]["item"] == "scan+case"
    assert len(answers(read("rater,scan,case,x,y,w,h", *rows, **error.suggestions[0]["options"]))) == 18


def test_two_rounds_are_not_pooled(read):
    lines = ["rater,image,round,x,y,w,h"]
    lines += [
        f"r{rater},p{image},{turn},{rater + turn},0,8,8" for rater in (1, 2) for image in range(3) for turn in (1, 2)
    ]
    options = error_of(read, *lines).suggestions[0]["options"]
    assert options["task"] == "round"
    assert read(*lines, **options).counts["judgements"] == 12
    assert "--task" in str(error_of(read, *lines, context=["round"]))
    assert read(*lines, context=["round"], task="round").counts["judgements"] == 12


def test_each_file_may_be_one_raters(tmp_path):
    for name, x in ("ana", 1), ("ben", 2):
        (tmp_path / f"{name}.csv").write_text(f"filename,class,x,y,w,h\np1,cat,{x},0,5,5\np1,cat,20,0,5,5\np2,,,,,\n")
    found = answers(peerrank.read(tmp_path))
    assert found["ben", "p1"] == (Box("cat", 2, 0, 5, 5), Box("cat", 20, 0, 5, 5)) and found["ana", "p2"] == ()


def test_lists_of_boxes_in_json_keep_an_empty_answer(tmp_path):
    box = {"x": 1, "y": 2, "width": 3, "height": 4, "label": "cat"}
    records = [("ana", "p1", [box, box | {"x": 9}]), ("ben", "p1", [box]), ("ana", "p2", [box]), ("ben", "p2", [])]
    path = tmp_path / "boxes.json"
    path.write_text(json.dumps([{"rater": rater, "image": image, "boxes": boxes} for rater, image, boxes in records]))
    assert {key: len(boxes) for key, boxes in answers(peerrank.read(path)).items()} == {
        (rater, image): len(boxes) for rater, image, boxes in records
    }


def test_a_word_for_nothing_is_no_label_and_a_missing_row_is_warned_of(read):
    lines = ["rater,image,label,x,y,w,h", "ana,p1,cat,1,1,5,5", "ben,p1,cat,2,1,5,5", "ana,p2,cat,1,1,5,5"]
    assert answers(read(*lines, "ben,p2,none,NA,NA,NA,NA"))["ben", "p2"] == ()
    [warning] = read(*lines).warnings
    assert (warning.code, warning.facts["rater"], warning.facts["item"]) == ("regions_without_rows", "ben", "p2")
    assert not read(*lines, empty="missing").warnings


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("x,y,w,h", "1,1,-5,5", "-5 wide"),
        ("x,y,w,h", "0,0,0,0", "0 wide"),
        ("x1,y1,x2,y2", "1,9,5,5", "-4 high"),
        ("x,y,w,h", "1,,5,5", "blank"),
        ("x,y,w,h", "1,one,5,5", "'one' is not a number"),
        ("x,y,w,h", "1,1e300,5,5", "not a number"),
        ("x,y,w,h", ",,,", "'cat' has no coordinates"),
        ("start,end,a,b", "4.5,2,,", "from 4.5 to 2"),
        ("start,end,a,b", "0:01,0:75,,", "'0:75' is not a number"),
    ],
)
def test_bad_geometry_is_an_error_at_its_line(read, header, row, cause):
    good = ["ana,p1,cat,1,2,5,5", "ben,p1,cat,1.5,3,6,6", f"ana,p2,cat,{row}", "ben,p2,cat,2,4,7,7"]
    ignored = ["a", "b"] if header.endswith("a,b") else []
    message = str(error_of(read, f"rater,image,label,{header}", *good, ignore=ignored))
    assert "table.csv, line 4" in message and cause in message


@pytest.mark.parametrize("name", ["examples/regions/boxes.csv", "examples/regions/coughs.csv"])
def test_converting_and_the_saved_reading_give_the_same_regions(root, cli, tmp_path, name):
    expected = answers(peerrank.read(root / name))
    assert cli("convert", root / name, tmp_path / "long.csv").status == 0
    assert answers(peerrank.read(tmp_path / "long.csv")) == expected
    for source in root / name, tmp_path / "long.csv":
        assert cli("agree", source, "--out", tmp_path / "out").status == 0
        assert answers(peerrank.read(source, reading=tmp_path / "out" / "reading.toml")) == expected
    assert "regions" in cli("inspect", root / name).out


def test_a_reading_that_lacks_a_coordinate_is_refused(root, cli, tmp_path):
    source = root / "examples/regions/boxes.csv"
    cli("agree", source, "--out", tmp_path)
    reading = tmp_path / "reading.toml"
    reading.write_text(reading.read_text().replace('= "height"', '= "not used"'))
    with pytest.raises(peerrank.InputError, match="role 'height'"):
        peerrank.read(source, reading=reading)


def test_a_column_of_places_named_regions_holds_labels(read):
    rows = [f"r{rater},i{item},{['north', 'south'][item % 2]}" for rater in (1, 2) for item in range(4)]
    assert read("rater,item,regions", *rows).questions[0].kind == "labels"


def test_boxes_and_segments_are_not_mixed(read):
    error = error_of(read, "rater,item,regions", 'a,x,"[[1, 2, ""s""]]"', 'b,x,"[[1, 2, 3, 4, ""s""]]"')
    assert error.code == "bad_region" and "line 3" in str(error)


def test_boxes_in_one_cell_are_not_passed_over(read):
    rows = [f'r{rater},p{image},cat,"[{9 * rater}, 0, 5, 5]"' for rater in (1, 2) for image in range(4)]
    error = error_of(read, "rater,image,label,bbox", *rows)
    assert "'bbox' would go unused" in str(error)
    assert read("rater,image,label,bbox", *rows, **error.suggestions[0]["options"]).questions[0].kind == "labels"


def test_a_score_beside_boxes_is_named_and_can_be_read_in_their_place(read):
    rows = [f"r{rater},p{image},{9 * rater},0,5,5,{image + rater}" for rater in (1, 2) for image in range(4)]
    data = read("rater,image,x,y,w,h,score", *rows, kind="regions")
    assert len(answers(data)) == 8 and data.warnings[0].facts["all_values"] == ["score"]
    assert read("rater,image,x,y,w,h,score", *rows, value="score").questions[0].kind == "scores"
