"""Mistakes in the summary of a network."""

from itertools import accumulate
from math import prod
from typing import Any

from grader import misconception

Shape = tuple[int, ...]


@misconception(of="pool_output_shape")
def summary_pool_divides_by_size(right: Any, input_shape: Shape, size: Shape, **_: Any) -> Any:
    """You use the pooling window's size as its stride. The stride is a separate argument, so
    windows can overlap or leave gaps."""
    N, C, H, W = input_shape
    return N, C, H // size[0], W // size[1]


@misconception(of="pool_output_shape")
def summary_pool_divides_by_stride(right: Any, input_shape: Shape, stride: Shape, **_: Any) -> Any:
    """For pooling, you only divide the size by the stride. The output size also depends on the
    window size, as in a convolution."""
    N, C, H, W = input_shape
    return N, C, H // stride[0], W // stride[1]


@misconception(of="pool_output_shape")
def summary_pool_halves(right: Any, input_shape: Shape, **_: Any) -> Any:
    """You halve the height and width at every pooling layer. That is correct only for window size 2
    and stride 2."""
    N, C, H, W = input_shape
    return N, C, H // 2, W // 2


@misconception(of="pool_output_shape")
def summary_pool_merges_channels(right: Any, **layer: Any) -> Any:
    """Your pooling layers output one channel. Each channel is pooled separately, so the number of
    channels does not change."""
    N, _, OH, OW = right(**layer)
    return N, 1, OH, OW


@misconception(of="layer_shape")
def summary_dense_without_batch(right: Any, input_shape: Shape, layer: Any) -> Any:
    """Your dense layer's shape has no batch axis. The layer gives `units` values for each
    sample."""
    return layer[1:] if layer[0] == "dense" else right(input_shape, layer)


@misconception(of="layer_parameters")
def summary_pool_has_parameters(right: Any, input_shape: Shape, layer: Any) -> Any:
    """You count parameters for pooling layers. Pooling has no parameters."""
    return prod(layer[1]) if layer[0] == "pool" else right(input_shape, layer)


@misconception(of="layer_parameters")
def summary_counts_after_reshaping(right: Any, reference: Any, **given: Any) -> Any:
    """You count a layer's parameters from its output shape. The number of weights depends on its
    input shape, so count before you update the shape."""
    return right(reference.layer_shape(**given), given["layer"])


@misconception(of="layer_parameters")
def summary_conv_reads_own_filters(right: Any, input_shape: Shape, layer: Any) -> Any:
    """You count a layer's parameters from its output shape. The number of weights depends on its
    input shape, so count before you update the shape."""
    return right((1, layer[1]) if layer[0] == "conv" else input_shape, layer)


@misconception(of="layer_parameters")
def summary_dense_reads_own_units(right: Any, input_shape: Shape, layer: Any) -> Any:
    """You count a layer's parameters from its output shape. The number of weights depends on its
    input shape, so count before you update the shape."""
    return right((1, layer[1]) if layer[0] == "dense" else input_shape, layer)


@misconception(of="dense_param_count")
def summary_dense_omits_bias(right: Any, input_shape: Shape, units: int) -> Any:
    """You leave out a dense layer's biases. Each unit learns one."""
    return right(input_shape, units) - units


@misconception(of="dense_param_count")
def summary_dense_single_bias(right: Any, input_shape: Shape, units: int) -> Any:
    """You count one bias for a whole dense layer. Each unit has its own."""
    return right(input_shape, units) - units + 1


@misconception(of="dense_param_count")
def summary_dense_counts_batch(right: Any, input_shape: Shape, units: int) -> Any:
    """Your dense layer's number of weights depends on the batch size. All samples use the same
    weights, so flatten every axis except N."""
    return right((1, *input_shape), units)


@misconception(of="dense_param_count")
def summary_dense_reads_channels_only(right: Any, input_shape: Shape, units: int) -> Any:
    """You give a dense layer one input per channel. Each unit has a weight for every element of
    every channel."""
    return right(input_shape[:2], units)


@misconception(of="dense_param_count")
def summary_dense_reads_last_axis(right: Any, input_shape: Shape, units: int) -> Any:
    """You connect a dense layer only to its input's last axis. Each sample is flattened first:
    channels, rows and columns."""
    return right((1, input_shape[-1]), units)


@misconception(of="activation_count")
def summary_activations_of_one_sample(right: Any, shape: Shape) -> Any:
    """You count the activations of one sample. Unlike parameters, they are stored for each sample
    of the batch."""
    return right(shape[1:])


@misconception(of="network_summary")
def summary_activations_of_input(right: Any, input_shape: Shape, layers: Any) -> Any:
    """You count each layer's inputs. Its activations are its outputs."""
    shapes, parameters, activations = right(input_shape, layers)
    return shapes, parameters, [prod(input_shape), *activations[:-1]]


@misconception(of="network_summary")
def summary_shape_not_carried(right: Any, input_shape: Shape, layers: Any) -> Any:
    """You apply every layer to the network's input. Each layer's input is the previous layer's
    output."""
    alone = [right(input_shape, [layer]) for layer in layers]
    return tuple([entry for (entry,) in column] for column in zip(*alone))


@misconception(of="network_summary")
def summary_channels_not_carried(right: Any, reference: Any, input_shape: Any, layers: Any) -> Any:
    """You use the number of channels of the network's input for every convolution. A later
    convolution has one input channel per filter of the previous one."""
    shapes, parameters, activations = right(input_shape, layers)
    for index, layer in enumerate(layers):
        if layer[0] == "conv":
            parameters[index] = reference.layer_parameters(input_shape, layer)
    return shapes, parameters, activations


@misconception(of="network_summary")
def summary_lists_input(right: Any, input_shape: Shape, layers: Any) -> Any:
    """Your summary starts with an entry for the input. It has one entry per layer and no more."""
    shapes, parameters, activations = right(input_shape, layers)
    return [input_shape, *shapes], [0, *parameters], [prod(input_shape), *activations]


@misconception(of="network_summary")
def summary_skips_pool_parameters(right: Any, **network: Any) -> Any:
    """Your list of parameters has no entry for pooling layers. Add a 0 for each, so that the three
    lists have the same length."""
    shapes, parameters, activations = right(**network)
    return shapes, [count for count in parameters if count], activations


@misconception(of="network_summary")
def summary_pool_repeats_parameters(right: Any, **network: Any) -> Any:
    """Your pooling layer repeats the previous layer's parameter count. Pooling has no parameters,
    so set its count to 0."""
    shapes, parameters, activations = right(**network)
    if not parameters[0]:  # with no count yet to repeat, what happens depends on the code
        return shapes, parameters, activations
    return shapes, list(accumulate(parameters, lambda last, count: count or last)), activations


@misconception(of="network_summary")
def summary_running_totals(right: Any, **network: Any) -> Any:
    """You return cumulative sums. Each entry is the count for one layer only."""
    shapes, parameters, activations = right(**network)
    return shapes, list(accumulate(parameters)), list(accumulate(activations))


@misconception(of="network_summary")
def summary_grand_totals(right: Any, **network: Any) -> Any:
    """You return a total for the network. Return a list, with an entry for each layer."""
    shapes, parameters, activations = right(**network)
    return shapes, sum(parameters), sum(activations)
