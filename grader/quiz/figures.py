"""The authoring API for figures. A figure is plain data, so a handout's bank can store it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

from grader.quiz.templates import to_plain_data, value_text

CellIndex = Sequence[int]  # (row, column)
Tone = Literal["plain", "lit", "picked", "dashed", "bare"]


class Cells(TypedDict):
    kind: Literal["cells"]
    label: str  # a formula
    rows: list[list[str]]
    padding: int  # width of the border that is styled as padding
    lit: list[list[int]]
    notes: list[str]  # notes[i] annotates the element at lit[i]
    picked: list[list[int]]


class Box(TypedDict):
    kind: Literal["box"]
    text: str  # prose, on one line or several
    centre: list[float]
    size: list[float]
    tone: Tone
    rounded: bool


class Arrow(TypedDict):
    kind: Literal["arrow"]
    points: list[list[float]]
    tone: Tone
    head: bool


class Diagram(TypedDict):
    kind: Literal["diagram"]
    description: str  # alternative text for screen readers
    shapes: list[Box | Arrow]


class Frame(TypedDict):
    caption: str  # prose
    panels: list[Cells | Diagram]
    stands_in: bool


def frame(caption: str, *panels: Cells | Diagram, stands_in: bool = False) -> Frame:
    """Return a frame that shows `panels` side by side.

    If `stands_in` is true, the frame replaces the prompt's grids and tables.
    """
    return Frame(caption=caption, panels=list(panels), stands_in=stands_in)


def cells(
    label: str,
    rows: Iterable[Iterable[Any]],
    *,
    padding: int = 0,
    lit: Iterable[CellIndex] = (),
    notes: Iterable[str] = (),
    picked: Iterable[CellIndex] = (),
) -> Cells:
    """Return a grid of numbers or short strings. `rows` includes any padding."""
    return Cells(
        kind="cells",
        label=label,
        rows=[[value_text(cell) for cell in row] for row in rows],
        padding=padding,
        lit=to_plain_data(list(lit)),
        notes=list(notes),
        picked=to_plain_data(list(picked)),
    )


def diagram(description: str, *shapes: Box | Arrow) -> Diagram:
    """Return a diagram of `shapes`. Coordinates are in pixels, and y increases downwards.

    A width of up to 420 pixels is legible on a phone.
    """
    return Diagram(kind="diagram", description=description, shapes=list(shapes))


def box(
    text: str,
    x: float,
    y: float,
    width: float = 60,
    height: float = 30,
    tone: Tone = "plain",
    *,
    rounded: bool = False,
) -> Box:
    """Return a box centred on (x, y). The tone "bare" omits the outline."""
    centre, size = _round_coordinates((x, y)), _round_coordinates((width, height))
    return Box(kind="box", text=text, centre=centre, size=size, tone=tone, rounded=rounded)


def arrow(*points: Sequence[float], tone: Tone = "plain", head: bool = True) -> Arrow:
    return Arrow(kind="arrow", points=list(map(_round_coordinates, points)), tone=tone, head=head)


def _round_coordinates(pair: Sequence[float]) -> list[float]:
    return [round(float(length), 1) for length in pair]
