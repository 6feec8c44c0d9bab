"""All that the first release offered is still there. Additions pass; a removal or a new name fails."""

import json
from contextlib import chdir

import pytest

import peerrank
from tests.released import surface

READING = {
    **dict.fromkeys(["format", "task", "rater", "item", "author", "kind", "scale", "split", "layout", "sheet"]),
    **dict.fromkeys(["encoding", "decimal", "missing", "sides", "empty", "slots", "rater_prefix", "identities"]),
    **{"value": (), "order": (), "lower_is_better": False, "duplicates": "last", "exact_ids": False},
    "unranked": "ignore",
}
MEASURE = dict.fromkeys(["soft", "model", "template", "cache", "endpoint", "verdict", "concurrency", "timeout"])
SOFT = dict.fromkeys(["matching", "calibration", "audit", "audited"])
CHANGED_DEFAULTS = {("Triangle.init", "match"): "'written'"}
"""The changelog has the upgrade step for each."""
CHANGED_OUTPUTS = {".settings.match = normalised": ".settings.match = written"}


def released(name):
    return json.loads((surface.HERE / f"fixtures/{name}.json").read_text(encoding="utf-8"))


def missing(old, new):
    """What each of the old lists has lost."""
    lost = {name: [one for one in members if one not in new.get(name, ())] for name, members in old.items()}
    return {name: members for name, members in lost.items() if members or name not in new}


def test_names_and_attributes(tmp_path):
    assert not missing(released("attributes"), surface.attributes(tmp_path))


def test_a_question_has_a_name_a_kind_and_a_length(root):
    (question,) = peerrank.read(root / "examples/tickets/labels.csv").questions
    assert (question.name, question.kind, len(question) > 0) == ("label", "labels", True)


@pytest.mark.parametrize(("name", "old"), released("signatures").items(), ids=list(released("signatures")))
def test_signature(name, old):
    new = surface.signatures()[name]
    old = [[*parameter[:2], CHANGED_DEFAULTS.get((name, parameter[0]), parameter[2])] for parameter in old]
    positional = [one for one in old if one[1] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    assert not [one for one in old if one not in new]
    assert not [one for one in new if one not in old and one[2] == "required"]


@pytest.mark.parametrize("reading", [READING, dict.fromkeys(READING)], ids=["defaults", "None"])
def test_keywords_that_no_released_signature_names(root, reading):
    scores = root / "formats/tables/scores.csv"
    assert peerrank.read(scores, **reading).counts == peerrank.read(scores).counts
    assert peerrank.grade(scores, **reading).items.equals(peerrank.grade(scores).items)
    assert peerrank.agree(scores, **reading, **MEASURE, **SOFT).items.equals(peerrank.agree(scores).items)
    assert len(peerrank.triples([root / "examples/triples/alpha.json"], **MEASURE).triples)
    with peerrank.Triangle.init(None, data=root / "formats/tables/labels.jsonl", pool=[], **reading, **MEASURE) as job:
        assert len(job.result().fields)


@pytest.mark.parametrize("measure", ["exact", "jaccard", "masi", "levenshtein", "indel", "lcs"])
def test_measures_of_text(root, measure):
    result = peerrank.agree(root / "examples/free-text/symptoms.csv", soft=measure, raters=False)
    assert "soft_kappa" in set(result.agreement["coefficient"])


def test_format_names(root):
    for line, old in released("outputs").items():
        names = [key.split(" = ")[1] for key in old.get("printed", ()) if ".format = " in key]
        if line.startswith("peerrank inspect"):
            with chdir(root):
                assert surface.run(f"{line} --format {names[0]}")[0] == 0, line


@pytest.mark.parametrize("command", released("flags"))
def test_flags(command):
    """A default or a list of choices may move from the parser to the function, whose own are pinned."""
    old, new = released("flags")[command], surface.flags(command)[command]
    assert not old.keys() - new.keys()
    assert not [name for name, now in new.items() if now.get("required") and not old.get(name, {}).get("required")]
    for name, was in old.items():
        now = new[name]
        assert now.get("nargs") == was.get("nargs"), name
        assert now.get("repeats") or not was.get("repeats"), name
        assert "choices" not in now or set(was.get("choices", ())) <= set(now["choices"]), name
        assert "default" not in now or "default" not in was or now["default"] == was["default"], name


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    surface.copy_examples(folder := tmp_path_factory.mktemp("released"))
    with chdir(folder):
        return surface.outputs()


@pytest.mark.parametrize(("line", "old"), released("outputs").items(), ids=list(released("outputs")))
def test_files_columns_and_keys(outputs, line, old):
    old = {name: [CHANGED_OUTPUTS.get(key, key) for key in keys] for name, keys in old.items()}
    assert not missing(old, outputs[line])


def test_routes_of_the_review_server(tmp_path):
    assert not missing(released("routes"), surface.routes(tmp_path))
