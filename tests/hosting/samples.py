"""Makes small documents for the viewer's tests. Every place that can hide a name holds `NAME`."""

import base64
import io
import re
import zipfile

from PIL import Image

NAME = "Zelda"
OFFICE = "http://schemas.openxmlformats.org"
NAMESPACES = {
    "w": f"{OFFICE}/wordprocessingml/2006/main",
    "r": f"{OFFICE}/officeDocument/2006/relationships",
    "m": f"{OFFICE}/officeDocument/2006/math",
    "wp": f"{OFFICE}/drawingml/2006/wordprocessingDrawing",
    "a": f"{OFFICE}/drawingml/2006/main",
    "pic": f"{OFFICE}/drawingml/2006/picture",
    "c": f"{OFFICE}/drawingml/2006/chart",
    "mc": f"{OFFICE}/markup-compatibility/2006",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "se": "http://schemas.microsoft.com/office/word/2015/wordml/symex",
    "v": "urn:schemas-microsoft-com:vml",
}


def photograph(orientation=1, kind="JPEG"):
    """Return a 40 by 20 picture, red on the left and blue on the right."""
    image = Image.new("RGB", (40, 20), "red")
    image.paste("blue", (20, 0, 40, 20))
    exif = Image.Exif()
    exif.update({0x013B: NAME, 0x0112: orientation})
    data = io.BytesIO()
    image.save(data, kind, exif=exif.tobytes(), comment=NAME, xmp=NAME.encode())
    return data.getvalue()


def data_address(data):
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def pictures_of(html):
    return [base64.b64decode(encoded) for encoded in re.findall(r'base64,([^"]+)', html)]


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def part(root, content):
    declarations = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in NAMESPACES.items())
    return f"<w:{root} {declarations}>{content}</w:{root}>"


def write_word(path, body, parts=None, targets=None):
    """Write a .docx file. `parts` are further files in its word folder, and `targets` its relationships by id."""
    links = "".join(f'<Relationship Id="{key}" Type="x" Target="{to}"/>' for key, to in (targets or {}).items())
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", part("document", f"<w:body>{body}</w:body>"))
        archive.writestr(
            "word/_rels/document.xml.rels",
            f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{links}</Relationships>',
        )
        archive.writestr("docProps/core.xml", f"<properties><creator>{NAME}</creator></properties>")
        archive.writestr("mammoth/style-map", "comment-reference => sup")
        for name, content in (parts or {}).items():
            archive.writestr(f"word/{name}", content)
    return path


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(content)}</w:p>"


def drawing(content):
    return (
        f'<w:drawing><wp:inline><wp:docPr descr="C:\\Users\\{NAME}\\plot.png"/>'
        f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic></wp:inline></w:drawing>"
    )


def picture(reference='r:embed="photo"', crop="", transform=""):
    fill = f"<pic:blipFill><a:blip {reference}/><a:srcRect {crop}/></pic:blipFill>"
    return "<w:r>" + drawing(f"<pic:pic>{fill}<pic:spPr><a:xfrm {transform}/></pic:spPr></pic:pic>") + "</w:r>"
