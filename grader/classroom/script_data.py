"""Embedding data in a static page."""

import json


def encode_script_data(data: object) -> bytes:
    """Return JSON that cannot close the script element that holds it."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c").encode()
