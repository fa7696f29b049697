"""Conversion of a formula to escaped MathML that a browser can wrap."""

from __future__ import annotations

from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from grader.quiz.formulas import format_latex, format_unicode

BREAK_OPERATORS = set("=≈→+−")
MIN_SEGMENT_LENGTH = 7  # in MathML elements; keeps "x = 1" on one line
MIN_BRACKETED_SEGMENT_LENGTH = 11  # higher, since a break inside brackets is a last resort
OPENING, CLOSING = set("(["), set(")]")


def render_mathml(formula: str) -> str:
    """Render `formula`, split into several `math` elements because browsers never break one."""
    try:
        row = list(convert_to_element(format_latex(formula))[0])
    except Exception:  # the converter's errors share no base class
        return escape(format_unicode(formula))
    for element in (inner for outer in row for inner in outer.iter()):
        element.text = element.text and unescape(element.text)
        element.attrib.pop("href", None)
    segments, depth = [Element("math")], 0
    for previous, element in zip([None, *row], row):
        operator, previous_operator = _get_operator(element), _get_operator(previous)
        if (
            operator == "−"
            and previous is not None
            and previous_operator
            and previous_operator not in CLOSING
        ):
            element.attrib |= {"lspace": "0", "rspace": "0"}  # a negative number
        elif operator in BREAK_OPERATORS and previous is not None:
            element.set("form", "infix")
            min_length = MIN_BRACKETED_SEGMENT_LENGTH if depth else MIN_SEGMENT_LENGTH
            if len(segments[-1]) >= min_length:
                segments.append(Element("math"))
        elif operator == "/":
            element.attrib |= {"lspace": "0.1em", "rspace": "0.1em"}
            if len(segments[-1]) >= MIN_BRACKETED_SEGMENT_LENGTH:
                segments.append(Element("math"))
        elif previous_operator == "," and depth == 0:
            segments[-1].append(Element("mspace", width="0.5em"))
            segments.append(Element("math"))
        elif (
            previous is not None
            and not operator
            and not previous_operator
            and _needs_space(previous, element)
        ):
            segments[-1].append(Element("mspace", width="0.2em"))
        depth += (operator in OPENING) - (operator in CLOSING)
        segments[-1].append(element)
    return "<wbr>".join(tostring(segment, "unicode", method="html") for segment in segments)


def _get_operator(element: Element | None) -> str:
    return element.text or "" if element is not None and element.tag == "mo" else ""


def _needs_space(previous: Element, current: Element) -> bool:
    """Return whether a space is needed: around a word, and after a factor with a subscript."""
    return previous.tag in ("mtext", "msub") or current.tag == "mtext"
