"""Write one-page PDF forms for tests, in the format's own syntax."""

CATALOG, PAGES, PAGE, CONTENT, FIRST_ANNOTATION = range(1, 6)
FONTS = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def field(box, entries, kind="Tx"):
    """Return a field at (left, bottom, right, top). It has no stored appearance, as when a script fills a form."""
    rect = " ".join(map(str, box))
    return f"<</Type/Annot/Subtype/Widget/FT/{kind}/T(at {rect})/Rect[{rect}]/DA(/F 14 Tf 0 g){entries}>>"


def write_form(path, labels, annotations, *, listed=True, form="", catalog=""):
    """Write a page with `labels`, as (left, baseline, text), and `annotations`.

    `listed` says whether the document lists its fields. The other keywords add entries to its dictionaries.
    """
    content = "\n".join(f"BT /F 14 Tf {left} {baseline} Td ({text}) Tj ET" for left, baseline, text in labels)
    references = " ".join(f"{FIRST_ANNOTATION + index} 0 R" for index in range(len(annotations)))
    acroform = f"/AcroForm<</Fields[{references}]/DR<<{FONTS}>>{form}>>" if listed else ""
    objects = [
        f"<</Type/Catalog/Pages {PAGES} 0 R{acroform}{catalog}>>",
        f"<</Type/Pages/Kids[{PAGE} 0 R]/Count 1>>",
        f"<</Type/Page/Parent {PAGES} 0 R/MediaBox[0 0 400 500]/Resources<<{FONTS}>>"
        f"/Contents {CONTENT} 0 R/Annots[{references}]>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        *annotations,
    ]
    text = "%PDF-1.7\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, start=1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root {CATALOG} 0 R>>\nstartxref\n{len(text)}\n%%EOF\n"
    path.write_bytes((text + table + trailer).encode("ascii"))
    return path
