"""The Elman cell, unrolling and next-character prediction."""

from typing import Any

import numpy as np
from cells import CELL, INPUTS, STATES, WEIGHTS, compute_states
from circuits import build_rnn_figure

from grader import Options, grid, question, statements

WORDS = ("planet", "garden", "silver", "number", "window", "basket", "forest", "candle", "bridge")


@question(
    CELL
    + """ What is $h_t$?
    > W_xh = {u}, W_hh = {w}, b_h = {b}, x_t = {x}, h_(t-1) = {h}""",
    given=dict(u=WEIGHTS, w=WEIGHTS, b=(-0.3, -0.2, 0.2, 0.4), x=INPUTS, h=STATES),
    where=lambda u, w, answer: u != w and 0.3 < abs(answer) < 0.93,
    about="rnn.rnn_step",
    mistakes="rnn-no-tanh rnn-sigmoid-state rnn-omits-state-bias rnn-ignores-previous-state",
    slips={
        "You swap the two weights. $W_xh$ multiplies the input, and $W_hh$ multiplies the "
        "hidden state.": (lambda u, w, b, x, h: np.tanh(w * x + u * h + b))
    },
    decimals=2,
    figure=lambda x, h: build_rnn_figure(
        "One step.", ["(t-1)", "t"], {"h_(t-1)": h, "x_t": x, "h_t": "?"}
    ),
)
def elman_step(m: Any, u: float, w: float, b: float, x: float, h: float) -> Any:
    """Add the three terms, and apply tanh.
    > h_t = tanh({u}*{x} + {w}*{h} + {b}) = tanh({u * x + w * h + b}) = {answer}"""
    return m.rnn_step(*(np.array([[value]], float) for value in (x, h, u, w)), np.array([b]))[0, 0]


@question(
    CELL
    + """ It has two units and no bias. What is $h_t$?
    > W_xh = {u}, x_t = {[[x]]}, W_hh = {w}, h_(t-1) = {h}""",
    given=dict(u=grid(2, 1, WEIGHTS), x=INPUTS, w=grid(2, 2, WEIGHTS), h=grid(2, 1, STATES)),
    where=lambda answer: abs(answer).max() < 0.93,
    about="rnn.rnn_step",
    mistakes="rnn-no-tanh rnn-state-weights-transposed rnn-state-without-weights",
    decimals=2,
)
def elman_vector_step(m: Any, u: Any, x: float, w: Any, h: Any) -> Any:
    """Each unit uses its own row of both matrices.
    > tanh({u[0, 0]}*{x} + {terms(w[0], h)}) = {answer[0]}
    > tanh({u[1, 0]}*{x} + {terms(w[1], h)}) = {answer[1]}"""
    return m.rnn_step(np.array([[x]], float), h.T, u, w, np.zeros(2))[0]


@question(
    CELL
    + """ Its output is $y_t = W_hy h_t + b_y$. What is $y_2$?
    > W_xh = {u}, W_hh = {w}, b_h = 0, W_hy = {v}, b_y = {c}
    > h_0 = {h0}, x_1 = {x[0]}, x_2 = {x[1]}""",
    given=dict(
        u=WEIGHTS,
        w=WEIGHTS,
        v=(-2, 1.5, 2),
        c=(-1, 0.5, 1),
        h0=STATES,
        x=lambda dice: dice.sample(INPUTS, 2),
        h=lambda m, x, h0, u, w: compute_states(m, x, h0, u, w),
    ),
    where=lambda h: abs(h).max() < 0.93,
    about="rnn.rnn_forward",
    mistakes="rnn-state-not-carried rnn-output-of-previous-state rnn-tanh-output "
    "rnn-omits-output-bias rnn-ignores-initial-state",
    decimals=2,
    figure=lambda h0, x: build_rnn_figure(
        "The two steps, unrolled.",
        range(3),
        dict(h_0=h0, x_1=x[0], x_2=x[1], y_2="?"),
        outputs=True,
    ),
    frames=lambda h0, x, h, answer: [
        build_rnn_figure(
            "Each hidden state is passed to the next step.",
            range(3),
            dict(h_0=h0, x_1=x[0], x_2=x[1], h_1=h[0], h_2=h[1], y_2=answer),
            outputs=True,
        )
    ],
)
def unrolled_output(m: Any, x: Any, h0: float, u: float, w: float, v: float, c: float) -> Any:
    """Both steps use the same weights. The second step uses the hidden state from the first.
    > h_1 = tanh({u}*{x[0]} + {w}*{h0}) = {h[0]}
    > h_2 = tanh({u}*{x[1]} + {w}*{h[0]}) = {h[1]}
    > y_2 = {v}*{h[1]} + {c} = {answer}"""
    state, w_xh, w_hh, w_hy = np.reshape([h0, u, w, v], (4, 1, 1))
    inputs = np.reshape(x, (-1, 1, 1))
    return m.rnn_forward(inputs, state, w_xh, w_hh, np.zeros(1), w_hy, np.array([c]))[0][-1, 0, 0]


@question(
    "An Elman RNN has {d} inputs, {h} hidden units and {v} outputs, with one bias for each hidden "
    "unit and each output. It is unrolled for {steps} steps. How many parameters does it have?",
    given=dict(d=range(2, 13), h=(4, 5, 8, 10, 16, 20), v=range(2, 11), steps=(5, 10, 20, 50)),
    about="rnn.rnn_forward",
    slips={
        "You count the weights again for each step. All the steps share them.": (
            lambda answer, steps: answer * steps
        ),
        "You leave out $W_hh$, the weights from each hidden state to the next.": lambda answer, h: (
            answer - h * h
        ),
        "You leave out the biases.": lambda answer, h, v: answer - h - v,
        "You give each hidden unit two biases. It has one here.": lambda answer, h: answer + h,
    },
    figure=lambda steps: build_rnn_figure(
        f"The first 3 of the {steps} steps.", range(4), outputs=True
    ),
)
def rnn_parameters(d: int, h: int, v: int) -> int:
    """Count $W_xh$, $W_hh$, $b_h$, $W_hy$ and $b_y$ once. The number of steps does not matter.
    > {h}*{d} + {h}*{h} + {h} + {v}*{h} + {v} = {answer}"""
    return h * (d + h + 1) + v * (h + 1)


@question(
    CELL + " Its output is $y_t = W_hy h_t + b_y$. The column vectors $x_t$, $h_t$ and $y_t$ have "
    "{sizes['x']}, {sizes['h']} and {sizes['y']} elements, and there are {steps} steps. What is "
    "the shape of $W_{joins}$, as rows × columns?",
    given=dict(
        sizes=lambda dice: dict(zip("xhy", dice.sample(range(3, 33), 3))),
        steps=(40, 50, 100),
        joins=("xh", "xh", "hh", "hy", "hy"),
    ),
    about="rnn.rnn_step rnn_forward",
    slips={
        "That is its transpose. A matrix that multiplies a column vector has a row for each "
        "output.": (lambda answer: answer[::-1]),
        "No weight's shape depends on the number of steps. All the steps share the weights.": (
            lambda answer, steps: (answer[0], steps)
        ),
    },
)
def weight_shape(sizes: dict[str, int], joins: str) -> tuple[int, int]:
    """$W_{joins}$ maps a vector of {answer[1]} elements to a vector of {answer[0]}. It has a row
    for each output and a column for each input."""
    return sizes[joins[1]], sizes[joins[0]]


@question(
    """A character RNN is trained on the word "{word}", and has just read "{word[:read]}". Its
    logits are below. Which character is the target for the loss at this step?
    > {[["Character", *sorted(set(word))], ["Logit", *logits]]}""",
    given=dict(
        word=[word for word in WORDS if len(set(word)) == 6],
        read=(2, 3, 4),
        logits=lambda dice: dice.sample(range(-3, 6), 6),
    ),
    about="rnn.generate",
)
def next_character(word: str, read: int) -> Options:
    """The targets are the inputs, shifted by one position: after "{word[:read]}" comes
    "{word[read]}". The logits affect the loss, but not the target."""
    why = {
        f'"{word[read]}"': "It is the next character of the training text.",
        f'"{word[read - 1]}"': "That is this step's input. The target is what follows it.",
        f'"{word[read - 2]}"': (
            "That was the previous step's input. The target comes after the input."
        ),
        f'"{word[read + 1]}"': (
            "That is the next step's target. Each step predicts only the next character."
        ),
    }
    return Options(why, f'"{word[read]}"')


unrolling = statements(
    "Which of these are true of an Elman RNN, unrolled over a sequence?",
    true={
        "Every step uses the same weights.": "Unrolling applies the same cell many times.",
        "A state can depend on all the earlier inputs.": (
            "Each hidden state depends on the previous one."
        ),
        "It can process sequences of different lengths.": "The cell is simply applied more often.",
        "Swapping two inputs can change the final state.": "The inputs are processed in order.",
        "It can give one label for a whole sentence.": (
            "The label is computed from the last hidden state."
        ),
    },
    false={
        "Each step has its own weight matrices.": "All steps share the same matrices.",
        "A state depends on the inputs that come later.": "Information flows forwards only.",
        "Longer sequences need more parameters.": "They need more steps, with the same parameters.",
        "The next step receives the previous output, not the state.": (
            "In an Elman RNN, the hidden state is passed to the next step."
        ),
        "The state's size depends on the length of the sequence.": (
            "Its size is fixed, and its values change."
        ),
    },
    about="rnn.rnn_forward",
    frames=lambda: [build_rnn_figure("Every step uses the same weights.", range(4), outputs=True)],
)
