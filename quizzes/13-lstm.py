"""The LSTM's gates and its cell path."""

from typing import Any

import numpy as np
from cells import INPUTS, STATES, WEIGHTS
from circuits import build_lstm_figure, build_lstm_solution_frames

from grader import question, scenarios, statements

GATES = (0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9)
CELLS = (-2, -1.5, -1, 1, 1.5, 2)
SUMS = (-1.5, -1, -0.5, 0.5, 1, 1.5, 2)
BLOCKS = ("forget gate", "input gate", "candidate", "output gate")


@question(
    "In an LSTM with one unit, the {block} has the weights ${w}$, which act on $[h_(t-1), x_t]$, "
    "and the bias {b}. What is its value for $h_(t-1) = {h}$ and $x_t = {x}$?",
    given=dict(
        block=BLOCKS, w=lambda dice: dice.sample(WEIGHTS, 2), b=(-0.5, 0.5, 1), h=STATES, x=INPUTS
    ),
    where=lambda answer: 0.1 < abs(answer) < 0.9,
    about="lstm.lstm_cell_forward",
    mistakes="lstm-input-before-state lstm-omits-bias lstm-tanh-gates lstm-sigmoid-candidate "
    "lstm-gates-not-squashed lstm-candidate-not-squashed",
    decimals=2,
    figure=lambda block, h, x: build_lstm_figure(
        "", {"h_(t-1)": h, "x_t": x, "figo"[BLOCKS.index(block)]: "?"}
    ),
    frames=lambda block, h, x, answer: build_lstm_solution_frames(
        {"h_(t-1)": h, "x_t": x, "figo"[BLOCKS.index(block)]: answer}
    ),
)
def gate_value(m: Any, block: str, w: Any, b: float, h: float, x: float) -> Any:
    """The gates use a sigmoid, so they are between 0 and 1. The candidate uses tanh.
    > {terms(w, [h, x])} + {b} = {w[0] * h + w[1] * x + b}
    > {"tanh" if block == "candidate" else "σ"}({w[0] * h + w[1] * x + b}) = {answer}"""
    z = m.join(np.array([[h]]), np.array([[x]]))
    return m.gates(z, np.array([w] * 4), np.full(4, b))[BLOCKS.index(block)][0, 0]


@question(
    """An LSTM with two units has this forget gate, input gate, candidate and previous cell state.
    What is the new cell state?
    > f = {f}, i = {i}, g = {g}, C_(t-1) = {c}""",
    given=dict(
        f=lambda dice: dice.sample(GATES, 2),
        i=lambda dice: dice.sample(GATES, 2),
        g=lambda dice: dice.sample(STATES, 2),
        c=lambda dice: dice.sample(CELLS, 2),
    ),
    about="lstm.lstm_cell_forward",
    mistakes="lstm-forget-gate-inverted lstm-no-forget-gate lstm-no-input-gate lstm-coupled-gates "
    "lstm-multiplies-cell-terms",
    slips={
        "You swap the gates. $f$ multiplies the previous cell state, and $i$ multiplies the "
        "candidate.": (lambda f, i, g, c: np.multiply(i, c) + np.multiply(f, g))
    },
    decimals=2,
    figure=lambda: build_lstm_figure("Each unit has a cell like this.", {"C_t": "?"}),
    calculator=False,
)
def cell_update(m: Any, c: Any, f: Any, i: Any, g: Any) -> Any:
    """$C_t = f ⊙ C_(t-1) + i ⊙ g$, element-wise.
    > {terms([f[0], i[0]], [c[0], g[0]])} = {answer[0]}
    > {terms([f[1], i[1]], [c[1], g[1]])} = {answer[1]}"""
    return m.cell_state(*np.array([c, f, i, g]))


@question(
    """An LSTM with one unit has these gates, candidate and previous cell state. What is $h_t$?
    > f = {f}, i = {i}, o = {o}, g = {g}, C_(t-1) = {c}""",
    given=dict(f=GATES, i=GATES, o=GATES[3:], g=STATES, c=CELLS),
    about="lstm.lstm_cell_forward",
    mistakes="lstm-output-without-tanh lstm-output-of-old-cell lstm-no-output-gate "
    "lstm-output-gate-inside-tanh",
    decimals=2,
    figure=lambda f, i, g, o, c: build_lstm_figure(
        "", {"C_(t-1)": c, "h_t": "?"} | dict(f=f, i=i, g=g, o=o)
    ),
)
def hidden_output(m: Any, c: float, f: float, i: float, g: float, o: float) -> Any:
    """Compute the new cell state, apply tanh, and multiply by the output gate.
    > C_t = {terms([f, i], [c, g])} = {f * c + i * g}
    > h_t = o tanh(C_t) = {o} * {tanh(f * c + i * g)} = {answer}"""
    return m.new_states(c, f, i, g, o)[0]


@question(
    """In an LSTM with one unit, these are the pre-activations, and $C_(t-1) = {c}$. What are $C_t$
    and $h_t$, in that order?
    > {[["", *BLOCKS], ["pre-activation", *a]]}""",
    given=dict(a=lambda dice: dice.sample(SUMS, 4), c=CELLS),
    about="lstm.lstm_cell_forward",
    mistakes="lstm-sigmoid-candidate lstm-tanh-gates lstm-forget-gate-inverted "
    "lstm-output-without-tanh lstm-output-of-old-cell lstm-candidate-not-squashed",
    decimals=2,
    figure=lambda c: build_lstm_figure("", {"C_(t-1)": c, "C_t": "?", "h_t": "?"}),
    frames=lambda c, answer: build_lstm_solution_frames(
        {"C_(t-1)": c, "C_t": answer[0], "h_t": answer[1]}
    ),
)
def lstm_step(m: Any, a: list[float], c: float) -> Any:
    """> f = σ({a[0]}) = {m.sigmoid(a[0])}, i = σ({a[1]}) = {m.sigmoid(a[1])}
    > g = tanh({a[2]}) = {tanh(a[2])}, o = σ({a[3]}) = {m.sigmoid(a[3])}
    > C_t = {m.sigmoid(a[0])}*{c} + {m.sigmoid(a[1])}*{tanh(a[2])} = {answer[0]}
    > h_t = {m.sigmoid(a[3])} * tanh({answer[0]}) = {answer[1]}"""
    zero = np.zeros((1, 1))
    h, cell = m.lstm_cell_forward(zero, zero, zero + c, np.zeros((4, 2)), np.array(a))
    return [cell[0, 0], h[0, 0]]


@question(
    "An LSTM layer has {d} inputs and {h} hidden units. Each gate, and the candidate, has one bias "
    "for each unit. It is unrolled for {steps} steps. How many parameters does it have?",
    given=dict(d=range(2, 21), h=(4, 5, 8, 10, 16, 20, 32), steps=(10, 20, 50)),
    about="lstm.lstm_forward",
    slips={
        "You count three blocks. The candidate has weights too.": lambda answer: answer * 3 // 4,
        "You count one block. Three gates and the candidate each have one.": lambda answer: (
            answer // 4
        ),
        "You count the weights again for each step. All the steps share them.": (
            lambda answer, steps: answer * steps
        ),
        "You leave out the biases.": lambda answer, h: answer - 4 * h,
        "You count two biases for each unit of a block. It has one here.": (
            lambda answer, h: answer + 4 * h
        ),
    },
)
def lstm_parameters(d: int, h: int) -> int:
    """Three gates and the candidate each have weights for $[h_(t-1), x_t]$ and a bias. All the
    steps share them.
    > 4 * {h} * ({h} + {d} + 1) = {answer}"""
    return 4 * h * (h + d + 1)


@question(
    "An LSTM's cell state is $C_1 = {c}$. At every later step its forget gate is {f} and its "
    "input gate is 0. What is $C_{steps}$?",
    given=dict(c=(2, 3, 4, 5), f=(0.9, 0.92, 0.95, 0.96, 0.97, 0.98), steps=range(10, 51, 5)),
    where=lambda answer, f: answer * (1 - f) > 0.025,
    about="lstm.lstm_forward lstm_backward",
    slips={
        "You apply the gate once too often. $C_1$ is the state after step 1.": (
            lambda answer, f: answer * f
        ),
        "You multiply by $1 - f$. The forget gate $f$ is the fraction that is kept.": (
            lambda c, f, steps: c * (1 - f) ** (steps - 1)
        ),
        "You apply the gate once. It is applied at every step.": lambda c, f: c * f,
    },
    decimals=2,
)
def cell_retention(c: int, f: float, steps: int) -> float:
    """Steps 2 to {steps} each multiply the cell state by {f}. The gradient along the cell state is
    multiplied by the same factor, so an early step can still affect the loss.
    > {c} * {f}^{steps - 1} = {answer}"""
    return c * f ** (steps - 1)


@question(
    """In an LSTM with one unit, the gradient $dC$ reaches $C_t$ from the next step, and $dh$
    reaches $h_t$. What is the gradient of $C_(t-1)$?
    > dC = {dc}, dh = {dh}, f = {f}, o = {o}, tanh(C_t) = {t}""",
    given=dict(dc=CELLS, dh=(-3, -2, 2, 3), f=GATES[2:], o=GATES[2:], t=STATES),
    about="lstm.lstm_cell_backward lstm_backward",
    mistakes="lstm-drops-incoming-cell-gradient lstm-cell-gradient-misses-hidden "
    "lstm-cell-gradient-misses-output-gate lstm-cell-gradient-misses-tanh "
    "lstm-cell-path-misses-forget-gate",
    decimals=2,
    figure=lambda f, o: build_lstm_figure(
        "The forward pass. Gradients flow in the opposite direction.", dict(f=f, o=o)
    ),
)
def cell_gradient(m: Any, dc: float, dh: float, f: float, o: float, t: float) -> Any:
    """The cell state is used by both the next step and $h_t = o tanh(C_t)$. Add the two gradients,
    then multiply by the forget gate.
    > dC + dh o (1 - tanh(C_t)^2) = {dc} + {dh}*{o}*(1 - {t}^2) = {answer / f}
    > {answer / f} * {f} = {answer}"""
    _, whole = m.hidden_backward(dh, dc, o, np.arctanh(t))
    return m.cell_state_backward(whole, 0.0, f, 0.0, 0.0)[0]


gate_settings = scenarios(
    "Which values of the forget, input and output gates do this best?",
    options={
        "$f = 1, i = 0, o = 0$": (
            "$f = 1$ and $i = 0$ keep the cell state unchanged, and $o = 0$ makes $h$ zero.",
            ["An LSTM unit should keep its memory unchanged, without outputting it yet."],
        ),
        "$f = 1, i = 0, o = 1$": (
            "This keeps the cell state unchanged, and outputs it in $h$.",
            ["An LSTM unit should output its memory, and keep it unchanged for later."],
        ),
        "$f = 0, i = 0, o = 0$": (
            "This sets the cell state to 0: nothing is kept and nothing is added.",
            ["An LSTM unit should erase its memory, and store nothing new."],
        ),
        "$f = 0, i = 1, o = 0$": (
            "This replaces the cell state with the candidate, and makes $h$ zero.",
            ["An LSTM unit should overwrite its memory with the candidate, and output nothing."],
        ),
        "$f = 1, i = 1, o = 1$": (
            "This adds the candidate to the cell state, and outputs the result.",
            ["An LSTM unit should add the candidate to a running total, and output that total."],
        ),
    },
    about="lstm.lstm_cell_forward",
    figure=lambda: build_lstm_figure(""),
)

lstm_ranges = statements(
    "Which of these values can occur in an LSTM?",
    true={
        "A cell state of 3.2": "The cell state is a running sum, and is not bounded.",
        "A candidate of -0.7": "The candidate comes from tanh, between -1 and 1.",
        "A forget gate of 0.98": "A gate comes from a sigmoid, between 0 and 1.",
        "A hidden state of -0.4": "It is a gate times a tanh, so it can be negative.",
        "An input gate of 0.05": "A nearly closed gate is still between 0 and 1.",
    },
    false={
        "A hidden state of 1.6": "A gate times a tanh stays between -1 and 1.",
        "A candidate of 2.5": "tanh keeps the candidate between -1 and 1.",
        "A forget gate of -0.3": "A sigmoid is never negative.",
        "An output gate of 1.2": "A sigmoid never exceeds 1.",
        "An input gate of -0.9": "The candidate can be negative, but a gate cannot.",
    },
    show=5,
    about="lstm.lstm_cell_forward",
)

why_lstm_remembers = statements(
    "Which of these are true of how an LSTM remembers?",
    true={
        "New content is added to the kept cell state.": "The cell state's update is additive.",
        "Forget gates near 1 let a gradient cross many steps.": "Each step multiplies it by $f$.",
        "The cell state's update uses no matrix product.": (
            "Given the gates, it is an element-wise product and a sum."
        ),
        "The gates depend on the current input.": (
            "They are computed from $[h_(t-1), x_t]$ at every step."
        ),
        "A unit can hold a value without outputting it.": "An output gate of 0 makes $h$ zero.",
    },
    false={
        "A gradient along the cell state keeps its size at each step.": (
            "Each step multiplies it by $f$, so it still vanishes if the forget gates are small."
        ),
        "It has separate weights for each time step.": "The steps share weights, as in any RNN.",
        "A forget gate of 1 erases the cell state.": "The gate is the fraction that is kept.",
        "The next step receives tanh of the cell state.": (
            "That tanh is used only to compute $h$."
        ),
        "The output gate decides what the cell state keeps.": (
            "The forget and input gates do. The output gate affects only $h$."
        ),
    },
    about="lstm.lstm_forward lstm_backward",
    frames=build_lstm_solution_frames,
)
