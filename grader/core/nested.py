"""Traversing nested lists, tuples and dicts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def map_leaves(convert: Callable[[Any], Any], value: Any) -> Any:
    """Return the structure of `value` with `convert` applied to each item that is no container."""
    if isinstance(value, (list, tuple)):  # `list | tuple` would build a union on every call
        items = [map_leaves(convert, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: map_leaves(convert, item) for key, item in value.items()}
    return convert(value)
