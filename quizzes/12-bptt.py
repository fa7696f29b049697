"""Backpropagation through time, and gradients that vanish or explode."""

from math import ceil, floor, log, log10
from typing import Any

import numpy as np
from cells import CELL, INPUTS, STATES, WEIGHTS, compute_states
from circuits import build_rnn_figure

from grader import question, statements


@question(
    """An RNN with one unit was unrolled for {len(da)} steps. At step $t$, $W_hh$ multiplied
    $h_(t-1)$. The total gradient of the loss with respect to the pre-activation (the input of tanh)
    is $da_t$. What is the gradient of $W_hh$?
    > {[["$t$", *range(1, len(da) + 1)], ["$h_(t-1)$", *h], ["$da_t$", *da]]}""",
    given=dict(
        da=lambda dice: dice.picks((-3, -2, -1, 1, 2, 3, 4), dice.pick((3, 4))),
        h=lambda dice, da: dice.sample(STATES, len(da)),
    ),
    about="rnn.bptt",
    mistakes="bptt-overwrites-parameters bptt-averages-steps",
    slips={
        "You multiply the gradients from the time steps. The gradient of a shared weight is "
        "their sum.": (lambda da, h: np.prod(np.multiply(da, h)))
    },
    decimals=2,
    calculator=False,
)
def sum_over_steps(m: Any, da: list[int], h: list[float]) -> Any:
    """Every step uses $W_hh$, so its gradient is the sum over the steps.
    > Σ_t da_t h_(t-1) = {terms(da, h)} = {answer}"""
    return m.parameter_gradients(np.reshape(da, (-1, 1, 1)), np.reshape(h, (-1, 1, 1)))[0][0, 0]


@question(
    CELL
    + """ It ran for two steps, and the loss is $L = h_2$. What is $∂L/∂W_hh$?
    > W_xh = {u}, W_hh = {w}, b_h = 0, x_1 = {x[0]}, x_2 = {x[1]}
    > h_0 = {h0}, h_1 = {h[0]}, h_2 = {h[1]}""",
    given=dict(
        u=WEIGHTS,
        w=WEIGHTS,
        h0=STATES,
        x=lambda dice: dice.picks(INPUTS, 2),
        h=lambda m, x, h0, u, w: compute_states(m, x, h0, u, w).round(3),
    ),
    where=lambda h: abs(h).min() > 0.2 and abs(h).max() < 0.85,
    about="rnn.bptt",
    mistakes="bptt-not-through-time bptt-omits-tanh-slope bptt-uses-current-state "
    "bptt-carry-without-weights",
    decimals=2,
    figure=lambda h0, x, h: build_rnn_figure(
        "The forward pass.", range(3), dict(h_0=h0, x_1=x[0], x_2=x[1], h_1=h[0], h_2=h[1])
    ),
)
def bptt_by_hand(m: Any, x: Any, h0: float, h: Any, u: float, w: float) -> Any:
    """Backpropagate one step at a time. Here $da_t$ is the gradient of the pre-activation (the
    input of tanh). Then sum the gradients from the two uses of $W_hh$.
    > da_2 = 1 - {h[1]}^2 = {1 - h[1]**2}
    > da_1 = {1 - h[1]**2} * {w} * (1 - {h[0]}^2) = {(1 - h[1]**2) * w * (1 - h[0]**2)}
    > da_2 h_1 + da_1 h_0 = {(1 - h[1]**2) * h[0]} + {answer - (1 - h[1]**2) * h[0]} = {answer}"""
    dy, inputs, hidden = np.reshape([[0, 1], x, h], (3, 2, 1, 1))
    state, *weights = np.reshape([h0, u, w, 1], (4, 1, 1))
    return m.bptt(dy, inputs, state, hidden, *weights)[3][0, 0]


@question(
    "An RNN with one unit has $W_hh = {w}$, and the derivative of tanh is {slope} at every "
    "step. What is the base-10 logarithm of $∂h_{steps}/∂h_1$?",
    given=dict(w=(0.4, 0.5, 0.6, 2.5, 3, 4), slope=(0.5, 0.8, 0.9), steps=range(4, 12)),
    where=lambda w, slope: abs(log10(w * slope)) > 0.25,
    about="rnn.bptt",
    slips={
        "You use one factor too many. Between $T$ states there are only $T - 1$ steps.": (
            lambda w, slope, steps: steps * log10(w * slope)
        ),
        "You multiply by the number of steps. Raise the factor to that power instead.": (
            lambda w, slope, steps: log10(w * slope * (steps - 1))
        ),
        "You leave out the derivative of tanh. It is a factor at every step.": (
            lambda w, steps: (steps - 1) * log10(w)
        ),
    },
    decimals=1,
)
def vanish_or_explode(w: float, slope: float, steps: int) -> float:
    """Each of the {steps - 1} steps multiplies the gradient by ${w}*{slope} = {w * slope}$, so it
    {"explodes" if answer > 0 else "vanishes"}.
    > {steps - 1} * log_10({w * slope}) = {answer}"""
    return (steps - 1) * log10(w * slope)


@question(
    "Each step back in time multiplies a gradient by {factor}. What is the smallest number of "
    "steps after which it is below 1/{ratio} of its original size?",
    given=dict(
        factor=(0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9),
        ratio=(10, 20, 50, 100, 200, 500, 1000),
    ),
    where=lambda factor, ratio: 0.1 < log(ratio) / -log(factor) % 1 < 0.9,
    about="rnn.bptt",
    slips={
        "You round down. After that many steps the gradient is still just above the threshold.": (
            lambda factor, ratio: floor(log(ratio) / -log(factor))
        ),
        "You subtract the same amount at each step. Each step multiplies by the same factor.": (
            lambda factor, ratio: ceil((1 - 1 / ratio) / (1 - factor))
        ),
    },
    calculator=True,
)
def steps_to_vanish(factor: float, ratio: int) -> int:
    """Solve ${factor}^n < 1/{ratio}$, and round up to {answer} whole steps.
    > n > ln(1/{ratio}) / ln({factor}) = {log(ratio) / -log(factor)}"""
    return ceil(log(ratio) / -log(factor))


@question(
    "Two gradients, ${a}$ and ${b}$, are clipped together to a total L2 norm of at most "
    "{limit}. What does the first become?",
    given=dict(
        a=lambda dice: dice.sample((-6, -4, -3, 2, 3, 5, 8), 2),
        b=lambda dice: dice.sample((-5, -2, 1, 4, 6), 2),
        limit=(2, 3, 4),
    ),
    where=lambda a, b, limit: np.linalg.norm(a + b) > 1.2 * limit,
    about="rnn.clip_gradients",
    mistakes="clip-each-array clip-each-element clip-without-square-root clip-adds-norms "
    "clip-to-unit-norm",
    decimals=2,
)
def gradient_clipping(m: Any, a: list[int], b: list[int], limit: int) -> Any:
    """The total norm is the square root of ${join(v * v for v in a + b)}$, which is
    {hypot(*a, *b)}. That is above {limit}, so every element is scaled by the same factor.
    > {a} * {limit} / {hypot(*a, *b)} = {answer}"""
    return m.clip_gradients([np.array(a, float), np.array(b, float)], limit)[0]


gradient_flow = statements(
    "Which of these are true of backpropagation through time in an Elman RNN?",
    true={
        "A shared weight's gradient is a sum over the steps.": (
            "Each use of the weight adds a term."
        ),
        "Each step back multiplies by $W_hh$ and tanh's derivative.": "That is the chain rule.",
        "Saturated tanh units make gradients vanish.": "Near 1 and -1 the derivative is almost 0.",
        "Clipping limits the harm of exploding gradients.": "It limits the size of an update.",
        "Vanishing gradients make long dependencies hard to learn.": (
            "Early steps get almost no gradient."
        ),
    },
    false={
        "A shared weight's gradient comes from the last step alone.": "Every step adds a term.",
        "Clipping also restores gradients that have vanished.": "It only scales gradients down.",
        "Bounded tanh states keep the gradients bounded too.": (
            "The states are bounded, but a large $W_hh$ can still make the factor greater than 1."
        ),
        "The weights are updated after each step backwards.": (
            "They are updated once, after the whole backward pass."
        ),
        "Gradients shrink by a fixed amount at each step.": (
            "They are multiplied by a factor, so the change is exponential."
        ),
    },
    about="rnn.bptt clip_gradients",
)
