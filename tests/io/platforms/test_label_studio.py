import pytest

from peerrank import InputError

ITEMS = range(101, 107)
RATERS = "123"
INSTALLS = [f"label-studio/one-install-each/{name}.csv" for name in ("ana", "ben", "cho")]
FLAT = ["annotation_id", "annotator", "id", "lead_time"]


def result(name, control, value, region=None):
    return {"id": region, "from_name": name, "to_name": "text", "type": control, "value": value}


def choice(*choices):
    return result("tone", "choices", {"choices": list(choices)})


def task(number, *annotations, **data):
    return {"id": number, "data": data or {"text": f"text {number}"}, "annotations": list(annotations)}


def by(rater, *results, **more):
    return {"completed_by": rater, "result": list(results), **more}


@pytest.mark.parametrize("name", ["export.json", "export-min.json", "export.csv"])
def test_every_form_of_the_export_gives_the_same_judgements(read, expected, name):
    data = read(f"label-studio/{name}")
    assert data.format == "label-studio"
    assert set(data.questions) == {"sentiment", "quality", "ents", "topics", "why"}
    assert data["sentiment"] == expected("labels", ITEMS, RATERS)
    assert data["quality"] == expected("scores", ITEMS, RATERS)
    assert data["ents"] == expected("spans", ITEMS, RATERS)
    assert data["topics"] == {
        ("102", "1"): ("delay", "rail"),
        ("102", "2"): ("delay", "rail"),
        ("102", "3"): ("delay",),
    }
    assert data["why"] == {
        ("103", "1"): ("lukewarm praise",),
        ("103", "2"): ("no complaint", "says it is fine"),
        ("103", "3"): ("faint praise",),
    }
    assert (data.questions["topics"].kind, data.questions["why"].kind) == ("sets", "text")
    others = {"draft": 1, "prediction": 1, "skipped": 1} if name == "export.json" else {}
    assert data.dropped == {"superseded": 3, **others}
    assert data.data.titles["task1", "101"] == "Mira loved the ferry to Oslo."


@pytest.mark.parametrize("options", [{}, {"rater": "@file", "item": "image"}])
def test_one_install_each(read, expected, options):
    data = read(*INSTALLS, **options)
    assert data["choice"] == expected("labels", [f"photo_{n}.jpg" for n in range(1, 7)], ["ana", "ben", "cho"])
    guesses = {"items_matched_by_content", "files_as_raters"}
    assert guesses.intersection(data.codes) == (set() if options else guesses)


def test_two_exports_of_one_project_are_not_two_raters(read, write):
    tasks = [task(n, by(1, choice("a"), id=n, created_at="2025-03-04T10:00:00Z")) for n in (1, 2, 3)]
    data = read(write("monday.json", tasks[:2]), write("tuesday.json", tasks))
    assert set(data["tone"]) == {("1", "1"), ("2", "1"), ("3", "1")}
    assert data.dropped == {"exported twice": 2}


def test_a_project_for_each_rater_is_matched_on_the_data(read, write):
    first = write("a.json", [task(1, by(1, choice("x")), text="p"), task(2, by(1, choice("y")), text="q")])
    second = write("b.json", [task(3, by(2, choice("y")), text="q"), task(4, by(2, choice("z")), text="p")])
    assert read(first, second)["tone"] == {("p", "1"): "x", ("q", "1"): "y", ("q", "2"): "y", ("p", "2"): "z"}


def test_one_task_a_file_keeps_its_ids_though_texts_repeat(read, write):
    files = [write(f"{n}.json", task(n, by(1, choice("x")), by(2, choice("x")), text="same")) for n in (1, 2)]
    assert len(read(*files)["tone"]) == 4


@pytest.mark.parametrize("options", [{}, {"sides": ("id1", "id2")}])
def test_pairwise(read, options):
    data = read("label-studio/pairwise.json", **options)
    wins = {"1": "A>B A>B A>C D>C E>F", "2": "A>B A>B A>C C>D F>E", "3": "A>C B>A C>D E>F"}
    assert data["pw"] == [(rater, win) for rater in wins for win in wins[rater].split()]
    assert data.dropped == {"blank": 1}
    if options:
        assert "sides_guessed" not in data.codes
    else:
        assert data.facts("sides_guessed") == {"question": "pw", "left": "id1", "right": "id2"}


def test_pairwise_as_labels_and_without_sides(read, write):
    labels = read("label-studio/pairwise.json", kind="labels")["pw"]
    assert (labels["201: A vs B", "3"], labels["202: A vs B", "1"]) == ("second", "first")
    path = write("p.json", [task(1, by(1, result("pw", "pairwise", {"selected": "left"})), old="x", new="y")])
    with pytest.raises(InputError, match=r"--sides LEFT,RIGHT.*'old', 'new'"):
        read(path)
    assert read(path, sides=("new", "old"))["pw"] == [("1", "y>x")]


def test_ranker_flags_the_order_shown(read):
    data = read("label-studio/ranker.json")
    orders = {"ana": "BACFDE", "ben": "ACBDFE", "cho": "ABCDEF"}
    assert data["rank"] == [(f"{name}@example.org", ">".join(order)) for name, order in orders.items()]
    assert data.facts("untouched_rankings")["rankings"] == ["cho@example.org on 301"]


def test_ranker_buckets_are_labels_and_local_ids_are_flagged(read, write):
    buckets = result("rank", "ranker", {"ranker": {"_": ["c"], "good": ["a"], "bad": ["b"]}})
    data = read(write("b.json", [task(1, by(1, buckets))]))
    assert data["rank"] == {("1: a", "1"): "good", ("1: b", "1"): "bad"}
    assert data.dropped == {"unplaced": 1}

    order = result("rank", "ranker", {"ranker": {"rank": ["b", "a"]}})
    path = write("l.json", [task(n, by(1, order), items=[{"id": "a", "body": n}, {"id": "b"}]) for n in (1, 2)])
    assert read(path).facts("shared_item_ids")["items"] == ["a"]
    assert list(read(path, task="id").questions["rank"].tasks) == ["1", "2"]


def test_legacy_offsets_count_an_emoji_as_two(read):
    data = read("label-studio/legacy-utf16.json")
    assert data.by_item("ents") == [("2", "PER:2-7")]
    assert data.questions["ents"].anonymous and "anonymous_raters" in data.codes
    assert data.dropped == {"skipped": 1}


def test_spans_lose_their_trailing_space_and_drift_is_reported(read, write):
    def span(start, end, text):
        return result("ents", "labels", {"start": start, "end": end, "text": text, "labels": ["PER"]})

    data = read(write("s.json", [task(1, by(1, span(0, 4, "Ana ")), by(2, span(2, 5, "Ana")), text="Ana sings")]))
    assert data["ents"] == {("1", "1"): "PER:0-3", ("1", "2"): "PER:2-5"}
    assert data.facts("span_mismatch") == {"spans": 1, "items": ["1"]}


def test_a_choice_on_a_region_is_not_a_choice_on_the_task(read, write):
    span = {"start": 0, "end": 4, "text": "text"}
    results = [
        result("ents", "labels", {**span, "labels": ["X"]}, "r1"),
        result("sure", "choices", {"choices": ["yes"]}, "r1"),
        result("dot", "keypointlabels", {"x": 1, "keypointlabels": ["car"]}, "r2"),
        result("kind", "taxonomy", {"taxonomy": [["a", "b"]]}),
        {"type": "relation", "from_id": "r1", "to_id": "r2"},
    ]
    data = read(write("r.json", [task(1, by(1, *results))]))
    assert data["sure"] == {("1", "1"): "yes:0-4"}
    assert data.dropped == {"unsupported type": 2}
    assert [warning.facts["answer_types"] for warning in data.data.warnings] == [["keypointlabels"], ["relation"]]
    assert data["kind"] == {("1", "1"): "a > b"}


def test_ground_truth_stays_a_judgement_and_an_unset_rating_is_blank(read, write):
    stars = [result("stars", "rating", {"rating": rating}) for rating in (3, 0)]
    agreed = task(1, by(1, choice("a"), stars[0], ground_truth=True), by(2, choice("b"), stars[1]))
    disputed = task(2, by(1, choice("a"), ground_truth=True), by(2, choice("b"), ground_truth=True))
    data = read(write("g.json", [agreed, disputed]))
    assert len(data["tone"]) == 4 and data.gold("tone") == {"1": "a"}
    assert data.codes == ["gold_unusable"]
    assert data["stars"] == {("1", "1"): 3} and data.dropped == {"blank": 1}


def test_flat_columns_that_never_differ_within_a_task_are_data(read, write):
    rows = [[n * 2 + r, r, n, 1, "web", "ab"[(n + r) % 2], "x"] for n in range(5) for r in (1, 2)]
    path = write("f.csv", [[*FLAT, "source", "tone", "_data_tone"], *rows])
    assert list(read(path).questions) == ["tone"]
    assert list(read(path, value="source").questions) == ["source"]


def test_without_times_the_first_flat_row_is_the_newest(read, write):
    path = write("f.csv", [[*FLAT, "tone"], [2, 1, 1, 1, "new"], [1, 1, 1, 2, "old"]])
    assert read(path)["tone"] == {("1", "1"): "new"}


def test_a_malformed_annotation_is_named(read, write):
    path = write("bad.json", [task(7, by(1, result("stars", "rating", {"rating": "many"}), id=70))])
    with pytest.raises(InputError, match=r"bad.json, task 7, annotation 70.*'rating' should be a number"):
        read(path)


def test_a_choice_on_any_kind_of_region_is_left_out(read, write):
    mask = [result("mask", "newlabels", {"shape": 1}, "r"), result("dim", "choices", {"choices": ["yes"]}, "r")]
    sound = {**result("turn", "labels", {"start": 0, "end": 5, "labels": ["A"]}, "s"), "original_length": 9.5}
    data = read(write("r.json", [task(1, by(1, *mask, sound, choice("a")))]))
    assert list(data.questions) == ["turn", "tone"] and data.dropped == {"unsupported type": 2}
    assert data.questions["turn"].kind == "regions"


def test_flat_answers_for_each_image_and_spans_that_came_with_the_data(read, write):
    given = '[{"start": 0, "end": 2, "labels": ["X"]}]'
    rows = [[n * 2 + r, r, n, 1, '["torn", "clean"]' if r else "torn", given] for n in range(3) for r in (0, 1)]
    data = read(write("f.csv", [[*FLAT, "state", "given"], *rows]))
    assert data.facts("results_not_read")["question"] == "state"
    assert data.facts("questions_guessed") == {"fields": ["given"]}
