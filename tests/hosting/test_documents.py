import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from peerrank.errors import InputError
from peerrank.hosting.documents import count_pages, describe_document, render_page, text_of
from tests.hosting.samples import NAME, data_address, photograph, pictures_of, write
from tests.pdf_forms import write_form


def test_a_pdf_is_sent_as_pixels_and_text(tmp_path):
    def write_annotated(name, author):
        note = f"<</Type/Annot/Subtype/Text/Rect[50 300 70 320]/T({author})/Contents({author})/Open true>>"
        return write_form(tmp_path / name, [(50, 400, "Rivers bend")], [note], catalog=f"/Author({author})")

    path = write_annotated("work.PDF", NAME)
    pages = [{"text": "Rivers bend", "width": 400, "height": 500}]
    assert describe_document(path) == {"kind": "pages", "pages": pages, "omitted": []}
    assert text_of(describe_document(path)) == "Rivers bend"
    with ThreadPoolExecutor(4) as pool:
        drawn = set(pool.map(render_page, [path] * 8, [0] * 8))
    assert drawn == {render_page(write_annotated("other.pdf", "Somebody else"), 0)}


def test_a_password_is_named_as_the_cause(tmp_path):
    path = write_form(tmp_path / "work.pdf", [], [])
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O({'o' * 32})/U({'u' * 32})>>/Root"
    write(path, path.read_text().replace("/Root", lock))
    with pytest.raises(InputError, match="needs a password"):
        describe_document(path)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photograph_is_turned_and_loses_its_metadata(tmp_path, kind):
    path = write(tmp_path / f"work.{kind}", photograph(orientation=6, kind=kind))
    assert NAME.encode() in path.read_bytes()
    assert describe_document(path)["pages"] == [{"text": "", "width": 20, "height": 40}]
    sent = render_page(path, 0)
    assert NAME.encode() not in sent
    assert Image.open(io.BytesIO(sent)).size == (20, 40)


@pytest.mark.parametrize(("name", "count", "n_omitted"), [("work.tif", 2, 0), ("work.gif", 1, 1)])
def test_frames(tmp_path, name, count, n_omitted):
    path = tmp_path / name
    Image.new("L", (8, 8), 0).save(path, save_all=True, append_images=[Image.new("L", (8, 8), 255)])
    assert count_pages(path) == count
    assert len(describe_document(path)["omitted"]) == n_omitted
    for number in (-1, count):
        with pytest.raises(InputError):
            render_page(path, number)


@pytest.mark.parametrize(
    ("name", "text", "encoding", "kind"),
    [
        ("work.txt", "Un café très serré\n", "cp1252", "text"),
        ("work.txt", "河流\n", "utf-16", "text"),
        ("work.txt", "", "utf-8", "text"),
        ("work.html", "<!doctype html><script>alert(1)</script>\n", "utf-8", "code"),
        ("work.svg", '<svg onload="alert(1)"/>\n', "utf-8", "code"),
        ("work.csv", "a,b\n1,2\n", "utf-8-sig", "code"),
    ],
)
def test_text_is_sent_as_it_is(tmp_path, name, text, encoding, kind):
    path = write(tmp_path / name, text.replace("\n", "\r\n").encode(encoding))
    assert describe_document(path) == {"kind": kind, "text": text, "omitted": []}


@pytest.mark.parametrize(
    "hiding_place",
    [
        f"---\n# Settings\nauthor: {NAME}\n---",
        f"\ufeff---\r\nauthor:\r\n  - {NAME}\r\n...",
        f'+++\nauthor = "{NAME}"\n+++',
        f"% Rivers\n% {NAME}",
        f"<!--\n\n{NAME}\n\n-->",
        f"[//]: # ({NAME})",
        f"![{NAME}](file:///Users/{NAME}/plot.png)",
        f"![{NAME}]({data_address(photograph())})",
        f'[link](https://example.invalid/{NAME} "{NAME}")',
        f'<meta name="author" content="{NAME}"><p id="{NAME}" class="{NAME}" title="{NAME}">a</p>',
        f"<svg><metadata>{NAME}</metadata></svg>",
        f'<embed src="/home/{NAME}/a.pdf">',
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_markdown_sends_no_hidden_name(tmp_path, hiding_place):
    html = describe_document(write(tmp_path / "work.md", f"{hiding_place}\n\nThe end."))["html"]
    assert NAME not in html and html.endswith("<p>The end.</p>\n")
    assert not any(NAME.encode() in picture for picture in pictures_of(html))


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("---\nAn opening\n\n---\nMore", "An opening\nMore"),
        ("Use List<String> or <script> & go on.\n\nMore", "Use List<String> or <script> & go on.\nMore"),
        ("$a*b*c$ costs $5 or $6", "$a*b*c$ costs $5 or $6"),
        ("So.[^a]\n\n[^a]: A note.", "So.[1]\nA note."),
        ("<div><![x]></div>", "<![x]>"),
        ("a ![](plot.png) b", "a [Not shown: picture] b"),
    ],
)
def test_markdown_loses_nothing_in_silence(tmp_path, markdown, text):
    assert text_of(describe_document(write(tmp_path / "work.md", markdown))) == text


def test_a_notebook_shows_its_cells_and_plots(tmp_path):
    plot = {"image/jpeg": data_address(photograph()).partition(",")[2] + "\n"}
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["True\n"]},
        {"output_type": "stream", "name": "stderr", "text": f"/home/{NAME}/a.py"},
        {"output_type": "error", "ename": "OSError", "evalue": NAME, "traceback": [NAME]},
        {"output_type": "display_data", "data": plot},
        {"output_type": "execute_result", "data": {"text/html": "<style>td {}</style><p>7</p>"}},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fit\n", "![](attachment:a.jpg)"], "attachments": {"a.jpg": plot}},
        {"cell_type": "code", "source": "print(a<b)", "outputs": outputs, "metadata": {"user": NAME}},
    ]
    path = write(tmp_path / "work.ipynb", json.dumps({"cells": cells, "metadata": {"authors": [NAME]}}))
    description = describe_document(path)
    assert NAME not in str(description) and len(pictures_of(description["html"])) == 2
    assert description["omitted"] == ["1 warning", "1 traceback"]
    assert (
        text_of(describe_document(path))
        == "Fit\nprint(a<b)\nTrue\n[Not shown: warning]\nOSError\n[Not shown: traceback]\n7"
    )


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("work.exe", bytes(range(256)) * 4, "unsupported_format"),
        ("work.zip", b"PK\x03\x04", "unsupported_format"),
        ("work.rtf", r"{\rtf1{\info{\author Z}}}", "unsupported_format"),
        ("work.doc", '<html xmlns:o="urn:schemas-microsoft-com:office:office">', "unsupported_format"),
        ("work.txt", "%PDF-1.7\n/Author(Z)", "unsupported_format"),
        ("work.pdf", "%PDF-1.7\n", "file_unreadable"),
        ("work.png", photograph(kind="PNG")[:-30], "file_unreadable"),
        ("work.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "file_unreadable"),
        ("work.docx", b"PK\x03\x04", "file_damaged"),
        ("work.ipynb", "[1]", "file_damaged"),
        ("work.pdf", None, "file_unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_does_not_name_the_file(tmp_path, name, content, code):
    if content:
        write(tmp_path / name, content)
    with pytest.raises(InputError) as refusal:
        describe_document(tmp_path / name)
    assert refusal.value.code == code
    assert "work" not in str(refusal.value) and str(tmp_path) not in str(refusal.value)
