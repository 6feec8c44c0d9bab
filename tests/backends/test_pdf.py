import json

import numpy as np
import pytest

import peerrank
from peerrank.backends import pdf
from tests.pdf_forms import field, write_form
from tests.stub_judge import completion, serving

NAME_LABEL = [(20, 460, "Name:")]
NAME_BOX = (80, 455, 280, 478)


@pytest.fixture
def filled_form(root):
    return root / "tests/cases/platforms/filled-form.pdf"


def has_ink(path, box):
    """Tell whether anything is drawn inside a box of a page that is 500 points high."""
    left, bottom, right, top = box
    pixels = np.array([left, 500 - top, right, 500 - bottom]) * pdf.DPI / 72
    return np.asarray(pdf.page_image(path, 0).convert("L").crop(tuple(pixels))).min() < 100


def test_typed_text_is_in_the_picture_and_in_the_text(filled_form):
    assert has_ink(filled_form, (20, 420, 220, 444))
    assert pdf.page_texts(filled_form) == ["Name of the applicant:\nMaria Lopez"]


@pytest.mark.ocr
def test_tesseract_reads_the_typed_text(filled_form):
    result = peerrank.transcribe(filled_form, annotator="tesseract", cache="off")
    assert "Maria Lopez" in result.transcripts["tesseract"]["filled-form"]


def test_extract_finds_a_quote_in_the_typed_text(filled_form):
    triple = {"head": "Maria Lopez", "relation": "is", "tail": "applicant", "quote": "the applicant: Maria Lopez"}
    with serving(lambda *_: completion(json.dumps([triple]))) as stub:
        result = peerrank.extract(filled_form, annotator=f"m@{stub.url}", single_pass=True, cache="off")
    assert "Maria Lopez" in stub.requests[0][2]["messages"][1]["content"]
    assert [found["quote"] for found in result.triples["m"]] == [triple["quote"]]


@pytest.mark.parametrize("options", [{}, {"listed": False}, {"form": "/XFA 4 0 R"}], ids=["plain", "merged", "xfa"])
def test_a_form_is_read_however_it_was_saved(tmp_path, options, capfd):
    path = write_form(tmp_path / "form.pdf", NAME_LABEL, [field(NAME_BOX, "/V(Maria Lopez)")], **options)
    assert has_ink(path, NAME_BOX)
    assert pdf.page_texts(path) == ["Name: Maria Lopez"]
    assert capfd.readouterr() == ("", "")


def test_each_entry_stands_by_its_label(tmp_path):
    labels = [(20, 460, "Name:"), (220, 460, "Town:"), (40, 420, "Yes"), (120, 420, "No"), (20, 380, "Remarks")]
    labels += [(20, 260, "Country:"), (20, 220, "Signed:")]
    states = "/AP<</N<</On 4 0 R/Off 4 0 R>>>>"
    annotations = [
        field((210, 340, 380, 361), "/V(right)"),
        field((20, 290, 380, 330), r"/Ff 4096/V(one\rtwo)"),
        field((20, 340, 200, 360), "/V(left)"),
        field((270, 455, 380, 478), "/V(Leeds)"),
        field((80, 455, 200, 478), f"/V<FEFF{'Zoë 李𠮷'.encode('utf-16-be').hex()}>"),
        field((20, 417, 35, 432), f"/V/On/AS/On{states}", "Btn"),
        field((100, 417, 115, 432), f"/V/Off/AS/Off{states}", "Btn"),
        field((90, 255, 200, 278), "/Ff 131072/V(de)/Opt[[(fr)(France)][(de)(Germany)]]", "Ch"),
        "<</Type/Annot/Subtype/FreeText/Rect[90 215 200 238]/Contents(Z. Li)>>",
    ]
    [text] = pdf.page_texts(write_form(tmp_path / "form.pdf", labels, annotations))
    assert text.splitlines() == [
        *["Name: Zoë 李𠮷 Town: Leeds", "[x] Yes [ ] No", "Remarks", "left", "right", "one", "two"],
        *["Country: Germany", "Signed: Z. Li"],
    ]


@pytest.mark.parametrize("flags", ["/F 2", "/F 32", "/Ff 8192"], ids=["hidden", "not-viewed", "password"])
def test_what_a_viewer_hides_is_not_read(tmp_path, flags):
    path = write_form(tmp_path / "form.pdf", NAME_LABEL, [field(NAME_BOX, f"/V(secret){flags}")])
    assert pdf.page_texts(path) == ["Name:"]


def test_a_dynamic_form_is_refused(tmp_path):
    path = write_form(
        tmp_path / "form.pdf", [(20, 460, "Please wait")], [], form="/XFA 4 0 R", catalog="/NeedsRendering true"
    )
    with pytest.raises(peerrank.InputError, match="XFA") as error:
        pdf.page_count(path)
    assert error.value.code == "file_unreadable"
