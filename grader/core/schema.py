"""Validating a stored file against its msgspec schema and its format version."""

from __future__ import annotations

import json
from typing import Any

import msgspec

from grader.core.errors import CorruptFileError, GraderError

Number = int | float  # `float` alone would turn a stored 10 into 10.0


class Versioned(msgspec.Struct):
    format: int


def parse_json(data: bytes, source: object) -> Any:
    """Parse `data`. Raises CorruptFileError, naming `source`, if it is not JSON."""
    try:
        return json.loads(data)  # msgspec refuses the lone surrogates that file names can have
    except (ValueError, RecursionError) as error:
        raise CorruptFileError(source, error) from None


def validate[T](value: object, schema: type[T], source: object) -> T:
    """Convert `value` to `schema`. Raises CorruptFileError, naming `source` and the field."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        raise CorruptFileError(source, error) from None


def require_format(record: object, latest_format: int, source: object) -> int:
    """Return the `format` field of `record`. Raises GraderError if it exceeds `latest_format`."""
    if (version := validate(record, Versioned, source).format) > latest_format:
        raise GraderError(
            f"{source} was written by a newer nn-grader (format {version}, and this one reads up "
            f"to {latest_format}): upgrade to use it."
        )
    return version


def decode_record[T](data: bytes, schema: type[T], latest_format: int, source: object) -> T:
    """Decode a JSON object. The version is checked first, since a newer schema may differ."""
    record = parse_json(data, source)
    require_format(record, latest_format, source)
    return validate(record, schema, source)
