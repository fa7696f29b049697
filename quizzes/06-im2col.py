"""Convolution as one matrix product."""

from typing import Any

import numpy as np
import sliding
from planes import SIGNED, make_batch

from grader import grid, question, statements

LAYOUT = (
    "im2col flattens each patch in row-major order into one column. The patches are also in "
    "row-major order. "
)


@question(
    "im2col puts each patch, with all its channels, in one column. The image is {n}×{n} with {c} "
    "channels, the kernel {k}×{k}, the stride {stride} and the padding {padding} on each side. "
    "What is the matrix's shape, as rows × columns?",
    given=dict(n=range(5, 12), c=(2, 3, 4), k=(2, 3, 4), stride=(1, 2), padding=(0, 1)),
    where=lambda answer: answer[0] != answer[1],
    about="im2col.im2col conv2d_forward_im2col",
    mistakes="patches-as-rows patch-count-lacks-first im2col-stride-unused",
    slips={
        "You leave out the channels. A column contains the patch of every channel.": (
            lambda k, answer: (k * k, answer[1])
        ),
        "You make a column for each pixel. There is one for each position of the kernel.": (
            lambda n, answer: (answer[0], n * n)
        ),
    },
)
def im2col_shape(m: Any, n: int, c: int, k: int, stride: int, padding: int) -> Any:
    """There is a row for each weight of a filter, and a column for each output position.
    > rows = {c}*{k}*{k} = {answer[0]}
    > columns = (floor(({n} + 2*{padding} - {k}) / {stride}) + 1)^2 = {answer[1]}"""
    return m.im2col(np.zeros((1, c, n, n)), (k, k), (stride,) * 2, (padding,) * 2).shape[1:]


@question(
    LAYOUT
    + """The kernel is 2×2, with stride {stride} and no padding. What is in column {column},
    counting from 0? List it from top to bottom.
    > I = {x}""",
    given=dict(
        x=grid(4, 4, range(1, 20), distinct=True), size=[2], stride=(1, 2), column=(1, 2, 3)
    ),
    about="im2col.im2col",
    mistakes="patch-flattened-by-columns patches-listed-by-columns patch-ignores-stride",
    figure=sliding.build_patch_figure,
    frames=sliding.build_im2col_frames,
)
def im2col_column(m: Any, x: Any, stride: int, column: int) -> Any:
    """There are {2 // stride + 1} patches in each row. So patch {column} starts at row
    {column // (2 // stride + 1) * stride}, column {column % (2 // stride + 1) * stride} of $I$.
    > patch = {answer.reshape(2, 2)}"""
    return m.im2col(make_batch(x), (2, 2), (stride, stride), (0, 0))[0, :, column]


@question(
    LAYOUT
    + """For a 2×2 kernel at stride 1 on an image of 2 rows and 3 columns, the gradient of that
    matrix is $dC$. What does col2im give as the image's gradient?
    > dC = {cols}""",
    given=dict(cols=grid(4, 2, range(1, 10), distinct=True)),
    about="im2col.col2im conv2d_backward_im2col",
    mistakes="col2im-overwrites columns-reshaped-into-patch-rows",
)
def col2im(m: Any, cols: Any) -> Any:
    """Reshape each column to a patch. Both patches include the image's middle column, so their
    values are summed there.
    > left = {cols[:, 0].reshape(2, 2)}, right = {cols[:, 1].reshape(2, 2)}, dI = {answer}"""
    return m.col2im(cols[None], (1, 1, 2, 3), (2, 2), (1, 1), (0, 0))[0, 0]


@question(
    LAYOUT
    + """It gave the matrix $C$. With the kernel $K$ and the bias {b}, what are the convolution's
    three outputs?
    > K = {w}, C = {cols}""",
    given=dict(
        x=grid(2, 4, range(6)),
        w=grid(2, 2, SIGNED, distinct=True),
        b=SIGNED,
        cols=lambda m, x: m.im2col(make_batch(x), (2, 2), (1, 1), (0, 0))[0],
    ),
    about="im2col.conv2d_forward_im2col",
    mistakes="filter-rows-flipped product-lacks-bias bias-added-to-filter-matrix",
)
def im2col_product(m: Any, x: Any, w: Any, b: int) -> Any:
    """Flatten $K$ in the same order as the patches, to ${w.ravel()}$. Multiply it by each column,
    and add the bias.
    > {terms(w, cols[:, 0])} + {b} = {answer[0]}
    > {terms(w, cols[:, 1])} + {b} = {answer[1]}
    > {terms(w, cols[:, 2])} + {b} = {answer[2]}"""
    out = m.conv2d_forward_im2col(make_batch(x), make_batch(w), np.array([b]), (1, 1), (0, 0))
    return out[0, 0, 0]


why_im2col = statements(
    "Which of these are true of computing a convolution with im2col?",
    true={
        "The layer becomes one large matrix product.": "Filters are rows, and patches are columns.",
        "It suits GPUs, which multiply matrices in parallel.": (
            "Optimised libraries compute the elements of a matrix product in parallel."
        ),
        "Overlapping patches make it use more memory.": (
            "A pixel is copied into each of its patches."
        ),
        "It gives the same outputs as the loops do.": "The same products are only rearranged.",
        "The backward pass becomes matrix products too.": (
            "One gives the filters' gradient; another, followed by col2im, gives the input's."
        ),
    },
    false={
        "It saves memory by storing each pixel only once.": (
            "It uses more memory, because overlapping patches repeat their pixels."
        ),
        "It reduces the number of weights to be learned.": "The filters are only reshaped.",
        "It needs far fewer multiplications than the loops.": (
            "It does the same multiplications, in an order that is faster on the hardware."
        ),
        "It needs one product for each filter.": (
            "The filters are the rows of one matrix, so one product applies them all."
        ),
        "Its backward pass is only a reshape.": (
            "Overlapping patches share pixels, so col2im has to add their gradients."
        ),
    },
    about="im2col.im2col conv2d_forward_im2col conv2d_backward_im2col",
)
