"""Test cases hold only values, so the memory layout of a matrix is set here."""

from collections.abc import Callable

from torch import Tensor


def tiled_matmul(
    tiled_matmul: Callable[[Tensor, Tensor], Tensor],
    a: Tensor,
    b: Tensor,
    column_major: tuple[bool, bool],
) -> Tensor:
    a, b = (m.T.contiguous().T if is_column else m for m, is_column in zip((a, b), column_major))
    return tiled_matmul(a, b)
