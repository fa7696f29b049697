"""Mistakes in the receptive field of a stack of layers."""

from itertools import accumulate
from math import prod
from operator import mul
from typing import Any

from grader import misconception

Layers = list[tuple[int, int]]


def get_strides(layers: Layers) -> list[int]:
    return [stride for _, stride in layers]


def compute_field(layers: Layers, jumps: Any) -> int:
    """Return the receptive field if the elements that each layer reads were `jumps` apart."""
    return int(1 + sum((kernel - 1) * jump for (kernel, _), jump in zip(layers, jumps)))


@misconception(of="receptive_field")
def field_ignores_strides(right: Any, layers: Layers) -> Any:
    """You ignore the strides. After a layer with a stride, neighbouring elements are further apart
    in the input. So each later kernel covers more input pixels."""
    return compute_field(layers, [1] * len(layers))


@misconception(of="receptive_field")
def field_applies_stride_early(right: Any, layers: Layers) -> Any:
    """You apply a layer's stride to its own kernel. A stride sets the spacing of that layer's
    outputs, so it affects only the later layers."""
    return compute_field(layers, accumulate(get_strides(layers), mul))


@misconception(of="receptive_field")
def field_uses_own_stride(right: Any, layers: Layers) -> Any:
    """You multiply each kernel size by its own stride. Use the product of the strides of all the
    earlier layers."""
    return compute_field(layers, get_strides(layers))


@misconception(of="receptive_field")
def field_uses_previous_stride(right: Any, layers: Layers) -> Any:
    """You use only the stride of the previous layer. Use the product of the strides of all the
    earlier layers."""
    return compute_field(layers, [1, *get_strides(layers)])


@misconception(of="receptive_field")
def field_adds_strides(right: Any, layers: Layers) -> Any:
    """You add the strides. Multiply them: a stride of 2 followed by a stride of 3 is a total stride
    of 6."""
    return compute_field(layers, accumulate(get_strides(layers), initial=1))


@misconception(of="receptive_field")
def field_layers_reversed(right: Any, layers: Layers) -> Any:
    """You process the layers in the wrong order for your formula. A stride affects the kernels
    after it in the list, not those before it."""
    return right(layers[::-1])


@misconception(of="receptive_field")
def field_starts_at_zero(right: Any, layers: Layers) -> Any:
    """Your receptive field is too small by 1. Before the first layer, the receptive field is 1, not
    0."""
    return right(layers) - 1


@misconception(of="receptive_field")
def field_adds_whole_kernel(right: Any, layers: Layers) -> Any:
    """You add the whole kernel size at each layer. One element of the kernel is already counted, so
    only the others increase the receptive field."""
    return right([(kernel + 1, stride) for kernel, stride in layers])


@misconception(of="receptive_field")
def field_sums_kernels(right: Any, layers: Layers) -> Any:
    """You sum the kernel sizes. That ignores the overlap of windows, and the strides. Two kernels
    of size 3 with stride 1 have a receptive field of 5."""
    return sum(kernel for kernel, _ in layers)


@misconception(of="receptive_field")
def field_multiplies_kernels(right: Any, layers: Layers) -> Any:
    """You multiply the kernel sizes. That is correct only if each stride equals its kernel size.
    The strides set the spacing of the windows."""
    return prod(kernel for kernel, _ in layers)


@misconception(of="receptive_field")
def field_first_layer_only(right: Any, layers: Layers) -> Any:
    """You return the first layer's receptive field. The later layers increase it. Check that
    `return` is not inside the loop."""
    return right(layers[:1])


@misconception(of="receptive_field")
def field_skips_last_layer(right: Any, layers: Layers) -> Any:
    """You leave out the last layer. Its stride does not matter, but its kernel does."""
    return right(layers[:-1])


@misconception(of="receptive_field")
def field_skips_first_stride(right: Any, layers: Layers) -> Any:
    """You start from the first kernel size, but omit that layer's stride. That stride affects every
    later kernel."""
    return right([(layers[0][0], 1), *layers[1:]])


@misconception(of="receptive_field")
def field_counts_first_layer_twice(right: Any, layers: Layers) -> Any:
    """You start from the first kernel size and then count that layer again. Before the first layer,
    the receptive field is 1."""
    return right(layers) + layers[0][0] - 1


@misconception(of="receptive_field")
def field_pairs_reversed(right: Any, layers: Layers) -> Any:
    """You read each layer as (stride, kernel). The kernel comes first."""
    return right([layer[::-1] for layer in layers])


@misconception(of="receptive_field")
def field_stride_per_cell(right: Any, layers: Layers) -> Any:
    """Going back from the output, you count one stride for each window. n windows cover n - 1
    strides plus one kernel size."""
    return right([(kernel + stride, stride) for kernel, stride in layers])


@misconception(of="receptive_field")
def field_stride_per_cell_less_one(right: Any, layers: Layers) -> Any:
    """Going back from the output, you count one stride for each window. n windows cover n - 1
    strides plus one kernel size."""
    return right([(kernel + stride - 1, stride) for kernel, stride in layers])
