"""Tables whose coordinates may not be regions that the raters marked, and rows of regions that may mislead."""

import pytest

import peerrank
from peerrank.data.regions import UNLABELLED, Box

TIMES = ["a,s1,9:00,9:10", "b,s1,9:01,9:10", "a,s2,9:15,9:25", "b,s2,9:15,9:26", "a,s3,9:30,9:40", "b,s3,9:31,9:40"]
BOXES = ["a,s1,1,1,9,9", "b,s1,1,2,9,9", "a,s2,5,5,8,9", "b,s2,5,5,8,9", "a,s3,2,2,7,7", "b,s3,2,3,7,7"]
COORDINATES = pytest.mark.parametrize(("header", "rows"), [("start,end", TIMES), ("x,y,width,height", BOXES)])
LABELS = ["pass", "fail", "fail", "pass", "pass", "fail"]
SCORES = [1, 5, 4, 1, 2, 5]
UTTERANCES = [
    "rater,clip,start,end,label",
    *("a,1.wav,0.5,2.5,happy", "b,1.wav,0.5,2.5,sad", "a,1.wav,3.5,6.5,sad", "b,1.wav,3.5,6.5,angry"),
    *("a,2.wav,1.5,4.5,angry", "b,2.wav,1.5,4.5,happy"),
]


@pytest.fixture
def write(tmp_path):
    def write_lines(*lines, name="table.csv"):
        path = tmp_path / name
        path.write_text("\n".join(lines) + "\n")
        return path

    return write_lines


def beside(header, rows, name, values):
    return [f"rater,item,{header},{name}", *(f"{row},{value}" for row, value in zip(rows, values, strict=True))]


def offered(path, **options):
    """Return the judgements of each reading that is offered when reading stops."""
    with pytest.raises(peerrank.InputError) as raised:
        peerrank.read(path, **options)
    return [peerrank.read(path, **offer["options"]) for offer in raised.value.suggestions]


def kinds(readings):
    return [data.questions[0].kind for data in readings]


@COORDINATES
@pytest.mark.parametrize(("name", "values", "kind"), [("label", LABELS, "labels"), ("fluency", SCORES, "scores")])
def test_one_row_each_with_judgements_that_differ_offers_both_readings(write, header, rows, name, values, kind):
    readings = offered(write(*beside(header, rows, name, values)))
    assert kinds(readings)[:2] == [kind, "regions"]
    assert [question.name for question in readings[0].questions] == [name]


@COORDINATES
def test_a_label_that_all_agree_on_leaves_the_regions_to_be_measured(write, header, rows):
    assert kinds([peerrank.read(write(*beside(header, rows, "label", "aabbaa")))]) == ["regions"]


def test_criteria_that_are_named_start_and_end_are_offered_as_scores(write):
    rows = [
        f"{rater},s{item},{item + k}.5,{item + 2 * k},{item + 3}.5" for item in range(4) for k, rater in enumerate("ab")
    ]
    names = [
        [question.name for question in data.questions] for data in offered(write("rater,item,start,middle,end", *rows))
    ]
    assert ["start", "middle", "end"] in names


@COORDINATES
def test_asking_for_scores_or_labels_gets_them(write, header, rows):
    scores = write(*beside(header, rows, "fluency", SCORES), name="scores.csv")
    [question] = peerrank.read(scores, value="fluency").questions
    assert (question.name, sorted(question.score)) == ("fluency", sorted(SCORES))
    assert "3 items were graded from 6 scores" in str(peerrank.grade(scores))
    labels = write(*beside(header, rows, "label", LABELS))
    assert "kappa is -0.80" in str(peerrank.agree(labels, level="nominal"))


def test_segments_that_all_raters_share_are_the_items(write):
    data = peerrank.read(write(*UTTERANCES))
    assert kinds([data]) == ["labels"]
    assert (data.counts["items"], data.counts["judgements"]) == (3, 6)


@pytest.mark.parametrize(("more", "options"), [(["a,2.wav,7.5,9,sad"], {}), ([], {"item": "clip"})])
def test_shared_segments_stop_if_one_is_skipped_or_the_clip_is_the_item(write, more, options):
    readings = offered(write(*UTTERANCES, *more), **options)
    assert kinds(readings) == ["labels", "regions"]
    assert readings[0].counts["judgements"] == 6 + len(more)


def test_coordinates_with_one_prefix_go_together(write):
    header = "rater,image,width,height,bbox_x,bbox_y,bbox_width,bbox_height"
    [question] = peerrank.read(write(header, "a,p,640,480,10,10,20,20", "b,p,640,480,60,50,20,20")).questions
    assert set(question.values) == {(Box(UNLABELLED, 10, 10, 20, 20),), (Box(UNLABELLED, 60, 50, 20, 20),)}


def test_two_columns_for_one_coordinate_stop(write):
    readings = offered(write("rater,image,x,y,width,w,h", "a,p,1,1,640,20,20", "b,p,2,2,640,20,20"))
    assert {data.questions[0].values[0][0].width for data in readings} == {640, 20}


@pytest.mark.parametrize("header", ["start_s,duration_ms", "start,Duration (ms)", "start_frame,end_sec"])
def test_a_segment_in_two_units_stops(write, header):
    with pytest.raises(peerrank.InputError, match="Put both columns in one unit"):
        peerrank.read(write(f"rater,clip,{header}", "a,1.wav,1.5,500", "b,1.wav,20.5,500"))


def test_empty_missing_keeps_the_rows_that_say_nothing_was_found(write):
    path = write("rater,image,x,y,w,h", "a,p1,1,1,9,9", "b,p1,1,2,9,9", "a,p2,5,5,9,9", "b,p2,,,,")
    [question] = peerrank.read(path, empty="missing").questions
    assert len(question) == 4 and () in question.values


@pytest.mark.parametrize(("heading", "item"), [("item", "1.wav"), ("recording", "r1")])
def test_whole_numbers_in_a_recording_may_be_spans_or_segments(write, heading, item):
    path = write(f"rater,{heading},start,end,label", f"a,{item},1,5,cough", f"b,{item},2,5,cough")
    assert kinds(offered(path)) == ["spans", "regions"]


def test_overlap_is_refused_without_regions_and_the_advice_works(write):
    path = write("rater,item,start,end,label", "a,d1,0,10,x", "b,d1,6,10,x", "a,d2,0,10,x", "b,d2,0,4,x")
    with pytest.raises(peerrank.InputError, match="give --kind regions"):
        peerrank.agree(path, overlap=0.3)
    assert "Region F1 is 1.00" in str(peerrank.agree(path, overlap=0.3, kind="regions"))


def test_a_file_with_only_a_header_is_warned_of(write):
    header = "image,x,y,w,h"
    paths = [write(header, "p,1,1,9,9", name="ana.csv"), write(header, "p,1,2,9,9", name="ben.csv")]
    [warning] = peerrank.read([*paths, write(header, name="eve.csv")]).warnings
    assert (warning.code, warning.facts["file"]) == ("file_without_rows", "eve.csv")


def test_regions_that_were_drawn_much_later_are_warned_of(write):
    lines = ["rater,image,x,y,w,h,timestamp", "a,p,1,1,9,9,2026-01-01 10:00", "b,p,1,2,9,9,2026-01-05 10:00"]
    assert not peerrank.read(write(*lines, "b,p,2,2,9,9,2026-01-05 10:02")).warnings
    [warning] = peerrank.read(write(*lines, "b,p,2,2,9,9,2026-02-05 10:00")).warnings
    assert (warning.code, warning.facts["rater"], warning.facts["count"]) == ("regions_pooled", "b", 1)
