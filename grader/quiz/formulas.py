"""Conversion of formulas such as `h_t = tanh(W_hh h_(t-1))` to Unicode text and to LaTeX."""

from __future__ import annotations

import re

INLINE_FORMULA = re.compile(r"(?<!\\)\$(.+?)(?<!\\)\$")
SCRIPT = re.compile(r"([_^])(?:\(((?:[^()]|\([^()]*\))*)\)|(\d+(?:\.\d+)?|[A-Za-z]+))")
WORDS = re.compile(r"(?<![_^A-Za-z])(?<![_^]\{)(?:ln|[A-Za-z]{3,})(?: [A-Za-z]{3,})*")
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
LATEX_SYMBOLS = {
    "*": r"\times ",
    "×": r"\times ",
    "⊙": r"\odot ",
    "Σ": r"\sum ",
    "∂": r"\partial ",
    "σ": r"\sigma ",
    "→": r"\to ",
    "≈": r"\approx ",
    "≤": r"\le ",
    "≥": r"\ge ",
    "%": r"\%",
    "&": r"\&",
    "#": r"\#",
}


def split_formulas(text: str) -> list[tuple[bool, str]]:
    """Split `text` into (is_formula, piece) pairs. Dollar signs delimit formulas."""
    pieces = enumerate(INLINE_FORMULA.split(text))
    return [(index % 2 == 1, piece.replace(r"\$", "$")) for index, piece in pieces if piece]


def escape_prose(text: str) -> str:
    """Return prose in which no part of the plain `text` is a formula."""
    return text.replace("$", r"\$")


def format_plain_text(text: str) -> str:
    """Return `text` with its inline formulas converted to Unicode."""
    return "".join(
        format_unicode(piece) if is_formula else piece for is_formula, piece in split_formulas(text)
    )


def format_unicode(formula: str) -> str:
    superscripted = re.sub(
        r"\^(\d+)(?!\d|\.\d)", lambda power: power[1].translate(SUPERSCRIPTS), formula
    )
    return superscripted.replace("*", "×")


def format_latex(formula: str) -> str:
    braced = SCRIPT.sub(lambda script: f"{script[1]}{{{script[2] or script[3]}}}", formula)
    return WORDS.sub(lambda words: rf"\text{{{words[0]}}}", braced).translate(
        str.maketrans(LATEX_SYMBOLS)
    )
