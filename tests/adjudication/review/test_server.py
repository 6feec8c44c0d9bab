"""The real server, in a process of its own."""

import itertools
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from peerrank import PeerrankError, Triangle
from tests.workspaces import EXAMPLE, SYSTEMS, example_gold, right_answer, serving, versions


def test_acknowledged_decisions_survive_a_kill(tmp_path):
    Triangle.init(tmp_path, system=[versions(a="x" * 300, b="y" * 300)]).close()
    acknowledged, steps = {}, itertools.count()

    def review(link):
        with httpx2.Client(base_url=link, trust_env=False, timeout=60) as client, pytest.raises(httpx2.TransportError):
            case = client.post("next", json={}).json()["case"]
            while True:
                text = f"answer to {case['id']}"
                reply = client.post("answer", json={"case": case["id"], "text": text}).json()
                acknowledged[case["document"]], case = text, reply["case"]
                if next(steps) == 20:
                    process.kill()

    with serving(tmp_path, "--reviewer", "ana", "ben", "cy") as (process, links), ThreadPoolExecutor() as threads:
        assert links["ana=jury1"].startswith("http://127.0.0.1:")
        for headers in {"Host": "other.test"}, {"Origin": "http://other.test"}:
            assert (
                httpx2.post(links["ana=jury1"] + "next", json={}, headers=headers, trust_env=False).status_code == 403
            )
        list(threads.map(review, links.values()))

    with Triangle(tmp_path) as job:
        decisions = job.result().decisions
    assert decisions["document"].is_unique
    assert len(acknowledged) > 20
    assert acknowledged.items() <= dict(zip(decisions["document"], decisions["chosen"], strict=True)).items()
    with serving(tmp_path) as (_, again):
        assert again["ana=jury1"].split("/")[-2] == links["ana=jury1"].split("/")[-2]
        assert httpx2.post(again["ana=jury1"] + "next", json={}, trust_env=False).json()["done"] == len(decisions)


def test_addresses_that_cannot_be_used():
    job = Triangle.init(None, pool=versions(a="x", b="y"))
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(PeerrankError, match="Try another --port"):
        job.serve(port=taken.getsockname()[1], ready=print)
    with pytest.raises(PeerrankError, match="a scheme and a host"):
        job.serve(url="review.test/path", ready=print)


@pytest.mark.browser
def test_one_job_through_juries_expert_and_export(page, cli, tmp_path):
    from playwright.sync_api import expect

    work, requested = tmp_path / "work", []
    page.on("request", lambda request: requested.append(request.url))

    def press(key):
        before = page.locator("#case").get_attribute("data-id")
        page.keyboard.press(key)
        page.locator(f"#case:not([data-id='{before}']):visible, #rest:visible").wait_for()

    def decide():
        document, row = re.match(r"(.*) · row (\d+)", page.inner_text("#place")).groups()
        right = right_answer(document, int(row), re.search("“(.*)”", page.inner_text("#question"))[1])
        shown = page.locator("#candidates button > :last-child").all_inner_texts()
        if right and right not in shown:
            page.keyboard.press("e")
            page.keyboard.type(right)
            return press("Enter")
        return press("x" if right is None else str(shown.index(right) + 1 if right else 0))

    assert cli("triangle", "init", work, "--system", *SYSTEMS[0], "--system", *SYSTEMS[1]).status == 0
    with serving(work, "--sources", EXAMPLE / "scans") as (_, links):
        page.goto(links["jury1"])
        expect(page.locator("#source img")).to_have_js_property("naturalWidth", 860)
        assert sorted(page.locator("#candidates mark").all_inner_texts()) == ["u", "v"]
        press("1")
        press("u")
        expect(page.locator("#progress")).to_contain_text("0 decided")
        press("s")
        for role in "jury1", "jury2", "expert":
            page.goto(links[role])
            page.locator("#case:visible").wait_for()
            while page.is_visible("#case") or page.is_visible("#again"):
                if page.is_visible("#again"):
                    page.click("#again")
                    page.locator("#case:visible").wait_for()
                decide()
        expect(page.locator("#rest-title")).to_have_text("All done")
        assert all(url.startswith(links["expert"].split("/r/")[0]) for url in requested)

    assert cli("triangle", "export", work, "--out", tmp_path / "out").status == 0
    for name, rows in example_gold().items():
        lines = (tmp_path / "out" / "final" / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
        assert [line.split("\t") for line in lines] == rows
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.get_by_text("Layer 2: expert")).to_be_visible()


@pytest.mark.browser
def test_markup_in_the_data_stays_text(page, tmp_path):
    texts = ["<img src=x onerror=alert(1)>", "</script><b>bold"]
    Triangle.init(tmp_path, system=[versions(a=texts[:1], b=texts[1:])], match="exact").close()
    with serving(tmp_path) as (_, links):
        page.goto(links["jury1"])
        page.locator("#case:visible").wait_for()
        assert set(page.locator("#candidates span").all_inner_texts()) & set(texts)
        assert page.locator("main img, main b").count() == 0
