"""The expected values of one output on every case: their tolerances, and bulk comparison."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.core.arrays import TypeDescriptor, get_dtype_name, has_large_elements, widen_dtype
from grader.core.comparison import MIN_TOLERANCES, Difference, find_difference
from grader.core.descriptors import remove_dtype
from grader.core.nested import map_leaves
from grader.core.values import Column, EncodedValue, Opaque

FORMAT_2_TAGS = re.compile('"(array|wide|complex)"')


def measure_floats(value: Any) -> tuple[float, float] | None:
    """Return the largest magnitude and the smallest MIN_TOLERANCES among the floats in `value`.

    Returns None if it has no floats. Integers are excluded, or they would loosen the tolerance.
    """
    arrays = list(_find_float_arrays(value))
    if not arrays:
        return None
    parts = [part for a in arrays for part in ((a.real, a.imag) if a.dtype.kind == "c" else (a,))]
    return (
        max(float(np.abs(part).max(initial=0)) for part in parts),
        min(MIN_TOLERANCES.get(get_dtype_name(array.dtype), 0.0) for array in arrays),
    )


def _find_float_arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, tuple | list | dict):
        items = list(value.values() if isinstance(value, dict) else value)
        if floats := [item for item in items if type(item) is float]:
            yield np.array(floats)  # one array, since a list can be long
        for item in items:
            if type(item) not in (float, int):
                yield from _find_float_arrays(item)
    elif isinstance(value, float | complex | np.inexact) or (
        isinstance(value, np.ndarray) and value.dtype.kind in "fc"
    ):
        yield np.asarray(value)


def _is_float64(descriptor: TypeDescriptor) -> bool:
    return type(descriptor) is list or descriptor == "float"


def _round_to_format_1(value: Any) -> Any:
    if isinstance(value := widen_dtype(value), complex):
        return Opaque("an object of type complex")
    if isinstance(value, np.ndarray) and value.dtype.kind == "c":
        return Opaque("an array of complex numbers")
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and has_large_elements(value):
        return value.astype(float).clip(-(2.0**62), 2.0**62)
    return value


@dataclass(frozen=True, eq=False)
class ExpectedColumn:
    """The reference's values for one output, on every case."""

    values: list[Any]
    tolerance: float
    is_format_1: bool = False  # such a key stored every array as float64

    @cached_property
    def column(self) -> Column:
        return Column.from_encoded(map(EncodedValue.from_value, self.values))

    @cached_property
    def _scales(self) -> tuple[np.ndarray, np.ndarray]:
        """The result of `measure_floats` for each case. Without any floats, integers count."""
        column = self.column
        largest, min_tolerances = np.zeros((2, len(column)))
        np.maximum.at(largest, column.case_indices, np.abs(column.numbers))
        if not self.is_format_1:
            others = [case for case, d in enumerate(column.descriptors) if not _is_float64(d)]
            measures = {case: measure_floats(self.values[case]) for case in others}
            if len(others) < len(column) or any(measures.values()):
                for case, measure in measures.items():
                    largest[case], min_tolerances[case] = measure or (0, 0)
        return largest, min_tolerances

    @cached_property
    def relative_tolerances(self) -> np.ndarray:
        """`tolerance` for each case, raised to what its dtype can resolve unless it is 0."""
        min_tolerances = self._scales[1] if self.tolerance else np.zeros(len(self.values))
        return np.asarray(np.maximum(min_tolerances, self.tolerance))

    @cached_property
    def absolute_tolerances(self) -> np.ndarray:
        """The absolute tolerance of each case.

        It scales with the case's largest magnitude. The median over all cases is the lower
        bound, because terms may cancel in one case.
        """
        largest = self._scales[0]
        typical = np.sort(largest)[len(largest) // 2] or 1.0
        scale: np.ndarray = np.maximum(largest, typical) * self.relative_tolerances
        return scale

    @cached_property
    def is_float(self) -> np.ndarray:
        """Mask of the cases whose expected value is a float64 scalar or array."""
        return np.array(list(map(_is_float64, self.column.descriptors)))

    @cached_property
    def is_inexact(self) -> np.ndarray:
        """Mask of the cases whose expected value has floats, including nested non-integers."""
        has_fraction = self.column.sum_per_case(self.column.numbers % 1) > 0
        return np.asarray(self.is_float | has_fraction | (self._scales[1] > 0))

    @cached_property
    def _element_tolerances(self) -> np.ndarray:
        return np.repeat(self.absolute_tolerances * self.is_float, self.column.sizes)

    def convert_actual(self, actual: Column) -> Column:
        """Return `actual` with the rounding that the expected values underwent in their key."""
        if not (self.is_format_1 and FORMAT_2_TAGS.search(actual.descriptors_json)):
            return actual
        values = (map_leaves(_round_to_format_1, actual[case]) for case in range(len(actual)))
        return Column.from_encoded(map(EncodedValue.from_value, values))

    def compare_descriptors(self, actual: Column) -> np.ndarray:
        """Return a mask of the cases whose descriptor equals the expected one, dtype aside."""
        if actual.descriptors == self.column.descriptors:
            return np.ones(len(actual), bool)
        pairs = zip(actual.descriptors, self.column.descriptors)
        return np.array([a == b or remove_dtype(a) == remove_dtype(b) for a, b in pairs])

    def find_difference(self, actual: Column, case: int) -> Difference | None:
        return find_difference(actual[case], self.values[case], self.absolute_tolerances[case])

    def find_wrong_cases(self, actual: Column) -> np.ndarray:
        """Return a mask of the wrong cases. Values of equal shape are compared in bulk."""
        expected, matches = self.column, self.compare_descriptors(actual)
        numbers = actual.numbers
        if not matches.all():
            numbers = expected.numbers.copy()
            comparable = actual.numbers[np.repeat(matches, actual.sizes)]
            numbers[np.repeat(matches, expected.sizes)] = comparable
        wrong_elements = ~(np.abs(numbers - expected.numbers) <= self._element_tolerances)
        wrong: np.ndarray = expected.sum_per_case(wrong_elements) > 0
        for case in np.flatnonzero(~matches | (wrong & ~self.is_float)).tolist():
            wrong[case] = self.find_difference(actual, case) is not None
        return wrong
