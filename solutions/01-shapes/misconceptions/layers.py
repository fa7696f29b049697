"""Mistakes in one layer's output shape and number of parameters."""

from typing import Any

from grader import misconception

Pair = tuple[int, int]


def compute_unchecked_shape(reference: Any, layer: dict[str, Any], **picks: tuple[int, ...]) -> Any:
    """Return the shape with no kernel-size check, reading the named tuples at `picks`."""
    layer = layer | {name: [layer[name][i] for i in pick] for name, pick in picks.items()}
    N, _, *sizes = layer["input_shape"]
    settings = zip(sizes, layer["kernel"], layer["stride"], layer["padding"])
    OH, OW = (reference.positions(size + 2 * p - k, s) for size, k, s, p in settings)
    return N, layer["filters"], OH, OW


@misconception(of="conv2d_output_shape")
def shape_width_before_height(right: Any, **layer: Any) -> Any:
    """You put the output's width before its height. The order is (N, F, OH, OW)."""
    N, F, OH, OW = right(**layer)
    return N, F, OW, OH


@misconception(of="conv2d_output_shape")
def shape_reads_width_first(right: Any, input_shape: Any, **layer: Any) -> Any:
    """You swap the input's height and width. The order is (N, C, H, W)."""
    N, C, H, W = input_shape
    return right(input_shape=(N, C, W, H), **layer)


@misconception(of="conv2d_output_shape")
def shape_reads_width_first_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You swap the input's height and width. The order is (N, C, H, W)."""
    return compute_unchecked_shape(reference, layer, input_shape=(0, 1, 3, 2))


@misconception(of="conv2d_output_shape")
def shape_reads_channels_last(right: Any, input_shape: Any, **layer: Any) -> Any:
    """You read the input's shape as if the channels came last. Here it is (N, C, H, W)."""
    N, C, H, W = input_shape
    return right(input_shape=(N, W, C, H), **layer)


@misconception(of="conv2d_output_shape")
def shape_reads_channels_last_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You read the input's shape as if the channels came last. Here it is (N, C, H, W)."""
    return compute_unchecked_shape(reference, layer, input_shape=(0, 3, 1, 2))


@misconception(of="conv2d_output_shape")
def shape_channels_last(right: Any, **layer: Any) -> Any:
    """You put the output's channels last. Here they follow the batch: (N, F, OH, OW)."""
    N, F, OH, OW = right(**layer)
    return N, OH, OW, F


@misconception(of="conv2d_output_shape")
def shape_without_batch(right: Any, **layer: Any) -> Any:
    """Your shape has no batch axis. A layer gives one output per sample, so the first axis is still
    N."""
    return right(**layer)[1:]


@misconception(of="conv2d_output_shape")
def shape_keeps_channels(right: Any, input_shape: Any, filters: int, **rest: Any) -> Any:
    """Your output has the input's number of channels. Each filter sums over the input channels and
    produces one feature map. So the output has one channel per filter."""
    return right(input_shape=input_shape, filters=input_shape[1], **rest)


@misconception(of="conv2d_output_shape")
def shape_map_per_channel(right: Any, input_shape: Any, filters: int, **rest: Any) -> Any:
    """You count one feature map per filter and input channel. A filter sums over the input channels
    and produces one feature map."""
    return right(input_shape=input_shape, filters=filters * input_shape[1], **rest)


@misconception(of="conv2d_output_shape")
def shape_square_output(right: Any, **layer: Any) -> Any:
    """You use the output's height for its width too. Each axis has its own size, kernel, stride
    and padding."""
    N, F, OH, _ = right(**layer)
    return N, F, OH, OH


@misconception(of="conv2d_output_shape")
def shape_square_input(right: Any, input_shape: Any, **layer: Any) -> Any:
    """You compute the output's width from the input's height. They can be different for a
    non-square input."""
    N, C, H, _ = input_shape
    return right(input_shape=(N, C, H, H), **layer)


@misconception(of="conv2d_output_shape")
def shape_square_input_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You compute the output's width from the input's height. They can be different for a
    non-square input."""
    return compute_unchecked_shape(reference, layer, input_shape=(0, 1, 2, 2))


@misconception(of="conv2d_output_shape")
def shape_square_kernel(right: Any, kernel: Pair, **layer: Any) -> Any:
    """You use the kernel's height along both axes. The output's width depends on the kernel's
    width."""
    return right(kernel=(kernel[0], kernel[0]), **layer)


@misconception(of="conv2d_output_shape")
def shape_square_kernel_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You use the kernel's height along both axes. The output's width depends on the kernel's
    width."""
    return compute_unchecked_shape(reference, layer, kernel=(0, 0))


@misconception(of="conv2d_output_shape")
def shape_one_stride(right: Any, stride: Pair, **layer: Any) -> Any:
    """You use the vertical stride for both axes. The width uses the horizontal stride."""
    return right(stride=(stride[0], stride[0]), **layer)


@misconception(of="conv2d_output_shape")
def shape_one_padding(right: Any, padding: Pair, **layer: Any) -> Any:
    """You use the vertical padding for both axes. The width uses the horizontal padding."""
    return right(padding=(padding[0], padding[0]), **layer)


@misconception(of="conv2d_output_shape")
def shape_one_padding_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You use the vertical padding for both axes. The width uses the horizontal padding."""
    return compute_unchecked_shape(reference, layer, padding=(0, 0))


@misconception(of="conv2d_output_shape")
def shape_pairs_reversed(right: Any, kernel: Pair, stride: Pair, padding: Pair, **rest: Any) -> Any:
    """You read the kernel, stride and padding as (width, height). The height comes first."""
    return right(kernel=kernel[::-1], stride=stride[::-1], padding=padding[::-1], **rest)


@misconception(of="conv2d_output_shape")
def shape_pairs_reversed_unchecked(right: Any, reference: Any, **layer: Any) -> Any:
    """You read the kernel, stride and padding as (width, height). The height comes first."""
    return compute_unchecked_shape(reference, layer, kernel=(1, 0), stride=(1, 0), padding=(1, 0))


@misconception(of="conv2d_output_shape")
def shape_padding_as_pair_of_sides(right: Any, input_shape: Any, padding: Pair, **rest: Any) -> Any:
    """You read the padding as (before, after). It is (height, width), and each number is added on
    both sides of its own axis."""
    N, C, H, W = input_shape
    return right(input_shape=(N, C, H + sum(padding), W + sum(padding)), padding=(0, 0), **rest)


@misconception(of="conv2d_param_count")
def count_omits_bias(right: Any, bias: bool, **layer: Any) -> Any:
    """You count a convolution's weights but not its biases. Each filter learns one bias too."""
    return right(bias=False, **layer)


@misconception(of="conv2d_param_count")
def count_always_has_bias(right: Any, bias: bool, **layer: Any) -> Any:
    """You count the biases even when `bias` is false. Such a layer has only its weights."""
    return right(bias=True, **layer)


@misconception(of="conv2d_param_count")
def count_zero_without_bias(right: Any, bias: bool, **layer: Any) -> Any:
    """Without a bias, your count is 0. Python reads `a + b if bias else 0` as
    `(a + b) if bias else 0`."""
    return right(bias=True, **layer) if bias else 0


@misconception(of="conv2d_param_count")
def count_single_bias(right: Any, bias: bool, **layer: Any) -> Any:
    """You count one bias for the whole convolution. Each filter has its own."""
    return right(bias=False, **layer) + bias


@misconception(of="conv2d_param_count")
def count_bias_per_channel(right: Any, bias: bool, **layer: Any) -> Any:
    """You count one bias per input channel. There is one bias per filter (output channel)."""
    return right(bias=False, **layer) + bias * layer["in_channels"]


@misconception(of="conv2d_param_count")
def count_bias_per_filter_and_channel(right: Any, in_channels: int, **layer: Any) -> Any:
    """You give each filter a bias for every input channel. It adds a single bias, after summing
    over the channels."""
    return in_channels * right(in_channels=1, **layer)


@misconception(of="conv2d_param_count")
def count_ignores_channels(right: Any, in_channels: int, **layer: Any) -> Any:
    """You count one 2D kernel per filter. A filter has a separate kernel for each input channel."""
    return right(in_channels=1, **layer)


@misconception(of="conv2d_param_count")
def count_weights_of_one_filter(right: Any, filters: int, bias: bool, **layer: Any) -> Any:
    """You count the weights of only one filter. Each filter has its own weights."""
    return right(filters=1, bias=False, **layer) + bias * filters


@misconception(of="conv2d_param_count")
def count_one_filter(right: Any, filters: int, **layer: Any) -> Any:
    """You count the weights of only one filter. Each filter has its own weights."""
    return right(filters=1, **layer)


@misconception(of="conv2d_param_count")
def count_square_kernel(right: Any, kernel: Pair, **layer: Any) -> Any:
    """You square one side of the kernel. Its height and width may differ."""
    return right(kernel=(kernel[0], kernel[0]), **layer)


@misconception(of="conv2d_param_count")
def count_square_kernel_of_width(right: Any, kernel: Pair, **layer: Any) -> Any:
    """You square one side of the kernel. Its height and width may differ."""
    return right(kernel=(kernel[1], kernel[1]), **layer)


@misconception(of="conv2d_param_count")
def count_adds_kernel_sides(right: Any, kernel: Pair, **layer: Any) -> Any:
    """You add the kernel's height and width. Multiply them to get its number of weights."""
    return right(kernel=(sum(kernel), 1), **layer)


@misconception(of="conv2d_param_count")
def count_one_kernel_side(right: Any, kernel: Pair, **layer: Any) -> Any:
    """You count only the kernel's height. It has a weight for every row and column."""
    return right(kernel=(kernel[0], 1), **layer)
