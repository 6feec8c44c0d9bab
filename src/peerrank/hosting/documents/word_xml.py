"""Rewrites the XML of a Word file, so that mammoth neither loses content in silence nor shows what Word hides."""

import json
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from peerrank.hosting.documents.pictures import Framing
from peerrank.hosting.documents.safe_html import omission_text
from peerrank.hosting.documents.word_elements import OFFICE, WORD, attribute, local_name, make_run
from peerrank.hosting.documents.word_numbering import Numbering

OMISSION_STYLE = "PeerrankOmission"
"""The character style of the words that stand for something that is not shown."""

_PLACEMENT = f"{{{OFFICE}/drawingml/2006/wordprocessingDrawing}}"
_DRAWING = f"{{{OFFICE}/drawingml/2006/main}}"
_PICTURE = f"{{{OFFICE}/drawingml/2006/picture}}"
_RELATIONSHIP = f"{{{OFFICE}/officeDocument/2006/relationships}}"

_NOT_SHOWN = {
    "oMath": "equation",
    "oMathPara": "equation",
    "object": "embedded object",
    "altChunk": "embedded document",
    "subDoc": "embedded document",
    "contentPart": "drawing",
}
_GRAPHICS = {"chart": "chart", "relIds": "diagram", "contentPart": "drawing"}
"""What a drawing is called, by an element that it holds."""
_SHAPES = {"wsp", "cxnSp", "sp", "shape", "rect", "roundrect", "oval", "line", "polyline", "arc", "curve"}
_WRAPPERS = {"fldSimple", "dir", "bdo", "ruby", "rubyBase", "rt"}
"""mammoth would drop these together with the text that they hold, such as the number in a caption."""
_SYNONYMS = {"cr": "br", "ptab": "tab"}
_TRUE = ("1", "true", "on")

# Word gives a crop in these parts of a picture's side, and a turn in these parts of a degree.
_CROP_UNITS = 100_000
_LEGACY_CROP_UNITS = 65_536
_UNITS_PER_DEGREE = 60_000


def prepare(parts: dict[str, Element]) -> None:
    """Rewrite the body and the notes in place. `parts` has the root of each XML part, by its name in the file."""
    # The building blocks in word/glossary have styles and numbering of their own.
    roots = [root for name, root in parts.items() if "/glossary/" not in name]
    numbering = Numbering(roots)
    for root in roots:
        if local_name(root) in ("document", "footnotes", "endnotes"):
            _rewrite_children(root)
            _mark_repeated_notes(root)
            numbering.label_paragraphs(root)


def name_header_or_footer(root: Element) -> str:
    """Return what this part is called if it is a header or a footer with words in it, and else ""."""
    name = {"hdr": "page header", "ftr": "page footer"}.get(local_name(root), "")
    if not name:
        return ""
    text = "".join(element.text or "" for element in root.iterfind(".//{*}t"))
    return name if any(character.isalpha() for character in text) else ""


def _rewrite_children(parent: Element) -> list[Element]:
    """Rewrite the children in place, and return them."""
    parent[:] = [replacement for child in parent for replacement in _rewrite(child)]
    return list(parent)


def _rewrite(element: Element) -> list[Element]:
    """Return the elements that take this one's place."""
    name = local_name(element)
    if name in _NOT_SHOWN:
        return [_make_omission(_NOT_SHOWN[name])]
    if name == "AlternateContent":
        return _rewrite_children(_choose_alternative(element))
    if name in ("drawing", "pict"):
        contents = list(_unpack_graphic(element))
        return contents if contents or _is_horizontal_line(element) else [_make_omission("drawing")]
    if name in _WRAPPERS:
        return _rewrite_children(element)
    if name in _SYNONYMS:
        return [Element(WORD + _SYNONYMS[name])]
    if name == "r" and _is_hidden(element):
        return []
    _rewrite_children(element)
    return [element]


def _choose_alternative(alternatives: Element) -> Element:
    """Choose one of the forms in which Word stores the same content, of which the last is for older programs.

    That one has emoji as text, and handwriting as a picture. For any other drawing, the first says more.
    """
    newest = alternatives[0]
    is_drawing = newest.find(".//{*}drawing") is not None and newest.find(".//{*}contentPart") is None
    return newest if is_drawing else alternatives[-1]


def _unpack_graphic(element: Element) -> Iterator[Element]:
    """Yield the pictures and text boxes of a drawing, and a mark for whatever else it holds."""
    name = local_name(element)
    if name == "txbxContent":
        _rewrite_children(element)
        box = Element(WORD + "pict")  # mammoth puts what this holds after the paragraph.
        box.append(element)
        yield box
    elif name == "pic":
        yield _make_picture(attribute(element.find("{*}blipFill/{*}blip"), "embed"), _read_framing(element))
    elif name == "imagedata" and attribute(element, "id"):
        yield _make_picture(attribute(element, "id"), _read_legacy_framing(element))
    elif name in _GRAPHICS:
        yield _make_omission(_GRAPHICS[name])
    else:
        contents = [content for child in element for content in _unpack_graphic(child)]
        is_bare_shape = name in _SHAPES and not contents and not _is_horizontal_line(element)
        yield from [_make_omission("shape")] if is_bare_shape else contents


def _make_picture(relationship: str, framing: Framing) -> Element:
    """Make a plain picture. Its description carries the framing, since mammoth passes nothing else along."""
    if not relationship:  # The picture is only linked, from a disk or from the web.
        return _make_omission("picture")
    inline = Element(_PLACEMENT + "inline")
    SubElement(inline, _PLACEMENT + "docPr", descr=json.dumps(framing))
    parent = inline
    for tag in (_DRAWING + "graphic", _DRAWING + "graphicData", _PICTURE + "pic", _PICTURE + "blipFill"):
        parent = SubElement(parent, tag)
    SubElement(parent, _DRAWING + "blip", {_RELATIONSHIP + "embed": relationship})
    return inline


def _read_framing(picture: Element) -> Framing:
    crop = picture.find("{*}blipFill/{*}srcRect")
    transform = picture.find("{*}spPr/{*}xfrm")
    left, top, right, bottom = (_read_share(attribute(crop, side), _CROP_UNITS) for side in "ltrb")
    is_mirrored = attribute(transform, "flipH") in _TRUE
    is_flipped = attribute(transform, "flipV") in _TRUE
    degrees = int(attribute(transform, "rot") or 0) / _UNITS_PER_DEGREE
    return Framing(left, top, right, bottom, is_mirrored, is_flipped, degrees)


def _read_legacy_framing(picture: Element) -> Framing:
    sides = ("cropleft", "croptop", "cropright", "cropbottom")
    left, top, right, bottom = (_read_share(attribute(picture, side), 1) for side in sides)
    return Framing(left, top, right, bottom)


def _read_share(text: str, units: int) -> float:
    """Read a share of a picture's side. It is a number of `units`, a percentage, or 65,536ths if it ends in f."""
    units = {"%": 100, "f": _LEGACY_CROP_UNITS}.get(text[-1:], units)
    return float(text.rstrip("%f") or 0) / units


def _mark_repeated_notes(root: Element) -> None:
    """Let each note be cited once, as Word does. mammoth copies a note for each citation, which has no bound."""
    cited = set()
    for run in list(root.iterfind(".//{*}r")):
        for index, child in enumerate(run):
            if local_name(child) in ("footnoteReference", "endnoteReference"):
                note = (local_name(child), attribute(child, "id"))
                if note in cited:
                    run[index] = _make_omission("repeated note")
                cited.add(note)


def _make_omission(what: str) -> Element:
    return make_run(omission_text(what), OMISSION_STYLE)


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and attribute(vanish, "val") in ("", *_TRUE)


def _is_horizontal_line(graphic: Element) -> bool:
    """Tell whether a graphic is only a horizontal line between paragraphs."""
    return any(attribute(element, "hr") for element in graphic.iter())
