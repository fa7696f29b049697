"""Output signatures: two numbers per case that identify a column of wrong outputs."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from grader.core.arrays import TypeDescriptor
from grader.core.descriptors import remove_dtype
from grader.core.values import Column
from grader.grading.expected_column import ExpectedColumn

EXACT_TOLERANCE = 1e-12
NON_FINITE_SUBSTITUTE = 1234.5  # replaces NaN and infinity, which would propagate to the sum


class OutputSignature(NamedTuple):
    shape_hashes: np.ndarray  # a hash of the type and shape; 0 where they are the expected ones
    weighted_sums: np.ndarray  # of the elements, each weighted by its index
    norms: np.ndarray


def compute_output_signature(actual: Column, expected: ExpectedColumn) -> OutputSignature:
    shape_hashes = np.zeros(len(actual))
    for case in np.flatnonzero(~expected.compare_descriptors(actual)).tolist():
        normalized = _normalize_descriptor(actual.descriptors[case])
        if normalized != _normalize_descriptor(expected.column.descriptors[case]):
            shape_hashes[case] = zlib.crc32(ascii(normalized).encode()) + 1
    numbers = np.where(np.abs(actual.numbers) < 1e100, actual.numbers, NON_FINITE_SUBSTITUTE)
    element_indices = np.arange(len(numbers)) - actual.offsets[actual.case_indices]
    weights = 0.5 + (element_indices * (element_indices + 1) * 0.6180339887) % 1
    norms = np.sqrt(actual.sum_per_case(numbers * numbers))
    return OutputSignature(shape_hashes, actual.sum_per_case(numbers * weights), norms)


def compute_signature_tolerances(actual: OutputSignature, expected: ExpectedColumn) -> np.ndarray:
    """Return for each case the difference up to which a weighted sum equals that of `actual`."""
    relative = np.where(expected.is_inexact, expected.relative_tolerances, EXACT_TOLERANCE)
    return np.asarray(relative * actual.norms + EXACT_TOLERANCE)


def combine_outputs(values: Iterable[np.ndarray]) -> np.ndarray:
    """Return one weighted sum of hashes, sums or tolerances, which are given for each output."""
    return np.asarray(sum((1 + index / 4) * value for index, value in enumerate(values)))


def _normalize_descriptor(descriptor: TypeDescriptor) -> Any:
    """Remove the distinctions that depend on coding style, such as tuple versus list."""
    match descriptor:
        case {"tuple": items} | {"list": items}:
            return ("items", *map(_normalize_descriptor, items))
        case {"dict": pairs}:
            return {"dict": [[key, _normalize_dict_item(item)] for key, item in pairs]}
        case {"wide": [_, shape]}:
            return shape
        case {"raised": [classes, *_]}:
            return ("raised", classes[0])
        case {"opaque": [description, _, _]}:
            return {"opaque": description}  # stored keys hold hashes of this short form
    return remove_dtype(descriptor)


def _normalize_dict_item(descriptor: TypeDescriptor) -> Any:
    """Remove only the dtypes that format 1 lacked, because its keys hold hashes of the rest."""
    match descriptor:
        case {"tuple": items} | {"list": items}:
            return {next(iter(descriptor)): list(map(_normalize_dict_item, items))}
        case {"dict": _}:
            return _normalize_descriptor(descriptor)
        case {"array": [name, [_, *_] as shape]} if "int" in name:
            return {"int": shape}
        case {"array": _} | {"scalar": _} | {"wide": _}:
            return remove_dtype(descriptor)
    return descriptor
