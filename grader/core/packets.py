"""A JSON header and raw bytes: the envelope of every key and of every reply from a worker."""

from __future__ import annotations

import json
import struct
from typing import IO, Any

LENGTHS = struct.Struct("<QQ")
encode_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class PacketTooLongError(ValueError):
    """The packet declares more bytes than its reader accepts."""


def encode_packet(header: Any, body: bytes = b"") -> bytes:
    text = encode_compact_json(header).encode()
    return LENGTHS.pack(len(text), len(body)) + text + body


def read_packet(stream: IO[bytes], max_header: int, max_body: int) -> tuple[Any, bytes]:
    """Raises EOFError if the stream ends first, and ValueError if it holds something else."""
    header_length, body_length = LENGTHS.unpack(_read_exactly(stream, LENGTHS.size))
    if header_length > max_header or body_length > max_body:
        raise PacketTooLongError
    text, body = _read_exactly(stream, header_length), _read_exactly(stream, body_length)
    return parse_json(text), body


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def _read_exactly(stream: IO[bytes], length: int) -> bytes:
    data = stream.read(length)
    if len(data) < length:
        raise EOFError
    return data
