"""Helpers that build and serialize the XML of a question bank."""

from __future__ import annotations

from decimal import Decimal
from xml.etree.ElementTree import Element, tostring

XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'


def build_element(tag: str, /, *children: Element, **attributes: object) -> Element:
    """A trailing underscore is removed from an attribute's name, as in `continue_`."""
    element = Element(tag, {name.rstrip("_"): str(value) for name, value in attributes.items()})
    element.extend(children)
    return element


def build_text_element(tag: str, text: object, /, **attributes: object) -> Element:
    element = build_element(tag, **attributes)
    element.text = str(text)
    return element


def serialize_xml(root: Element) -> bytes:
    return (XML_DECLARATION + tostring(root, "unicode", short_empty_elements=False)).encode()


def format_decimal(number: float, offset: float = 0) -> str:
    """Format `number + offset` exactly, without an exponent."""
    return f"{(Decimal(str(number)) + Decimal(f'{offset:g}')).normalize():f}"
