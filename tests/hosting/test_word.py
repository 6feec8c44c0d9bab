import io

import pytest
from PIL import Image

from peerrank.errors import InputError
from peerrank.hosting.documents import describe_document, limits, text_of
from tests.hosting.samples import NAME, drawing, paragraph, part, photograph, picture, pictures_of, run, write_word


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.docx"


def test_structure_is_kept(path):
    cell = f"<w:tc>{paragraph(run('Wye'))}</w:tc>"
    body = (
        paragraph(run("Rivers"), properties='<w:pStyle w:val="Heading1"/>')
        + paragraph(run("&lt;b&gt;", "<w:b/>"), '<w:r><w:footnoteReference w:id="2"/></w:r>')
        + paragraph(run("Figure "), f'<w:fldSimple w:instr="SEQ Figure">{run("3")}</w:fldSimple>')
        + f"<w:tbl><w:tr>{cell}</w:tr></w:tbl>"
    )
    notes = part("footnotes", f'<w:footnote w:id="2">{paragraph(run("A note."))}</w:footnote>')
    assert describe_document(write_word(path, body, {"footnotes.xml": notes})) == {
        "kind": "html",
        "html": "<h1>Rivers</h1><p><strong>&lt;b&gt;</strong><sup>[1]</sup></p><p>Figure 3</p>"
        "<table><tbody><tr><td><p>Wye</p></td></tr></tbody></table>"
        '<hr><ol start="1"><li><p>A note.</p></li></ol>',
        "omitted": [],
    }


def test_no_hidden_name_is_sent(path):
    body = paragraph(
        f'<w:bookmarkStart w:name="{NAME}"/>',
        f'<w:ins w:author="{NAME}">{run("Kept ")}</w:ins>',
        f'<w:del w:author="{NAME}"><w:r><w:delText>{NAME}</w:delText></w:r><m:oMath/></w:del>',
        run(NAME, "<w:vanish/>"),
        f'<w:hyperlink r:id="link">{run("link")}</w:hyperlink>',
        '<w:r><w:commentReference w:id="0"/></w:r>',
        picture(),
    )
    parts = {
        "comments.xml": part("comments", f'<w:comment w:id="0" w:initials="{NAME}">{paragraph(run(NAME))}</w:comment>'),
        "header1.xml": part("hdr", paragraph(run(NAME))),
        "footer1.xml": part("ftr", paragraph(run("1"))),
        "photo.jpg": photograph(),
    }
    description = describe_document(write_word(path, body, parts, {"photo": "photo.jpg", "link": f"file:///{NAME}"}))
    (sent,) = pictures_of(description["html"])
    assert NAME not in str(description) and NAME.encode() not in sent
    assert description["omitted"] == ["1 page header"]
    assert text_of(describe_document(path)) == "Kept link\n[Not shown: page header]"


def test_a_name_is_found_across_a_change_of_font(path):
    assert text_of(describe_document(write_word(path, paragraph(run("Z", "<w:b/>"), run("elda"))))) == NAME


@pytest.mark.parametrize(
    ("orientation", "crop", "transform", "size", "is_red_first"),
    [
        (1, 'l="60000"', "", (16, 20), False),
        (1, 'r="60%"', "", (16, 20), True),
        (1, "", 'flipH="1"', (40, 20), False),
        (1, "", 'rot="16200000"', (20, 40), False),
        (6, "", "", (20, 40), True),
        (6, "", 'rot="5400000"', (20, 40), True),
    ],
)
def test_pictures_are_cropped_and_turned(path, orientation, crop, transform, size, is_red_first):
    body = paragraph(picture(crop=crop, transform=transform))
    write_word(path, body, {"photo.jpg": photograph(orientation)}, {"photo": "photo.jpg"})
    image = Image.open(io.BytesIO(pictures_of(describe_document(path)["html"])[0]))
    assert image.size == size
    assert (image.getpixel((0, 0))[0] > 200) == is_red_first


def test_what_is_not_shown_is_marked_in_its_place(path):
    body = paragraph(
        run("a"),
        "<m:oMath/><m:oMathPara><m:oMath/></m:oMathPara>",
        run("b"),
        f"<w:r>{drawing('<c:chart/>')}{drawing('<wps:wsp/>')}<w:object/></w:r>",
        picture('r:embed="metafile"'),
        picture('r:link="remote"'),
        picture('r:embed="absent"'),
    )
    targets = {"metafile": "plot.emf", "remote": "https://example.invalid/a.png", "absent": "absent.png"}
    write_word(path, body, {"plot.emf": b"\x01\0\0\0" + bytes(36) + b" EMF"}, targets)
    assert describe_document(path)["omitted"] == [
        "2 equations",
        "1 chart",
        "1 shape",
        "1 embedded object",
        "3 pictures",
    ]
    assert text_of(describe_document(path)).startswith("a[Not shown: equation][Not shown: equation]b[Not shown: chart]")


def test_text_boxes_and_emoji_are_shown_once(path):
    def alternatives(newest, older):
        forms = f"<mc:Choice>{newest}</mc:Choice><mc:Fallback>{older}</mc:Fallback>"
        return f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>"

    text = f"<w:txbxContent>{paragraph(run('Boxed'))}</w:txbxContent>"
    box = alternatives(drawing(f"<wps:wsp>{text}</wps:wsp>"), f"<w:pict><v:shape>{text}</v:shape></w:pict>")
    emoji = alternatives('<se:symEx se:char="1F60A"/>', "<w:t>😊</w:t>")
    assert text_of(describe_document(write_word(path, paragraph(box, run("Text"), emoji)))) == "Text😊\nBoxed"


def test_numbers_are_those_that_word_shows(path):
    def item(text, depth, list_id=1):
        numbered = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
        return paragraph(run(text), properties=numbered)

    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate([("decimal", "%1."), ("lowerLetter", "%1(%2)"), ("upperRoman", "%3")])
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="2"><w:startOverride w:val="14"/></w:lvlOverride></w:num>'
    )
    style = '<w:style w:type="paragraph" w:styleId="Heading1"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    body = [item("A", 0), item("B", 1), paragraph(run("Answer")), item("C", 1), item("D", 0), item("E", 1)]
    body += [item("F", 2, 2), item("G", 2, 2), paragraph(run("H"), properties='<w:pStyle w:val="Heading1"/>')]
    parts = {"numbering.xml": part("numbering", numbering), "styles.xml": part("styles", f"{style}</w:style>")}
    lines = text_of(describe_document(write_word(path, "".join(body), parts))).splitlines()
    assert lines == ["1. A", "1(a) B", "Answer", "1(b) C", "2. D", "2(a) E", "XIV F", "XV G", "3. H"]


@pytest.mark.parametrize("limit", ["FILE_BYTES", "MARKUP_BYTES", "CHARACTERS", "PIXELS", "PICTURES", "PICTURE_BYTES"])
def test_limits(path, monkeypatch, limit):
    write_word(path, paragraph(run("a" * 50_000), picture()), {"photo.jpg": photograph()}, {"photo": "photo.jpg"})
    monkeypatch.setattr(limits, limit, 0 if limit.startswith("PI") else 10_000)
    with pytest.raises(InputError) as refusal:
        describe_document(path)
    assert refusal.value.code == "over_limit"
