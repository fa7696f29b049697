"""A random number generator whose output is the same on every platform and library version."""

from __future__ import annotations

import hashlib
import os
import random
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy as np

T = TypeVar("T")
TOKEN_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"  # no i, l, o or u, which are misread


class SeededRandom:
    """The `dice` object of the authoring API, so its method names are public."""

    def __init__(self, *seed: object) -> None:
        """Seed from the string form of the arguments, or from `os.urandom` if there are none."""
        data = "\0".join(map(str, seed)).encode(errors="replace") if seed else os.urandom(16)
        # `random()` is the only method of `Random` whose sequence is guaranteed to be stable.
        self._random = random.Random(int.from_bytes(hashlib.sha256(data).digest())).random

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def picks(self, options: Sequence[T], count: int) -> list[T]:
        return [self.pick(options) for _ in range(count)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        """Return `count` items without replacement, or all if there are fewer."""
        return self.shuffled(items)[:count]

    def token(self) -> str:
        return "".join(self.picks(TOKEN_ALPHABET, 8))

    def grid(
        self, rows: int, columns: int, values: Sequence[float], *, distinct: bool = False
    ) -> np.ndarray:
        """Return a float matrix that every flip and transpose changes, so such errors show."""
        import numpy as np

        for _ in range(1000):
            elements = (self.sample if distinct else self.picks)(values, rows * columns)
            matrix = np.array(elements, dtype=float).reshape(rows, columns)
            if not is_symmetric(matrix.tolist()):
                return matrix
        raise ValueError(f"`values` gives only symmetric {rows}x{columns} grids")


def is_symmetric(rows: list[list[float]]) -> bool:
    if min(len(rows), len(rows[0])) < 2:
        return False
    mirrored = [row[::-1] for row in rows]
    return rows in (rows[::-1], mirrored, mirrored[::-1], [list(column) for column in zip(*rows)])
