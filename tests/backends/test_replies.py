"""Only a whole reply to a whole prompt becomes a page, a list of triples or a verdict."""

import json
import math

import pytest
from PIL import Image

import peerrank
from peerrank.backends.cache import Cache
from peerrank.backends.judge import Judge
from peerrank.similarity.options import MeasureOptions
from tests.stub_judge import Reply, completion, refusal, says, serving

WHOLE = "The harvest was late.\nPrices rose in May.\nThe mill closed."
PART = "The harvest was late.\nPrices ro"
TRIPLES = json.dumps([{"head": "mill", "relation": "is", "tail": "closed", "quote": "The mill closed."}])
FAILURES = ["model_length", "error", "insufficient_system_resource", "content_filter: RECITATION", "unheard_of"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PEERRANK_CACHE", str(tmp_path / "cache"))
    Image.new("L", (80, 100), 200).save("page.png")
    (tmp_path / "paper.txt").write_text(WHOLE)
    return tmp_path


def in_turn(*replies):
    remaining = iter(replies)
    return serving(lambda *_: next(remaining))


def page_from(stub, **options):
    return peerrank.transcribe("page.png", annotator=f"m@{stub.url}", **options).transcripts["m"]["page"]


def triples_from(stub):
    return peerrank.extract("paper.txt", annotator=f"m@{stub.url}", single_pass=True).triples["m"]


def judge_at(stub, **options):
    return Judge(MeasureOptions(soft="llm", endpoint=stub.url, model="m", **options))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(PART, ended="length"), "--max-tokens"),
        (completion(PART, ended="model_length"), "model_length"),
        (completion(PART, ended="error"), "'error'"),
        (completion(PART, ended="insufficient_system_resource"), "insufficient_system_resource"),
        (completion(PART, ended="content_filter: RECITATION"), "filter"),
        (completion(None, ended="content_filter: RECITATION"), "filter"),
        (completion(PART, {"The": 1}, ended="length"), "--max-tokens"),
        (completion(PART, ended=None, completion_tokens=4096), "--max-tokens"),
        (completion("<thought>I see three"), "--max-tokens"),
        (completion("<thought>I see three lines.</thought>\n"), "empty"),
        (completion(""), "empty"),
        (completion("```text\n```"), "empty"),
    ],
)
def test_a_page_that_is_not_whole_is_neither_saved_nor_cached(cli, folder, reply, cause):
    with in_turn(reply, completion(WHOLE)) as stub:
        command = ("transcribe", "page.png", "--annotator", f"m@{stub.url}", "--out", "out")
        outcome = cli(*command)
        assert (outcome.status, list(folder.glob("out/*/*"))) == (1, [])
        assert cause in outcome.err
        assert cli(*command).status == 0
    assert (folder / "out/m/page.txt").read_text() == WHOLE + "\n"


def test_a_limit_of_one_token_cuts_a_page_short():
    with in_turn(completion("The", ended="length")) as stub, pytest.raises(peerrank.PeerrankError, match="cut short"):
        page_from(stub, max_tokens=1)


@pytest.mark.parametrize("ended", ["stop", "STOP", None, "", "eos", "eos_token", "end_turn"])
def test_a_page_that_the_model_ended_is_whole(ended):
    with in_turn(completion(WHOLE, ended=ended)) as stub:
        assert page_from(stub) == WHOLE + "\n"


@pytest.mark.parametrize(
    ("content", "page"),
    [
        (f"<thought>I see three lines.</thought>{WHOLE}", WHOLE),
        (f"<think>I see three lines.</think>\n```text\n{WHOLE}\n```", WHOLE),
        (f"I see three lines.</think>\n{WHOLE}", WHOLE),
        ("Write <think>so</think> or <thought>so</thought>.", "Write <think>so</think> or <thought>so</thought>."),
        ("The tag </think> ends a thought.", "The tag </think> ends a thought."),
        ("<think>Tags.</think>End with </think> here.", "End with </think> here."),
        ("<thought>Nothing here.</thought>[blank]", ""),
    ],
)
def test_a_page_has_its_own_text_and_none_of_the_thinking(content, page):
    with in_turn(completion(content)) as stub:
        assert page_from(stub) == page + "\n"


def test_a_prompt_of_ones_own_is_told_how_to_mark_a_blank_page(folder):
    (folder / "prompt.txt").write_text("Copy the page.")
    with in_turn(completion("")) as stub, pytest.raises(peerrank.PeerrankError, match=r"\[blank\].*--prompt"):
        page_from(stub, prompt="prompt.txt")


def test_half_a_page_that_the_first_release_cached_is_asked_for_again():
    with serving(lambda *_: completion(WHOLE)) as stub:
        page_from(stub, cache="off")
        messages = stub.requests[0][2]["messages"]
        released_cache = Cache(None, "chat", f"{stub.url}/chat/completions", "m", 0)
        released_cache.answer([messages, {}], lambda: PART)
        assert page_from(stub) == WHOLE + "\n"


@pytest.mark.parametrize("ended", ["length", *FAILURES])
def test_triples_from_a_reply_that_was_cut_short_are_neither_used_nor_cached(ended):
    with in_turn(completion("My first draft is [], but", ended=ended), completion(TRIPLES)) as stub:
        with pytest.raises(peerrank.PeerrankError) as error:
            triples_from(stub)
        assert error.value.code == "nothing_read"
        assert len(triples_from(stub)) == 1


@pytest.mark.parametrize("verdict", ["json", "probabilities"])
@pytest.mark.parametrize("ended", FAILURES)
def test_a_verdict_from_a_reply_that_was_cut_short_is_neither_used_nor_cached(ended, verdict):
    with in_turn(completion('{"answer": "yes"}, but', {"Yes": 1}, ended=ended), says(0)) as stub:
        judge = judge_at(stub, verdict=verdict)
        assert math.isnan(judge.ask(["q"])[0])
        assert [warning.code for warning in judge.warnings()] == ["verdicts_unreadable"]
        assert judge_at(stub, verdict=verdict).ask(["q"]) == pytest.approx([0])


def test_a_verdict_of_one_token_may_end_at_its_limit():
    with in_turn(completion("Yes", {"Yes": 0.8, "No": 0.2}, ended="length", completion_tokens=1)) as stub:
        assert judge_at(stub).ask(["q"]) == pytest.approx([0.8])


@pytest.mark.parametrize(
    "reply",
    [
        refusal("You are not allowed to request logprobs from this model", 403),
        Reply(json.dumps([{"error": {"code": 400, "message": "Logprobs is not enabled for this model"}}]), 400),
    ],
)
def test_a_refusal_of_probabilities_gives_advice_that_works(reply):
    with serving(lambda _, request: reply if request.get("logprobs") else says(1)) as stub:
        with pytest.raises(peerrank.PeerrankError, match="Use --verdict json") as error:
            judge_at(stub).ask(["q"])
        assert "PEERRANK_API_KEY" not in str(error.value)
        assert judge_at(stub, verdict="json").ask(["q"]).tolist() == [1]


def test_any_other_first_403_is_put_down_to_the_key():
    with in_turn(refusal("Forbidden", 403)) as stub, pytest.raises(peerrank.PeerrankError, match="PEERRANK_API_KEY"):
        judge_at(stub).ask(["q"])


@pytest.mark.parametrize("filler", ["Prices rose in May. " * 2000, "五月物价上涨。" * 4000], ids=["words", "no-spaces"])
def test_a_paper_that_the_server_read_only_in_part_is_neither_used_nor_cached(folder, filler):
    (folder / "paper.txt").write_text(f"{filler}\n{WHOLE}", encoding="utf-8")
    with in_turn(completion("[]", prompt_tokens=4096), completion(TRIPLES, prompt_tokens=16_000)) as stub:
        with pytest.raises(peerrank.PeerrankError, match=r"4,096 tokens.*context length"):
            triples_from(stub)
        assert len(triples_from(stub)) == 1


@pytest.mark.parametrize(
    ("filler", "prompt_tokens"),
    [("word " * 5000, 0), ("word " * 5000, None), ("Contents" + "." * 50_000, 1000)],
    ids=["zero", "no-count", "long-tokens"],
)
def test_a_low_count_that_shows_no_loss_is_accepted(folder, filler, prompt_tokens):
    (folder / "paper.txt").write_text(f"{filler}\n{WHOLE}")
    with in_turn(completion(TRIPLES, prompt_tokens=prompt_tokens)) as stub:
        assert len(triples_from(stub)) == 1
