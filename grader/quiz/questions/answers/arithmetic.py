"""A parser for typed numbers and arithmetic. It rejects ambiguous input instead of guessing."""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from grader.core.text import sanitize_line
from grader.quiz.questions.answers.base import AnswerParseError

MAX_NUMBER_LENGTH, MAX_MAGNITUDE = 200, 1e15
FULL_WIDTH_OFFSET = 0xFEE0  # from an ASCII character to its form on a CJK keyboard
ASCII_SYMBOLS = {code + FULL_WIDTH_OFFSET: code for code in range(0x21, 0x7F)} | str.maketrans(
    "−–—‐﹣ー×✕·⋅÷。、\t\xa0\u2009\u202f\u3000", "------xx**/.,     "
)
# The parts of a NumPy or PyTorch repr, in lower case.
REPR_KEYWORD = re.compile(r",\s*(?:dtype|device|grad_fn|requires_grad)=[^,()]*")
REPR_CONSTRUCTOR = re.compile(
    r"\b(?:(?:np|numpy|torch)\.)?(?:array|tensor|size|float\d+|u?int\d+)"
    r"\((\[[^()]*|-?[\d.]+(?:e[-+]?\d+)?)(?:\)|$)"
)
ASCII_EXPONENTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,  # on floats, so a huge power overflows at once
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def normalize_input(text: str) -> str:
    """Convert `text` to lower-case ASCII, without a prefix such as `w =` or a repr's name."""
    text = re.sub(r"^[a-z]\w*\s*[=≈]", "", text.translate(ASCII_SYMBOLS).lower().strip())
    return REPR_CONSTRUCTOR.sub(r"\1", REPR_KEYWORD.sub("", text)).strip()


def parse_number(text: str, is_integer: bool = False) -> float:
    """Evaluate a number or an arithmetic expression. Raises AnswerParseError if it is invalid."""
    if len(text) > MAX_NUMBER_LENGTH:
        raise AnswerParseError(f"A number has at most {MAX_NUMBER_LENGTH} characters.")
    if text.rstrip().endswith("%"):
        raise AnswerParseError("Type it without the percent sign, in the unit that is asked for.")
    source = re.sub(
        "[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda power: f"^({power[0].translate(ASCII_EXPONENTS)})", text
    )
    source = re.sub(  # decimals in groups of three, as a calculator shows them
        r"[.,]\d{3}(?: \d{3})* \d{1,3}(?![\d.,])", lambda run: run[0].replace(" ", ""), source
    )
    source = re.sub(r"(?<=\d)[ '’_](?=\d{3}(?!\d))", "", source.strip().strip("[]").rstrip("."))
    source = re.sub(r"[\d.,]+", lambda digits: _normalize_digits(digits[0], is_integer), source)
    source = source.replace("^", "**").replace("x", "*")
    source = re.sub(r"(?<=[\d)]) *\(", "*(", source)
    try:
        if not re.fullmatch(r"(?:[-+*/(). 0-9]|(?<=[0-9.])e(?=[-+]?[0-9]))+", source):
            raise ValueError
        value = _evaluate_node(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        raise AnswerParseError(
            f"'{sanitize_line(text, 40)}' cannot be read as a number. Type one such as "
            f"{'12, -3 or 2^3' if is_integer else '0.25, -1/4 or 1e-3'}."
        ) from None
    if not abs(value) < MAX_MAGNITUDE:
        raise AnswerParseError("That number is too large to be an answer.")
    if is_integer and abs(value - round(value)) > 1e-9:
        raise AnswerParseError(f"That is {value:.10g}, and a whole number is wanted.")
    return round(value) if is_integer else value


def _normalize_digits(digits: str, is_integer: bool) -> str:
    """Remove thousands separators and leading zeros, and replace a decimal comma with a point."""
    if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}" if is_integer else r"[1-9]\d{0,2},\d{3}", digits):
        joined, decimal = re.sub("[,.]", "", digits), f"{float(digits.replace(',', '.')):g}"
        raise AnswerParseError(f"{digits} could mean {joined} or {decimal}. Type the one you mean.")
    if re.fullmatch(r"\d{1,3}([,.])\d{3}(\1\d{3})+", digits):
        return re.sub("[,.]", "", digits)
    if grouped := re.fullmatch(r"(\d{1,3}([,.])\d{3}(?:\2\d{3})*)(?!\2)[,.](\d+)", digits):
        return f"{re.sub('[,.]', '', grouped[1])}.{grouped[3]}"
    return re.sub(r"^0+(?=\d)", "", digits.replace(",", "."))


def _evaluate_node(node: ast.expr) -> float:
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            return float(OPERATORS[type(op)](_evaluate_node(operand)))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            return float(OPERATORS[type(op)](_evaluate_node(left), _evaluate_node(right)))
    raise ValueError
