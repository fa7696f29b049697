"""Figures of the unrolled RNN and of the LSTM cell."""

from collections.abc import Mapping, Sequence
from typing import Any

from grader.quiz.figures import Arrow, Box, Frame, Tone, arrow, box, diagram, frame
from grader.quiz.templates import value_text

Values = Mapping[str, Any]  # by symbol; "?" for what is asked
GATES = {"f": "forget", "i": "input", "g": "candidate", "o": "output"}


def build_node(symbol: str, values: Values, x: float, y: float, tone: Tone = "plain") -> Box:
    """Return a box with `symbol`, above its value if it has one."""
    value = value_text(values.get(symbol, ""))
    text = f"${symbol}$" + f"\n${value}$" * bool(value)
    return box(text, x, y, 58, 42, "picked" if value == "?" else tone)


def build_rnn_figure(
    caption: str, times: Sequence[object], values: Values | None = None, outputs: bool = False
) -> Frame:
    """Draw the unrolled RNN. `times[0]` is the time index of the initial state."""
    known, gap = values or {}, 116
    shapes: list[Box | Arrow] = [build_node(f"h_{times[0]}", known, 0, 0)]
    for step, time in enumerate(times[1:], 1):
        x = step * gap
        shapes += [
            arrow((x - gap + 29, 0), (x - 30, 0)),
            box("$W_hh$", x - gap / 2, -15, tone="bare"),
            build_node(f"h_{time}", known, x, 0, "lit"),
            build_node(f"x_{time}", known, x, 80),
            arrow((x, 59), (x, 22)),
            box("$W_xh$", x + 22, 41, 36, tone="bare"),
        ]
        if outputs:
            shapes += [
                build_node(f"y_{time}", known, x, -80),
                arrow((x, -21), (x, -58)),
                box("$W_hy$", x + 22, -40, 36, tone="bare"),
            ]
    return frame(
        caption,
        diagram(
            "An RNN, unrolled: each hidden state depends on an input and the previous hidden state",
            *shapes,
        ),
    )


def build_lstm_figure(
    caption: str, values: Values | None = None, activations: bool = False
) -> Frame:
    """The activations are left out of a prompt, since choosing them is part of some questions."""
    known = values or {}
    top, middle, gates, bottom = 0, 58, 122, 182
    columns = dict(zip(GATES, (62, 132, 208, 282)))

    def build_operator(text: str, x: float, y: float, width: float = 24) -> Box:
        return box(text, x, y, width, 24, rounded=True)

    shapes: list[Box | Arrow] = []
    for symbol, x in columns.items():
        value = value_text(known.get(symbol, ""))
        activation = ("tanh" if symbol == "g" else "σ") * activations
        text = f"{GATES[symbol]}\n${symbol}{' = ' * bool(value)}{value}$"
        shapes += [
            box(
                text, x, gates, 76 if symbol == "g" else 66, 42, "picked" if value == "?" else "lit"
            ),
            arrow((x, bottom), (x, gates + 22)),
            box(activation, x - (19 if symbol == "g" else 11), gates + 41, 30, tone="bare"),
        ]
    f, i, g, o = columns.values()
    shapes += [
        build_node("C_(t-1)", known, 0, top),
        arrow((29, top), (f - 13, top), tone="lit"),
        build_operator("×", f, top),
        arrow((f + 12, top), (g - 13, top), tone="lit"),
        build_operator("+", g, top),
        arrow((g + 12, top), (322, top), tone="lit"),
        build_node("C_t", known, 352, top),
        arrow((f, gates - 21), (f, top + 13)),
        arrow((i, gates - 21), (i, middle), (g - 13, middle)),
        arrow((g, gates - 21), (g, middle + 13)),
        build_operator("×", g, middle),
        arrow((g, middle - 12), (g, top + 13)),
        arrow((o, top), (o, 17)),
        build_operator("tanh" if activations else "activation", o, 30, 62 if activations else 80),
        arrow((o, 42), (o, 57)),
        build_operator("×", o, 70),
        arrow((o, gates - 21), (o, 83)),
        arrow((o + 12, 70), (322, 70)),
        build_node("h_t", known, 352, 70),
        build_node("h_(t-1)", known, 0, bottom),
        arrow((29, bottom), (o, bottom), head=False),
        build_node("x_t", known, f, bottom + 42),
        arrow((f, bottom + 21), (f, bottom), head=False),
    ]
    description = (
        "An LSTM cell: three gates and a candidate update the cell state, which runs along the top"
    )
    return frame(caption, diagram(description, *shapes))


def build_lstm_solution_frames(values: Values | None = None) -> list[Frame]:
    caption = "The cell state runs along the top, through one product and one sum."
    return [build_lstm_figure(caption, values, activations=True)]
