"""Reads and makes the elements of a Word file's XML.

Elements are read by their local names, which the transitional and the strict form of the standard share.
"""

from xml.etree.ElementTree import Element, SubElement

OFFICE = "http://schemas.openxmlformats.org"
WORD = f"{{{OFFICE}/wordprocessingml/2006/main}}"


def local_name(element: Element) -> str:
    """Return the element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """Return the attribute with this local name, or "" if it or the element is absent."""
    attributes = {} if element is None else element.attrib
    return next((value for key, value in attributes.items() if key.rpartition("}")[2] == name), "")


def setting(element: Element, path: str) -> str:
    """Return the `val` of the element at a path of local names, such as "pPr/pStyle", or "" if there is none."""
    return attribute(element.find("/".join("{*}" + step for step in path.split("/"))), "val")


def make_run(text: str, style: str = "") -> Element:
    """Make a run of text, in a character style if one is named."""
    run = Element(WORD + "r")
    if style:
        SubElement(SubElement(run, WORD + "rPr"), WORD + "rStyle", {WORD + "val": style})
    SubElement(run, WORD + "t").text = text
    return run
