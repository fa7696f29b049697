"""Writing a zip archive whose bytes depend only on its contents."""

from __future__ import annotations

__lazy_modules__ = ["zipfile"]

import io
import stat
import zipfile
from collections.abc import Container, Iterable

UNIX = 3  # the `create_system` under which extractors apply the file mode


def build_zip(
    files: Iterable[tuple[str, bytes]],
    *,
    compress: bool = True,
    mode: int = 0o644,
    executables: Container[str] = (),
) -> bytes:
    """Return a zip of the (name, data) pairs in `files`, in their order and with a fixed date.

    Two builds of zlib can compress differently, so pass `compress=False` if the result is hashed.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files:
            entry = zipfile.ZipInfo(name)
            entry.create_system = UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if name in executables else mode)) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return buffer.getvalue()
