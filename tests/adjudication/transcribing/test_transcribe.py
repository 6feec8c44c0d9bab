import base64
import csv
import io
import json
import pickle

import numpy as np
import pytest
from PIL import Image

import peerrank
from peerrank.adjudication.transcribing.vision import parse_rows
from peerrank.backends import ocr, pdf
from peerrank.backends.options import Annotator, parse_annotator
from peerrank.hosting.documents import limits, pages
from tests.stub_judge import Reply, completion, refusal, serving

KEY = "sk-test-0123456789"


def image_in(parts):
    url = next(part["image_url"]["url"] for part in parts if part["type"] == "image_url")
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def shade(parts):
    return round(np.mean(image_in(parts).convert("L")) / 10)


def reads(parts, request):
    return completion(f"page {shade(parts)}")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Each page is one shade of grey, which the stand-in for a model reads as its text."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PEERRANK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "scans/box").mkdir(parents=True)
    page = [Image.new("L", (80, 100), 10 * number) for number in range(7)]
    page[1].save("scans/a.png")
    page[2].save("scans/box/b.v2.JPG")
    page[3].save("scans/c.tif", save_all=True, append_images=[page[4]])
    page[5].save("scans/d.pdf", save_all=True, append_images=[page[6]])
    return tmp_path


def test_every_format_becomes_a_document_and_a_second_run_pays_nothing(cli, folder):
    with serving(reads) as stub:
        first, again = (cli("transcribe", "scans", "--annotator", f"org/m:7b@{stub.url}", "--out", "out") for _ in "12")
    texts = {path.relative_to("out").as_posix(): path.read_text() for path in type(folder)("out").rglob("*.txt")}
    assert texts == {
        "m-7b/a.txt": "page 1\n",
        "m-7b/box/b.v2.txt": "page 2\n",
        "m-7b/c.txt": "page 3\n\f\npage 4\n",
        "m-7b/d.txt": "page 5\n\f\npage 6\n",
    }
    positions = json.loads((folder / "out/m-7b/d.words.json").read_text())
    assert positions == {"scan": "../../scans/d.pdf", "pages": [{"words": []}] * 2}
    assert [path.name for path in (folder / "out").iterdir()] == ["m-7b"]
    assert (first.status, len(stub.requests)) == (0, 6)
    assert "600 tokens in and 60 out" in first.out
    assert "6 answers came from the cache" in again.out


@pytest.mark.parametrize(
    "fault", [Reply("oops", 500), refusal("Bad image."), completion("page", ended="length"), Reply("<html>")]
)
def test_a_failed_document_is_named_and_alone_is_asked_for_again(cli, folder, fault):
    (folder / "scans/broken.png").write_bytes(b"not an image")
    faults = {1: fault}
    with serving(lambda parts, _: faults.get(shade(parts)) or reads(parts, _)) as stub:
        outcome = cli("transcribe", "scans", "--annotator", f"m@{stub.url}", "--out", "out")
        assert outcome.status == 0
        assert "m skipped 'a'" in outcome.err
        assert "'broken': it is not a PNG" in outcome.err
        assert sorted(path.name for path in (folder / "out").rglob("*.txt")) == ["b.v2.txt", "c.txt", "d.txt"]
        faults.clear()
        stub.requests.clear()
        assert peerrank.transcribe("scans", annotator=f"m@{stub.url}").transcripts["m"]["a"] == "page 1\n"
    assert len(stub.requests) == 1


def test_each_annotator_has_its_own_key_which_is_written_nowhere(cli, folder, monkeypatch):
    monkeypatch.setenv("PEERRANK_API_KEY", KEY)
    monkeypatch.setenv("PEERRANK_API_KEY_MY_B", "other-key-1")
    with serving(lambda *_: completion(f"I saw {KEY}")) as good, serving(lambda *_: Reply("other-key-1?", 401)) as bad:
        specs = [f"a=m@{good.url}", f"my-b=m@{bad.url}"]
        outcome = cli("transcribe", "scans", "--annotator", *specs, "--out", "out", "--json", "--concurrency", 1)
    assert {headers["Authorization"] for _, headers, _ in good.requests} == {f"Bearer {KEY}"}
    assert [headers["Authorization"] for _, headers, _ in bad.requests] == ["Bearer other-key-1"]
    assert outcome.status == 1
    assert "PEERRANK_API_KEY_MY_B" in outcome.err
    assert (folder / "out/a/a.txt").read_text() == "I saw ***\n"
    written = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert not [key for key in (KEY, "other-key-1") if key in outcome.out + outcome.err or key.encode() in written]


def test_one_model_under_two_names_is_asked_twice_with_a_warning(folder):
    with serving(reads) as stub:
        result = peerrank.transcribe("scans/a.png", annotator=[f"a=m@{stub.url}", f"b=m@{stub.url}"])
    assert len(stub.requests) == 2
    assert [warning.code for warning in pickle.loads(pickle.dumps(result)).warnings] == ["annotators_alike"]


def test_a_dry_run_sends_and_writes_nothing(cli, folder):
    (folder / "prompt.txt").write_text("Lis la page {x}: {columns}")
    with serving(reads) as stub:
        words = ["--annotator", f"m@{stub.url}", "--prompt", "prompt.txt", "--columns", "a,b", "--out", "out"]
        outcome = cli("transcribe", "scans", *words, "--dry-run")
    assert (outcome.status, stub.requests, (folder / "out").exists()) == (0, [], False)
    assert f"6 requests would go to m at {stub.url}" in outcome.out
    assert 'Lis la page {x}: "a", "b"' in outcome.out


@pytest.mark.parametrize(
    "reply",
    [
        "name\tsum\nAna\t-1.10\nBo\t",
        "Ana\t-1.10\nBo\t",
        "Here it is:\n```\nName,Sum\nAna,-1.10\nBo,\n```",
        "| sum | name |\n|---|---|\n| -1.10 | Ana |\n| | Bo |",
        '[{"sum": -1.10, "name": "Ana"}, {"name": "Bo"}]',
    ],
)
def test_a_table_in_any_form(reply):
    assert parse_rows(reply, ["name", "sum"]) == [["Ana", "-1.10"], ["Bo", ""]]


def test_tables_go_straight_into_the_triangle(folder):
    def answer(parts, request):
        return completion(f'name\tsum\n"Ana" {shade(parts)}\t=1\nBo\t{request["model"]}')

    with serving(answer) as stub:
        specs = [f"{model}@{stub.url}" for model in ("17", "11")]
        peerrank.transcribe("scans/c.tif", annotator=specs, columns="name,sum").save("out")
    with peerrank.Triangle.init(None, pool=["out/17", "out/11"]) as job:
        fields = job.result().fields.query("document == 'c'")
    assert {'"Ana" 3', '"Ana" 4', "=1"} <= set(fields["value"])
    assert (len(fields), (fields["source"] == "undecided").sum()) == (8, 2)


def test_a_saved_table_runs_no_formula_and_the_triangle_reads_back_every_cell(folder):
    cells = ["=1+1", "@a", "-", "-3", "- 5", "-ing' form", "'-ing' form", "'=1", '="007"', '=A1&"\'"', "it's"]
    rows = [{"name": f"n{number}", "=sum": cell} for number, cell in enumerate(cells)]
    with serving(lambda parts, request: completion(json.dumps(rows))) as stub:
        specs = [f"{model}@{stub.url}" for model in ("17", "11")]
        result = peerrank.transcribe("scans/c.tif", annotator=specs, columns="name,=sum")
    result.save("out")
    assert "\t=1+1\n" in result.transcripts["17"]["c"]
    with (folder / "out/17/c.tsv").open(newline="") as file:
        saved = [cell for _, cell in csv.reader(file, delimiter="\t")]
    assert {cell for cell in saved if cell.startswith(tuple("=+-@"))} == {"-3"}
    with peerrank.Triangle.init(None, pool=["out/17", "out/11"]) as job:
        fields = job.result().fields.query("column == '=sum'")
    assert fields["value"].tolist()[: len(cells)] == cells


def test_a_model_is_shown_an_engines_text_and_inherits_its_positions(folder, monkeypatch):
    class Engine(ocr.Engine):
        def _read(self, page):
            return ocr.PageText('Dear "Sir"', [ocr.Word("Dear", (8, 10, 40, 20))])

    monkeypatch.setattr("peerrank.adjudication.transcribing.api.RapidOcr", Engine)
    with serving(reads) as stub:
        peerrank.transcribe("scans/a.png", annotator=["rapidocr", f"rapidocr+m@{stub.url}"]).save("out")
    assert stub.requests[0][2]["messages"][0]["content"][1]["text"].endswith('"Dear \\"Sir\\""')
    for name in ("rapidocr", "rapidocr+m"):
        [page] = json.loads((folder / "out" / name / "a.words.json").read_text())["pages"]
        assert page["words"] == [{"text": "Dear", "box": [0.1, 0.1, 0.5, 0.2]}]


@pytest.mark.parametrize(("engine", "advice"), [("tesseract", "apt install tesseract-ocr"), ("rapidocr", ".[ocr]")])
def test_a_missing_engine_says_how_to_install_it(cli, folder, monkeypatch, engine, advice):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(ocr, "find_spec", lambda name: None)
    outcome = cli("transcribe", "scans", "--annotator", engine, "--out", "out")
    assert outcome.status == 1
    assert advice in outcome.err


def test_limits_on_pages_and_pixels(folder, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PAGES", 1)
    monkeypatch.setattr(limits, "PIXELS", 8000)
    Image.new("1", (81, 100)).save("scans/large.png")
    with serving(reads) as stub:
        result = peerrank.transcribe("scans", annotator=f"m@{stub.url}", max_side=64)
    causes = result.failures.set_index("document")["cause"].str.extract("limit of ([^;]*)")[0].to_dict()
    assert causes == {"c": "1 pages", "d": "1 pages", "large": "8,000 pixels"}
    assert image_in(stub.requests[0][2]["messages"][0]["content"]).size == (51, 64)


def test_pages_are_seen_as_a_viewer_shows_them(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.fromarray(np.array([[4000, 60000]], dtype=np.uint16)).save(tmp_path / "deep.tif")
    assert pages.page_image(tmp_path / "turned.jpg", 0).size == (20, 40)
    assert pages.page_image(tmp_path / "clear.png", 0).getpixel((0, 0)) == (255, 255, 255)
    assert np.asarray(pages.page_image(tmp_path / "deep.tif", 0))[0] == pytest.approx([17, 255], abs=1)


def test_specs():
    url = "http://ana:p=w@127.0.0.1:1/v1?a=b"
    assert parse_annotator(f"@cf/x@2024@{url}") == Annotator("x-2024", None, "@cf/x@2024", url)
    assert parse_annotator(f"one=Tesseract+m@{url}") == Annotator("one", "tesseract", "m", url)
    for spec in ("m", url, "../up=tesseract", "=rapidocr"):
        with pytest.raises(peerrank.InputError, match="--annotator") as error:
            parse_annotator(spec)
        assert "p=w" not in str(error.value)
    with pytest.raises(peerrank.InputError, match="Two annotators"):
        peerrank.transcribe("scans", annotator=["A=tesseract", "a=rapidocr"])


@pytest.mark.ocr
@pytest.mark.parametrize("engine", ["tesseract", "rapidocr"])
def test_a_real_engine_reads_text_and_tables(engine, root, tmp_path, capfd):
    scan = root / "examples/adjudication/scans/ledger-1.png"
    gold_lines = (root / "examples/adjudication/gold/ledger-1.tsv").read_text().splitlines()
    header, *gold = (line.split("\t") for line in gold_lines)
    table = peerrank.transcribe(scan, annotator=engine, columns=header).transcripts[engine]["ledger-1"]
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    assert np.mean(np.array(rows[:10]) == np.array(gold)) > 0.8
    Image.new("L", (300, 300), 255).save(tmp_path / "blank.png")
    result = peerrank.transcribe([scan, tmp_path / "blank.png"], annotator=engine)
    assert "Marigold" in result.transcripts[engine]["ledger-1"]
    (warning,) = result.warnings
    assert (warning.code, warning.facts) == ("document_blank", {"annotator": engine, "documents": ["blank"]})
    assert capfd.readouterr() == ("", "")
    twice = peerrank.transcribe(scan, annotator=[engine, f"again={engine}"])
    assert [warning.code for warning in twice.warnings] == ["annotators_alike"]


@pytest.mark.ocr
def test_rapidocr_reads_the_scripts_that_the_manual_says(root):
    scan = root / "tests/cases/platforms/page-cyrillic.png"
    text = peerrank.transcribe(scan, annotator="rapidocr", cache="off").transcripts["rapidocr"]["page-cyrillic"]
    assert "Die Mühle schloß für zwölf Tage." in text
    assert "Урожай" not in text
    assert "cannot read Cyrillic" in (root / "docs/transcribe.md").read_text(encoding="utf-8")
