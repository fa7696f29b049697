"""The `draw` that a strategy is given. With it, a checks file need not import Hypothesis."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from hypothesis.strategies import SearchStrategy


class CaseRejected(Exception):
    """The strategy rejected the case that it was generating."""


class Draw:
    """Hypothesis chooses sizes and settings; arrays are filled from a seed that it chose too."""

    def __init__(
        self,
        choose: Callable[[int], int],
        sample: Callable[[SearchStrategy[Any]], Any],
        rng: np.random.Generator,
        by_hand: bool,
    ) -> None:
        self._choose = choose
        self._sample = sample
        self.rng = rng
        self.by_hand = by_hand  # this case's numbers should be easy to work with on paper

    def __call__[T](self, strategy: SearchStrategy[T]) -> T:
        """Draw a value from any Hypothesis strategy."""
        value: T = self._sample(strategy)
        return value

    def integer(self, low: int, high: int) -> int:
        """Draw an integer from `low` to `high` inclusive. Small cases have it near `low`."""
        self.assume(low <= high)
        return low + self._choose(high - low)

    def choice[T](self, *options: T) -> T:
        """Draw one of `options`. Small cases have the first; repeat one to make it likelier."""
        return options[self._choose(len(options) - 1)]

    def array(self, *shape: int, scale: float = 1.0, distinct: bool = False) -> np.ndarray:
        """Draw a float64 array of both signs and no zeros, within 3 * `scale` of zero.

        Its elements are whole multiples of `scale` in a case to be worked by hand, and have up to
        three decimals more in the others. `distinct` ones are at least 0.1 * `scale` apart, and
        spread as far as that needs.
        """
        import numpy as np

        size = int(np.prod(shape))
        if distinct:
            steps = self.rng.permutation(size) + 1.0
            if not self.by_hand:
                steps = (steps * 200 + self.rng.integers(-49, 50, size)) / 1000
        elif self.by_hand:
            steps = self.rng.integers(1, 4, size).astype(float)
        else:
            steps = self.rng.integers(1, 3001, size) / 1000
        signs = self.rng.integers(0, 2, size) * 2 - 1
        return np.round(signs * steps * scale, 10).reshape(shape)

    def assume(self, condition: object) -> None:
        """Reject this case unless `condition` is true. Prefer drawing only what is valid."""
        if not condition:
            raise CaseRejected
