"""Backpropagation through a convolution."""

from typing import Any

import numpy as np
import sliding
from planes import PIXELS, SIGNED, make_batch

from grader import grid, ordering, question, statements
from grader.quiz.templates import terms

LAYER = (  # the misconceptions' advice uses the assignment's names
    "A CNN layer applied the kernel $K$ to the input $I$, with stride 1 and no padding. "
    "$dO$ is the gradient of the loss with respect to its output. (In code they are w, x "
    "and dout.)"
)


def gradients(m: Any, dout: Any, x: Any = None, w: Any = None) -> Any:
    """dI and dK. Neither depends on the array that it is the gradient of, so that may be absent."""
    x = np.zeros(np.add(dout.shape, w.shape) - 1) if x is None else x
    w = np.zeros(np.subtract(x.shape, dout.shape) + 1) if w is None else w
    dx, dw, _ = m.conv2d_backward(make_batch(dout), make_batch(x), make_batch(w), (1, 1), (0, 0))
    return dx[0, 0], dw[0, 0]


def starts(n: int, k: int, place: int) -> range:
    """Along one axis, those of the windows that hold this place."""
    return range(max(0, place - k + 1), min(place, n - k) + 1)


def arriving(dout: Any, w: Any, a: int, b: int) -> str:
    """The products that add up to dI(a,b)."""
    used = [(i, j) for i, j in np.ndindex(w.shape) if (a - i, b - j) in np.ndindex(dout.shape)]
    return terms([dout[a - i, b - j] for i, j in used], [w[i, j] for i, j in used])


@question(
    LAYER
    + """ $K$ is 3×3. What is the gradient $dK({a},{b})$, at row {a} and column {b}, counting
    from 0?
    > I = {x}, dO = {dout}""",
    given=dict(x=grid(4, 4, PIXELS), dout=grid(2, 2, SIGNED), a=range(3), b=range(3)),
    about="conv.conv2d_backward",
    mistakes="dw-overwritten dw-flipped dw-from-flipped-dout dw-ignores-dout",
)
def kernel_gradient_entry(m: Any, x: Any, dout: Any, a: int, b: int) -> Any:
    """This weight multiplied one input element for each output. Each of those products adds a term
    to its gradient.
    > dK(a,b) = Σ_xy dO(x,y) I(x+a, y+b)
    > dK({a},{b}) = {terms(dout, x[a:a + 2, b:b + 2])} = {answer}"""
    return gradients(m, dout, x=x)[1][a, b]


@question(
    LAYER
    + """ What is the kernel's gradient $dK$?
    > I = {x}, K = {w}, dO = {dout}""",
    given=dict(x=grid(3, 3, PIXELS), w=grid(2, 2, SIGNED), dout=grid(2, 2, SIGNED)),
    about="conv.conv2d_backward",
    mistakes="dw-overwritten dw-flipped dw-from-flipped-dout dw-ignores-dout dw-from-weights",
    frames=lambda x, dout, answer: sliding.build_convolution_frames(x, dout, answer, names="dO dK"),
)
def kernel_gradient(m: Any, x: Any, w: Any, dout: Any) -> Any:
    """Slide $dO$ over $I$, without flipping it. The values of $K$ are not needed.
    > dK(a,b) = Σ_xy dO(x,y) I(x+a, y+b)
    > {planes.sums(x, dout, name="dK")}
    > dK = {answer}"""
    return gradients(m, dout, x, w)[1]


@question(
    LAYER
    + """ $I$ is 4×4. What is the gradient $dI({a},{b})$, at row {a} and column {b}, counting
    from 0?
    > K = {w}, dO = {dout}""",
    given=dict(w=grid(2, 2, SIGNED), dout=grid(3, 3, SIGNED), a=range(4), b=range(4)),
    about="conv.conv2d_backward",
    mistakes="dx-kernel-flipped dx-overwritten dx-without-weights",
)
def input_gradient_entry(m: Any, w: Any, dout: Any, a: int, b: int) -> Any:
    """Add a term for each window that contains this element. The term is the window's upstream
    gradient times the weight that multiplied the element. Terms outside $dO$ are 0.
    > dI(a,b) = Σ_ij dO(a-i, b-j) K(i,j)
    > dI({a},{b}) = {arriving(dout, w, a, b)} = {answer}"""
    return gradients(m, dout, w=w)[0][a, b]


@question(
    LAYER
    + """ What is the input's gradient $dI$?
    > K = {w}, dO = {dout}""",
    given=dict(w=grid(2, 2, SIGNED), dout=grid(2, 2, SIGNED)),
    about="conv.conv2d_backward",
    mistakes="dx-kernel-flipped dx-kernel-rows-flipped overlap-overwritten dx-without-weights "
    "dx-ignores-dout",
    frames=sliding.build_input_gradient_frames,
)
def input_gradient(m: Any, w: Any, dout: Any) -> Any:
    """For each output, add its upstream gradient times $K$ to its window of $dI$. Where windows
    overlap, the terms are summed.
    > dI(a,b) = Σ_ij dO(a-i, b-j) K(i,j)
    > {["dI(%d,%d) = %s" % (a, b, arriving(dout, w, a, b)) for a, b in np.ndindex(3, 3)]}
    > dI = {answer}
    Most textbooks call this formula a full convolution, and some lecture notes call it a
    cross-correlation. Under either name, the indices of $dO$ are subtracted."""
    return gradients(m, dout, w=w)[0]


@question(
    "A layer of {f} filters, each {k}×{k} with stride 1 and no padding, is applied to a batch "
    "of shape $(N, C, H, W) = {(samples, c, n, n)}$. What is the shape of the gradient of its "
    "{of}, as {'filters' if of == 'weights' else 'samples'} × channels × height × width?",
    given=dict(
        samples=(2, 4), c=(3, 6), n=range(10, 17), f=(8, 9), k=(5, 7), of=("weights", "input")
    ),
    about="conv.conv2d_backward",
    slips={
        "That is the output's shape. The gradient of a tensor has the shape of that tensor.": (
            lambda samples, f, n, k: (samples, f, n - k + 1, n - k + 1)
        ),
        "You keep the batch axis in the weights' gradient. Sum over the samples.": (
            lambda samples, answer: (samples, *answer[1:])
        ),
    },
)
def gradient_shape(m: Any, samples: int, c: int, n: int, f: int, k: int, of: str) -> Any:
    """The loss has one derivative for each element of the {of}, so the gradient has the same shape,
    {answer}."""
    x, w = np.zeros((samples, c, n, n)), np.zeros((f, c, k, k))
    dout = np.zeros((samples, f, *m.output_shape(x.shape, (k, k), (1, 1), (0, 0))))
    return m.conv2d_backward(dout, x, w, (1, 1), (0, 0))[of == "weights"].shape


@question(
    "One {k}×{k} filter slides over a {n}×{n} image with stride 1 and no padding. How many outputs "
    "depend on the pixel at row {a}, column {b}, counting from 0?",
    given=dict(n=range(7, 10), k=(2, 3, 4), a=range(7), b=range(7)),
    about="conv.conv2d_backward",
    slips={
        "Only a pixel far from the border is in that many windows.": lambda k: k * k,
        "Windows overlap at stride 1, so most pixels are in several.": lambda: 1,
    },
)
def outputs_reached(m: Any, n: int, k: int, a: int, b: int) -> Any:
    """Windows start at rows and columns 0 to {n - k}. Those that contain the pixel start at a row
    in ${starts(n, k, a)}$ and a column in ${starts(n, k, b)}$.
    > {len(starts(n, k, a))} * {len(starts(n, k, b))} = {answer}
    Its gradient is a sum of that many terms."""
    return gradients(m, np.ones((n - k + 1, n - k + 1)), w=np.ones((k, k)))[0][a, b]


@question(
    """Which kernel $G$ makes $A$ and $B$ equal for every image? Indices count from 0.
    > A(x,y) = Σ_ij I(x+i, y+j) K(i,j)
    > B(x,y) = Σ_ij I(x+1-i, y+2-j) G(i,j)
    > K = {w}""",
    given=dict(w=grid(2, 3, range(-4, 6), distinct=True)),
    about="conv.conv2d_forward conv2d_backward",
    slips={
        "You do not flip the kernel. The minus signs in $B$ reverse both indices.": lambda w: w,
        "You reverse the order of the rows only. Both axes must be reversed.": lambda w: w[::-1],
        "You reverse each row only. Both axes must be reversed.": lambda w: w[:, ::-1],
    },
)
def flip_or_not(w: Any) -> Any:
    """$G(i,j)$ and $K(1-i, 2-j)$ multiply the same pixel, so $G$ is $K$ rotated by 180 degrees.
    > G = {answer}
    Most textbooks call $A$ a cross-correlation and $B$ a convolution. Some lecture notes swap the
    two names."""
    return np.flip(w)


@question(
    """One filter produced a feature map for each of the two images in a batch. These are the
    gradients of the loss with respect to those maps. What is the gradient of the filter's bias?
    > dO_1 = {dout[0]}, dO_2 = {dout[1]}""",
    given=dict(dout=lambda dice: [dice.grid(2, 2, range(-3, 6)) for _ in range(2)]),
    about="conv.conv2d_backward",
    mistakes="db-from-first-sample db-from-last-sample db-counts-outputs db-averaged-over-batch",
)
def bias_gradient(m: Any, dout: Any) -> Any:
    """The bias is added once to every output of every image, so its gradient is the sum of all
    their gradients.
    > db = {join(dout)} = {answer}"""
    return m.bias_gradient(np.array(dout)[:, None])[0]


@question(
    """Take one step of gradient descent with learning rate {rate}. What is the new kernel?
    > K = {w}, dK = {dw}""",
    given=dict(w=grid(2, 2, SIGNED), dw=grid(2, 2, (-6, -4, -2, 2, 4, 8)), rate=(0.1, 0.2, 0.5)),
    slips={
        "You add the gradient, which increases the loss. Gradient descent subtracts it.": (
            lambda w, dw, rate: w + rate * dw
        ),
        "You subtract the whole gradient. Scale it by the learning rate.": lambda w, dw: w - dw,
    },
    decimals=2,
    calculator=False,
)
def kernel_update(w: Any, dw: Any, rate: float) -> Any:
    """Subtract the learning rate times the gradient. The first weight becomes ${w[0, 0]} -
    {rate}*{dw[0, 0]} = {answer[0, 0]}$.
    > new K = {answer}"""
    return w - rate * dw


kernel_gradient_derivation = ordering(
    "Put these steps in the derivation of the gradient $dK({a},{b})$ in order.",
    given=dict(a=range(5), b=range(5)),
    steps={
        "Note that $K({a},{b})$ affects the loss through every output.": (
            "First find how the weight affects the loss."
        ),
        "Write $dK({a},{b})$ as $Σ_xy dO(x,y) ∂O(x,y)/∂K({a},{b})$.": (
            "The chain rule gives one term for each output."
        ),
        "Replace $O(x,y)$ in the chain rule's sum by $Σ_ij I(x+i, y+j) K(i,j)$.": (
            "The forward formula is substituted into the chain rule's sum."
        ),
        "Differentiate the inner sum, which leaves only $I(x+{a}, y+{b})$.": (
            "After the substitution, only one term contains this weight."
        ),
        "Interpret the result as $dO$ sliding over $I$.": (
            "Only the final sum has the form of a sliding window."
        ),
    },
    show=5,
    about="conv.conv2d_backward",
)

backward_facts = statements(
    "A layer computes $O(x,y) = Σ_ij I(x+i, y+j) K(i,j)$. Which of these are true?",
    true={
        "$∂O(x,y)/∂K(i,j) = I(x+i, y+j)$": (
            "That is the one input which this weight multiplies in this output."
        ),
        "$dK(a,b) = Σ_xy dO(x,y) I(x+a, y+b)$": (
            "This slides $dO$ over $I$ without flipping it, as the forward pass slides $K$."
        ),
        "$dI(a,b) = Σ_ij dO(a-i, b-j) K(i,j)$": (
            "$K(i,j)$ multiplies $I(a,b)$ in the output at $(a-i, b-j)$."
        ),
        "A weight's gradient sums over all output positions.": "Every position uses that weight.",
    },
    false={
        "$dK(a,b) = Σ_xy dO(x,y) I(x-a, y-b)$": (
            "In $O(x,y)$, the weight $K(a,b)$ multiplies $I(x+a, y+b)$."
        ),
        "$dI(a,b) = Σ_ij dO(a+i, b+j) K(i,j)$": (
            "The indices are subtracted, which rotates $K$ by 180 degrees."
        ),
        "$dI$ has the same shape as $dO$.": "$dI$ has the shape of $I$.",
        "Given $dO$, computing $dK$ needs the values in $K$.": "It needs only $dO$ and $I$.",
    },
    about="conv.conv2d_backward",
    solution="Names differ, so rely on the formulas. Most textbooks call the forward pass and $dK$ "
    "cross-correlations, and $dI$ a full convolution. Some lecture notes swap the two names.",
)
